#include "tools/framepace-sample/dashboard.h"

#include "tools/common/tool.h"
#include "tools/framepace-sample/drawing.h"
#include "tools/framepace-sample/game.h"
#include "tools/framepace-sample/graphs.h"
#include "tools/framepace-sample/keys.h"
#include "tools/framepace-sample/menu.h"
#include "tools/framepace-sample/timeline.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define DASHBOARD_HERTZ 30
#define DASHBOARD_PERIOD 1 /* latency is unimportant, so allow a whole interval */
#define DASHBOARD_BUFFER_COUNT 2
#define POLL_TIMEOUT_NS (100 * MILLISECOND)
#define NICENESS 10 /* so that the game's threads have priority */

static int create_plane(struct dashboard *dashboard, const char *output)
{
	const struct fpx_plane_options options = { .size = sizeof options, .output = output };
	struct fpx_buffer *buffer;
	int result = fpx_display_open(NULL, &dashboard->display);

	dashboard->info.size = sizeof dashboard->info;
	if (result >= 0)
		result = fpx_plane_create(dashboard->display, "sample-panel", &options,
		                          &dashboard->plane);
	if (result >= 0)
		result = fpx_set_frame_interval(dashboard->plane, FPX_INTERVAL_DISPLAY,
		                                DASHBOARD_PERIOD);
	if (result >= 0)
		result = fpx_set_frame_rate(dashboard->plane, DASHBOARD_HERTZ);
	for (int i = 0; i < DASHBOARD_BUFFER_COUNT && result >= 0; i++)
		result = fpx_buffer_create(dashboard->plane, NULL, &buffer);
	return result < 0 ? result : fpx_plane_get_info(dashboard->plane, &dashboard->info);
}

static void draw_captions(cairo_t *cairo, const struct scene *scene)
{
	const struct text_style note_style = { 13, COLOR_SECONDARY_TEXT, 1, false };
	const struct history *history = &scene->history;
	double right = LAYOUT_WIDTH - 24;
	double x = 24 + draw_text(cairo, 24, 37, (struct text_style){ 21, COLOR_TEXT, 0, true },
	                          "Frame Pacing Sample");

	draw_text(cairo, x + 16, 37, (struct text_style){ 13, COLOR_SECONDARY_TEXT, 0, false },
	          "%u\u00d7%u at %.2f Hz%s", scene->info->output_width, scene->info->output_height,
	          (double)SECOND / (double)scene->info->refresh_ns,
	          scene->paused ? ", paused" : "");
	right -= draw_text(
		cairo, right, 37,
		(struct text_style){ 13, history->miss_count ? COLOR_ERROR : COLOR_SECONDARY_TEXT,
	                             1, false },
		"%" PRIu64 " missed", history->miss_count);
	draw_text(cairo, right - 16, 37, note_style, "%" PRIu64 " frames", history->count);
	draw_text(cairo, 24, 708, (struct text_style){ 12, COLOR_SECONDARY_TEXT, 0, false },
	          "The strip above is the paced plane: its block moves evenly unless a frame is "
	          "missed.");
	draw_text(cairo, LAYOUT_WIDTH - 24, 708,
	          (struct text_style){ 12, COLOR_SECONDARY_TEXT, 1, false },
	          "\u2191 \u2193 choose      \u2190 \u2192 change      space: hold      q: quit");
}

static void draw_dashboard(struct dashboard *dashboard)
{
	cairo_t *cairo = cairo_create(dashboard->surface);
	const struct scene *scene = &dashboard->scene;

	set_source_color(cairo, COLOR_BACKGROUND, 1);
	cairo_paint(cairo);
	cairo_set_matrix(cairo, &dashboard->layout);
	draw_captions(cairo, scene);
	if (scene->history.count > 0) {
		draw_graphs(cairo, &scene->history);
		draw_menu(cairo, scene);
		draw_timeline(cairo, &scene->history);
	}
	cairo_destroy(cairo);
	cairo_surface_flush(dashboard->surface);
}

bool dashboard_open(struct dashboard *dashboard, const char *output,
                    struct fpx_rect *game_rectangle)
{
	if (!client_check_result(dashboard->game, create_plane(dashboard, output),
	                         "open the display"))
		return false;

