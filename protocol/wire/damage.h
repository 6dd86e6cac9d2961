/* The part of a buffer that changed, as a bounded list of rectangles. */
#pragma once

#include "protocol/util/rect.h"

#define MAX_DAMAGE_BOXES 8

struct damage {
	uint32_t is_full; /* the whole buffer changed, and `boxes` is unused */
	uint32_t count;
	struct fpx_rect boxes[MAX_DAMAGE_BOXES];
};

/* If the list is full, enlarges the last box to cover `box`. */
static inline void damage_add(struct damage *damage, struct fpx_rect box)
{
	if (rect_is_empty(box))
		return;
	if (damage->count < MAX_DAMAGE_BOXES)
		damage->boxes[damage->count++] = box;
	else
		damage->boxes[MAX_DAMAGE_BOXES - 1] =
			rect_union(damage->boxes[MAX_DAMAGE_BOXES - 1], box);
}
