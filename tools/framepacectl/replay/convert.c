#include "tools/framepacectl/replay/convert.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

/* A median outside this range indicates a wrong unit. */
#define MIN_PLAUSIBLE_US 100
#define MAX_PLAUSIBLE_US 1e6
/* A unit is inferred only for a median in this range, which at most one unit can satisfy. */
#define MIN_TYPICAL_US 1500
#define MAX_TYPICAL_US 250000
/* A longer step could be a sampling period, or 10 MHz clock ticks that are read as us. */
#define MAX_INFERRED_STEP_US 55000

#define MIN_TIMESTAMP_STEPS 7    /* fewer durations could increase by chance */
#define MAX_PERCENTILE_RATIO 300 /* p90 / p10; two units in one file differ by 1000 */

struct conversion {
	struct trace *trace;
	const struct series_metadata *metadata;
	enum unit stated_unit;   /* by --unit or by the file */
	enum unit expected_unit; /* stated_unit, or else the default */
	bool has_unit_option;
	char subject[CELL_BYTES + 16]; /* "column NAME" or "the list", for messages */
};

struct trend {
	size_t step_count, rise_count, fall_count;
	double first, max, min_rise, max_rise;
};

static bool is_plausible(enum unit unit, double value)
{
	double us = unit_convert_to_us(unit, value);

	return us >= MIN_PLAUSIBLE_US && us < MAX_PLAUSIBLE_US;
}

static int count_plausible_units(double value)
{
	int count = 0;

	for (enum unit unit = UNIT_NS; unit <= UNIT_S; unit++)
		count += is_plausible(unit, value);
	return count;
}

static enum unit find_typical_unit(double value)
{
	for (enum unit unit = UNIT_NS; unit <= UNIT_S; unit++) {
		double us = unit_convert_to_us(unit, value);

		if (us >= MIN_TYPICAL_US && us < MAX_TYPICAL_US)
			return unit;
	}
	return UNIT_UNKNOWN;
}

/* Ignores missing values, and zeros after the first value. */
static struct trend measure_trend(const struct series *series)
{
	struct trend trend = { .first = NAN, .min_rise = INFINITY };
	double previous = NAN;

	for (size_t i = 0; i < series->count; i++) {
		double value = series->values[i], step = value - previous;

		if (isnan(trend.first))
			trend.first = previous = value;
		if (isnan(step) || value == 0)
			continue;
		trend.step_count++;
		trend.rise_count += step > 0;
		trend.fall_count += step < 0;
		if (value > trend.max)
			trend.max = value;
		if (step > 0 && step < trend.min_rise)
			trend.min_rise = step;
		if (step > trend.max_rise)
			trend.max_rise = step;
		previous = value;
	}
	return trend;
}

/* For a series in which most values exceed their predecessor. */
static enum value_type classify_increasing(const struct conversion *conversion,
                                           const struct series *series, const struct trend *trend)
{
	enum quantity quantity = conversion->metadata->quantity;
	enum unit unit = conversion->expected_unit;
	struct series steps = series_get_steps(series);
	double step = series_get_percentile(&steps, 50);
	/* The steps of sorted durations vary more than those of timestamps. */
	bool is_regular =
		series_get_percentile(&steps, 75) <= 3 * series_get_percentile(&steps, 25);

	series_finish(&steps);

	bool fits_durations = is_plausible(unit, series_get_percentile(series, 50)) &&
	                      is_plausible(unit, trend->max) && unit_convert_to_us(unit, step) >= 1;
	bool starts_near_zero = trend->first <= 2 * step;
	/* A generated ramp or sawtooth of durations. */
	bool is_ramp = !series->decimal_mark &&
	               (trend->fall_count > 0 ||
	                (trend->min_rise == trend->max_rise && !starts_near_zero));

	if (quantity == QUANTITY_FRAME_TIME)
		return fits_durations && !starts_near_zero ? VALUES_DURATIONS : VALUES_UNKNOWN;
	if (quantity == QUANTITY_UNKNOWN && fits_durations && is_ramp)
		return VALUES_DURATIONS;
	if (!fits_durations || starts_near_zero)
		return is_regular || quantity == QUANTITY_TIME ? VALUES_TIMESTAMPS : VALUES_UNKNOWN;
	return VALUES_UNKNOWN;
}

