/* Converts, rotates and blends layers into a pixman image. */
#pragma once

#include "daemon/types/composition_job.h"

#include <pixman.h>

struct scratch_buffer {
	uint8_t *bytes;
	size_t size;
};

/* Initially zeroed; the buffers grow on demand. */
struct scratch_buffers {
	struct scratch_buffer converted, rotated;
};

/* Redraws `region` of `target` from `layers`, which are listed from bottom to top. */
void draw_region(struct scratch_buffers *scratch, pixman_image_t *target,
                 const struct render_layer *layers, int count, pixman_region32_t *region);

void scratch_buffers_finish(struct scratch_buffers *scratch);
