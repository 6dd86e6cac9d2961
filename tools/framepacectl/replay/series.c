#include "tools/framepacectl/replay/series.h"

#include "tools/common/tool.h"

#include <math.h>
#include <stdlib.h>

#define MAX_SAMPLES 2048

void series_append(struct series *series, double value)
{
	series->values = grow_array(series->values, series->count, sizeof value);
	series->values[series->count++] = value;
}

void series_append_number(struct series *series, const struct number *number)
{
	if (number->decimal_mark) {
		series->decimal_mark = number->decimal_mark;
		series->mark_is_decimal |= !number->may_be_grouped;
	}
	series_append(series, number->value);
}

void series_finish(struct series *series)
{
	free(series->values);
	*series = (struct series){ 0 };
}

size_t series_count_positive(const struct series *series)
{
	size_t count = 0;

	for (size_t i = 0; i < series->count; i++)
		count += series->values[i] > 0;
	return count;
}

double series_get_sum(const struct series *series)
{
	double sum = 0;

	for (size_t i = 0; i < series->count; i++)
		sum += series->values[i] > 0 ? series->values[i] : 0;
	return sum;
}

static int compare_doubles(const void *first, const void *second)
{
	double a = *(const double *)first, b = *(const double *)second;

	return (a > b) - (a < b);
}

double series_get_percentile(const struct series *series, int percent)
{
	double samples[MAX_SAMPLES];
	size_t positive_count = series_count_positive(series), sample_count = 0;

	if (positive_count == 0)
		return NAN;

	/* An odd stride samples both phases of alternating short and long frames. */
	size_t stride = (positive_count / MAX_SAMPLES + 1) | 1;

	for (size_t i = 0, rank = 0; i < series->count; i++) {
		if (series->values[i] > 0 && rank++ % stride == 0)
			samples[sample_count++] = series->values[i];
	}
	qsort(samples, sample_count, sizeof *samples, compare_doubles);
	return samples[sample_count * percent / 100];
}

struct series series_get_steps(const struct series *series)
{
	struct series steps = { 0 };

	for (size_t i = 1; i < series->count; i++) {
		double value = series->values[i];

		series_append(&steps, value == 0 ? NAN : value - series->values[i - 1]);
	}
	return steps;
}
