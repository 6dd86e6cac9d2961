#include "tools/framepacectl/top/history.h"

#include "tools/common/tool.h"

#include <stdlib.h>
#include <string.h>

struct history *histories_find(const struct histories *histories, const char *name)
{
	struct history *history;

	LIST_FOREACH(history, histories, link) {
		if (strcmp(history->name, name) == 0)
			break;
	}
	return history;
}

void histories_add(const struct observed_frame *frame, void *context)
{
	struct histories *histories = context;
	struct history *history = histories_find(histories, frame->plane->name);

	if (!history) {
		history = check_allocation(calloc(1, sizeof *history));
		memcpy(history->name, frame->plane->name, sizeof history->name);
		LIST_INSERT_HEAD(histories, history, link);
	}
	history->samples[history->count++ % HISTORY_FRAMES] = (struct sample){
		.time_ns = frame->record.outcome.flip_ns ? frame->record.outcome.flip_ns
		                                         : frame->record.timestamps.present_ns,
		.ns = { frame_get_frame_time_ns(frame), frame_get_latency_ns(frame),
		        frame_get_work_ns(frame), frame_get_margin_ns(frame) },
		.missed = frame->record.outcome.miss_cause != FPX_MISS_NONE,
	};
}

static bool is_listed(const json_t *names, const char *name)
{
	for (size_t i = 0; i < json_array_size(names); i++) {
		if (strcmp(json_string_value(json_array_get(names, i)), name) == 0)
			return true;
	}
	return false;
}

void histories_prune(struct histories *histories, const json_t *names)
{
	struct history *history = LIST_FIRST(histories), *next;

	LIST_INIT(histories);
	for (; history; history = next) {
		next = LIST_NEXT(history, link);
		if (is_listed(names, history->name))
			LIST_INSERT_HEAD(histories, history, link);
		else
			free(history);
	}
}

static size_t get_sample_count(const struct history *history)
{
	return history ? min64(history->count, HISTORY_FRAMES) : 0;
}

static int compare_times(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

size_t history_get_sorted_values(const struct history *history, enum series series, int64_t end_ns,
                                 int64_t values[HISTORY_FRAMES])
{
	size_t count = 0;

	for (size_t i = 0; i < get_sample_count(history); i++) {
		const struct sample *sample = &history->samples[i];

		if (sample->time_ns > end_ns - HISTORY_NS && sample->ns[series] != NO_TIME)
			values[count++] = sample->ns[series];
	}
	qsort(values, count, sizeof *values, compare_times);
	return count;
}

void history_fill_buckets(const struct history *history, enum series series, int64_t end_ns,
                          struct bucket *buckets, int count)
{
	/*
	 * Buckets are aligned to multiples of bucket_ns, so that a sparkline scrolls without
	 * changing shape.
	 */
	int64_t bucket_ns = HISTORY_NS / count, first = end_ns / bucket_ns - count;

	for (int i = 0; i < count; i++)
		buckets[i] = (struct bucket){ NO_TIME, false };
	for (size_t i = 0; i < get_sample_count(history); i++) {
		const struct sample *sample = &history->samples[i];
		int64_t index = sample->time_ns / bucket_ns - first, ns = sample->ns[series];

		if (index < 0 || index >= count)
			continue;

		struct bucket *bucket = &buckets[index];

		bucket->missed |= sample->missed;
		if (ns != NO_TIME && (bucket->worst_ns == NO_TIME ||
		                      (ns < bucket->worst_ns) == (series == SERIES_MARGIN)))
			bucket->worst_ns = ns;
	}
}
