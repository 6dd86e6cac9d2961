/*
 * The renderer draws a stack of layers into a target buffer. It records the layers of the previous
 * call and what each target contains, and redraws only the pixels that differ.
 *
 * One thread at a time may use a renderer. It allocates and may block, so that is never a frame
 * thread. cpu/renderer.c is the implementation.
 */
#pragma once

#include "daemon/types/composition_job.h"

struct renderer;

enum target_memory {
	TARGET_MEMORY_CACHED,
	TARGET_MEMORY_UNCACHED, /* such as scanout memory: the renderer never reads it */
};

/*
 * `targets` are mapped, zeroed XRGB8888 or ARGB8888 buffers of equal size, which must outlive the
 * renderer. Returns NULL if allocation fails.
 */
struct renderer *renderer_create(struct buffer *const *targets, int target_count,
                                 enum target_memory memory);
void renderer_destroy(struct renderer *renderer);

/*
 * Draws `layers`, listed from bottom to top, into one of the targets, and returns when it is
 * complete. Pixels that no layer covers are zero. A layer whose buffer is not mapped is drawn gray.
 * Returns the number of pixels damaged since the previous call.
 */
uint64_t renderer_draw_layers(struct renderer *renderer, const struct buffer *target,
                              const struct render_layer *layers, int layer_count);
