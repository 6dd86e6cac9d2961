/* The buffers of a client's plane, by slot. */
#pragma once

#include "daemon/client/registry.h"

/* `slot_mask` has a bit set for each slot that the client accepts. */
int client_buffer_create(struct client_plane *plane, uint64_t slot_mask,
                         struct buffer_attributes attributes, struct mapped_buffer **out_buffer,
                         struct error *error);
int client_buffer_import(struct client_plane *plane, uint64_t slot_mask,
                         const struct fpx_dmabuf *dmabuf, struct mapped_buffer **out_buffer,
                         struct error *error);

/*
 * Makes a dma-buf from client_buffer_create() presentable, after the client has mapped it. A
 * failure frees the slot. Does nothing to a buffer that is presentable already.
 */
int client_buffer_attach(struct client_plane *plane, uint32_t slot, struct error *error);

/* The slot stays in use until the frame thread releases the buffer. */
int client_buffer_remove(struct client_plane *plane, uint32_t slot, struct error *error);
void client_buffer_free(struct client_plane *plane, struct mapped_buffer *buffer);

/* Detaches the plane's buffers from `previous_backend` and attaches them to its output's. */
void client_plane_move_buffers(struct client_plane *plane, struct backend_output *previous_backend);

/* A plane that may be composited needs buffers that the CPU can read. */
static inline bool client_plane_may_be_composited(const struct client_plane *plane)
{
	return !plane->connected.core.config.direct_only && !plane->output->backend->info.exact;
}
