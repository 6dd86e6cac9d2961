/* Converts a plan to the public struct fpx_frame, and plans frames that have no ORIGIN. */
#pragma once

#include "client-lib/state/plane.h"

/* The time source of a timestamp that is computed from output->clock. */
static inline uint32_t get_predicted_time_source(const struct output_state *output)
{
	return output->time_source == FPX_TIME_STAND_IN ? FPX_TIME_STAND_IN : FPX_TIME_MODEL;
}

void fill_public_frame(const struct fpx_plane *plane, const struct frame_plan *plan, uint64_t token,
                       const struct output_state *output, struct fpx_frame *frame);

struct timed_target {
	int64_t refresh;
	int64_t time_ns; /* for frame_plan.target_ns */
	uint32_t flags;  /* enum plan_flags */
};

/* Issues the plane's next token for `target`, and fills *start. `schedule` is the plane's. */
void issue_timed_token(struct fpx_plane *plane, const struct schedule *schedule,
                       struct timed_target target, int64_t now_ns, struct frame_start *start);
