/* The stages of several frames against the vblanks, each in the color of its buffer. */
#pragma once

#include "tools/framepace-sample/history.h"

#include <cairo/cairo.h>

/* history->count must not be 0. */
void draw_timeline(cairo_t *cairo, const struct history *history);
