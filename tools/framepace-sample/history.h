/* A ring buffer of the most recent frames' timestamps. */
#pragma once

#include "tools/common/workload/loads.h"

#include <stdbool.h>

#define HISTORY_LENGTH 256

/* The rows of the timeline. */
enum lane {
	LANE_UPDATE,
	LANE_RENDER,
	LANE_GRAPHICS,
	LANE_COMPUTE,
	LANE_COUNT,
};

struct history_frame {
	uint64_t token;
	uint32_t buffer_index, period, offset_us;
	bool missed;
	int64_t origin_ns, ready_ns, deadline_ns, display_ns, interval_ns;
	int64_t flip_ns, frame_time_ns; /* 0 if it was not shown */
	int64_t durations_ns[STAGE_COUNT];
	struct {
		int64_t begin_ns, end_ns;
	} spans[LANE_COUNT];
};

struct history {
	struct history_frame frames[HISTORY_LENGTH];
	uint64_t count, miss_count;
	int64_t last_flip_ns;
};

/* An `age` of 0 is the newest frame. Returns NULL if no frame of that age is stored. */
static inline const struct history_frame *history_get_frame(const struct history *history,
                                                            uint64_t age)
{
	return age < history->count && age < HISTORY_LENGTH
	               ? &history->frames[(history->count - 1 - age) % HISTORY_LENGTH]
	               : NULL;
}
