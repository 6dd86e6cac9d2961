/*
 * A destroyed buffer stays on the screen or in the queue until it is replaced, even across a
 * restart. So its creator keeps the handle until the daemon has released the buffer.
 */
#pragma once

#include "client-lib/state/plane.h"

/* Accepts NULL, and needs no lock. */
void buffer_free_handle(struct fpx_buffer *buffer);

/*
 * Keeps the handle if the buffer is in use. Returns a handle that the caller must free, which is
 * `buffer` if it was not kept, or NULL. Needs the plane's lock.
 */
struct fpx_buffer *destroyed_buffers_add(struct fpx_buffer *buffer);

/* Frees the handles that are no longer in use. Returns true if any remain. Call without the lock.
 */
bool destroyed_buffers_collect(struct fpx_plane *plane);
