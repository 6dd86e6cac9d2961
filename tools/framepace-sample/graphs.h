/* Graphs of frame time, ideal latency and latency margin. */
#pragma once

#include "tools/framepace-sample/history.h"

#include <cairo/cairo.h>

/* history->count must not be 0. */
void draw_graphs(cairo_t *cairo, const struct history *history);
