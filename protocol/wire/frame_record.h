/* The description of a frame, from its ORIGIN to its result. */
#pragma once

#include "protocol/include/framepace-types.h"

/* Extends enum fpx_frame_flags. */
enum plan_flags {
	PLAN_PUBLIC_FLAGS = 0xffff,
	PLAN_AUTOMATIC = 1 << 16,
	PLAN_TIMED = 1 << 17, /* it has no ORIGIN, so the pacer ignores its times */
	PLAN_DROP_IF_LATE = 1 << 18,
};

/* The target and the schedule that the library chose for a frame. */
struct frame_plan {
	int64_t refresh;
	int64_t frame_number; /* in the shared epoch */
	int64_t display_ns, origin_ns, deadline_ns, interval_ns;
	/* The time that the target stands for if the clock changes; 0 if `refresh` is the target.
	 */
	int64_t target_ns;
	uint32_t fields, period, offset_us, phase, skipped, flags;
};

struct frame_start {
	uint64_t token;
	struct frame_plan plan;
	int64_t wait_call_ns, wait_return_ns;
};

/* What the client has measured when it presents a frame. */
struct client_timestamps {
	struct frame_start start;
	int64_t buffer_wait_ns, input_ns, present_ns;
};

/* What the daemon has measured when the frame gets its result. */
struct frame_outcome {
	int64_t fence_ns, ready_ns, latch_ns, vblank_ns, flip_ns, flip_refresh;
	uint32_t result, reason, miss_cause, placement;
	uint32_t time_source, percent_scanned, crtc_sequence, flags;
	char blocking_plane[FPX_HOLDER_BYTES]; /* the plane that delayed its swap group */
};

/* The structs above are embedded, so a new member goes at the end of this one. */
struct frame_record {
	struct client_timestamps timestamps;
	struct frame_outcome outcome;
};

#define FRAME_RECORD_CAPACITY 264

/* The time by which the frame met its deadline; negative for a miss, and 0 if it was never ready.
 */
static inline int64_t record_get_margin_ns(const struct frame_record *record)
{
	int64_t ready_ns = record->outcome.ready_ns;

	return ready_ns ? record->timestamps.start.plan.deadline_ns - ready_ns : 0;
}
