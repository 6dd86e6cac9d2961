/* Loads a CSV file that `record` wrote. */
#pragma once

#include "tools/framepacectl/table/table.h"

#include <stdint.h>

#define MAX_RECORDED_PLANES 4096

enum schedule_kind {
	SCHEDULE_OTHER, /* timed or free-running: there is no ORIGIN to tune */
	SCHEDULE_AUTOMATIC,
	SCHEDULE_MANUAL,
};

enum measure {
	MEASURE_FRAME_TIME,
	MEASURE_LATENCY,
	MEASURE_WORK,
	MEASURE_MARGIN,
	MEASURE_INTERVAL,
	MEASURE_WAKE_DELAY,
	MEASURE_BUFFER_WAIT,
	MEASURE_BEFORE_WAIT,
	MEASURE_EARLY_START,
	MEASURE_COUNT,
};

struct recorded_frame {
	double origin_s;
	uint64_t token;
	float ms[MEASURE_COUNT]; /* NAN for a missing value */
	uint8_t result, cause, schedule;
	uint8_t period, buffers;
};

struct recorded_plane {
	char name[CELL_BYTES], output[CELL_BYTES];
	struct recorded_frame *frames;
	size_t count, misses;
};

struct recording {
	struct recorded_plane *planes; /* in order of appearance */
	size_t plane_count;
	size_t frames, skipped_rows;
	double start_s, end_s;
	struct error error;
};

/*
 * Returns 0 with at least one frame. `plane` is NULL for all planes. Call recording_finish() even
 * after a failure.
 */
int recording_load(struct recording *recording, const char *path, const char *plane);
void recording_finish(struct recording *recording);
