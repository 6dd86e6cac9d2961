#include "tools/common/histogram.h"

#include "protocol/util/time_units.h"

#include <stdlib.h>

#define OCTAVE (1 << HISTOGRAM_OCTAVE_BITS)

/* Like a floating-point number: buckets are 1 us wide for two octaves, then double with each. */
static int get_bucket_index(int64_t us)
{
	int shift = 0;

	us = min64(us, (INT64_C(1) << HISTOGRAM_RANGE_BITS) - 1);
	while (us >> shift >= 2 * OCTAVE)
		shift++;
	return shift * OCTAVE + (us >> shift);
}

static int64_t get_bucket_midpoint_ns(int bucket)
{
	int shift = max64(bucket / OCTAVE - 1, 0);
	int64_t low_us = (int64_t)(bucket - shift * OCTAVE) << shift;

	return low_us * MICROSECOND + ((MICROSECOND << shift) - MICROSECOND) / 2;
}

void histogram_add(struct histogram *histogram, int64_t ns)
{
	int bucket = get_bucket_index((llabs(ns) + MICROSECOND / 2) / MICROSECOND);

	histogram->min_ns = histogram->count ? min64(histogram->min_ns, ns) : ns;
	histogram->max_ns = histogram->count ? max64(histogram->max_ns, ns) : ns;
	histogram->count++;
	histogram->sum_ns += ns;
	histogram->buckets[HISTOGRAM_SIDE + (ns < 0 ? -bucket : bucket)]++;
}

int64_t histogram_get_percentile_ns(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100;
	int bucket = -HISTOGRAM_SIDE;

	for (uint64_t seen = 0; seen < rank;)
		seen += histogram->buckets[HISTOGRAM_SIDE + ++bucket];
	return clamp64(bucket < 0 ? -get_bucket_midpoint_ns(-bucket)
	                          : get_bucket_midpoint_ns(bucket),
	               histogram->min_ns, histogram->max_ns);
}
