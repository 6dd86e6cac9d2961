/* One column or list of a recording, as parsed, before its unit is known. */
#pragma once

#include "tools/framepacectl/table/number.h"

#include <stddef.h>

struct series {
	double *values; /* NAN for a missing value */
	size_t count;
	char decimal_mark;    /* 0 if no number has one */
	bool mark_is_decimal; /* some number shows that it is not a thousands separator */
};

void series_append(struct series *series, double value);
void series_append_number(struct series *series, const struct number *number);
void series_finish(struct series *series);

/* Both ignore values that are not positive. */
size_t series_count_positive(const struct series *series);
double series_get_sum(const struct series *series);

/*
 * Returns a percentile, below 100, of the positive values, or NAN if there are none. For a long
 * series it is estimated from a subsample.
 */
double series_get_percentile(const struct series *series, int percent);

/*
 * Returns a new series of the differences between consecutive values. A difference is NAN if
 * either value is missing, or if the second is 0, as in the unused part of a preallocated array.
 */
struct series series_get_steps(const struct series *series);
