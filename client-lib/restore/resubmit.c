/*
 * Saved frames are submitted in order, each with its fence, and the parts of a multi-plane present
 * together. The daemon then selects among them as it would have without the restart.
 *
 * A frame whose deadline is ahead keeps its target, and gets its result from the new daemon. So
 * does one with PLAN_DROP_IF_LATE. Any other frame keeps the result that it has, or gets
 * FPX_REASON_DAEMON_RESTARTED, and is submitted for the next refresh.
 */
#include "client-lib/restore/resubmit.h"

#include "client-lib/restore/saved_frames.h"
#include "client-lib/state/fences.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/state/tokens.h"
#include "client-lib/transport/os.h"

/* A frame that cannot be submitted is discarded this long before its successor's deadline. */
#define SUPERSEDE_LEAD_NS (50 * MILLISECOND)

struct resubmission {
	struct fpx_plane *const *planes;
	size_t plane_count;
	enum plane_set set;
	int64_t now_ns;
};

/* Returns the explicit fence that the frame still needs, or -1. */
static int find_fence(const struct fpx_plane *plane, const struct saved_frame *frame)
{
	return frame->was_displayed ? -1 : fences_find(plane, frame->entry.timestamps.start.token);
}

static bool lacks_fence(const struct fpx_plane *plane, const struct saved_frame *frame)
{
	return !frame->was_displayed && frame->info.fence_pid && find_fence(plane, frame) < 0;
}

static bool needs_import(const struct fpx_plane *plane, const struct saved_frame *frame)
{
	uint32_t slot = frame->entry.buffer_slot;

	return slot != NO_BUFFER &&
	       swapchain_get_slot(plane, slot)->registration == BUFFER_NEEDS_IMPORT;
}

/* Whether the frame waits for an import, or for the process that has its fence. */
static bool is_frame_blocked(const struct fpx_plane *plane, const struct saved_frame *frame)
{
	return needs_import(plane, frame) || lacks_fence(plane, frame);
}

static bool is_restoring(const struct fpx_plane *plane)
{
	return plane->state->reconnection.state == CONNECTION_RESTORING &&
	       plane_has_current_pages(plane);
}

/* Returns the index of the plane's saved frame of that multi-plane present, or -1. */
static int find_part(const struct fpx_plane *plane, uint64_t transaction_id)
{
	for (uint32_t i = 0; transaction_id && i < saved_frames_get_count(plane); i++)
		if (saved_frames_get(plane, i)->info.transaction_id == transaction_id)
			return (int)i;
	return -1;
}

/* Frames that are due are submitted together, so that only the newest of them is shown. */
static bool is_importing_due_frame(const struct fpx_plane *plane, int64_t now_ns)
{
	for (uint32_t i = 0; i < saved_frames_get_count(plane); i++) {
		const struct saved_frame *frame = saved_frames_get(plane, i);

		if (saved_frame_is_due(frame, now_ns) && needs_import(plane, frame) &&
		    swapchain_get_handle(plane, frame->entry.buffer_slot))
			return true;
	}
	return false;
}

static bool can_submit_first_frame(const struct fpx_plane *plane, int64_t now_ns)
{
	return is_restoring(plane) && plane_count_ring_entries(plane) < MAX_QUEUED_PRESENTS &&
	       !is_frame_blocked(plane, saved_frames_get(plane, 0)) &&
	       !is_importing_due_frame(plane, now_ns);
}

/* Stores the planes that have a part of plane's first frame. Returns 0 if they must wait. */
static size_t collect_parts(const struct resubmission *resubmission, struct fpx_plane *plane,
                            struct fpx_plane **parts)
{
	const struct saved_frame *frame = saved_frames_get(plane, 0);
	size_t part_count = 0;

