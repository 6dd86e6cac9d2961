/*
 * Saved frames are the presents that the library keeps for a restarted daemon: the frame that was
 * on the screen, those that were queued after it, and those presented since. They form a queue in
 * token order, and each holds one use of its buffer. resubmit.c writes them to the new ring.
 * All functions need the plane's lock.
 */
#pragma once

#include "client-lib/state/plane.h"

static inline uint32_t saved_frames_get_count(const struct fpx_plane *plane)
{
	return plane->state->reconnection.saved_frame_count;
}

/* The oldest frame has index 0. */
static inline struct saved_frame *saved_frames_get(const struct fpx_plane *plane, uint32_t index)
{
	return &plane->state->frames.saved_frames[index];
}

static inline bool saved_frame_is_due(const struct saved_frame *frame, int64_t time_ns)
{
	return frame->was_displayed || frame->entry.timestamps.start.plan.deadline_ns <= time_ns;
}

/* From this queue length on, call saved_frames_reserve_entry() before writing to the ring. */
#define LONG_QUEUE_LENGTH (MAX_QUEUED_PRESENTS / 2)

/*
 * Makes it safe to overwrite plane_get_next_entry(). Fails with -EAGAIN if the queue is full. A
 * present must also call it in every state but CONNECTION_CONNECTED.
 */
int saved_frames_reserve_entry(struct fpx_plane *plane);

/* Copies a ring entry to frames.displayed_frame if it is newer, and became the plane's image. */
void saved_frames_track_displayed(struct fpx_plane *plane, uint32_t serial);

/* In CONNECTION_DISCONNECTED, saves the frames of the old ring, unless that has been done. */
void saved_frames_collect(struct fpx_plane *plane);

/*
 * Call while the old pages are mapped, after saved_frames_collect(). Resets the swapchain, and
 * caches the results of all presented tokens that the new daemon will not report.
 */
void saved_frames_reset_for_restart(struct fpx_plane *plane, int64_t now_ns);

/* Saves a new present, whose token and buffer have been marked as presented. */
void saved_frames_add(struct fpx_plane *plane, const struct present_entry *entry,
                      const struct present_info *info);

/* Removes a frame that has been written to the ring, which now holds the use of its buffer. */
void saved_frames_remove(struct fpx_plane *plane, uint32_t index);

/* Removes a frame, and gives it FPX_REASON_DAEMON_RESTARTED unless it has a result. */
void saved_frames_discard(struct fpx_plane *plane, uint32_t index);

bool saved_frames_use_slot(const struct fpx_plane *plane, uint32_t slot);
