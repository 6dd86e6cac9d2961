#include "daemon/core/stale.h"

#include "daemon/core/present_ring.h"
#include "daemon/core/results.h"

#include <string.h>

/* Bounds the planes left by a client that crashes repeatedly under new names. */
#define MAX_EXPIRING_ORPHANS 8

/* Discards the plane's queued frames, and the other frames of their transactions. */
static void abandon_queue(struct scheduler *scheduler, struct plane *plane)
{
	for (int i = 0; i < plane->queue.count; i++) {
		struct frame *member = plane->queue.frames[i];

		frame_mark_discarded(member, FPX_REASON_ABANDONED);
		STAILQ_INSERT_TAIL(&scheduler->unshown_frames, member, link);
		/* Unlinks the transaction, since the other planes dequeue their frames later. */
		while (member->next_in_transaction && !frame_is_single_plane(member)) {
			struct frame *next = member->next_in_transaction;

			frame_mark_discarded(member, FPX_REASON_ABANDONED);
			member->next_in_transaction = member;
			member = next;
		}
	}
	plane->queue.count = 0;
}

void plane_begin_removal(struct scheduler *scheduler, struct plane *plane)
{
	if (plane->lifecycle.state < PLANE_REMOVING)
		plane->lifecycle.state = PLANE_REMOVING;
	abandon_queue(scheduler, plane);
	scheduler->needs_plane_allocation |= plane->current_frame ||
	                                     get_selected_frame(&scheduler->prepared, plane) ||
	                                     get_selected_frame(&scheduler->latched, plane);
}

static bool is_expiring_orphan(const struct plane *plane)
{
	return plane->lifecycle.state == PLANE_ORPHANED &&
	       plane->config.stale.policy == FPX_STALE_HIDE;
}

void plane_mark_orphaned(struct scheduler *scheduler, struct plane *plane, int64_t now_ns)
{
	struct plane *oldest = plane;
	int orphan_count = 0;

	if (!plane_is_active(plane))
		return;
	plane->lifecycle.state = PLANE_ORPHANED;
	plane->lifecycle.stale_deadline_ns = now_ns + plane->config.stale.exit_delay_ns;
	for_each_plane(other, &scheduler->planes) {
		orphan_count += is_expiring_orphan(other);
		if (is_expiring_orphan(other) &&
		    other->lifecycle.stale_deadline_ns < oldest->lifecycle.stale_deadline_ns)
			oldest = other;
	}
	if (orphan_count > MAX_EXPIRING_ORPHANS && is_expiring_orphan(oldest))
		plane_begin_removal(scheduler, oldest);
}

static bool has_no_contents(const struct scheduler *scheduler, const struct plane *plane)
{
	return !plane->queue.count && !get_selected_frame(&scheduler->prepared, plane) &&
	       (!plane->current_frame || !plane->current_frame->layer.buffer);
}

void link_predecessors(struct scheduler *scheduler, struct plane *plane)
{
	for_each_plane(other, &scheduler->planes) {
		bool has_same_name = !strcmp(other->config.name, plane->config.name) &&
		                     (other->config.owner_uid == plane->config.owner_uid ||
		                      plane->config.owner_uid == 0);

		if (plane_is_active(other) || !(has_same_name || scheduler->backend.exact))
			continue;
		/* The restart hold expects one plane for this client, and will now count two. */
		if (other->config.awaits_restore && plane->config.is_restore &&
		    !has_no_contents(scheduler, other))
			scheduler->backend.inherited_plane_count++;
		other->lifecycle.successor = plane;
		plane->config.order =
			min64((int64_t)plane->config.order, (int64_t)other->config.order);
		plane->config.status->order = plane->config.order;
	}
}

/* Returns a ready frame with no buffer. The queue must have a free frame. */
static struct frame *enqueue_internal_frame(struct plane *plane, int64_t now_ns)
{
	struct frame *frame = plane_enqueue_frame(plane);

	frame->entry = (struct present_entry){
		.timestamps.start.plan.fields = 1,
		.buffer_slot = NO_BUFFER,
		.z = plane->current_frame ? plane->current_frame->entry.z : plane->config.status->z,
		.damage.is_full = true,
	};
	frame->serial = plane->queue.ring_tail - 1;
	frame->is_internal = true;
	frame->next_in_transaction = frame;
	frame_mark_ready(frame, now_ns);
	return frame;
}

/* Replaces the queue with an internal frame: the fallback buffer, or none to hide the plane. */
static void enqueue_fallback_frame(struct scheduler *scheduler, struct plane *plane, int64_t now_ns)
{
	struct buffer *fallback = plane->config.stale.fallback;

	abandon_queue(scheduler, plane);
	complete_unshown_frames(scheduler, now_ns);

	if (STAILQ_EMPTY(&plane->queue.free_frames))
		return;

	struct frame *frame = enqueue_internal_frame(plane, now_ns);

	if (fallback) {
		frame->layer = make_fullscreen_layer(fallback);
		frame->layer.destination = status_page_get_rectangle(plane->config.status);
		fallback->ref_count++;
	}
}

