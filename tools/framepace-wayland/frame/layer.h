/*
 * A layer is one framepace plane with its buffers. It shows either one client dma-buf, or shm
 * surfaces composited into a buffer of its own. Layer 0 uses the base plane.
 */
#pragma once

#include "tools/framepace-wayland/frame/renderer.h"
#include "tools/framepace-wayland/util/base_plane.h"

#define MAX_LAYERS 8

struct layer;

/* Creates layer 0. `loop` wakes when any layer has a frame result. */
int layers_init(struct wl_event_loop *loop, const struct base_plane *plane);
void layers_finish(void);

/* Creates layers until there are at least `count`. */
int layers_reserve(int count);
int layers_get_count(void);

/* `index` must be less than layers_get_count(). */
struct layer *layers_get_layer(int index);

/* Reacquires the buffers that presents up to completed_sequence have replaced. */
void layers_reclaim_buffers(uint64_t completed_sequence);

/* x and y are in output coordinates. */
bool layers_are_topmost_at(int32_t x, int32_t y);

/* Restarts the daemon's stall timers. Returns true if a stall discarded a layer's frame. */
bool layers_keep_alive(void);

struct fpx_plane *layer_get_plane(const struct layer *layer);

/*
 * Fills *present with the layer's next frame: one dma-buf node, any number of shm nodes, or no
 * buffer if `hidden`. Returns -EAGAIN if it must wait for the daemon to release a buffer.
 */
int layer_prepare(struct layer *layer, const struct paint_node *nodes, size_t count, bool hidden,
                  struct fpx_present_plane *present);

/* Records that the prepared frame was submitted in the present with this sequence number. */
void layer_mark_presented(struct layer *layer, uint64_t sequence);
