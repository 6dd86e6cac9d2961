/* The recent frames of each plane, for percentiles and sparklines. */
#pragma once

#include "tools/framepacectl/observe/observer.h"

#include <sys/queue.h>

#define HISTORY_NS (10 * SECOND)
#define HISTORY_FRAMES 5120 /* HISTORY_NS at 500 Hz */

enum series {
	SERIES_FRAME_TIME,
	SERIES_LATENCY,
	SERIES_WORK,
	SERIES_MARGIN,
	SERIES_COUNT,
};

struct sample {
	int64_t time_ns;
	int64_t ns[SERIES_COUNT]; /* or NO_TIME */
	bool missed;
};

struct history {
	LIST_ENTRY(history) link;
	char name[MAX_NAME_BYTES + 1];
	uint64_t count;
	struct sample samples[HISTORY_FRAMES];
};

LIST_HEAD(histories, history);

/* A frame_visitor, whose context is the list. */
void histories_add(const struct observed_frame *frame, void *context);

/* Returns NULL if no frame of the plane has been observed. */
struct history *histories_find(const struct histories *histories, const char *name);

/* Frees the history of each plane that is not in the JSON array `names`. */
void histories_prune(struct histories *histories, const json_t *names);

/* Stores the values of the HISTORY_NS before end_ns in ascending order, and returns their count. */
size_t history_get_sorted_values(const struct history *history, enum series series, int64_t end_ns,
                                 int64_t values[HISTORY_FRAMES]);

struct bucket {
	int64_t worst_ns; /* NO_TIME if it has no frame */
	bool missed;
};

/* Divides the HISTORY_NS before end_ns into `count` equal buckets, oldest first. */
void history_fill_buckets(const struct history *history, enum series series, int64_t end_ns,
                          struct bucket *buckets, int count);
