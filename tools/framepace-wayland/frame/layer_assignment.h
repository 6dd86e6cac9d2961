/*
 * Assigns the scene's surfaces to layers. Each dma-buf gets a layer of its own, and each run of
 * consecutive shm surfaces shares one. Most scenes need only layer 0.
 */
#pragma once

#include "tools/framepace-wayland/frame/layer.h"

/* The arguments of the next fpx_present(), indexed by layer. */
struct layer_assignment {
	struct fpx_present_plane presents[MAX_LAYERS];
	int count; /* includes the layers that this present hides */
	int visible_count;
	/* Layer i has the paint nodes from node_offsets[i] up to node_offsets[i + 1]. */
	size_t node_offsets[MAX_LAYERS + 1];
	bool allows_tearing;
};

/* One layer's frame in a present whose result has not been reported yet. */
struct layer_frame {
	uint64_t token;
	bool is_dmabuf;
	struct wl_list feedbacks;
};

void layer_assignment_init(const struct base_plane *plane);
void layer_assignment_finish(void);

/* Assigns the current scene and prepares every layer. Fails as layer_prepare() does. */
int layer_assignment_prepare(struct layer_assignment *assignment);

/*
 * Call after the present succeeded. Moves the surfaces' feedbacks to `frames`, which has one
 * element for each layer, and clears the surfaces' damage.
 */
void layer_assignment_apply(const struct layer_assignment *assignment, uint64_t sequence,
                            struct layer_frame *frames);
