/* The load and pacing settings, which the command line initializes and the menu changes. */
#pragma once

#include "tools/common/workload/loads.h"

#define MAX_BUFFER_COUNT 6
#define MAX_MANUAL_PERIOD 5

enum pacing {
	PACING_MANUAL,
	PACING_GDKX, /* the recent ideal latency, plus half an interval */
	PACING_AUTOMATIC,
	PACING_COUNT,
};

extern const char *const pacing_names[PACING_COUNT];

struct settings {
	size_t load;
	int64_t extra_ns[STAGE_COUNT]; /* added to the load's stage durations */
	enum pacing pacing;
	uint32_t period, offset_us, caution, buffer_count;
};
