#include "tools/framepace-sample/menu.h"

#include "protocol/wire/limits.h"
#include "tools/framepace-sample/drawing.h"

#include <stdio.h>
#include <string.h>

#define ROW_PITCH 26
#define MAX_LOAD_CYCLE_FRAMES 120 /* the longest pattern of any load */
#define STAGE_STEP_NS MILLISECOND
#define OFFSET_STEP_US 500
#define CAUTION_STEP 10
#define MAX_EXTRA_NS (100 * MILLISECOND)

enum row {
	ROW_SCRIPT,
	ROW_STAGES,
	ROW_PACING = ROW_STAGES + STAGE_COUNT,
	ROW_PERIOD,
	ROW_OFFSET,
	ROW_CAUTION,
	ROW_BUFFERS,
	ROW_COUNT,
};

static const char *const labels[ROW_COUNT] = {
	"Script",       "CPU update",  "CPU render",    "Render to GPU lag",
	"GPU graphics", "GPU compute", "Mode",          "Frame period",
	"Frame offset", "Caution",     "Frame buffers",
};

/* Manual pacing starts from the period and offset of the newest frame. */
static void switch_to_manual_pacing(struct scene *scene)
{
	const struct history_frame *newest = history_get_frame(&scene->history, 0);
	struct settings *settings = &scene->settings;

	if (settings->pacing != PACING_MANUAL && newest) {
		settings->period = clamp64(newest->period, 1, MAX_MANUAL_PERIOD);
		settings->offset_us = newest->offset_us / OFFSET_STEP_US * OFFSET_STEP_US;
	}
	settings->pacing = PACING_MANUAL;
}

static void change_stage(struct scene *scene, enum stage stage, int step_count)
{
	const struct history_frame *newest = history_get_frame(&scene->history, 0);
	int64_t *extra_ns = &scene->settings.extra_ns[stage];

	if (step_count > 0 || !newest || newest->durations_ns[stage] > 0)
		*extra_ns = clamp64(*extra_ns + step_count * STAGE_STEP_NS, -MAX_EXTRA_NS,
		                    MAX_EXTRA_NS);
}

void menu_move(struct scene *scene, int row_delta, int step_count)
{
	struct settings *settings = &scene->settings;
	int row = scene->selected_row = (scene->selected_row + row_delta + ROW_COUNT) % ROW_COUNT;
	int64_t max_offset_us =
		(scene->info->interval_ns / MICROSECOND - 1) / OFFSET_STEP_US * OFFSET_STEP_US;

	if (step_count == 0)
		return;
	if (row == ROW_PERIOD || row == ROW_OFFSET)
		switch_to_manual_pacing(scene);
	if (row == ROW_SCRIPT) {
		settings->load = (settings->load + LOAD_COUNT + step_count) % LOAD_COUNT;
		memset(settings->extra_ns, 0, sizeof settings->extra_ns);
	} else if (row < ROW_PACING) {
		change_stage(scene, row - ROW_STAGES, step_count);
	} else if (row == ROW_PACING) {
		settings->pacing = (settings->pacing + PACING_COUNT + step_count) % PACING_COUNT;
	} else if (row == ROW_PERIOD) {
		settings->period =
			clamp64((int64_t)settings->period + step_count, 1, MAX_MANUAL_PERIOD);
		settings->offset_us = min64(settings->offset_us, max_offset_us);
	} else if (row == ROW_OFFSET) {
		settings->offset_us =
			clamp64((int64_t)settings->offset_us + step_count * OFFSET_STEP_US, 0,
		                max_offset_us);
	} else if (row == ROW_CAUTION) {
		settings->caution = clamp64((int64_t)settings->caution + step_count * CAUTION_STEP,
		                            0, MAX_CAUTION);
	} else {
		settings->buffer_count =
			clamp64((int64_t)settings->buffer_count + step_count, 2, MAX_BUFFER_COUNT);
	}
}

/* Formats the duration, or the range of durations, of `stage` in the recent frames. */
static void format_stage_duration(const struct history *history, enum stage stage, char *text,
                                  size_t size)
{
	const struct history_frame *frame;
	int64_t low_ns = NEVER, high_ns = 0;

	for (int age = 0; age < MAX_LOAD_CYCLE_FRAMES && (frame = history_get_frame(history, age));
	     age++) {
		low_ns = min64(low_ns, frame->durations_ns[stage]);
		high_ns = max64(high_ns, frame->durations_ns[stage]);
	}
	if (low_ns == high_ns)
		snprintf(text, size, "%g ms", ns_to_ms(low_ns));
	else
		snprintf(text, size, "%g\u2013%g ms", ns_to_ms(low_ns), ns_to_ms(high_ns));
}

static void format_row_value(const struct scene *scene, int row, char *text, size_t size)
{
	const struct settings *settings = &scene->settings;
	const struct history_frame *newest = history_get_frame(&scene->history, 0);

	if (row == ROW_SCRIPT)
		snprintf(text, size, "%s", load_get_name(settings->load));
	else if (row < ROW_PACING)
		format_stage_duration(&scene->history, row - ROW_STAGES, text, size);
	else if (row == ROW_PACING)
		snprintf(text, size, "%s", pacing_names[settings->pacing]);
	else if (row == ROW_PERIOD)
		snprintf(text, size, "%u", newest->period);
	else if (row == ROW_OFFSET)
		snprintf(text, size, "%.2f ms", newest->offset_us / 1000.0);
	else
		snprintf(text, size, "%u",
		         row == ROW_CAUTION ? settings->caution : settings->buffer_count);
}

static void draw_row(cairo_t *cairo, const struct scene *scene, int row, double y)
{
	const struct box card = MENU_BOX;
	enum pacing pacing = scene->settings.pacing;
	bool is_inactive = row == ROW_CAUTION ? pacing != PACING_AUTOMATIC
	                                      : (row == ROW_PERIOD || row == ROW_OFFSET) &&
	                                                pacing != PACING_MANUAL;
	struct text_style style = { 14, is_inactive ? COLOR_SECONDARY_TEXT : COLOR_TEXT, 0, false };
	double middle = card.x + card.width - 86;
	char value[64];

	if (row == scene->selected_row) {
		const struct text_style arrow = { 16, COLOR_ACCENT, 0.5, true };

		fill_box(cairo, (struct box){ card.x + 8, y - 18, card.width - 16, ROW_PITCH }, 5,
		         COLOR_SELECTION);
		draw_text(cairo, middle - 62, y, arrow, "\u2039");
		draw_text(cairo, middle + 62, y, arrow, "\u203a");
	}
	format_row_value(scene, row, value, sizeof value);
	draw_text(cairo, card.x + 16, y, style, "%s", labels[row]);
	style.anchor = 0.5;
	draw_text(cairo, middle, y, style, "%s", value);
}

void draw_menu(cairo_t *cairo, const struct scene *scene)
{
	const struct box card = MENU_BOX;
	const struct text_style heading = { 14, COLOR_TEXT, 0, true };
	double y = card.y + 29;

	fill_box(cairo, card, 8, COLOR_CARD);
	draw_text(cairo, card.x + 16, y, heading, "Frame load");
	for (int row = 0; row < ROW_COUNT; row++) {
		if (row == ROW_PACING) {
			draw_line(cairo, card.x + 16, y + 17, card.width - 32, 0, COLOR_GRID);
			y += ROW_PITCH + 18;
			draw_text(cairo, card.x + 16, y, heading, "Frame pacing");
		}
		y += ROW_PITCH;
		draw_row(cairo, scene, row, y);
	}
}
