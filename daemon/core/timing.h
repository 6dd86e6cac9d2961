/*
 * Maintains an output's clock and margins, and publishes them in the output page. Every client can
 * see a write to that page, so publication.h restricts when one may happen.
 */
#pragma once

#include "daemon/core/state.h"

/* Publishes everything but the clock and the epoch, which keep their published values. */
void publish_output_state(struct scheduler *scheduler);

/* As publish_output_state(), with the current clock model and epoch. */
void publish_clock(struct scheduler *scheduler, int64_t anchor_refresh);

/* Publishes the clock only if the display's timing or CLOCK_TAI has had a discontinuity. */
void publish_clock_if_stepped(struct scheduler *scheduler, int64_t now_ns);

/* False while the clock model and the margins converge from a new backend's nominal values. */
static inline bool is_timing_settled(const struct scheduler *scheduler, int64_t now_ns)
{
	return now_ns >= scheduler->publication.settled_ns;
}

struct vblank observe_vblank(struct scheduler *scheduler, struct vblank_timestamp timestamp,
                             int64_t now_ns);

/* The most KMS planes that one commit can update. */
int count_kms_planes(const struct scheduler *scheduler);

/* Also publishes the clock. */
void reset_margins(struct scheduler *scheduler, const struct latch_costs *costs, int64_t now_ns);

/* If `missed`, a larger latch margin also applies to frames whose deadlines are already issued. */
void resize_margins(struct scheduler *scheduler, bool missed, int64_t now_ns);

/* As resize_margins(), and publishes the margins if they have changed. */
void update_margins(struct scheduler *scheduler, bool missed, int64_t now_ns);

/* The first refresh that no client has planned a frame for. */
int64_t get_first_unplanned_refresh(const struct scheduler *scheduler, int64_t now_ns);

/* The percentage of `refresh` that was scanned out at time_ns; over 100 in the blanking period. */
uint32_t get_percent_scanned(const struct scheduler *scheduler, int64_t refresh, int64_t time_ns);

/* Extends the recorded range if `first` is adjacent to it and `cause` is the same. */
void record_missed_refreshes(struct commit_failures *failures, int64_t first, int64_t last,
                             enum fpx_miss_cause cause);

static inline int64_t get_awaited_refresh(const struct plane *plane)
{
	return atomic_load_explicit(&plane->config.request->awaited_refresh, memory_order_relaxed);
}
