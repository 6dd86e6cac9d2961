/* A plane's statistics, computed from its frame records on the caller's thread. */
#pragma once

#include "daemon/core/plane.h"
#include "protocol/timing/schedule.h"

#define SUMMARY_WINDOW_NS SECOND

struct histogram_summary {
	uint64_t buckets[HISTOGRAM_BUCKETS];
	int64_t sum_us;
};

struct plane_summary {
	struct effective_schedule schedule;
	uint32_t phase;
	uint32_t placement;
	uint32_t caution, buffer_count;
	bool is_stalled;

	double frames_per_second;
	int flip_count; /* in the window */
	/* Means over the window. */
	int64_t latency_ns, input_to_flip_ns, work_ns, present_to_flip_ns, wait_ns, margin_ns;

	uint64_t results[RESULT_COUNT];
	uint64_t misses[MISS_CAUSE_COUNT];
	uint64_t short_chain_stalls, group_holds, split_frames;
	char last_blocking_plane[FPX_HOLDER_BYTES]; /* in the newest record that has one */
	uint64_t ticks, overruns;
	struct histogram_summary latencies, frame_times;
};

void plane_get_summary(const struct plane *plane, const struct output_state *output, int64_t now_ns,
                       struct plane_summary *summary);