	struct fpx_rect area = dashboard->info.rectangle;
	double scale = fmin((double)area.width / LAYOUT_WIDTH, (double)area.height / LAYOUT_HEIGHT);
	double x = round((area.width - scale * LAYOUT_WIDTH) / 2);
	double y = round((area.height - scale * LAYOUT_HEIGHT) / 2);
	const struct box game = GAME_BOX;

	cairo_matrix_init(&dashboard->layout, scale, 0, 0, scale, x, y);
	*game_rectangle =
		(struct fpx_rect){ area.x + x + scale * game.x, area.y + y + scale * game.y,
		                   ceil(scale * game.width), ceil(scale * game.height) };
	dashboard->game_buffer_count = dashboard->scene.settings.buffer_count;
	/*
	 * Draws in system memory, because blending reads pixels back and scanout buffers are slow
	 * to read.
	 */
	dashboard->surface =
		cairo_image_surface_create(CAIRO_FORMAT_RGB24, area.width, area.height);
	check_allocation(cairo_image_surface_get_data(dashboard->surface));
	/* Draws once now, so that loading the fonts does not delay the first measured frames. */
	dashboard->scene.info = &dashboard->info;
	draw_dashboard(dashboard);
	return true;
}

static void copy_to_buffer(const struct dashboard *dashboard, struct fpx_buffer *buffer)
{
	for (size_t y = 0; y < fpx_buffer_height(buffer); y++)
		memcpy((char *)fpx_buffer_pixels(buffer) + y * fpx_buffer_stride(buffer),
		       cairo_image_surface_get_data(dashboard->surface) +
		               y * cairo_image_surface_get_stride(dashboard->surface),
		       4 * (size_t)fpx_buffer_width(buffer));
}

/* These functions make D-Bus calls, so they run on the dashboard thread. */
static void resize_swapchain(struct dashboard *dashboard)
{
	struct client *game = dashboard->game;
	struct fpx_buffer *buffer;

	if (dashboard->game_buffer_count < dashboard->scene.settings.buffer_count) {
		dashboard->game_buffer_count += client_check_result(
			game, fpx_buffer_create(game->plane, NULL, &buffer), "create a buffer");
	} else if (dashboard->game_buffer_count > dashboard->scene.settings.buffer_count &&
	           fpx_buffer_acquire(game->plane, POLL_TIMEOUT_NS, &buffer) >= 0) {
		fpx_buffer_destroy(buffer);
		dashboard->game_buffer_count--;
	}
}

static int present_next_frame(struct dashboard *dashboard)
{
	struct fpx_present_plane present = { .size = sizeof present, .plane = dashboard->plane };
	struct fpx_frame frame = { .size = sizeof frame };
	int result =
		fpx_wait_frame_event(dashboard->plane, FPX_EVENT_ORIGIN, POLL_TIMEOUT_NS, &frame);

	if (result >= 0 && dashboard->scene.paused && dashboard->scene.is_drawn)
		return 0;
	if (result >= 0)
		result = fpx_buffer_acquire(dashboard->plane, POLL_TIMEOUT_NS, &present.buffer);
	if (result < 0)
		return result == -ETIMEDOUT ? 0 : result;
	if (!dashboard->scene.paused)
		game_copy_history(&dashboard->scene.history);
	draw_dashboard(dashboard);
	copy_to_buffer(dashboard, present.buffer);
	dashboard->scene.is_drawn = true;
	present.token = frame.token;
	return fpx_present(&present, 1, NULL);
}

void *dashboard_run(void *context)
{
	struct dashboard *dashboard = context;
	struct client *game = dashboard->game;

	setpriority(PRIO_PROCESS, gettid(), NICENESS);
	dashboard->scene.info = &game->info;
	while (!dashboard->finished &&
	       client_check_result(game, present_next_frame(dashboard), "draw the dashboard")) {
		if (!keys_read(&dashboard->scene) && !game->options->duration_ns)
			stop_requested = true;
		game_configure(&dashboard->scene.settings);
		resize_swapchain(dashboard);
	}
	return NULL;
}

void dashboard_close(struct dashboard *dashboard)
{
	if (dashboard->surface)
		cairo_surface_destroy(dashboard->surface);
	fpx_display_close(dashboard->display);
}
