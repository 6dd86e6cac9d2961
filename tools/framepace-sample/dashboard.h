/* The plane with the menu, the graphs and the timeline. Functions print their own errors. */
#pragma once

#include "tools/common/workload/client.h"
#include "tools/framepace-sample/scene.h"

#include <cairo/cairo.h>

/* Must be zero-initialized, except for `game` and scene.settings. */
struct dashboard {
	struct client *game;
	struct scene scene;
	atomic_bool finished;

	struct fpx_display *display;
	struct fpx_plane *plane;
	struct fpx_plane_info info;
	cairo_surface_t *surface;
	cairo_matrix_t layout; /* from layout coordinates to output coordinates */
	uint32_t game_buffer_count;
};

/* Stores the area that is reserved for the game's plane in *game_rectangle. */
bool dashboard_open(struct dashboard *dashboard, const char *output,
                    struct fpx_rect *game_rectangle);

/* The thread function. `context` is the struct dashboard. Runs until `finished` is set. */
void *dashboard_run(void *context);

void dashboard_close(struct dashboard *dashboard);
