#include "tools/framepacectl/replay/score.h"

#include "protocol/timing/pacer.h"
#include "protocol/util/time_units.h"

#include <math.h>

#define GDKX_WINDOW 8

static int32_t round_up_to_us(int64_t ns)
{
	return (ns + MICROSECOND - 1) / MICROSECOND;
}

void compute_pacer_leads(const struct trace *trace, int64_t interval_ns, unsigned caution,
                         int32_t *leads_us)
{
	struct pacer pacer;

	pacer_init(&pacer, interval_ns, caution);
	for (size_t i = 0; i < trace->frames; i++) {
		if (i >= FEEDBACK_DELAY)
			pacer_observe(&pacer, (int64_t)i * interval_ns,
			              trace->work_us[i - FEEDBACK_DELAY] * MICROSECOND);
		leads_us[i] = round_up_to_us(pacer.estimate.lead_ns);
	}
}

/* The mean of the last eight frames plus half an interval, and at most three intervals. */
void compute_gdkx_leads(const struct trace *trace, int64_t interval_ns, int32_t *leads_us)
{
	int64_t sum_ns = 0;

	for (size_t i = 0; i < trace->frames; i++) {
		int64_t observed_count = (int64_t)i + 1 - FEEDBACK_DELAY;

		if (observed_count > 0)
			sum_ns += trace->work_us[observed_count - 1] * MICROSECOND;
		if (observed_count > GDKX_WINDOW)
			sum_ns -= trace->work_us[observed_count - 1 - GDKX_WINDOW] * MICROSECOND;

		int64_t mean_ns = observed_count > 0 ? sum_ns / min64(observed_count, GDKX_WINDOW)
		                                     : interval_ns;

		leads_us[i] = round_up_to_us(min64(mean_ns + interval_ns / 2, 3 * interval_ns));
	}
}

struct score score_leads(const struct trace *trace, int64_t interval_ns, const int32_t *leads_us)
{
	size_t first = trace->frames > WARM_UP_FRAMES ? WARM_UP_FRAMES : 0;
	double interval_us = (double)interval_ns / MICROSECOND;
	struct score score = { .frames = trace->frames - first };

	for (size_t i = first; i < trace->frames; i++) {
		double slack_us = (double)leads_us[i] - trace->work_us[i];

		score.latency_us += leads_us[i];
		if (slack_us >= 0) {
			score.slack_us += slack_us;
		} else {
			score.misses++;
			score.latency_us += ceil(-slack_us / interval_us) * interval_us;
		}
	}
	score.latency_us /= (double)score.frames;
	if (score.misses < score.frames)
		score.slack_us /= (double)(score.frames - score.misses);
	return score;
}
