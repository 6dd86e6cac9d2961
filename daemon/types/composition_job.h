/* The work that the scheduler gives to the renderer. */
#pragma once

#include "daemon/types/layer_state.h"

struct render_layer {
	struct layer_state state;
	uint64_t plane_id;
	struct damage damage; /* since the last job, in buffer pixels */
};

/* The composition thread owns a submitted job until it stores `finished_ns`. */
struct composition_job {
	struct buffer *target;
	int layer_count;
	struct render_layer layers[MAX_IMAGE_PLANES]; /* from bottom to top */
	_Atomic int64_t finished_ns;
};
