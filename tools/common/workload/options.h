/* The options of a synthetic client. */
#pragma once

#include "protocol/util/time_units.h"
#include "tools/common/workload/loads.h"

#include <framepace.h>
#include <stdbool.h>

#define MAX_RUN_DURATION_NS (INT64_C(10) * 365 * 24 * 3600 * SECOND)
#define DEFAULT_BUFFER_COUNT 3

struct options {
	const char *name;
	char default_name[32];
	const char *output;
	struct fpx_rect rectangle;
	int32_t z;
	uint32_t buffer_count;
	bool clock_only;

	uint32_t interval_us, period, offset_us, fallback_us;
	enum fpx_phase phase;
	int caution; /* -1 for the daemon's configured value */

	struct pattern work;
	bool pipelined;
	struct pattern stages[STAGE_COUNT];
	bool spin, realtime;

	uint64_t frame_limit; /* 0 is no limit */
	int64_t duration_ns;  /* 0 is no limit */
	int64_t warmup_ns;
	bool json;
	const char *frame_log;
};
