/*
 * Schedules one output: selects the frames for each refresh, and reports each frame's result.
 *
 * The scheduler does no I/O and reads no clock. Its owner passes the time to each call, provides
 * struct scheduler_ops, and waits for the events in scheduler->wakeup, which each call updates. So
 * the same code runs on a device and in simulated time.
 *
 * A refresh has up to three steps. The prepare phase (prepare.c) selects the frames that need a
 * test commit or composition. The latch (latch.c) adds the other frames and submits one commit.
 * The flip (flip.c, results.c) gives the results. A late prepare phase delays only its own planes.
 */
#pragma once

#include "daemon/core/state.h"

/* `scheduler` must be zeroed. */
void scheduler_init(struct scheduler *scheduler, const struct scheduler_ops *ops, void *user_data,
                    struct output_page *page, struct trace_page *trace_page);

/*
 * Starts on a backend, or switches to another; planes and refresh numbers are kept. No composition
 * job may be running. `timestamp` is that of a recent vblank.
 */
void scheduler_attach(struct scheduler *scheduler, const struct backend_info *backend,
                      const struct latch_costs *costs, struct vblank_timestamp timestamp,
                      int64_t now_ns);

/* A clock-only plane need be added only if it follows another, or is a swap group's link. */
void scheduler_add_plane(struct scheduler *scheduler, struct plane *plane, int64_t now_ns);

/* If `destroyed` is false the client has exited, and plane->config.stale applies. */
void scheduler_remove_plane(struct scheduler *scheduler, struct plane *plane, bool destroyed,
                            int64_t now_ns);
void scheduler_remove_buffer(struct scheduler *scheduler, struct plane *plane, uint32_t slot,
                             int64_t now_ns);

void scheduler_on_timer(struct scheduler *scheduler, int64_t now_ns);
void scheduler_on_doorbell(struct scheduler *scheduler, int64_t now_ns); /* or wakeup.on_fence */
void scheduler_on_flip(struct scheduler *scheduler, struct vblank_timestamp timestamp,
                       int64_t now_ns);

/* References to the visible frames, from the bottom up. */
struct snapshot {
	int64_t refresh;
	int count;
	struct frame *frames[MAX_IMAGE_PLANES];
};

/* No flip may be pending. */
void scheduler_take_snapshot(struct scheduler *scheduler, struct snapshot *snapshot,
                             int64_t now_ns);
void scheduler_release_snapshot(struct scheduler *scheduler, struct snapshot *snapshot,
                                int64_t now_ns);
