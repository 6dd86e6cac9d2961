#include "tools/framepacectl/top/screen.h"

#include "tools/common/json.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"

#include <curses.h>
#include <inttypes.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MAX_BUCKETS 200
#define DETAIL_ROWS 10 /* reserved below the list of planes */

enum color_pair {
	PAIR_DEFAULT,
	PAIR_ACCENT,
	PAIR_OK,
	PAIR_ERROR,
	PAIR_WARNING,
};

#define STYLE_ACCENT COLOR_PAIR(PAIR_ACCENT)
#define STYLE_OK COLOR_PAIR(PAIR_OK)
#define STYLE_ERROR (COLOR_PAIR(PAIR_ERROR) | A_BOLD)
#define STYLE_WARNING COLOR_PAIR(PAIR_WARNING)

/* Text is drawn on a pad that is wider than any line, so that lines are clipped and do not wrap. */
#define PAD_COLUMNS 1024
static WINDOW *pad;
static int row;

void screen_init(void)
{
	start_color();
	use_default_colors();
	init_pair(PAIR_ACCENT, COLOR_CYAN, -1);
	init_pair(PAIR_OK, COLOR_GREEN, -1);
	init_pair(PAIR_ERROR, COLOR_RED, -1);
	init_pair(PAIR_WARNING, COLOR_YELLOW, -1);
	curs_set(0);
}

__attribute__((format(printf, 2, 3))) static void draw_text(attr_t style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	wattr_set(pad, style, PAIR_NUMBER(style), NULL);
	if (row < LINES)
		vw_printw(pad, format, arguments);
	va_end(arguments);
}

static void advance_row(void)
{
	wmove(pad, ++row, 0);
}

/* Draws untrusted text, padded or truncated to `columns` unless that is 0. */
static void draw_name(attr_t style, const char *name, int columns)
{
	char escaped[512] = "";
	FILE *stream = check_allocation(fmemopen(escaped, sizeof escaped - 1, "w"));
	int end = getcurx(pad) + columns;

	text_print(stream, name, columns);
	fclose(stream);
	draw_text(style, "%s", escaped);
	if (columns && getcurx(pad) > end && wmove(pad, row, end - 1) == OK) {
		wclrtoeol(pad);
		draw_text(style, "~");
	}
}

static void draw_sparkline(const struct screen_state *state, const json_t *plane,
                           enum series series)
{
	static const char *const blocks[] = { "\u2581", "\u2582", "\u2583", "\u2584",
		                              "\u2585", "\u2586", "\u2587" };
	static const char *const ascii_bars[] = { "_", ".", "-", "=", "+", "*", "#" };
	const char *const *bars = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? blocks : ascii_bars;
	int count = min64(COLS - getcurx(pad) - 3, MAX_BUCKETS);
	struct bucket buckets[MAX_BUCKETS];
	/*
	 * Full scale for frame times is at least 2.5 intervals, so that a repeated frame is
	 * distinct.
	 */
	int64_t max_ns = series == SERIES_FRAME_TIME
	                         ? (int64_t)(2500 * json_get_number(plane, "IntervalUSec")) + 1
	                         : MILLISECOND;

	if (count < 4 || !state->histories)
		return;
	history_fill_buckets(histories_find(state->histories, json_get_string(plane, "Name")),
	                     series, state->now_ns, buckets, count);
	for (int i = 0; i < count; i++)
		max_ns = max64(max_ns, buckets[i].worst_ns);
	draw_text(0, "  ");
	for (int i = 0; i < count; i++) {
		int level =
			(int)(6.0 * (double)max64(buckets[i].worst_ns, 0) / (double)max_ns + 0.5);

		draw_text(buckets[i].missed ? STYLE_ERROR : STYLE_ACCENT, "%s",
		          buckets[i].worst_ns == NO_TIME && !buckets[i].missed ? " " : bars[level]);
	}
}

static void draw_output(const json_t *output, int name_width)
{
	draw_text(0, " ");
	draw_name(A_BOLD, json_get_string(output, "Name"), 0);
	draw_text(0, "  ");
	draw_name(json_get_boolean(output, "Healthy") ? STYLE_OK : STYLE_ERROR,
	          json_get_string(output, "State"), 0);
	draw_text(0, "  %.0fx%.0f  %.3f Hz  latch %.2f ms  ", json_get_number(output, "Width"),
	          json_get_number(output, "Height"), json_get_number(output, "MeasuredHertz"),
	          json_get_number(output, "LatchMarginUSec") / 1000);
	draw_text(json_get_boolean(output, "Realtime") ? 0 : STYLE_WARNING, "%s",
	          json_get_boolean(output, "Realtime") ? "realtime" : "not realtime");
	draw_text(0, "  %.0f commits missed", json_get_number(output, "MissedCommits"));
	advance_row();
	draw_text(A_DIM, "  %-*s %6s %7s %7s %7s %7s %7s %6s%s", name_width, "PLANE", "FPS",
	          "LATENCY", "ORIGIN", "TO FLIP", "WAIT", "MARGIN", "MISSES",
	          COLS > name_width + 69 ? "  FRAME TIME" : "");
	advance_row();
}

