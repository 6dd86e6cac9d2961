/*
 * A Kalman filter over phase and period. An update takes constant time for a gap of any length, and
 * the filter's variance sets the gate for rejecting outliers.
 */
#include "daemon/core/clock_model.h"

#include <math.h>

#define SQUARE(x) ((double)(x) * (double)(x))

#define NOMINAL_ERROR 0.005 /* relative error of a mode's nominal rate */
#define PERIOD_WANDER 2e-7  /* relative, per refresh: crystal drift and NTP slew */
#define INITIAL_NOISE_NS (100 * MICROSECOND)
#define MIN_NOISE_NS MICROSECOND /* flip events are rounded to this */
#define NOISE_WEIGHT 0.1
#define INFLATION_DEVIATIONS 3
#define GATE_DEVIATIONS 5
#define MIN_GATE_NS (250 * MICROSECOND)
#define MAX_SLEW 0.001 /* relative drift over a gap, from NTP and the crystal */
#define OUTLIERS_TO_RESET 3

struct prediction {
	double error_ns;
	double phase_variance, covariance, period_variance;
	double gate_ns;
};

static void reset_filter(struct clock_model *model, int64_t refresh,
                         struct vblank_timestamp timestamp)
{
	model->clock.refresh = refresh;
	model->clock.vblank_ns = timestamp.time_ns;
	model->sequence = timestamp.sequence;
	model->last_timestamp_ns = timestamp.time_ns;
	model->noise_variance = SQUARE(INITIAL_NOISE_NS);
	model->phase_variance = model->noise_variance;
	model->covariance = 0;
	model->period_variance = SQUARE(model->nominal_ns * NOMINAL_ERROR);
	model->outlier_count = 0;
}

void clock_model_init(struct clock_model *model, double nominal_ns, int64_t refresh,
                      struct vblank_timestamp timestamp)
{
	*model = (struct clock_model){ .clock.period_ns = nominal_ns, .nominal_ns = nominal_ns };
	reset_filter(model, refresh, timestamp);
}

static struct prediction predict_state(const struct clock_model *model, int64_t refresh,
                                       int64_t time_ns)
{
	double gap = (double)(refresh - model->clock.refresh);
	double wander = SQUARE(model->nominal_ns * PERIOD_WANDER) * gap;
	struct prediction predicted = {
		.error_ns = (double)(time_ns - get_vblank_time(&model->clock, refresh)),
		.phase_variance = model->phase_variance + 2 * gap * model->covariance +
		                  gap * gap * (model->period_variance + wander / 3),
		.covariance = model->covariance + gap * (model->period_variance + wander / 2),
		.period_variance = model->period_variance + wander,
	};

	predicted.gate_ns =
		GATE_DEVIATIONS * sqrt(predicted.phase_variance + model->noise_variance) +
		MIN_GATE_NS + MAX_SLEW * gap * model->nominal_ns;
	return predicted;
}

static bool is_within_gate(const struct clock_model *model, int64_t refresh, int64_t time_ns)
{
	if (refresh <= model->clock.refresh)
		return false;

	struct prediction predicted = predict_state(model, refresh, time_ns);
	return fabs(predicted.error_ns) <= predicted.gate_ns;
}

static void update_filter(struct clock_model *model, int64_t refresh,
                          struct vblank_timestamp timestamp)
{
	struct prediction predicted = predict_state(model, refresh, timestamp.time_ns);
	double innovation_variance = predicted.phase_variance + model->noise_variance;
	double normalized_square_error = SQUARE(predicted.error_ns) / innovation_variance;
	/* Noise is measured between consecutive timestamps, which excludes steady drift. */
	double jitter = SQUARE(predicted.error_ns -
	                       (double)(model->last_timestamp_ns - model->clock.vblank_ns)) /
	                2 / innovation_variance;

	/* A large error is more likely a rate change than noise, so the variances are inflated. */
	if (normalized_square_error > SQUARE(INFLATION_DEVIATIONS)) {
		double inflation = normalized_square_error / SQUARE(INFLATION_DEVIATIONS);

		predicted.phase_variance *= inflation;
		predicted.covariance *= inflation;
		predicted.period_variance *= inflation;
		innovation_variance = predicted.phase_variance + model->noise_variance;
	}

	double phase_gain = predicted.phase_variance / innovation_variance;
	double period_gain = predicted.covariance / innovation_variance;
	double period_ns = model->clock.period_ns + period_gain * predicted.error_ns;

	model->clock = (struct refresh_clock){
		.refresh = refresh,
		.vblank_ns = timestamp.time_ns - round64((1 - phase_gain) * predicted.error_ns),
		.period_ns =
			fmin(fmax(period_ns, 0.9 * model->nominal_ns), 1.1 * model->nominal_ns),
	};
	model->phase_variance = (1 - phase_gain) * predicted.phase_variance;
	model->covariance = (1 - phase_gain) * predicted.covariance;
	model->period_variance =
		fmax(predicted.period_variance - period_gain * predicted.covariance, 0);
	model->noise_variance =
		fmax(model->noise_variance *
	                     (1 + NOISE_WEIGHT * (fmin(jitter, SQUARE(GATE_DEVIATIONS)) - 1)),
	             SQUARE(MIN_NOISE_NS));
	model->sequence = timestamp.sequence;
	model->last_timestamp_ns = timestamp.time_ns;
	model->outlier_count = 0;
}

/* Counts consecutive outliers with similar errors, which indicate a phase step of the display. */
static int record_outlier(struct clock_model *model, int64_t refresh, int64_t time_ns)
{
	double error_ns = (double)(time_ns - get_vblank_time(&model->clock, refresh));
	double change_ns = remainder(error_ns - model->last_error_ns, model->clock.period_ns);

	model->outlier_count =
		fabs(change_ns) < model->nominal_ns / 8 ? model->outlier_count + 1 : 1;
	model->last_error_ns = error_ns;
	return model->outlier_count;
}

struct vblank clock_model_observe(struct clock_model *model, struct vblank_timestamp timestamp,
                                  int64_t now_ns)
{
	const struct refresh_clock *clock = &model->clock;
	int64_t period_ns = round64(clock->period_ns);
	int64_t sequence_refresh = clock->refresh + (int32_t)(timestamp.sequence - model->sequence);
	/* A valid timestamp may be in the future by less than one refresh. */
	bool is_plausible = timestamp.time_ns > model->last_timestamp_ns &&
	                    timestamp.time_ns <= now_ns + period_ns;
	int64_t refresh = get_nearest_refresh(clock, is_plausible ? timestamp.time_ns : now_ns);

	if (!is_plausible) {
		if (sequence_refresh == refresh - 1 && sequence_refresh > clock->refresh)
			refresh = sequence_refresh;
		return (struct vblank){ refresh, get_vblank_time(clock, refresh), false };
	}
	/* After a long gap the model may be off by a refresh, so the sequence number decides. */
	if (sequence_refresh != refresh &&
	    is_within_gate(model, sequence_refresh, timestamp.time_ns))
		refresh = sequence_refresh;

	if (is_within_gate(model, refresh, timestamp.time_ns))
		update_filter(model, refresh, timestamp);
	else if (refresh > clock->refresh &&
	         record_outlier(model, refresh, timestamp.time_ns) >= OUTLIERS_TO_RESET)
		reset_filter(model, refresh, timestamp);
	else
		return (struct vblank){ refresh, get_vblank_time(clock, refresh), false };
	return (struct vblank){ refresh, timestamp.time_ns, true };
}
