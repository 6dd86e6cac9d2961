/* A distribution of signed times in fixed memory. Percentiles are good to 1 us or 0.05%. */
#pragma once

#include <stdint.h>

#define HISTOGRAM_OCTAVE_BITS 10
#define HISTOGRAM_RANGE_BITS 28 /* of microseconds: over four minutes */
#define HISTOGRAM_SIDE ((HISTOGRAM_RANGE_BITS - HISTOGRAM_OCTAVE_BITS + 1) << HISTOGRAM_OCTAVE_BITS)

/* Initialize it with zeros. */
struct histogram {
	uint64_t count;
	int64_t min_ns, max_ns;
	double sum_ns;
	uint64_t buckets[2 * HISTOGRAM_SIDE]; /* zero is in the middle */
};

void histogram_add(struct histogram *histogram, int64_t ns);

/* The smallest value that `percent` of the samples do not exceed. count must be nonzero. */
int64_t histogram_get_percentile_ns(const struct histogram *histogram, unsigned percent);