static void draw_plane(const struct screen_state *state, const json_t *plane, bool is_selected,
                       int name_width)
{
	static const char *const times[] = { "TotalLatencyUSec", "OriginOffsetUSec",
		                             "PresentToFlipUSec", "WaitTimeUSec", "MarginUSec" };
	bool clock_only = json_get_boolean(plane, "ClockOnly");
	double rate = json_get_number(plane, "FramesPerSecond");
	double misses = json_get_number(plane, clock_only ? "Overruns" : "Misses");

	draw_text(STYLE_ACCENT | A_BOLD, is_selected ? "> " : "  ");
	draw_name(is_selected ? STYLE_ACCENT | A_BOLD : 0, json_get_string(plane, "Name"),
	          name_width);
	draw_text(json_get_boolean(plane, "Stalled") ? STYLE_ERROR : 0, " %6.1f", rate);
	for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
		double ms = json_get_number(plane, times[i]) / 1000;

		if (rate == 0 || clock_only)
			draw_text(A_DIM, " %7s", "-");
		else
			draw_text(ms < 0 ? STYLE_ERROR : 0, " %7.2f", ms);
	}
	draw_text(misses > 0 ? STYLE_WARNING : 0, " %6.0f", misses);
	draw_sparkline(state, plane, SERIES_FRAME_TIME);
	advance_row();
}

static int get_name_column_width(const json_t *planes)
{
	int width = strlen("PLANE");

	for (size_t i = 0; i < json_array_size(planes); i++)
		width = max64(width,
		              text_get_width(json_get_string(json_array_get(planes, i), "Name")));
	return min64(width, clamp64(COLS - 64, 8, 32));
}

/* Draws the page of the list that contains selected_index. */
static void draw_list(const struct screen_state *state)
{
	int name_width = get_name_column_width(state->planes);
	size_t rows_per_page =
		max64(LINES - 3 - DETAIL_ROWS - 3 * json_array_size(state->outputs), 3);
	size_t first = state->selected_index / rows_per_page * rows_per_page, next = 0;

	for (size_t i = 0; i < json_array_size(state->outputs); i++) {
		const json_t *output = json_array_get(state->outputs, i), *plane;

		draw_output(output, name_width);
		for (;
		     (plane = json_array_get(state->planes, next)) &&
		     strcmp(json_get_string(plane, "Output"), json_get_string(output, "Name")) == 0;
		     next++) {
			if (next >= first && next < first + rows_per_page)
				draw_plane(state, plane, next == state->selected_index, name_width);
		}
		advance_row();
	}
}

static void draw_percentiles(const struct screen_state *state, const json_t *plane)
{
	static const char *const names[] = { "frame time", "latency", "work", "margin" };
	static const int percents[] = { 0, 50, 99, 100 };
	const struct history *history =
		histories_find(state->histories, json_get_string(plane, "Name"));
	int64_t values[HISTORY_FRAMES];

	draw_text(A_DIM, "  %-10s %7s %7s %7s %7s  WORST, OVER TIME", "LAST 10 s", "MIN", "P50",
	          "P99", "MAX");
	advance_row();
	for (int series = 0; series < SERIES_COUNT; series++) {
		size_t count = history_get_sorted_values(history, series, state->now_ns, values);

		draw_text(0, "  %-10s", names[series]);
		for (size_t i = 0; i < sizeof percents / sizeof *percents; i++) {
			int64_t rank = max64((count * percents[i] + 99) / 100, 1);

			if (count == 0)
				draw_text(A_DIM, " %7s", "-");
			else
				draw_text(values[rank - 1] < 0 ? STYLE_ERROR : 0, " %7.2f",
				          (double)values[rank - 1] / MILLISECOND);
		}
		draw_sparkline(state, plane, series);
		advance_row();
	}
}

static void draw_causes(const json_t *plane)
{
	const char *cause;
	json_t *count;

	draw_text(0, "  %.0f of %.0f frames missed", json_get_number(plane, "Misses"),
	          json_get_number(plane, "Frames"));
	json_object_foreach(json_object_get(plane, "MissesByCause"), cause, count) {
		if (json_number_value(count) > 0)
			draw_text(STYLE_WARNING, "   %s: %.0f", cause, json_number_value(count));
	}
	advance_row();
}

