#include "tools/framepacectl/report/plot.h"

#include <math.h>

#define COLUMNS 900
#define LEFT 48
#define TOP 16
#define HEIGHT 130

struct column {
	double low, high, sum;
	size_t count, misses;
};

struct axes {
	double low, high, step; /* milliseconds */
	double seconds;
};

/* Rounds min_step up to 1, 2 or 5 times a power of ten. */
static double round_step(double min_step)
{
	double power = pow(10, floor(log10(min_step)));

	return power * (min_step <= power       ? 1
	                : min_step <= 2 * power ? 2
	                : min_step <= 5 * power ? 5
	                                        : 10);
}

/*
 * Limits the y axis to 4 times the largest of |p1|, |p99| and interval_ms, so that an outlier does
 * not compress the plot.
 */
static struct axes choose_axes(const struct distribution *distribution, double interval_ms,
                               double seconds)
{
	double limit_ms =
		4 * fmax(fmax(fabs(distribution->p1), fabs(distribution->p99)), interval_ms);
	double low = fmax(fmin(distribution->min, 0), -limit_ms);
	double high = fmax(fmin(distribution->max, limit_ms), 0.1);
	double step = round_step((high - low) / 4);

	return (struct axes){ step * floor(low / step), step * ceil(high / step), step,
		              fmax(seconds, 0.001) };
}

static double ms_to_y(const struct axes *axes, double ms)
{
	return TOP + HEIGHT * fmin(fmax((axes->high - ms) / (axes->high - axes->low), 0), 1);
}

static void write_axes(FILE *page, const struct axes *axes)
{
	double unit = axes->seconds > 3 * 3600 ? 3600 : axes->seconds > 300 ? 60 : 1;
	double step = round_step(axes->seconds / unit / 10);

	for (long i = lround(axes->low / axes->step); i <= lround(axes->high / axes->step); i++) {
		double y = ms_to_y(axes, (double)i * axes->step);

		fprintf(page, "<path class=%s d='M%d %.1fh%d'/><text x=%d y=%.1f class=y>%g</text>",
		        i ? "grid" : "zero", LEFT, y, COLUMNS, LEFT - 8, y + 4,
		        (double)i * axes->step);
	}
	for (int i = 0; i * step * unit <= axes->seconds; i++)
		fprintf(page, "<text x=%.0f y=%d class=x>%g %s</text>",
		        LEFT + COLUMNS * i * step * unit / axes->seconds, TOP + HEIGHT + 18,
		        i * step,
		        unit == 1    ? "s"
		        : unit == 60 ? "min"
		                     : "h");
}

static void fill_columns(struct column *columns, const struct recorded_plane *plane,
                         enum measure measure, double start_s, double seconds)
{
	for (size_t i = 0; i < plane->count; i++) {
		const struct recorded_frame *frame = &plane->frames[i];
		struct column *column =
			&columns[(int)((frame->origin_s - start_s) / seconds * (COLUMNS - 1))];
		double ms = frame->ms[measure];

		column->misses += frame->cause != FPX_MISS_NONE;
		if (isnan(ms))
			continue;
		column->low = column->count && column->low < ms ? column->low : ms;
		column->high = column->count && column->high > ms ? column->high : ms;
		column->sum += ms;
		column->count++;
	}
}

static void write_columns(FILE *page, const struct column *columns, const struct axes *axes)
{
	char command = 'M';

	fputs("<path class=range d='", page);
	for (int x = 0; x < COLUMNS; x++) {
		if (columns[x].count > 1)
			fprintf(page, "M%d %.1fV%.1f", LEFT + x, ms_to_y(axes, columns[x].low),
			        ms_to_y(axes, columns[x].high));
	}
	fputs("'/><path class=mean d='", page);
	for (int x = 0; x < COLUMNS; x++) {
		if (columns[x].count == 0)
			continue;
		fprintf(page, "%c%d %.1f", command, LEFT + x,
		        ms_to_y(axes, columns[x].sum / (double)columns[x].count));
		command = 'L';
	}
	fputs("'/><path class=misses d='", page);
	for (int x = 0; x < COLUMNS; x++) {
		if (columns[x].misses)
			fprintf(page, "M%d 2v8", LEFT + x);
	}
	fputs("'/>", page);
}

void write_plot(FILE *page, const struct recording *recording, const struct analysis *analysis,
                enum measure measure)
{
	const struct distribution *distribution = &analysis->distributions[measure];
	struct column columns[COLUMNS] = { 0 };

	if (isnan(distribution->p50)) {
		fputs("<p class=muted>No frame has this measurement.</p>", page);
		return;
	}

	struct axes axes = choose_axes(distribution, analysis->distributions[MEASURE_INTERVAL].p50,
	                               recording->end_s - recording->start_s);

	fill_columns(columns, analysis->plane, measure, recording->start_s, axes.seconds);
	fprintf(page, "<svg viewBox='0 0 %d %d' role=img aria-label='From %.2f to %.2f ms'>",
	        LEFT + COLUMNS + 20, TOP + HEIGHT + 24, distribution->min, distribution->max);
	write_axes(page, &axes);
	write_columns(page, columns, &axes);
	fputs("</svg>", page);
	if (distribution->min < axes.low || distribution->max > axes.high)
		fputs("<p class=muted>The largest values are clipped.</p>", page);
}
