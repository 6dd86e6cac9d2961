/* Helpers for wl_resource and wl_global that every protocol uses. */
#pragma once

#include <stdbool.h>
#include <wayland-server.h>

/* A request handler must declare every argument of its request. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct resource_descriptor {
	const struct wl_interface *interface;
	const void *implementation;
	wl_resource_destroy_func_t destroy;
	size_t data_size; /* of the zeroed user data, which `destroy` must free; may be 0 */
};

/* On failure, both post no_memory and return NULL. resource_create() uses parent's version. */
struct wl_resource *resource_bind(struct wl_client *client,
                                  const struct resource_descriptor *descriptor, uint32_t version,
                                  uint32_t id);
struct wl_resource *resource_create(struct wl_resource *parent,
                                    const struct resource_descriptor *descriptor, uint32_t id);

/* Creates a global that sends no event when it is bound. Returns 0 or -ENOMEM. */
int global_create(struct wl_display *display, const struct resource_descriptor *descriptor,
                  int version);

/* Creates a global with its own bind function. Returns 0 or -ENOMEM. */
int global_create_with_bind(struct wl_display *display, const struct wl_interface *interface,
                            int version, wl_global_bind_func_t bind);

void resource_handle_destroy(struct wl_client *client, struct wl_resource *resource);

/* Destructors for resource_descriptor.destroy. */
void resource_unlink(struct wl_resource *resource);
void resource_free_data(struct wl_resource *resource);

/* Iterates over the resources in `list` that belong to `client`. */
#define for_each_client_resource(resource, list, client)                                           \
	wl_resource_for_each(resource, list)                                                       \
		if (wl_resource_get_client(resource) == (client))

/*
 * Copies `data` to a new memfd and passes that to `send`, so that a client that writes to the file
 * cannot affect another. On failure, posts no_memory and returns false.
 */
bool resource_send_memfd(struct wl_resource *resource,
                         void (*send)(struct wl_resource *resource, int32_t fd, uint32_t size),
                         const void *data, size_t size);