static void draw_details(const struct screen_state *state, const json_t *plane)
{
	double buffers = json_get_number(plane, "Buffers"),
	       required_count = json_get_number(plane, "BuffersNeeded");
	bool clock_only = json_get_boolean(plane, "ClockOnly");

	draw_text(0, " ");
	draw_name(STYLE_ACCENT | A_BOLD, json_get_string(plane, "Name"), 0);
	draw_text(0, "  %s, %s  period %.0f of %.2f ms  ",
	          json_get_boolean(plane, "Automatic") ? "automatic" : "manual",
	          json_get_string(plane, "Phase"), json_get_number(plane, "Period"),
	          json_get_number(plane, "IntervalUSec") / 1000);
	if (clock_only) {
		draw_text(0, "clock only");
	} else {
		draw_text(buffers < required_count ? STYLE_WARNING : 0, "%.0f buffers, needs %.0f",
		          buffers, required_count);
		draw_text(0, "  %s", json_get_string(plane, "Placement"));
	}
	advance_row();
	if (clock_only)
		return;
	if (state->histories) {
		draw_percentiles(state, plane);
	} else {
		draw_text(A_DIM,
		          "  Percentiles and sparklines need root, or the daemon's own user.");
		advance_row();
	}
	draw_causes(plane);
}

/* The RESULT column of the misses is omitted if it would be clipped. */
static bool is_result_column_visible(void)
{
	return COLS >= 86;
}

static void draw_miss(json_t *miss)
{
	json_int_t wall_us, token, wake_us, present_us, ready_us, deadline_us, flip_us;
	const char *plane, *cause, *result;
	char clock[16] = "";
	struct tm local;

	if (json_unpack(miss, "[IsIssIIIII]", &wall_us, &plane, &token, &cause, &result, &wake_us,
	                &present_us, &ready_us, &deadline_us, &flip_us) < 0)
		return;
	if (localtime_r(&(time_t){ wall_us / 1000000 }, &local))
		strftime(clock, sizeof clock, "%T", &local);
	draw_text(0, "  %s  ", clock);
	draw_name(0, plane, 12);
	draw_text(0, " %8lld  ", token);
	draw_text(STYLE_WARNING, "%-16s", cause);
	draw_text(0, " %6.2f %7.2f %8.2f  %s", (double)wake_us / 1000, (double)ready_us / 1000,
	          (double)deadline_us / 1000, is_result_column_visible() ? result : "");
	advance_row();
}

static void draw_recent_misses(const json_t *misses)
{
	if (json_array_size(misses) == 0 || row + 2 >= LINES)
		return;
	advance_row();
	draw_text(A_DIM, "  %-8s  %-12s %8s  %-16s %6s %7s %8s  %s", "MISSED", "PLANE", "TOKEN",
	          "CAUSE", "WOKE", "READY", "DEADLINE", is_result_column_visible() ? "RESULT" : "");
	advance_row();
	for (size_t i = json_array_size(misses); i > 0 && row < LINES; i--)
		draw_miss(json_array_get(misses, i - 1));
}

static void draw_title(const struct screen_state *state)
{
	static const char keys[] = "up/down: plane   space: pause   q: quit ";

	draw_text(A_REVERSE | A_BOLD, " framepace ");
	draw_text(A_REVERSE, " times in ms%s", state->paused ? "   PAUSED" : "");
	if (state->lost_count)
		draw_text(A_REVERSE, "   %" PRIu64 " frames lost", state->lost_count);
	draw_text(A_REVERSE, "%*s", (int)clamp64(COLS - getcurx(pad), sizeof keys, PAD_COLUMNS / 2),
	          keys);
	advance_row();
	advance_row();
}

void screen_draw(const struct screen_state *state)
{
	const json_t *selected_plane = json_array_get(state->planes, state->selected_index);

	pad = check_allocation(newpad(LINES, PAD_COLUMNS));
	row = 0;
	draw_title(state);
	if (!state->planes)
		draw_text(STYLE_ERROR, " framepaced is not answering; waiting for it");
	draw_list(state);
	if (selected_plane)
		draw_details(state, selected_plane);
	else if (state->planes)
		draw_text(A_DIM, " No client has a plane.\n");
	draw_recent_misses(state->recent_misses);
	prefresh(pad, 0, 0, 0, 0, LINES - 1, min64(COLS, PAD_COLUMNS) - 1);
	delwin(pad);
}
