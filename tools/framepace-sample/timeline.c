#include "tools/framepace-sample/timeline.h"

#include "tools/framepace-sample/drawing.h"

#include <inttypes.h>
#include <math.h>

#define VISIBLE_INTERVALS 12
#define SCROLL_PERIOD_FRAMES 30 /* scrolling on every frame would be unreadable */
#define MISS_VISIBLE_FRAMES 120
#define LABEL_WIDTH 130
#define LANE_PITCH 30
#define BAR_HEIGHT 22

struct viewport {
	struct box box; /* of the lanes */
	int64_t begin_ns, interval_ns;
	bool shows_miss;
};

/*
 * Selects the start of the latest run of misses if it is within MISS_VISIBLE_FRAMES, and otherwise
 * the most recent frames.
 */
static struct viewport select_viewport(const struct history *history)
{
	const struct box card = TIMELINE_BOX;
	const struct history_frame *first = history_get_frame(
		history, VISIBLE_INTERVALS + history->count % SCROLL_PERIOD_FRAMES);
	struct viewport viewport = { .box = { card.x + LABEL_WIDTH, card.y + 50,
		                              card.width - LABEL_WIDTH - 16,
		                              (LANE_COUNT + 1) * LANE_PITCH } };

	for (int age = VISIBLE_INTERVALS;
	     age < MISS_VISIBLE_FRAMES && history_get_frame(history, age + 4); age++) {
		if (history_get_frame(history, age)->missed &&
		    !history_get_frame(history, age + 1)->missed &&
		    !history_get_frame(history, age + 2)->missed &&
		    !history_get_frame(history, age + 3)->missed) {
			first = history_get_frame(history, age + 4);
			viewport.shows_miss = true;
			break;
		}
	}
	if (!first)
		first = &history->frames[0];
	viewport.interval_ns = first->interval_ns;
	viewport.begin_ns = first->display_ns - first->interval_ns;
	return viewport;
}

static double time_to_x(const struct viewport *viewport, int64_t time_ns)
{
	return viewport->box.x + viewport->box.width * (double)(time_ns - viewport->begin_ns) /
	                                 (double)(VISIBLE_INTERVALS * viewport->interval_ns);
}

static void draw_bar(cairo_t *cairo, const struct viewport *viewport,
                     const struct history_frame *frame, int lane, int64_t begin_ns, int64_t end_ns)
{
	double left = round(fmax(time_to_x(viewport, begin_ns), viewport->box.x));
	double right =
		round(fmin(time_to_x(viewport, end_ns), viewport->box.x + viewport->box.width));
	struct box bar = { left + 1, viewport->box.y + lane * LANE_PITCH + 4, right - left - 1,
		           BAR_HEIGHT };

	if (bar.width < 1)
		return;
	fill_box(cairo, bar, 3, get_buffer_color(frame->buffer_index));
	if (frame->missed)
		fill_box(cairo, (struct box){ bar.x, bar.y + BAR_HEIGHT - 4, bar.width, 4 }, 1,
		         COLOR_ERROR);
	if (bar.width > 48)
		draw_text(cairo, bar.x + bar.width / 2, bar.y + 15,
		          (struct text_style){ 11, COLOR_BACKGROUND, 0.5, true }, "%" PRIu64 "%s",
		          frame->token % 10000,
		          frame->missed && lane == LANE_COUNT && bar.width > 80 ? " late" : "");
}

static void draw_origin(cairo_t *cairo, double x, double y)
{
	cairo_move_to(cairo, x, y);
	cairo_rel_line_to(cairo, -5, -8);
	cairo_rel_line_to(cairo, 10, 0);
	set_source_color(cairo, COLOR_TEXT, 1);
	cairo_fill(cairo);
}

static void draw_frames(cairo_t *cairo, const struct viewport *viewport,
                        const struct history *history)
{
	const struct history_frame *frame;
	int64_t next_flip_ns = history->last_flip_ns;

	for (int age = 0; (frame = history_get_frame(history, age)); age++) {
		double origin_x = time_to_x(viewport, frame->origin_ns);

		for (enum lane lane = 0; lane < LANE_COUNT; lane++)
			draw_bar(cairo, viewport, frame, lane, frame->spans[lane].begin_ns,
			         frame->spans[lane].end_ns);
		if (origin_x > viewport->box.x - 1 &&
		    origin_x < viewport->box.x + viewport->box.width + 1)
			draw_origin(cairo, round(origin_x) + 0.5, viewport->box.y + 2);
		if (frame->flip_ns) {
			draw_bar(cairo, viewport, frame, LANE_COUNT, frame->flip_ns, next_flip_ns);
			next_flip_ns = frame->flip_ns;
		}
	}
}

static void draw_legend(cairo_t *cairo, const struct viewport *viewport)
{
	const struct box card = TIMELINE_BOX;
	const struct text_style note_style = { 12, COLOR_SECONDARY_TEXT, 1, false };
	double x = card.x + card.width - 16, y = card.y + 27;

	draw_text(cairo, card.x + 16, y, (struct text_style){ 14, COLOR_TEXT, 0, true },
	          "Timeline");
	draw_text(cairo, viewport->box.x, y,
	          (struct text_style){ 12, COLOR_SECONDARY_TEXT, 0, false },
	          "%s; a colour for each buffer",
	          viewport->shows_miss ? "The latest miss" : "Recent frames");
	x -= draw_text(cairo, x, y, note_style, "missed") + 24;
	fill_box(cairo, (struct box){ x, y - 6, 16, 4 }, 1, COLOR_ERROR);
	x -= draw_text(cairo, x - 22, y, note_style, "vblank") + 31;
	draw_line(cairo, x, y - 11, 0, 13, COLOR_SECONDARY_TEXT);
	x -= draw_text(cairo, x - 22, y, note_style, "ORIGIN") + 34;
	draw_origin(cairo, x, y);
}

void draw_timeline(cairo_t *cairo, const struct history *history)
{
	static const char *const lanes[] = { "CPU update", "CPU render", "GPU graphics",
		                             "GPU compute", "Flip" };
	struct viewport viewport = select_viewport(history);

	fill_box(cairo, TIMELINE_BOX, 8, COLOR_CARD);
	draw_legend(cairo, &viewport);
	for (int lane = 0; lane <= LANE_COUNT; lane++)
		draw_text(cairo, TIMELINE_BOX.x + 16, viewport.box.y + lane * LANE_PITCH + 20,
		          (struct text_style){ 13, COLOR_TEXT, 0, false }, "%s", lanes[lane]);
	for (int i = 0; i <= VISIBLE_INTERVALS; i++)
		draw_line(cairo, time_to_x(&viewport, viewport.begin_ns + i * viewport.interval_ns),
		          viewport.box.y - 8, 0, viewport.box.height + 10, COLOR_VBLANK);
	draw_frames(cairo, &viewport, history);
}
