/* The dashboard's layout and colors, and its drawing primitives. */
#pragma once

#include "protocol/util/time_units.h"
#include "tools/framepace-sample/settings.h"

#include <cairo/cairo.h>
#include <stdbool.h>

/* The dashboard is laid out at this size, and scaled to the output. */
#define LAYOUT_WIDTH 1280
#define LAYOUT_HEIGHT 720

struct box {
	double x, y, width, height;
};

#define GRAPHS_BOX ((struct box){ 20, 56, 868, 380 })
#define MENU_BOX ((struct box){ 898, 56, 362, 380 })
#define TIMELINE_BOX ((struct box){ 20, 446, 1240, 210 })
#define GAME_BOX ((struct box){ 20, 666, 1240, 20 })

#define COLOR_BACKGROUND 0x0e1117
#define COLOR_CARD 0x181d27
#define COLOR_GRID 0x2d3545
#define COLOR_VBLANK 0x566178
#define COLOR_SELECTION 0x263450
#define COLOR_TEXT 0xe8ecf3
#define COLOR_SECONDARY_TEXT 0x8f9aad
#define COLOR_ACCENT 0x62b0ff
#define COLOR_ERROR 0xff5c68

static inline uint32_t get_buffer_color(uint32_t index)
{
	static const uint32_t colors[MAX_BUFFER_COUNT] = { 0xb190f5, 0x5fd38d, 0xf2cf5b,
		                                           0x5cc8e8, 0xf59f6b, 0xef94c8 };

	return colors[index % MAX_BUFFER_COUNT];
}

static inline double ns_to_ms(int64_t ns)
{
	return (double)ns / MILLISECOND;
}

struct text_style {
	double size;
	uint32_t color;
	double anchor; /* 0 is the left end, 0.5 the middle, 1 the right end */
	bool bold;
};

void set_source_color(cairo_t *cairo, uint32_t color, double opacity);
void fill_box(cairo_t *cairo, struct box box, double radius, uint32_t color);

/* Draws a pixel-aligned horizontal or vertical line. A `width` or `height` of 0 means 1. */
void draw_line(cairo_t *cairo, double x, double y, double width, double height, uint32_t color);

/* `y` is the baseline. Returns the width. */
__attribute__((format(printf, 5, 6))) double
draw_text(cairo_t *cairo, double x, double y, struct text_style style, const char *format, ...);
