#include "tools/framepacectl/replay/sampling.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In a per-frame log, the row period and the frame time differ by less than this factor. */
#define MAX_PERIOD_RATIO 1.2
/* A shorter row period may be a frame interval that exceeds the work because of vsync. */
#define MIN_SAMPLING_PERIOD_US 90000

double parse_time_of_day(const char *text)
{
	const char *hours = strchr(text, ':');
	char *end;

	if (!hours || hours == text || !isdigit((unsigned char)hours[-1]))
		return NAN;

	double minutes = strtod(hours + 1, &end);

	while (hours > text && isdigit((unsigned char)hours[-1]))
		hours--;
	return *end == ':' ? 3600 * strtod(hours, NULL) + 60 * minutes + strtod(end + 1, NULL)
	                   : NAN;
}

/*
 * Returns the median step between rows, or NAN. A clock that is coarser than the rows repeats its
 * values, so the median is divided by the mean number of rows for each value.
 */
static double get_row_period(const struct series *clock)
{
	struct series steps = series_get_steps(clock);
	double median = series_get_percentile(&steps, 50);
	size_t rise_count = 0, repeat_count = 0;

	for (size_t i = 0; i < steps.count; i++) {
		rise_count += steps.values[i] > 0;
		repeat_count += steps.values[i] == 0;
	}
	series_finish(&steps);
	return rise_count ? median * (double)rise_count / (double)(rise_count + repeat_count) : NAN;
}

/* Without a stated unit, uses the smallest that makes the period at least min_period_us. */
static double get_row_period_us(const struct row_clock *clock, double min_period_us)
{
	double period = get_row_period(&clock->times);
	enum unit unit = clock->unit ? clock->unit : UNIT_NS;

	while (!clock->unit && unit < UNIT_S && unit_convert_to_us(unit, period) < min_period_us)
		unit++;
	return unit_convert_to_us(unit, period);
}

void detect_sampling(struct trace *trace, const struct row_clock *clock, enum table_format format,
                     double frame_us)
{
	/* MangoHud logs whole frames, and its log_interval can be shorter than a frame. */
	bool is_mangohud = format == FORMAT_MANGOHUD && !clock->unit;
	double period_us = get_row_period_us(clock, frame_us / (is_mangohud ? 30 : 2));
	double frames_per_row = get_row_period(&clock->frame_numbers);
	bool is_longer = period_us > MAX_PERIOD_RATIO * frame_us;
	bool is_shorter = period_us < frame_us / MAX_PERIOD_RATIO;
	double rate_period_us =
		unit_convert_to_us(UNIT_FPS, series_get_percentile(&clock->rates, 50));
	bool spans_frames = period_us >= MIN_SAMPLING_PERIOD_US ||
	                    period_us > MAX_PERIOD_RATIO * rate_period_us;
	char evidence[96];

	if (format == FORMAT_MANGOHUD && clock->times.count > 1 && isnan(period_us))
		trace_add_note(trace,
		               "The elapsed time does not advance, so the log could be sampled.");
	else if (format == FORMAT_MANGOHUD && clock->times.count == 0)
		trace_add_note(trace, "There is no elapsed column, so the log could be sampled.");

	if (is_mangohud ? is_longer || is_shorter : is_longer && spans_frames)
		snprintf(evidence, sizeof evidence, "one row every %.0f ms, for frames of %.1f ms",
		         period_us / 1000, frame_us / 1000);
	else if (frames_per_row > 1)
		snprintf(evidence, sizeof evidence, "one row every %.0f frames", frames_per_row);
	else if (format == FORMAT_AFTERBURNER)
		snprintf(evidence, sizeof evidence, "one row every polling period");
	else
		return;
	trace->sampled = true;
	trace_add_note(trace,
	               "This log is sampled, not per frame: %s. It omits most spikes, so the "
	               "results are only approximate. Record %s.",
	               evidence,
	               format == FORMAT_MANGOHUD ? "with log_interval=0"
	                                         : "every frame, for example with PresentMon");
}
