#include "tools/framepace-sample/drawing.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

void set_source_color(cairo_t *cairo, uint32_t color, double opacity)
{
	cairo_set_source_rgba(cairo, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
	                      (color & 0xff) / 255.0, opacity);
}

void fill_box(cairo_t *cairo, struct box box, double radius, uint32_t color)
{
	radius = fmin(radius, fmin(box.width, box.height) / 2);

	double left = box.x + radius, right = box.x + box.width - radius;
	double top = box.y + radius, bottom = box.y + box.height - radius;

	cairo_new_path(cairo);
	cairo_arc(cairo, right, top, radius, -M_PI / 2, 0);
	cairo_arc(cairo, right, bottom, radius, 0, M_PI / 2);
	cairo_arc(cairo, left, bottom, radius, M_PI / 2, M_PI);
	cairo_arc(cairo, left, top, radius, M_PI, 3 * M_PI / 2);
	set_source_color(cairo, color, 1);
	cairo_fill(cairo);
}

void draw_line(cairo_t *cairo, double x, double y, double width, double height, uint32_t color)
{
	cairo_rectangle(cairo, round(x), round(y), fmax(width, 1), fmax(height, 1));
	set_source_color(cairo, color, 1);
	cairo_fill(cairo);
}

double draw_text(cairo_t *cairo, double x, double y, struct text_style style, const char *format,
                 ...)
{
	cairo_text_extents_t extents;
	va_list arguments;
	char text[256];

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	cairo_select_font_face(cairo, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
	                       style.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
	cairo_set_font_size(cairo, style.size);
	cairo_text_extents(cairo, text, &extents);
	cairo_move_to(cairo, round(x - style.anchor * extents.x_advance), round(y));
	set_source_color(cairo, style.color, 1);
	cairo_show_text(cairo, text);
	cairo_new_path(cairo);
	return extents.x_advance;
}
