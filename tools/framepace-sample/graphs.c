#include "tools/framepace-sample/graphs.h"

#include "tools/framepace-sample/drawing.h"

#include <math.h>

#define GAP 10
#define LABEL_WIDTH 232
#define AVERAGED_FRAMES 60

enum graph {
	GRAPH_FRAME_TIME,
	GRAPH_LATENCY,
	GRAPH_MARGIN,
	GRAPH_COUNT,
};

struct plot {
	struct box box;
	double low, high; /* milliseconds */
};

/* Returns NAN if the frame has no value for `graph`. */
static double get_value_ms(const struct history_frame *frame, enum graph graph)
{
	if (graph == GRAPH_FRAME_TIME)
		return frame->frame_time_ns ? ns_to_ms(frame->frame_time_ns) : NAN;
	return ns_to_ms(graph == GRAPH_LATENCY ? frame->ready_ns - frame->origin_ns
	                                       : frame->deadline_ns - frame->ready_ns);
}

static double get_recent_mean_ms(const struct history *history, enum graph graph)
{
	const struct history_frame *frame;
	double sum = 0, count = 0;

	for (int age = 0; age < AVERAGED_FRAMES && (frame = history_get_frame(history, age));
	     age++) {
		if (!isnan(get_value_ms(frame, graph))) {
			sum += get_value_ms(frame, graph);
			count++;
		}
	}
	return count > 0 ? sum / count : 0;
}

static double value_to_y(const struct plot *plot, double ms)
{
	double fraction = (plot->high - ms) / (plot->high - plot->low);

	return plot->box.y + plot->box.height * fmin(fmax(fraction, 0), 1);
}

static double age_to_x(const struct plot *plot, int age)
{
	return plot->box.x + plot->box.width * (1 - age / (HISTORY_LENGTH - 1.0));
}

static void draw_curve(cairo_t *cairo, const struct plot *plot, const struct history *history,
                       enum graph graph)
{
	const struct history_frame *frame;

	for (int age = 0; (frame = history_get_frame(history, age)); age++) {
		if (frame->missed)
			cairo_rectangle(cairo, round(age_to_x(plot, age)) - 1, plot->box.y, 3,
			                plot->box.height);
	}
	set_source_color(cairo, COLOR_ERROR, 0.28);
	cairo_fill(cairo);
	for (int age = 0; (frame = history_get_frame(history, age)); age++) {
		if (!isnan(get_value_ms(frame, graph)))
			cairo_line_to(cairo, age_to_x(plot, age),
			              value_to_y(plot, get_value_ms(frame, graph)));
	}
	set_source_color(cairo, COLOR_ACCENT, 1);
	cairo_set_line_width(cairo, 1.6);
	cairo_set_line_join(cairo, CAIRO_LINE_JOIN_BEVEL);
	cairo_stroke(cairo);
}

/* The scales are fixed multiples of the interval, so that two runs can be compared. */
static void draw_plot(cairo_t *cairo, struct box card, const struct history *history,
                      enum graph graph)
{
	static const struct {
		double low, step;
		int steps;
	} scales[] = { { 0, 1, 3 }, { 1.5, 0.5, 3 }, { -0.5, 0.5, 3 } };
	double interval_ms = ns_to_ms(history_get_frame(history, 0)->interval_ns);
	double step = scales[graph].step * interval_ms, low = scales[graph].low * interval_ms;

	if (graph == GRAPH_LATENCY)
		low = step * fmax(round(get_recent_mean_ms(history, graph) / step - 1.25), 0);

	const struct plot plot = {
		{ card.x + LABEL_WIDTH, card.y + 15, card.width - LABEL_WIDTH - 16,
		  card.height - 30 },
		low,
		low + scales[graph].steps * step,
	};

	for (int i = 0; i <= scales[graph].steps; i++) {
		double ms = low + i * step, y = value_to_y(&plot, ms);
		bool is_deadline = graph == GRAPH_MARGIN && fabs(ms) < step / 2;

		draw_line(cairo, plot.box.x, y, plot.box.width, 0,
		          is_deadline ? COLOR_ERROR : COLOR_GRID);
		draw_text(cairo, plot.box.x - 8, y + 4,
		          (struct text_style){ 11, COLOR_SECONDARY_TEXT, 1, false }, "%.1f", ms);
	}
	draw_curve(cairo, &plot, history, graph);
}

static void draw_label(cairo_t *cairo, struct box card, const struct history *history,
                       enum graph graph)
{
	static const char *const titles[] = { "Frame time", "Ideal latency", "Latency margin" };
	const struct history_frame *newest = history_get_frame(history, 0);
	const struct text_style note_style = { 12, COLOR_SECONDARY_TEXT, 0, false };
	double mean = get_recent_mean_ms(history, graph), x = card.x + 16, y = card.y + 98;
	double width =
		draw_text(cairo, x, card.y + 70,
	                  (struct text_style){ 32, mean < 0 ? COLOR_ERROR : COLOR_TEXT, 0, false },
	                  "%.1f", mean);

	draw_text(cairo, x + width + 6, card.y + 70,
	          (struct text_style){ 14, COLOR_SECONDARY_TEXT, 0, false }, "ms");
	draw_text(cairo, x, card.y + 29, (struct text_style){ 14, COLOR_TEXT, 0, true }, "%s",
	          titles[graph]);
	if (graph == GRAPH_FRAME_TIME)
		draw_text(cairo, x, y, note_style, "%.1f frames a second",
		          mean > 0 ? 1000 / mean : 0);
	else if (graph == GRAPH_LATENCY)
		draw_text(cairo, x, y, note_style, "from ORIGIN to ready");
	else
		draw_text(cairo, x, y, note_style, "%.1f ms to the vblank",
		          mean + ns_to_ms(newest->display_ns - newest->deadline_ns));
}

void draw_graphs(cairo_t *cairo, const struct history *history)
{
	struct box card = GRAPHS_BOX;

	card.height = (card.height - (GRAPH_COUNT - 1) * GAP) / GRAPH_COUNT;
	for (enum graph graph = 0; graph < GRAPH_COUNT; graph++) {
		fill_box(cairo, card, 8, COLOR_CARD);
		draw_label(cairo, card, history, graph);
		draw_plot(cairo, card, history, graph);
		card.y += card.height + GAP;
	}
}