/* Returns VALUES_UNKNOWN if the values could be either type. */
static enum value_type classify_values(const struct conversion *conversion,
                                       const struct series *series)
{
	enum quantity quantity = conversion->metadata->quantity;

	if (quantity == QUANTITY_WORK || conversion->stated_unit == UNIT_FPS)
		return VALUES_DURATIONS;

	struct trend trend = measure_trend(series);

	if (trend.step_count < (quantity == QUANTITY_TIME ? 2 : MIN_TIMESTAMP_STEPS))
		return VALUES_DURATIONS;
	if (5 * trend.rise_count >= 4 * trend.step_count)
		return classify_increasing(conversion, series, &trend);

	/* Timestamps that were saved with too few digits repeat, but never decrease. */
	bool is_rounded_clock = trend.fall_count == 0 && trend.rise_count > 0 &&
	                        (quantity == QUANTITY_TIME ||
	                         (trend.rise_count > 2 && trend.max_rise * 1000 <= trend.max));

	return is_rounded_clock ? VALUES_UNKNOWN : VALUES_DURATIONS;
}

static int set_unit(struct trace *trace, enum unit unit, const char *reason)
{
	trace->unit = unit;
	trace->unit_reason = reason;
	return 0;
}

static int set_unit_error(const struct conversion *conversion, double median, const char *problem)
{
	struct trace *trace = conversion->trace;
	enum unit typical_unit = find_typical_unit(median);

	set_parse_error(&trace->error,
	                "%s has a median %s of %g, %s; give --unit ns, us, ms, s or fps",
	                conversion->subject,
	                trace->value_type == VALUES_TIMESTAMPS ? "timestamp step" : "value", median,
	                problem);
	if (typical_unit)
		error_append(&trace->error, " (--unit %s gives %.3g ms a frame)",
		             unit_get_name(typical_unit),
		             unit_convert_to_us(typical_unit, median) / 1000);
	return -EINVAL;
}

static int set_implausible_error(const struct conversion *conversion, double median)
{
	char problem[64];

	snprintf(problem, sizeof problem, "which is implausible for a frame in the %s unit, %s",
	         conversion->stated_unit ? "stated" : "default",
	         unit_get_name(conversion->expected_unit));
	return set_unit_error(conversion, median, problem);
}

static int check_stated_unit(const struct conversion *conversion, double median)
{
	struct trace *trace = conversion->trace;
	enum quantity quantity = conversion->metadata->quantity;
	enum unit unit = conversion->stated_unit;
	double median_us = unit_convert_to_us(unit, median);
	bool is_timestamps = trace->value_type == VALUES_TIMESTAMPS;

	if (unit == UNIT_FPS && !conversion->has_unit_option)
		return set_parse_error(
			&trace->error,
			"%s holds frame rates, which are usually sampled or averaged; record frame "
			"times, or give --unit fps if each row is one frame",
			conversion->subject);
	if (is_timestamps && !conversion->has_unit_option && median_us >= MAX_TYPICAL_US)
		return set_parse_error(&trace->error,
		                       "%s advances by %g ms a row, so the log is sampled, not per "
		                       "frame; record every frame, or give --unit if it is not %s",
		                       conversion->subject, median_us / 1000, unit_get_name(unit));
	if (!is_plausible(unit, median) && quantity != QUANTITY_WORK) {
		/* A part of a frame can be arbitrarily short. */
		bool may_be_partial = quantity != QUANTITY_FRAME_TIME && !is_timestamps &&
		                      median_us < MIN_PLAUSIBLE_US;

		if (!conversion->has_unit_option && !may_be_partial)
			return set_implausible_error(conversion, median);
		trace_add_note(trace, "A median of %g %s a frame is unusual, so check the unit.",
		               median, unit_get_name(unit));
	}
	return set_unit(trace, unit,
	                conversion->has_unit_option ? "given by --unit"
	                                            : conversion->metadata->unit_reason);
}

static int infer_unit(const struct conversion *conversion, const struct series *series,
                      double median)
{
	static const char inferred[] = "inferred from the median value";
	const struct series_metadata *metadata = conversion->metadata;
	struct trace *trace = conversion->trace;
	enum unit default_unit = conversion->expected_unit;
	enum unit typical_unit = find_typical_unit(median);
	bool is_frame_time = metadata->quantity == QUANTITY_FRAME_TIME;
	bool is_unique = count_plausible_units(median) == 1;

	if (trace->value_type == VALUES_TIMESTAMPS) {
		if (typical_unit && unit_convert_to_us(typical_unit, median) < MAX_INFERRED_STEP_US)
			return set_unit(trace, typical_unit, inferred);
		return set_unit_error(conversion, median,
		                      "which suggests row numbers, clock ticks or a sampled log");
	}
	if (!is_plausible(default_unit, median)) {
		/* Other lists could hold frame rates or clock ticks. */
		bool may_infer = is_frame_time || (metadata->is_list && typical_unit == UNIT_S);

		return may_infer && typical_unit && is_unique
		               ? set_unit(trace, typical_unit, inferred)
		               : set_implausible_error(conversion, median);
	}
	if (!is_unique) {
		if (typical_unit != default_unit &&
		    (typical_unit || is_frame_time || (metadata->is_list && series->decimal_mark)))
			return set_unit_error(conversion, median, "whose unit is ambiguous");
		trace_add_note(
			trace,
			"A median of %g is plausible in more than one unit, so check the unit.",
			median);
	}
	return set_unit(trace, default_unit,
	                metadata->is_list ? "the default for a list" : "the default for a column");
}

