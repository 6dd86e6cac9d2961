/* The menu of load and pacing settings. */
#pragma once

#include "tools/framepace-sample/scene.h"

#include <cairo/cairo.h>

/* scene->history.count must not be 0. */
void draw_menu(cairo_t *cairo, const struct scene *scene);

/* Moves the selection by row_delta, then changes the selected value by step_count. */
void menu_move(struct scene *scene, int row_delta, int step_count);
