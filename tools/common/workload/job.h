/* One frame, from its wait to its result. */
#pragma once

#include "tools/common/workload/loads.h"

#include <framepace.h>
#include <stdbool.h>

struct job {
	uint64_t number; /* from 0, counting the warm-up */
	bool warmup;
	struct fpx_frame frame; /* as returned by the wait */
	int64_t start_ns;       /* when the wait returned */
	uint32_t buffer_index;  /* once it is presented */
	/* Used only if options->pipelined is set. */
	int64_t durations_ns[STAGE_COUNT];
	int64_t graphics_begin_ns, graphics_end_ns;
};
