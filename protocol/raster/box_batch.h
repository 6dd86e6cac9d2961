/* A pixman region operation takes time linear in the region's size, so boxes are batched. */
#pragma once

#include "protocol/util/rect.h"

#include <pixman.h>

/* N overlapping boxes make a region of at most N * N boxes. */
#define BOX_BATCH_CAPACITY 32

struct box_batch {
	pixman_region32_t *region;
	pixman_bool_t (*operation)(pixman_region32_t *result, const pixman_region32_t *region,
	                           const pixman_region32_t *boxes);
	int count;
	pixman_box32_t boxes[BOX_BATCH_CAPACITY];
};

/* Applies `operation` to `region` and the pending boxes. */
static inline void box_batch_flush(struct box_batch *batch)
{
	pixman_region32_t boxes;

	pixman_region32_init_rects(&boxes, batch->boxes, batch->count);
	batch->operation(batch->region, batch->region, &boxes);
	pixman_region32_fini(&boxes);
	batch->count = 0;
}

static inline void box_batch_add(struct box_batch *batch, struct fpx_rect rect)
{
	if (rect_is_empty(rect))
		return;
	batch->boxes[batch->count++] =
		(pixman_box32_t){ rect.x, rect.y, (int32_t)rect_get_right(rect),
		                  (int32_t)rect_get_bottom(rect) };
	if (batch->count == BOX_BATCH_CAPACITY)
		box_batch_flush(batch);
}

/* Returns whether a pending box intersects `rect`. */
static inline bool box_batch_intersects(const struct box_batch *batch, struct fpx_rect rect)
{
	for (const pixman_box32_t *box = batch->boxes; box < batch->boxes + batch->count; box++)
		if (box->x2 > rect.x && box->x1 < rect_get_right(rect) && box->y2 > rect.y &&
		    box->y1 < rect_get_bottom(rect))
			return true;
	return false;
}
