/* Copies and validates the entries of a client's present ring. No other file reads the ring. */
#pragma once

#include "daemon/core/state.h"

/* Whether present_ring_read() would read an entry. */
static inline bool present_ring_is_readable(const struct plane *plane)
{
	return plane_is_active(plane) &&
	       plane->config.request->ring_head != plane->queue.ring_tail &&
	       !STAILQ_EMPTY(&plane->queue.free_frames);
}

/* Moves up to max_count entries to the plane's queue. An invalid entry is queued as discarded. */
void present_ring_read(const struct scheduler *scheduler, struct plane *plane, int max_count,
                       int64_t now_ns);

/* Makes a FRAME_QUEUED frame ready if its fence has signalled, or discards it if that failed. */
void frame_poll_fence(const struct scheduler *scheduler, struct frame *frame, int64_t now_ns);

/* Applies plan_retarget() to the frames that have been read, after the clock has changed. */
void retarget_queued_frames(const struct scheduler *scheduler, const struct plane *plane);