/* In us or ns, 8,250 is more likely to be 8250 than 8.25. */
static int check_decimal_mark(const struct conversion *conversion, const struct series *series)
{
	if (!series->decimal_mark || series->mark_is_decimal ||
	    conversion->expected_unit > UNIT_US ||
	    (conversion->has_unit_option && series->decimal_mark == '.'))
		return 0;
	return set_parse_error(&conversion->trace->error,
	                       "the '%c' in %s could mark decimals or thousands; remove thousands "
	                       "separators, or give --unit, such as --unit ms",
	                       series->decimal_mark, conversion->subject);
}

static int select_unit(const struct conversion *conversion, const struct series *durations)
{
	double median = series_get_percentile(durations, 50);

	if (isnan(median))
		return set_unit(conversion->trace, conversion->expected_unit,
		                "no value is positive");
	if (conversion->stated_unit)
		return check_stated_unit(conversion, median);

	double low = series_get_percentile(durations, 10);
	double high = series_get_percentile(durations, 90);

	if (high > MAX_PERCENTILE_RATIO * low && find_typical_unit(low) &&
	    find_typical_unit(high) && conversion->metadata->quantity == QUANTITY_FRAME_TIME)
		return set_parse_error(&conversion->trace->error,
		                       "%s has many values near both %g and %g, so it appears to "
		                       "mix units; split the file, or give --unit",
		                       conversion->subject, low, high);
	return infer_unit(conversion, durations, median);
}

/* Detects a last row that a spreadsheet computed as the sum of the others. */
static bool ends_with_sum(const struct series *durations)
{
	if (durations->count <= MIN_TIMESTAMP_STEPS)
		return false;

	double last = durations->values[durations->count - 1];

	return fabs(series_get_sum(durations) - 2 * last) < 1e-6 * last;
}

static int add_durations(const struct conversion *conversion, const struct series *durations)
{
	struct trace *trace = conversion->trace;
	bool has_sum = trace->value_type == VALUES_DURATIONS && ends_with_sum(durations);
	int result = check_decimal_mark(conversion, durations);

	if (result == 0)
		result = select_unit(conversion, durations);
	if (result < 0)
		return result;

	/* pandas writes the header "0" above an unnamed series. */
	bool has_zero_header = conversion->metadata->is_list && durations->decimal_mark &&
	                       durations->values[0] == 0;

	trace->skipped_rows += has_zero_header;
	for (size_t i = has_zero_header; i < durations->count - has_sum; i++)
		trace_add_frame(trace, unit_convert_to_us(trace->unit, durations->values[i]));
	if (has_sum)
		trace_add_note(trace, "The last value is the sum of the others, and is skipped.");
	return 0;
}

static int add_timestamps(const struct conversion *conversion, const struct series *timestamps)
{
	struct series steps = series_get_steps(timestamps);
	double median = series_get_percentile(&steps, 50);

	/*
	 * A leading 0 before large timestamps is a placeholder, or the header that pandas writes.
	 */
	if (steps.count > 0 && timestamps->values[0] == 0 && steps.values[0] > 100 * median)
		steps.values[0] = NAN;

	int result = add_durations(conversion, &steps);

	series_finish(&steps);
	trace_add_note(conversion->trace,
	               "The values are timestamps, so each frame's work is the time since the "
	               "previous one. That includes any wait for vsync.");
	return result;
}

int convert_series(struct trace *trace, const struct series *series,
                   const struct series_metadata *metadata, const struct trace_options *options)
{
	enum unit stated_unit = options->unit ? options->unit : metadata->unit;
	enum unit default_unit = metadata->is_list ? UNIT_US : UNIT_MS;
	struct conversion conversion = {
		.trace = trace,
		.metadata = metadata,
		.stated_unit = stated_unit,
		.expected_unit = stated_unit ? stated_unit : default_unit,
		.has_unit_option = options->unit != UNIT_UNKNOWN,
	};

	snprintf(conversion.subject, sizeof conversion.subject, "%s%s",
	         metadata->is_list ? "the list" : "column ", trace->column);
	trace->value_type =
		options->value_type ? options->value_type : classify_values(&conversion, series);
	if (trace->value_type == VALUES_UNKNOWN)
		return set_parse_error(&trace->error,
		                       "the values of %s increase from row to row, so they could "
		                       "be timestamps, rounded timestamps or sorted durations; "
		                       "give --values timestamps or --values durations",
		                       conversion.subject);
	return trace->value_type == VALUES_TIMESTAMPS ? add_timestamps(&conversion, series)
	                                              : add_durations(&conversion, series);
}
