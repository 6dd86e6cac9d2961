/*
 * The lead is mean_work_ns, an outlier-limited moving average of the work, plus padding for its
 * recent errors and for the rare spikes that pacer_spikes.c records.
 *
 * The pacer does not predict the next frame of a pattern, because an estimate is used two to four
 * frames later, depending on the pipeline. No statistic depends on the caution, so a new caution
 * applies immediately and a higher one never shortens the lead. See docs/pacer.md.
 */
#include "protocol/timing/pacer.h"

#include <math.h>
#include <string.h>

#include "protocol/wire/limits.h"

static const double MEAN_TIME_CONSTANT = 80 * MILLISECOND;
static const double ERROR_TIME_CONSTANT = 300 * MILLISECOND;
static const double PEAK_ERROR_TIME_CONSTANT = 600 * MILLISECOND;

/* Limits on one frame's error in each statistic, in multiples of mean_abs_error_ns. */
static const double MEAN_LIMIT = 2;
static const double ERROR_LIMIT = 8;
static const double PEAK_ERROR_LIMIT = 30;
static const double MIN_ERROR_SCALE = 5 * MICROSECOND;

/* Padding at the default caution. */
static const double MIN_PADDING = 35 * MICROSECOND;
static const double PEAK_ERROR_GAIN = 1.25;
static const double MISS_COST = 1600 * MILLISECOND;
static const double RECURRING_MISS_COST = 2400 * MILLISECOND;
static const double CAUTION_PER_DOUBLING = 20;

/* Work that rose for RAMP_FRAMES consecutive frames is extrapolated over RAMP_HORIZON_FRAMES. */
#define RAMP_FRAMES 3
#define RAMP_HORIZON_FRAMES 5

/* The first frames fill caches and compile shaders, so they set only mean_work_ns. */
#define WARM_UP_FRAMES 8
static const double WARM_UP_DURATION = 1200 * MILLISECOND;

/* A sample's weight in a moving average. The limit keeps at least four samples at low rates. */
static double get_sample_weight(double elapsed, double time_constant)
{
	return min_double(elapsed / time_constant, 0.25);
}

static void update_errors(struct pacer *pacer, double error, double scale, double elapsed)
{
	/* At least 1, so that the averages never decay into denormal numbers, which are slow. */
	double abs_error = max_double(min_double(fabs(error), ERROR_LIMIT * scale), 1);
	double decayed_peak =
		pacer->peak_error_ns * (1 - get_sample_weight(elapsed, PEAK_ERROR_TIME_CONSTANT));

	pacer->mean_abs_error_ns += get_sample_weight(elapsed, ERROR_TIME_CONSTANT) *
	                            (abs_error - pacer->mean_abs_error_ns);
	pacer->peak_error_ns = max_double(max_double(decayed_peak, 1),
	                                  min_double(error, PEAK_ERROR_LIMIT * scale));
}

static void update_mean(struct pacer *pacer, double work, double scale, double elapsed)
{
	double limit = MEAN_LIMIT * scale;
	double error = max_double(min_double(work - pacer->mean_work_ns, limit), -limit);
	double mean_work_ns =
		pacer->mean_work_ns + get_sample_weight(elapsed, MEAN_TIME_CONSTANT) * error;
	double min_work = work;
	double max_work = work;

	for (int i = 1; i < PACER_RECENT_FRAMES; i++) {
		min_work = min_double(min_work, pacer->recent[i]);
		max_work = max_double(max_work, pacer->recent[i]);
	}

	/*
	 * If all recent frames are on one side of the mean, the work has stepped, and the mean
	 * jumps.
	 */
	double step = min_double(max_double(mean_work_ns, min_work), max_work) - mean_work_ns;
	/*
	 * An upward step accounts for the preceding errors, so it is subtracted from peak_error_ns.
	 */
	double upward_step = max_double(step, 0);

	pacer->peak_error_ns = max_double(pacer->peak_error_ns - upward_step, 0);
	pacer->previous_mean_ns = pacer->mean_work_ns + upward_step;
	pacer->mean_work_ns = max_double(mean_work_ns + step, 0);
}

static void update_burst(struct pacer *pacer, double work, double scale)
{
	struct pacer_burst *burst = &pacer->burst;

	if (work > pacer->mean_work_ns + scale / 2 + MIN_PADDING) {
		if (burst->peak == 0)
			*burst = (struct pacer_burst){ .mean_before_ns = pacer->mean_work_ns,
				                       .mean_abs_error_ns = scale };
		burst->peak = max_double(burst->peak, work);
	} else if (burst->peak > 0) {
		burst->mean_after_ns = pacer->mean_work_ns;
		pacer_spikes_add(&pacer->spikes, burst);
		burst->peak = 0;
	}
}

static void update_statistics(struct pacer *pacer, double work, double elapsed)
{
	double scale = pacer->mean_abs_error_ns + MIN_ERROR_SCALE;
	double progress = min_double(elapsed / WARM_UP_DURATION, 0.5 / WARM_UP_FRAMES);

	memmove(pacer->recent + 1, pacer->recent, sizeof(pacer->recent) - sizeof(pacer->recent[0]));
	pacer->recent[0] = work;
	pacer->warm_up_factor = max_double(pacer->warm_up_factor - progress, 0);
	if (++pacer->frames <= WARM_UP_FRAMES) {
		pacer->mean_work_ns = pacer->previous_mean_ns = work;
		return;
	}
	pacer_spikes_age(&pacer->spikes, elapsed);
	update_burst(pacer, work, scale);
	/* This frame's lead came from an estimate that was two frames old. */
	update_errors(pacer, work - pacer->previous_mean_ns, scale, elapsed);
	update_mean(pacer, work, scale, elapsed);
}

