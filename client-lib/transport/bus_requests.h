/*
 * The D-Bus requests to the daemon. Each blocks until the reply, so none may be made with a plane's
 * lock held. Each sets the last error on failure. A NULL bus_address means the system bus.
 */
#pragma once

#include "client-lib/transport/connection.h"

#include <framepace.h>

/* A plane of one run of the daemon. */
struct remote_plane {
	const char *bus_address;
	uint64_t id;
};

int request_hello(const char *bus_address);

/* `order` is the plane's status_page.order from before a restart, or 0 for a new plane. */
int request_create_plane(const char *bus_address, const char *name,
                         const struct fpx_plane_options *options, uint64_t order,
                         struct plane_fds *out_fds);
int request_destroy_plane(struct remote_plane plane);

/* Gives a restarted daemon the override that its predecessor published. */
int request_restore_override(struct remote_plane plane, const struct schedule_override *override);

/* Stores up to `capacity` formats, and returns the total count. */
int request_get_formats(struct remote_plane plane, struct fpx_format *formats, size_t capacity);

/*
 * Both store the slot that the daemon chose from slot_mask in *slot. request_create_buffer() reads
 * the size and format from *dmabuf and adds the views, whose fds the caller must close even after
 * a failure. Both allocate the buffer's pages in the caller's cgroup, where the driver allows.
 */
int request_create_buffer(struct remote_plane plane, uint64_t slot_mask, struct fpx_dmabuf *dmabuf,
                          uint32_t *slot, size_t *byte_count);
int request_import_buffer(struct remote_plane plane, uint64_t slot_mask,
                          const struct fpx_dmabuf *dmabuf, uint32_t *slot);
int request_destroy_buffer(struct remote_plane plane, uint32_t slot);