void plane_enqueue_initial_layer(struct plane *plane, int64_t now_ns)
{
	const struct shown_layer *layer = &plane->config.initial_layer;

	if (layer->content != LAYER_CLIENT_BUFFER)
		return;

	struct frame *frame = enqueue_internal_frame(plane, now_ns);

	frame->entry.buffer_slot = layer->slot;
	frame->layer = (struct layer_state){
		.buffer = plane->shared.buffers[layer->slot],
		.source = layer->source,
		.destination = layer->destination,
		.rotation = layer->rotation,
		.filter = layer->filter,
		.color_space = layer->color_space,
		.alpha = layer->alpha,
	};
	frame->layer.buffer->ref_count++;
}

/* Consecutive current frames have different addresses, so comparing those detects each change. */
static void save_layer(struct plane *plane)
{
	const struct frame *frame = plane->lifecycle.is_replaced ? NULL : plane->current_frame;

	if (!plane->config.saved_layer || frame == plane->shared.saved_frame)
		return;

	struct shown_layer layer = { .order = plane->config.order, .z = plane->config.status->z };

	if (frame && frame->layer.buffer)
		layer = (struct shown_layer){
			.order = plane->config.order,
			.z = frame->entry.z,
			.content = frame->entry.buffer_slot == NO_BUFFER ? LAYER_FALLBACK
			                                                 : LAYER_CLIENT_BUFFER,
			.slot = frame->entry.buffer_slot,
			.source = frame->layer.source,
			.destination = frame->layer.destination,
			.rotation = frame->layer.rotation,
			.filter = frame->layer.filter,
			.color_space = frame->layer.color_space,
			.alpha = frame->layer.alpha,
		};
	seqcount_latch_write(&plane->config.saved_layer->latch, &layer);
	plane->shared.saved_frame = frame;
}

/*
 * Whether the orphan's client has restored its plane, and that is empty, hidden or destroyed. A
 * client that restores no frame because it is stalled leaves its fallback image on the screen.
 */
static bool is_superseded_by_restore(const struct scheduler *scheduler, const struct plane *plane)
{
	const struct plane *successor = plane->lifecycle.successor;

	if (!plane->config.awaits_restore || !successor || !successor->config.is_restore)
		return false;
	return plane->config.initial_layer.content == LAYER_EMPTY || successor->current_frame ||
	       successor->lifecycle.state >= PLANE_REMOVING ||
	       (plane->config.initial_layer.content == LAYER_CLIENT_BUFFER &&
	        successor->config.request->has_resumed && !present_ring_is_readable(successor) &&
	        has_no_contents(scheduler, successor));
}

/* Returns when to call it again, or NEVER. */
static int64_t apply_exit_policy(struct scheduler *scheduler, struct plane *plane, int64_t now_ns)
{
	const struct stale_config *stale_config = &plane->config.stale;
	bool is_due = now_ns >= plane->lifecycle.stale_deadline_ns;

	if (plane->lifecycle.is_replaced || plane->shared.is_removal_requested ||
	    is_superseded_by_restore(scheduler, plane) ||
	    (has_no_contents(scheduler, plane) && !stale_config->fallback) ||
	    (is_due && stale_config->policy == FPX_STALE_HIDE)) {
		plane_begin_removal(scheduler, plane);
		return NEVER;
	}
	if (is_due && stale_config->fallback)
		enqueue_fallback_frame(scheduler, plane, now_ns);
	if (is_due)
		plane->lifecycle.stale_deadline_ns = NEVER;
	return plane->lifecycle.stale_deadline_ns;
}

/* Returns when to call it again, or NEVER. */
static int64_t apply_stall_policy(struct scheduler *scheduler, struct plane *plane, int64_t now_ns)
{
	int64_t alive_ns =
		clamp64(plane->config.request->alive_ns, plane->lifecycle.added_ns, now_ns);
	int64_t due_ns = alive_ns + plane->config.stale.stall_timeout_ns;
	bool is_stalled = now_ns >= due_ns;

	if (is_stalled && !plane->config.status->is_stalled &&
	    plane->config.stale.policy != FPX_STALE_HOLD) {
		present_ring_read(scheduler, plane, MAX_QUEUED_PRESENTS, now_ns);
		enqueue_fallback_frame(scheduler, plane, now_ns);
		plane->config.status->stall_discard_count++;
	}
	plane->config.status->is_stalled = is_stalled;
	return is_stalled ? NEVER : due_ns;
}

void apply_stale_policies(struct scheduler *scheduler, int64_t now_ns)
{
	int64_t next_ns = NEVER;

	for_each_plane(plane, &scheduler->planes) {
		if (!plane_is_active(plane) || stale_config_outlasts_restart(&plane->config.stale))
			save_layer(plane);
		if (plane->lifecycle.state == PLANE_ORPHANED)
			next_ns = min64(next_ns, apply_exit_policy(scheduler, plane, now_ns));
		else if (plane_is_active(plane) && plane->config.stale.stall_timeout_ns)
			next_ns = min64(next_ns, apply_stall_policy(scheduler, plane, now_ns));
	}
	scheduler->stale_check_ns = next_ns;
}
