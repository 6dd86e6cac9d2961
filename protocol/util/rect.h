/* Rectangle arithmetic. */
#pragma once

#include "protocol/include/framepace-types.h"
#include "protocol/util/time_units.h"

#include <stdbool.h>

/* These limits exceed any real layout, and keep sums of coordinates from overflowing. */
#define MAX_COORDINATE 65536
#define MAX_BUFFER_SIDE 16384

static inline bool rect_is_empty(struct fpx_rect rect)
{
	return !rect.width || !rect.height;
}

static inline bool rect_equal(struct fpx_rect a, struct fpx_rect b)
{
	return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
}

static inline int64_t rect_get_right(struct fpx_rect rect)
{
	return (int64_t)rect.x + rect.width;
}

static inline int64_t rect_get_bottom(struct fpx_rect rect)
{
	return (int64_t)rect.y + rect.height;
}

static inline bool rect_contains(struct fpx_rect outer, struct fpx_rect inner)
{
	return inner.x >= outer.x && inner.y >= outer.y &&
	       rect_get_right(inner) <= rect_get_right(outer) &&
	       rect_get_bottom(inner) <= rect_get_bottom(outer);
}

static inline bool rect_is_valid(struct fpx_rect rect)
{
	struct fpx_rect bounds = { -MAX_COORDINATE / 2, -MAX_COORDINATE / 2, MAX_COORDINATE - 1,
		                   MAX_COORDINATE - 1 };

	return !rect_is_empty(rect) && rect.width <= MAX_BUFFER_SIDE &&
	       rect.height <= MAX_BUFFER_SIDE && rect_contains(bounds, rect);
}

static inline struct fpx_rect rect_from_edges(int64_t left, int64_t top, int64_t right,
                                              int64_t bottom)
{
	if (right <= left || bottom <= top)
		return (struct fpx_rect){ 0 };
	return (struct fpx_rect){ left, top, right - left, bottom - top };
}

static inline struct fpx_rect rect_intersect(struct fpx_rect a, struct fpx_rect b)
{
	return rect_from_edges(max64(a.x, b.x), max64(a.y, b.y),
	                       min64(rect_get_right(a), rect_get_right(b)),
	                       min64(rect_get_bottom(a), rect_get_bottom(b)));
}

static inline struct fpx_rect rect_union(struct fpx_rect a, struct fpx_rect b)
{
	return rect_from_edges(min64(a.x, b.x), min64(a.y, b.y),
	                       max64(rect_get_right(a), rect_get_right(b)),
	                       max64(rect_get_bottom(a), rect_get_bottom(b)));
}

/* Maps a rectangle in a width x height image to that image after a counter-clockwise rotation. */
static inline struct fpx_rect rect_rotate(struct fpx_rect rect, uint32_t width, uint32_t height,
                                          uint32_t rotation)
{
	int32_t from_right = (int32_t)(width - rect_get_right(rect));
	int32_t from_bottom = (int32_t)(height - rect_get_bottom(rect));

	switch (rotation) {
	case FPX_ROTATE_90:
		return (struct fpx_rect){ rect.y, from_right, rect.height, rect.width };
	case FPX_ROTATE_180:
		return (struct fpx_rect){ from_right, from_bottom, rect.width, rect.height };
	case FPX_ROTATE_270:
		return (struct fpx_rect){ from_bottom, rect.x, rect.height, rect.width };
	default:
		return rect;
	}
}

static inline bool rotation_swaps_sides(uint32_t rotation)
{
	return rotation & 1;
}

enum rect_syntax {
	RECT_SYNTAX_INVALID,  /* or the rectangle is empty */
	RECT_SYNTAX_SIZE,     /* WIDTHxHEIGHT */
	RECT_SYNTAX_GEOMETRY, /* WIDTHxHEIGHT+X+Y */
	RECT_SYNTAX_LIST,     /* X,Y,WIDTH,HEIGHT */
};

/* Returns the syntax that `text` has. *rect may still fail rect_is_valid(). */
enum rect_syntax rect_parse(const char *text, struct fpx_rect *rect);
