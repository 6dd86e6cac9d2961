#include "daemon/core/rate_fallback.h"

#define OVERRUNS_TO_STEP_DOWN 8 /* of the last 32 frames */
#define MIN_BACKOFF_NS (2 * SECOND)
#define MAX_BACKOFF_NS (64 * SECOND)

static void set_fallback_fields(struct rate_fallback *fallback, const struct rate_range *range,
                                uint32_t fields, int64_t now_ns)
{
	fallback->fields = fields > range->requested_fields ? fields : 0;
	fallback->overrun_mask = 0;
	fallback->fitting_since_ns = now_ns;
}

void rate_fallback_observe(struct rate_fallback *fallback, const struct rate_range *range,
                           int64_t cost_ns, int64_t now_ns)
{
	uint32_t max_fields = max64(range->max_fields, range->requested_fields);
	uint32_t fields = clamp64(fallback->fields, range->requested_fields, max_fields);
	int64_t interval_ns = fields * range->refresh_ns;

	if (fallback->fields && fallback->fields != fields)
		set_fallback_fields(fallback, range, fields, now_ns);
	fallback->overrun_mask =
		fallback->overrun_mask << 1 | (cost_ns > interval_ns + interval_ns / 200);
	if (cost_ns > (interval_ns - range->refresh_ns) * 9 / 10)
		fallback->fitting_since_ns = now_ns;

	if (__builtin_popcount(fallback->overrun_mask) >= OVERRUNS_TO_STEP_DOWN &&
	    fields < max_fields) {
		/*
		 * A pipeline's slowest stage is not measurable at a lower rate, so a step up may
		 * fail.
		 */
		bool step_up_failed = now_ns - fallback->stepped_up_ns < 2 * fallback->backoff_ns;

		fallback->backoff_ns = step_up_failed
		                               ? min64(2 * fallback->backoff_ns, MAX_BACKOFF_NS)
		                               : MIN_BACKOFF_NS;
		set_fallback_fields(fallback, range, fields + 1, now_ns);
	} else if (fallback->fields &&
	           now_ns - fallback->fitting_since_ns >= fallback->backoff_ns) {
		fallback->stepped_up_ns = now_ns;
		set_fallback_fields(fallback, range, fields - 1, now_ns);
	}
}
