/* Coordinates, boxes and damage regions. */
#pragma once

#include "protocol/util/rect.h"

#include <pixman.h>
#include <stdbool.h>

/* Exceeds any output size, and keeps sums along a chain of subsurfaces within int32_t. */
#define MAX_SURFACE_COORDINATE (1 << 20)

int32_t clamp_coordinate(int64_t coordinate);

/* Converts the rectangle arguments of a request to a box with clamped coordinates. */
pixman_box32_t box_from_request(int32_t x, int32_t y, int32_t width, int32_t height);

/* Returns the integer bounding box of `box` after the axis-aligned transform `matrix`. */
pixman_box32_t box_transform(const struct pixman_f_transform *matrix, pixman_box32_t box);

static inline struct fpx_rect rect_from_box(pixman_box32_t box)
{
	return rect_from_edges(box.x1, box.y1, box.x2, box.y2);
}

static inline bool box_contains(pixman_box32_t outer, pixman_box32_t inner)
{
	return outer.x1 <= inner.x1 && outer.y1 <= inner.y1 && outer.x2 >= inner.x2 &&
	       outer.y2 >= inner.y2;
}

/* Both replace `damage` with its extents if it exceeds MAX_DAMAGE_RECTANGLES. */
void damage_add_region(pixman_region32_t *damage, pixman_region32_t *addition);
void damage_add_box(pixman_region32_t *damage, pixman_box32_t box);