	if (!can_submit_first_frame(plane, resubmission->now_ns))
		return 0;
	parts[part_count++] = plane;
	for (size_t i = 0; i < resubmission->plane_count; i++) {
		struct fpx_plane *other = resubmission->planes[i];
		int index = other == plane ? -1 : find_part(other, frame->info.transaction_id);

		/* A plane that the daemon refuses must not keep the others off the screen. */
		if (index < 0 || (other->state->reconnection.refusal.message[0] &&
		                  saved_frame_is_due(frame, resubmission->now_ns)))
			continue;
		if (part_count == MAX_IMAGE_PLANES || index ||
		    !can_submit_first_frame(other, resubmission->now_ns))
			return 0;
		parts[part_count++] = other;
	}
	return resubmission->set == PLANE_SET_COMPLETE || part_count >= frame->info.part_count
	               ? part_count
	               : 0;
}

static void plan_for_next_refresh(struct fpx_plane *plane, struct client_timestamps *timestamps,
                                  int64_t now_ns)
{
	struct schedule schedule;

	plane_read_schedule(plane, &schedule);
	/* In this phase, a later frame that is also due replaces this one. */
	schedule.request.phase = FPX_PHASE_PACED;

	int64_t refresh = get_refresh_after(&schedule.output.clock,
	                                    now_ns + schedule_get_margin_ns(&schedule));

	*timestamps = (struct client_timestamps){
		.start = { timestamps->start.token, plan_timed_frame(&schedule, refresh, now_ns) },
		.present_ns = now_ns,
	};
	timestamps->start.plan.target_ns = timestamps->start.plan.display_ns;
}

static void send_fence(struct fpx_plane *plane, const struct saved_frame *frame,
                       struct present_entry *entry)
{
	const struct fpx_buffer *buffer = swapchain_get_handle(plane, entry->buffer_slot);

	entry->flags &= ~FPX_PRESENT_FENCE;
	/* After a failure the entry still has FPX_PRESENT_FENCE, so the daemon rejects it. */
	if (!frame->was_displayed)
		fences_send(plane, entry, find_fence(plane, frame),
		            frame->info.has_implicit_fence ? buffer : NULL,
		            entry->timestamps.start.plan.deadline_ns);
}

/* Moves the first saved frame to the plane's unpublished entry. */
static void write_entry(struct fpx_plane *plane, int64_t now_ns)
{
	const struct saved_frame *frame = saved_frames_get(plane, 0);
	struct present_entry *entry = plane_get_next_entry(plane);
	struct present_info *info =
		plane_get_present_info(plane, plane->connection.request->ring_head);
	struct frame_start *start = &entry->timestamps.start;

	saved_frames_track_displayed(plane, plane->connection.request->ring_head);
	*entry = frame->entry;
	*info = frame->info;
	if (frame->was_displayed) {
		info->fence_pid = 0;
		info->has_implicit_fence = false;
	}
	if (frame->was_displayed ||
	    (saved_frame_is_due(frame, now_ns) && !(start->plan.flags & PLAN_DROP_IF_LATE))) {
		token_cache_result(plane, start->token);
		plan_for_next_refresh(plane, &entry->timestamps, now_ns);
	}
	entry->damage.is_full = true;
	send_fence(plane, frame, entry);
	saved_frames_remove(plane, 0);
}

/* The next of `parts` after `index`, cyclically, that is on the same output. */
static const struct fpx_plane *get_next_on_output(struct fpx_plane *const *parts, size_t part_count,
                                                  size_t index)
{
	size_t next = (index + 1) % part_count;

	while (plane_get_output_index(parts[next]) != plane_get_output_index(parts[index]))
		next = (next + 1) % part_count;
	return parts[next];
}

static void submit_parts(struct fpx_plane *const *parts, size_t part_count, int64_t now_ns)
{
	for (size_t i = 0; i < part_count; i++) {
		write_entry(parts[i], now_ns);
		plane_link_next_entry(parts[i], get_next_on_output(parts, part_count, i));
	}
	for (size_t i = 0; i < part_count; i++)
		parts[i]->connection.request->ring_head++;
	for (size_t i = 0; i < part_count; i++)
		os_ring_doorbell(&parts[i]->connection);
}

