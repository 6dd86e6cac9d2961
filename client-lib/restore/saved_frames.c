#include "client-lib/restore/saved_frames.h"

#include "client-lib/state/swapchain.h"
#include "client-lib/state/tokens.h"
#include "client-lib/transport/os.h"
#include "protocol/util/last_error.h"

#include <errno.h>
#include <string.h>

static uint64_t get_token(const struct saved_frame *frame)
{
	return frame->entry.timestamps.start.token;
}

/* False for an entry that was never used, or that a failed present has overwritten. */
static bool read_ring_frame(const struct fpx_plane *plane, uint32_t serial,
                            struct saved_frame *frame)
{
	const struct present_info *info = plane_get_present_info(plane, serial);

	*frame =
		(struct saved_frame){ .entry = *get_ring_entry(plane->connection.request, serial) };
	if (info->token == get_token(frame))
		frame->info = *info;
	return get_token(frame) && get_token(frame) <= plane->state->tokens.last_presented;
}

/* Whether the daemon made this frame the plane's image, even if no display could show it. */
static bool has_become_image(const struct fpx_plane *plane, uint64_t token)
{
	struct frame_record record;

	if (!token_read_record(plane, token, &record))
		return false;
	return record.outcome.flip_ns || record.outcome.reason == FPX_REASON_OUTPUT_OFF;
}

void saved_frames_track_displayed(struct fpx_plane *plane, uint32_t serial)
{
	struct saved_frame *displayed = &plane->state->frames.displayed_frame;
	uint64_t token = get_ring_entry(plane->connection.request, serial)->timestamps.start.token;
	struct saved_frame frame;

	if (token > get_token(displayed) &&
	    token >= status_page_get_last_flip(plane->connection.status).token &&
	    has_become_image(plane, token) && read_ring_frame(plane, serial, &frame)) {
		*displayed = frame;
		displayed->was_displayed = true;
	}
}

static bool has_intact_buffer(const struct fpx_plane *plane, const struct saved_frame *frame)
{
	uint32_t index = frame->entry.buffer_slot;

	if (index == NO_BUFFER)
		return true;

	const struct buffer_slot *slot = swapchain_get_slot(plane, index);

	return (slot->serial || slot->destroyed_serial) && swapchain_is_slot_in_use(plane, index);
}

static void insert_frame(struct fpx_plane *plane, uint32_t index, const struct saved_frame *frame)
{
	struct saved_frame *position = saved_frames_get(plane, index);

	memmove(position + 1, position,
	        (plane->state->reconnection.saved_frame_count++ - index) * sizeof(*position));
	*position = *frame;
}

void saved_frames_collect(struct fpx_plane *plane)
{
	struct plane_state *state = plane->state;
	struct saved_frame *displayed = &state->frames.displayed_frame;
	const struct status_page *status = plane->connection.status;
	uint32_t head = plane->connection.request->ring_head;
	uint32_t index =
		0; /* frames that an earlier restart left saved are newer than the ring's */

	if (state->reconnection.state != CONNECTION_DISCONNECTED ||
	    state->reconnection.has_collected_frames || plane_is_clock_only(plane) ||
	    !plane_has_current_pages(plane))
		return;
	state->reconnection.has_collected_frames = true;
	for (uint32_t serial = head - MAX_QUEUED_PRESENTS; serial != head; serial++)
		saved_frames_track_displayed(plane, serial);
	if (get_token(displayed) && !token_is_removed_by_stall(plane, get_token(displayed)) &&
	    has_intact_buffer(plane, displayed))
		insert_frame(plane, index++, displayed);
	for (uint32_t serial = head - MAX_QUEUED_PRESENTS; serial != head; serial++) {
		struct frame_record record;
		struct saved_frame frame;

		/* The daemon may have exited between writing a record and counting it. */
		if (head - serial <= head - status->completed_present_count &&
		    read_ring_frame(plane, serial, &frame) &&
		    !token_read_record(plane, get_token(&frame), &record) &&
		    has_intact_buffer(plane, &frame))
			insert_frame(plane, index++, &frame);
	}
	*displayed = (struct saved_frame){ 0 };
}

