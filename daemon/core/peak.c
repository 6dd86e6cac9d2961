#include "daemon/core/peak.h"

#define MIN_HOLD_NS (SECOND / 2)
#define MAX_HOLD_NS (128 * SECOND)
#define MAX_DECAY_TIME_CONSTANT_NS (4 * SECOND)
#define MAX_STEP_NS (SECOND / 10) /* limits the decay across a gap between samples */
#define OVERRUN_INCREMENT_NS (250 * MICROSECOND)

void peak_init(struct peak *peak, int64_t value_ns, int64_t now_ns)
{
	*peak = (struct peak){ .value_ns = value_ns,
		               .hold_ns = MIN_HOLD_NS,
		               .held_since_ns = now_ns,
		               .observed_ns = now_ns };
}

static bool has_decayed(const struct peak *peak)
{
	return peak->value_ns < peak->last_peak_ns - peak->last_peak_ns / 16;
}

static void raise_peak(struct peak *peak, int64_t value_ns, int64_t now_ns)
{
	bool is_recent = now_ns - peak->held_since_ns < 8 * peak->hold_ns + 60 * SECOND;
	bool is_similar = value_ns > peak->last_peak_ns / 4 && value_ns < peak->last_peak_ns * 4;

	if (!is_recent)
		peak->hold_ns = MIN_HOLD_NS;
	else if (has_decayed(peak) && is_similar)
		peak->hold_ns = min64(4 * peak->hold_ns, MAX_HOLD_NS);
	else if (value_ns >= peak->last_peak_ns * 4)
		peak->hold_ns = max64(peak->hold_ns / 4, MIN_HOLD_NS);
	peak->value_ns = peak->last_peak_ns = value_ns;
	peak->held_since_ns = now_ns;
}

void peak_observe(struct peak *peak, int64_t sample_ns, int64_t now_ns)
{
	int64_t step_ns = clamp64(now_ns - peak->observed_ns, 0, MAX_STEP_NS);

	peak->observed_ns = now_ns;
	/* A sample up to 25% above value_ns does not restart the hold time. */
	if (sample_ns > peak->value_ns + peak->value_ns / 4)
		raise_peak(peak, min64(sample_ns, 4 * peak->value_ns + MILLISECOND), now_ns);
	else if (sample_ns > peak->value_ns)
		peak->value_ns = sample_ns;
	else if (!has_decayed(peak) && sample_ns > peak->value_ns * 3 / 4)
		peak->held_since_ns = now_ns;
	else if (now_ns - peak->held_since_ns > peak->hold_ns)
		peak->value_ns -= (peak->value_ns - max64(sample_ns, 0)) * step_ns /
		                  min64(peak->hold_ns / 2, MAX_DECAY_TIME_CONSTANT_NS);
}

void peak_record_overrun(struct peak *peak, int64_t now_ns)
{
	int64_t increased_ns = min64(3 * peak->value_ns + OVERRUN_INCREMENT_NS, SECOND);

	raise_peak(peak, has_decayed(peak) ? min64(peak->last_peak_ns, increased_ns) : increased_ns,
	           now_ns);
}
