/* Totals over the frames of a run. */
#pragma once

#include "tools/common/histogram.h"
#include "tools/common/workload/job.h"

#include <jansson.h>

/* Must be zero-initialized. */
struct run_statistics {
	uint64_t frame_count, on_promised_refresh, skipped_origins, waited_late, short_chain_stalls;
	uint64_t results[FPX_FRAME_NOT_SHOWN + 1];
	uint64_t miss_count, misses_by_cause[FPX_MISS_COMPOSITION + 1];
	/*
	 * The flips, or the ticks of a clock-only plane, from which the frame rate is calculated.
	 */
	uint64_t rate_sample_count;
	int64_t first_sample_ns, last_sample_ns;
	struct histogram latency, origin_to_flip, work, margin, wake_error;
};

/* A tick of a clock-only plane has statistics with no result. */
void run_statistics_add_frame(struct run_statistics *totals, const struct job *job,
                              const struct fpx_frame_statistics *statistics);

/* Adds the totals as members of the JSON object `report`. */
void run_statistics_to_json(const struct run_statistics *totals, json_t *report);

void run_statistics_print_report(json_t *report);
