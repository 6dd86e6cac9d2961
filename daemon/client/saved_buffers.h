/*
 * Keeps buffers in the fd store, so that the next daemon can show a plane's image without its
 * client. Each file is stored once, however many buffers use it.
 */
#pragma once

#include "daemon/client/registry.h"

/* Saves the plane's unsaved buffers if its stale policy needs them, within its user's share. */
void saved_buffers_update(struct client_plane *plane);

/* Removes the buffers of `saved` whose slots are in `slot_mask`. `saved` may be NULL. */
void saved_buffers_remove(const struct client_registry *registry, const struct saved_plane *saved,
                          uint64_t slot_mask);

/* Describes a buffer of the previous daemon, with borrowed fds. False if it was not saved. */
bool saved_buffer_get_dmabuf(const struct client_registry *registry,
                             const struct saved_plane *saved, uint32_t slot,
                             struct fpx_dmabuf *dmabuf);

/* Closes the previous daemon's files, and removes the unused ones from the fd store. */
void saved_buffers_release_inherited(const struct client_registry *registry);