/* Whether the first frame is due, and delays a later frame that could be submitted. */
static bool is_first_frame_superseded(const struct fpx_plane *plane, int64_t now_ns)
{
	if (plane_count_ring_entries(plane) >= MAX_QUEUED_PRESENTS ||
	    !saved_frame_is_due(saved_frames_get(plane, 0), now_ns))
		return false;
	for (uint32_t i = 1; i < saved_frames_get_count(plane); i++) {
		const struct saved_frame *frame = saved_frames_get(plane, i);

		if (!saved_frame_is_due(frame, now_ns + SUPERSEDE_LEAD_NS))
			break;
		if (!is_frame_blocked(plane, frame) && !frame->info.transaction_id &&
		    !(frame->entry.timestamps.start.plan.flags & PLAN_DROP_IF_LATE))
			return true;
	}
	return false;
}

/* The process that had the fence could not duplicate it, or has exited. */
static bool has_lost_fence(const struct fpx_plane *plane, const struct saved_frame *frame)
{
	return lacks_fence(plane, frame) && (frame->info.fence_pid == os_get_process_id() ||
	                                     os_has_process_exited(frame->info.fence_pid));
}

static void discard_first_frame(const struct resubmission *resubmission, struct fpx_plane *plane)
{
	uint64_t transaction_id = saved_frames_get(plane, 0)->info.transaction_id;

	saved_frames_discard(plane, 0);
	for (size_t i = 0; i < resubmission->plane_count; i++) {
		int index = find_part(resubmission->planes[i], transaction_id);

		if (index >= 0)
			saved_frames_discard(resubmission->planes[i], index);
	}
}

/* Submits or discards the plane's first saved frame. Returns false if it has to wait. */
static bool consume_first_frame(const struct resubmission *resubmission, struct fpx_plane *plane)
{
	struct fpx_plane *parts[MAX_IMAGE_PLANES];

	if (!is_restoring(plane) || !saved_frames_get_count(plane))
		return false;

	size_t part_count = collect_parts(resubmission, plane, parts);

	if (part_count)
		submit_parts(parts, part_count, resubmission->now_ns);
	else if (resubmission->set == PLANE_SET_COMPLETE &&
	         has_lost_fence(plane, saved_frames_get(plane, 0)))
		discard_first_frame(resubmission, plane);
	else if (is_first_frame_superseded(plane, resubmission->now_ns))
		saved_frames_discard(plane, 0);
	else
		return false;
	return true;
}

static void update_connection_state(struct fpx_plane *plane)
{
	const struct plane_swapchain *swapchain = &plane->state->swapchain;

	if (!is_restoring(plane) || saved_frames_get_count(plane))
		return;
	plane->connection.request->has_resumed = true;
	for (uint32_t slot = 0; slot < swapchain->slot_count; slot++)
		if (swapchain->slots[slot].serial &&
		    swapchain->slots[slot].registration == BUFFER_NEEDS_IMPORT)
			return;
	plane->state->reconnection.state = CONNECTION_CONNECTED;
}

__attribute__((cold, noinline)) void resubmit_saved_frames(struct fpx_plane *const *planes,
                                                           size_t plane_count, enum plane_set set)
{
	struct resubmission resubmission = { planes, plane_count, set, os_get_time_ns() };

	for (size_t i = 0; i < plane_count; i++)
		saved_frames_collect(planes[i]);
	for (bool has_progressed = true; has_progressed;) {
		has_progressed = false;
		for (size_t i = 0; i < plane_count; i++)
			while (consume_first_frame(&resubmission, planes[i]))
				has_progressed = true;
	}
	for (size_t i = 0; i < plane_count; i++)
		update_connection_state(planes[i]);
}
