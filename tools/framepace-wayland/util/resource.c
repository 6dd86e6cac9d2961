#include "tools/framepace-wayland/util/resource.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct wl_resource *resource_bind(struct wl_client *client,
                                  const struct resource_descriptor *descriptor, uint32_t version,
                                  uint32_t id)
{
	void *data = descriptor->data_size ? calloc(1, descriptor->data_size) : NULL;
	struct wl_resource *resource = NULL;

	if (data || !descriptor->data_size)
		resource = wl_resource_create(client, descriptor->interface, version, id);
	if (!resource) {
		free(data);
		wl_client_post_no_memory(client);
		return NULL;
	}
	wl_list_init(wl_resource_get_link(resource));
	wl_resource_set_implementation(resource, descriptor->implementation, data,
	                               descriptor->destroy);
	return resource;
}

struct wl_resource *resource_create(struct wl_resource *parent,
                                    const struct resource_descriptor *descriptor, uint32_t id)
{
	return resource_bind(wl_resource_get_client(parent), descriptor,
	                     wl_resource_get_version(parent), id);
}

static void bind_global(struct wl_client *client, void *descriptor, uint32_t version, uint32_t id)
{
	resource_bind(client, descriptor, version, id);
}

int global_create(struct wl_display *display, const struct resource_descriptor *descriptor,
                  int version)
{
	return wl_global_create(display, descriptor->interface, version, (void *)descriptor,
	                        bind_global)
	               ? 0
	               : -ENOMEM;
}

int global_create_with_bind(struct wl_display *display, const struct wl_interface *interface,
                            int version, wl_global_bind_func_t bind)
{
	return wl_global_create(display, interface, version, NULL, bind) ? 0 : -ENOMEM;
}

void resource_handle_destroy(struct wl_client *client, struct wl_resource *resource)
{
	wl_resource_destroy(resource);
}

void resource_unlink(struct wl_resource *resource)
{
	wl_list_remove(wl_resource_get_link(resource));
}

void resource_free_data(struct wl_resource *resource)
{
	free(wl_resource_get_user_data(resource));
}

bool resource_send_memfd(struct wl_resource *resource,
                         void (*send)(struct wl_resource *resource, int32_t fd, uint32_t size),
                         const void *data, size_t size)
{
	int fd = memfd_create("framepace-wayland", MFD_CLOEXEC);
	bool written = fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size;

	if (written)
		send(resource, fd, size);
	else
		wl_resource_post_no_memory(resource);
	if (fd >= 0)
		close(fd);
	return written;
}
