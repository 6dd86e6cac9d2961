#include "protocol/timing/pacer_spikes.h"

#include <math.h>

#include "protocol/util/time_units.h"

static const double MIN_HEIGHT = 32 * MICROSECOND;
static const double BIN_RATIO = 1.189207115002721; /* the fourth root of 2 */
static const double HISTOGRAM_TIME_CONSTANT = 8 * SECOND;
/* At low frame rates the histogram spans at least this many frames. */
static const double MIN_HISTOGRAM_FRAMES = 100;
/* This many of the highest bursts are ignored, so that a single outlier adds no padding. */
static const double IGNORED_OUTLIER_COUNT = 1.25;
/* Smaller counts become 0 before they reach denormal numbers, which are slow. */
static const float NEGLIGIBLE_COUNT = 0.001F;

static const double SPIKE_LIFETIME = 12 * SECOND;
static const double SPIKE_THRESHOLD = 12;
/* Two spikes are the same if their peaks differ by less than this share of their height. */
static const double SPIKE_TOLERANCE = 0.1;

void pacer_spikes_age(struct pacer_spikes *spikes, double elapsed)
{
	float decay = 1 - min_double(elapsed / HISTOGRAM_TIME_CONSTANT, 1 / MIN_HISTOGRAM_FRAMES);

	spikes->frames = spikes->frames * decay + 1;
	for (int i = 0; i < PACER_HEIGHT_BINS; i++) {
		float count = spikes->bursts[i] * decay;

		spikes->bursts[i] = count > NEGLIGIBLE_COUNT ? count : 0;
	}
	for (int i = 0; i < PACER_RECORDED_SPIKES; i++) {
		struct pacer_spike *spike = &spikes->recorded[i];

		spike->time_left = max_double(spike->time_left - elapsed, 0);
		spike->frames_since++;
	}
}

static void record_recurrence(struct pacer_spike *spike, double peak, double height)
{
	if (spike->period_frames == 0)
		spike->period_frames = spike->frames_since;
	spike->period_frames += (spike->frames_since - spike->period_frames) / 8;
	spike->peak = max_double(peak, spike->peak + (peak - spike->peak) / 8);
	spike->height = max_double(height, spike->height + (height - spike->height) / 8);
	spike->frames_since = 0;
	spike->time_left = SPIKE_LIFETIME;
}

/* Free slots are reused first, then spikes seen once, then recurring ones; lowest peak first. */
static double get_retention_priority(const struct pacer_spike *spike)
{
	if (spike->time_left == 0)
		return 0;
	return spike->peak + (spike->period_frames > 0 ? SECOND : 0);
}

static void record_spike(struct pacer_spikes *spikes, double peak, double height)
{
	struct pacer_spike *evicted = spikes->recorded;

	for (int i = 0; i < PACER_RECORDED_SPIKES; i++) {
		struct pacer_spike *spike = &spikes->recorded[i];
		double difference =
			max_double(fabs(peak - spike->peak), fabs(height - spike->height));

		if (spike->time_left > 0 && difference < SPIKE_TOLERANCE * height) {
			record_recurrence(spike, peak, height);
			return;
		}
		if (get_retention_priority(spike) < get_retention_priority(evicted))
			evicted = spike;
	}
	*evicted =
		(struct pacer_spike){ .peak = peak, .height = height, .time_left = SPIKE_LIFETIME };
}

void pacer_spikes_add(struct pacer_spikes *spikes, const struct pacer_burst *burst)
{
	double rise = burst->peak - burst->mean_before_ns;
	/* The part that the mean has absorbed was a step, which needs no padding. */
	double height = min_double(rise, burst->peak - burst->mean_after_ns);

	if (height > MIN_HEIGHT) {
		int bin = (int)min_double(4 * log2(height / MIN_HEIGHT), PACER_HEIGHT_BINS - 1);

		spikes->bursts[bin]++;
	}
	if (rise > max_double(SPIKE_THRESHOLD * burst->mean_abs_error_ns, MIN_HEIGHT))
		record_spike(spikes, burst->peak, rise);
}

double pacer_spikes_get_padding(const struct pacer_spikes *spikes, double miss_cost)
{
	double cost_per_burst = miss_cost / (spikes->frames + MIN_HISTOGRAM_FRAMES);
	double padding = MIN_HEIGHT * exp2(PACER_HEIGHT_BINS / 4.0);
	double higher_bursts = -IGNORED_OUTLIER_COUNT;
	double best_padding = 0;
	double min_cost = INFINITY;

	for (int i = PACER_HEIGHT_BINS - 1; i >= 0; i--) {
		double cost = padding + cost_per_burst * max_double(higher_bursts, 0);

		if (cost < min_cost) {
			min_cost = cost;
			best_padding = padding;
		}
		higher_bursts += spikes->bursts[i];
		padding *= 1 / BIN_RATIO;
	}
	return cost_per_burst * max_double(higher_bursts, 0) <= min_cost ? 0 : best_padding;
}

double pacer_spikes_get_min_lead(const struct pacer_spikes *spikes, double mean_work_ns,
                                 double miss_cost)
{
	double lead = 0;

	for (int i = 0; i < PACER_RECORDED_SPIKES; i++) {
		const struct pacer_spike *spike = &spikes->recorded[i];
		double cost = spike->height * spike->period_frames;
		/* The expected peak falls when the mean work falls. */
		double peak = min_double(spike->peak, mean_work_ns + spike->height);

		if (spike->time_left > 0 && cost > 0 && cost <= miss_cost)
			lead = max_double(lead, peak + SPIKE_TOLERANCE * spike->height);
	}
	return lead;
}
