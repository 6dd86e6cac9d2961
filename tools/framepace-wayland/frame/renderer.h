/* Composites shm surfaces with pixman. */
#pragma once

#include "tools/framepace-wayland/protocols/compositor.h"

/* One surface in one frame. Boxes are in plane coordinates. */
struct paint_node {
	struct surface *surface; /* NULL for the default cursor; valid only during the repaint */
	uint64_t id;             /* surface->id, or 0 */
	struct surface_content content;
	pixman_box32_t box;         /* may extend beyond the plane */
	pixman_box32_t visible_box; /* `box` clipped to the plane */
	bool is_opaque;
};

/* Redraws `region` of `target` from `nodes`, bottom first. Uncovered pixels become 0. */
int renderer_draw_nodes(pixman_image_t *target, pixman_region32_t *region,
                        const struct paint_node *nodes, size_t node_count);
