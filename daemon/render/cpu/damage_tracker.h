/* Computes the region of the target that differs between two consecutive layer stacks. */
#pragma once

#include "daemon/types/composition_job.h"

#include <pixman.h>

struct drawn_layer {
	uint64_t plane_id;
	struct layer_state state;
	struct buffer buffer; /* a copy of the layout, because the buffer may have been destroyed */
	bool is_retained;     /* the next stack contains it, with the same layout */
};

/* A zeroed tracker has an empty previous stack. */
struct damage_tracker {
	int layer_count;
	struct drawn_layer layers[MAX_IMAGE_PLANES];
};

/* Adds the differences from the previous stack to `damage`, unclipped, and saves `layers`. */
void damage_tracker_update(struct damage_tracker *tracker, const struct render_layer *layers,
                           int layer_count, pixman_region32_t *damage);
