/* The statistics of one plane of a recording. */
#pragma once

#include "tools/framepacectl/report/recording.h"

#include <framepace.h>

#define WORST_FRAME_COUNT 10

/* Milliseconds; NAN if no frame has the measure. */
struct distribution {
	double min, p1, p50, p99, max, mean;
};

struct analysis {
	const struct recorded_plane *plane;
	struct distribution distributions[MEASURE_COUNT];
	size_t results[FPX_FRAME_NOT_SHOWN + 1], causes[FPX_MISS_COMPOSITION + 1];
	size_t schedules[SCHEDULE_MANUAL + 1];
	const struct recorded_frame *worst[WORST_FRAME_COUNT]; /* the worst first */
	int worst_count;
};

void analyze_plane(struct analysis *analysis, const struct recorded_plane *plane);
