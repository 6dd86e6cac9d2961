#include "tools/framepacectl/report/analysis.h"

#include "protocol/util/time_units.h"
#include "tools/common/histogram.h"
#include "tools/common/tool.h"

#include <math.h>
#include <stdlib.h>

static struct distribution get_distribution(const struct histogram *histogram)
{
	if (histogram->count == 0)
		return (struct distribution){ NAN, NAN, NAN, NAN, NAN, NAN };
	return (struct distribution){
		.min = (double)histogram->min_ns / MILLISECOND,
		.p1 = (double)histogram_get_percentile_ns(histogram, 1) / MILLISECOND,
		.p50 = (double)histogram_get_percentile_ns(histogram, 50) / MILLISECOND,
		.p99 = (double)histogram_get_percentile_ns(histogram, 99) / MILLISECOND,
		.max = (double)histogram->max_ns / MILLISECOND,
		.mean = histogram->sum_ns / (double)histogram->count / MILLISECOND,
	};
}

/* Orders misses first, then by ascending margin. A frame with no margin (NAN) sorts first. */
static bool is_worse(const struct recorded_frame *a, const struct recorded_frame *b)
{
	if (!a->cause != !b->cause)
		return a->cause;
	if (isnan(a->ms[MEASURE_MARGIN]) || isnan(b->ms[MEASURE_MARGIN]))
		return !isnan(b->ms[MEASURE_MARGIN]);
	return a->ms[MEASURE_MARGIN] < b->ms[MEASURE_MARGIN];
}

static void insert_worst_frame(struct analysis *analysis, const struct recorded_frame *frame)
{
	int index = analysis->worst_count;

	if (index < WORST_FRAME_COUNT)
		analysis->worst_count++;
	for (; index > 0 && is_worse(frame, analysis->worst[index - 1]); index--) {
		if (index < WORST_FRAME_COUNT)
			analysis->worst[index] = analysis->worst[index - 1];
	}
	if (index < WORST_FRAME_COUNT)
		analysis->worst[index] = frame;
}

void analyze_plane(struct analysis *analysis, const struct recorded_plane *plane)
{
	struct histogram *histograms = check_allocation(calloc(MEASURE_COUNT, sizeof *histograms));

	*analysis = (struct analysis){ .plane = plane };
	for (size_t i = 0; i < plane->count; i++) {
		const struct recorded_frame *frame = &plane->frames[i];

		analysis->results[frame->result]++;
		analysis->causes[frame->cause]++;
		analysis->schedules[frame->schedule]++;
		insert_worst_frame(analysis, frame);
		for (int measure = 0; measure < MEASURE_COUNT; measure++) {
			if (!isnan(frame->ms[measure]))
				histogram_add(&histograms[measure],
				              (int64_t)((double)frame->ms[measure] * MILLISECOND));
		}
	}
	for (int measure = 0; measure < MEASURE_COUNT; measure++)
		analysis->distributions[measure] = get_distribution(&histograms[measure]);
	free(histograms);
}