void saved_frames_remove(struct fpx_plane *plane, uint32_t index)
{
	struct saved_frame *position = saved_frames_get(plane, index);

	memmove(position, position + 1,
	        (--plane->state->reconnection.saved_frame_count - index) * sizeof(*position));
}

void saved_frames_discard(struct fpx_plane *plane, uint32_t index)
{
	const struct saved_frame *frame = saved_frames_get(plane, index);

	token_cache_result(plane, get_token(frame));
	os_futex_wake(&plane->connection.status->result_sequence);
	/* Without a daemon, the buffer may still be on the screen. */
	if (frame->entry.buffer_slot != NO_BUFFER &&
	    plane->state->reconnection.state != CONNECTION_DISCONNECTED) {
		swapchain_get_slot(plane, frame->entry.buffer_slot)->use_count--;
		swapchain_wake_waiters(plane);
	}
	saved_frames_remove(plane, index);
}

static bool is_token_saved(const struct fpx_plane *plane, uint64_t token)
{
	for (uint32_t i = 0; i < saved_frames_get_count(plane); i++)
		if (get_token(saved_frames_get(plane, i)) == token)
			return !saved_frames_get(plane, i)->was_displayed;
	return false;
}

void saved_frames_reset_for_restart(struct fpx_plane *plane, int64_t now_ns)
{
	const struct frame_history *frames = &plane->state->frames;

	/* A never-stale plane must not show an image of the past again. */
	while (plane->connection.status->is_never_stale && saved_frames_get_count(plane) &&
	       saved_frame_is_due(saved_frames_get(plane, 0), now_ns))
		saved_frames_discard(plane, 0);
	for (uint32_t i = 0; i < FRAME_HISTORY; i++)
		if (!is_token_saved(plane, frames->tokens[i].start.token))
			token_cache_result(plane, frames->tokens[i].start.token);
	swapchain_reset_for_restart(plane);
	for (uint32_t i = 0; i < saved_frames_get_count(plane); i++)
		if (frames->saved_frames[i].entry.buffer_slot != NO_BUFFER)
			swapchain_get_slot(plane, frames->saved_frames[i].entry.buffer_slot)
				->use_count++;
}

/* Counts the presents that await a result. */
static uint32_t count_queued_frames(const struct fpx_plane *plane)
{
	uint32_t count = saved_frames_get_count(plane);

	count -= count && saved_frames_get(plane, 0)->was_displayed;
	if (plane->state->reconnection.state != CONNECTION_DISCONNECTED)
		count += plane_count_ring_entries(plane);
	return count;
}

__attribute__((cold, noinline)) int saved_frames_reserve_entry(struct fpx_plane *plane)
{
	saved_frames_collect(plane);
	while (count_queued_frames(plane) >= MAX_QUEUED_PRESENTS) {
		if (saved_frames_get_count(plane) < 2 ||
		    !saved_frame_is_due(saved_frames_get(plane, 1), os_get_time_ns()))
			return fail_with(-EAGAIN,
			                 "the plane \"%s\" has %d presents queued; wait for a flip",
			                 plane->name, MAX_QUEUED_PRESENTS);
		saved_frames_discard(plane, 0);
	}
	if (plane->state->reconnection.state != CONNECTION_DISCONNECTED)
		saved_frames_track_displayed(plane, plane->connection.request->ring_head);
	return 0;
}

__attribute__((cold, noinline)) void saved_frames_add(struct fpx_plane *plane,
                                                      const struct present_entry *entry,
                                                      const struct present_info *info)
{
	insert_frame(plane, saved_frames_get_count(plane),
	             &(struct saved_frame){ .entry = *entry, .info = *info });
	/* The next restart must not take the unpublished entry for a present. */
	plane_get_next_entry(plane)->timestamps.start.token = 0;
}

bool saved_frames_use_slot(const struct fpx_plane *plane, uint32_t slot)
{
	for (uint32_t i = 0; i < saved_frames_get_count(plane); i++)
		if (saved_frames_get(plane, i)->entry.buffer_slot == slot)
			return true;
	return false;
}