/* The newest work, which may begin a step. A single outlier is limited; two in a row are not. */
static double get_newest_work(const struct pacer *pacer)
{
	double outlier_limit =
		pacer->mean_work_ns + max_double(pacer->mean_work_ns, pacer->interval_ns);

	return min_double(pacer->recent[0], max_double(outlier_limit, pacer->recent[1]));
}

/* The minimum increase of the work per frame over the last RAMP_FRAMES. */
static double get_ramp_slope(const struct pacer *pacer)
{
	double minimum = pacer->recent[0] - pacer->recent[1];

	for (int i = 1; i < RAMP_FRAMES; i++)
		minimum = min_double(minimum, pacer->recent[i] - pacer->recent[i + 1]);
	return minimum;
}

static double get_steady_lead(const struct pacer *pacer)
{
	double gain = pacer->gain;
	double noise = sqrt(gain) * PEAK_ERROR_GAIN * pacer->peak_error_ns;
	double tail = pacer_spikes_get_padding(&pacer->spikes, gain * gain * MISS_COST);
	double warm_up_padding = sqrt(gain) * pacer->warm_up_factor * pacer->mean_work_ns / 2;
	double minimum = max_double(gain, 1) * MIN_PADDING;
	/* The terms are independent, so they add as standard deviations. */
	double padding = sqrt(minimum * minimum + noise * noise + tail * tail +
	                      warm_up_padding * warm_up_padding);
	double newest = get_newest_work(pacer);
	double rise = newest + minimum / 2 +
	              max_double((newest - pacer->mean_work_ns) / 8,
	                         RAMP_HORIZON_FRAMES * get_ramp_slope(pacer));
	double miss_cost = gain * gain * RECURRING_MISS_COST;
	double recurring =
		pacer_spikes_get_min_lead(&pacer->spikes, pacer->mean_work_ns, miss_cost);

	return max_double(pacer->mean_work_ns + padding, max_double(rise, recurring));
}

/*
 * Covers the recorded cold frames, limiting the slowest. With fewer than two, uses the mean work.
 */
static double get_idle_lead(const struct pacer *pacer, double lead)
{
	double slowest = 0;
	double second_slowest = 0;

	for (int i = 0; i < PACER_COLD_FRAMES; i++) {
		second_slowest = max_double(second_slowest, min_double(slowest, pacer->cold[i]));
		slowest = max_double(slowest, pacer->cold[i]);
	}
	if (pacer->cold_frames < 2)
		second_slowest = 2 * pacer->mean_work_ns + MILLISECOND;

	double cold = max_double(second_slowest,
	                         min_double(slowest, second_slowest + pacer->interval_ns));

	return max_double(lead, cold + sqrt(pacer->gain) * (cold / 8 + 4 * MIN_PADDING));
}

static void update_estimate(struct pacer *pacer)
{
	int64_t interval = min64(pacer->interval_ns, MAX_LEAD_NS);

	if (pacer->frames == 0) {
		pacer->estimate = (struct pacer_estimate){ interval, interval, interval };
		return;
	}

	double lead = get_steady_lead(pacer);
	/* Two consecutive slow frames predict a third. */
	double work =
		max_double(pacer->mean_work_ns, min_double(pacer->recent[0], pacer->recent[1]));

	pacer->estimate = (struct pacer_estimate){
		.work_ns = (int64_t)work,
		.lead_ns = (int64_t)min_double(lead, MAX_LEAD_NS),
		.idle_lead_ns = (int64_t)min_double(get_idle_lead(pacer, lead), MAX_LEAD_NS),
	};
}

void pacer_init(struct pacer *pacer, int64_t interval_ns, unsigned caution)
{
	*pacer = (struct pacer){ .warm_up_factor = 1 };
	pacer_configure(pacer, interval_ns, caution);
}

void pacer_configure(struct pacer *pacer, int64_t interval_ns, unsigned caution)
{
	double above_default = min_double(caution, MAX_CAUTION) - DEFAULT_CAUTION;

	pacer->interval_ns = clamp64(interval_ns, 1, MAX_INTERVAL_US * MICROSECOND);
	pacer->gain = exp2(above_default / CAUTION_PER_DOUBLING);
	update_estimate(pacer);
}

void pacer_observe(struct pacer *pacer, int64_t start_ns, int64_t work_ns)
{
	double gap = (double)start_ns - (double)pacer->last_start_ns;
	/* A gap that the interval or the previous frame's work explains is not a pause. */
	double busy = max64(pacer->interval_ns, pacer->last_work_ns);
	bool cold = pacer->frames > 0 && gap >= IDLE_NS && gap >= 1.5 * busy;
	/* A pause, or a start time that does not advance, counts as one interval. */
	double elapsed = cold ? pacer->interval_ns : min_double(gap, 1.5 * busy + IDLE_NS);

	if (pacer->frames == 0 || elapsed < pacer->interval_ns / 2.0)
		elapsed = pacer->interval_ns;
	pacer->last_start_ns = start_ns;
	pacer->last_work_ns = clamp64(work_ns, 0, MAX_LEAD_NS);
	if (cold)
		pacer->cold[pacer->cold_frames++ % PACER_COLD_FRAMES] = pacer->last_work_ns;
	/* Cold frames also initialize mean_work_ns, for a plane that has no others. */
	if (!cold || pacer->frames < WARM_UP_FRAMES)
		update_statistics(pacer, pacer->last_work_ns, elapsed);
	update_estimate(pacer);
}
