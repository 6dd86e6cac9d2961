#include "tools/framepace-wayland/protocols/buffer.h"

#include "tools/framepace-wayland/util/quota.h"

#include <stdlib.h>
#include <unistd.h>

pixman_image_t *buffer_begin_access(struct buffer *buffer)
{
	if (!buffer->resource)
		return buffer->shm_copy ? pixman_image_ref(buffer->shm_copy) : NULL;

	struct wl_shm_buffer *shm = wl_shm_buffer_get(buffer->resource);
	pixman_image_t *image = pixman_image_create_bits(
		buffer->format, buffer->width, buffer->height, wl_shm_buffer_get_data(shm),
		wl_shm_buffer_get_stride(shm));

	if (image)
		wl_shm_buffer_begin_access(shm);
	return image;
}

void buffer_end_access(struct buffer *buffer, pixman_image_t *image)
{
	pixman_image_unref(image);
	if (buffer->resource)
		wl_shm_buffer_end_access(wl_shm_buffer_get(buffer->resource));
}

static int64_t get_copy_size(const struct buffer *buffer)
{
	return (int64_t)buffer->width * buffer->height * PIXMAN_FORMAT_BPP(buffer->format) / 8;
}

static void create_shm_copy(struct buffer *buffer)
{
	if (!quota_charge(buffer->client, QUOTA_SHM_COPY_BYTES, get_copy_size(buffer)))
		return;
	buffer->shm_copy =
		pixman_image_create_bits(buffer->format, buffer->width, buffer->height, NULL, 0);

	pixman_image_t *image = buffer->shm_copy ? buffer_begin_access(buffer) : NULL;
	if (!image) {
		wl_client_post_no_memory(buffer->client);
		return;
	}
	pixman_image_composite32(PIXMAN_OP_SRC, image, NULL, buffer->shm_copy, 0, 0, 0, 0, 0, 0,
	                         buffer->width, buffer->height);
	buffer_end_access(buffer, image);
}

static void destroy_shm_copy(struct buffer *buffer)
{
	if (!buffer->shm_copy)
		return;
	pixman_image_unref(buffer->shm_copy);
	quota_release(buffer->client, QUOTA_SHM_COPY_BYTES, get_copy_size(buffer));
}

void dmabuf_close_plane(struct wl_client *client, const struct fpx_view *plane)
{
	close(plane->fd);
	quota_release(client, QUOTA_DMABUF_FDS, 1);
}

/* The protocol allows a client to destroy a wl_buffer that is still attached to a surface. */
static void handle_resource_destroy(struct wl_listener *listener, void *resource)
{
	struct buffer *buffer = wl_container_of(listener, buffer, resource_destroy);

	wl_list_remove(&listener->link);
	if (buffer->ref_count > 1 && !buffer_is_dmabuf(buffer))
		create_shm_copy(buffer);
	buffer->resource = NULL;
	buffer_unref(buffer);
}

struct buffer *buffer_create(struct wl_resource *resource)
{
	struct buffer *buffer = calloc(1, sizeof(*buffer));

	if (!buffer) {
		wl_resource_post_no_memory(resource);
		return NULL;
	}
	buffer->resource = resource;
	buffer->client = wl_resource_get_client(resource);
	buffer->ref_count = 1;
	buffer->resource_destroy.notify = handle_resource_destroy;
	wl_resource_add_destroy_listener(resource, &buffer->resource_destroy);
	wl_signal_init(&buffer->destroy_signal);
	return buffer;
}

struct buffer *buffer_from_resource(struct wl_resource *resource)
{
	struct wl_listener *listener =
		wl_resource_get_destroy_listener(resource, handle_resource_destroy);
	struct buffer *buffer;

	return listener ? wl_container_of(listener, buffer, resource_destroy) : NULL;
}

struct buffer *buffer_ref(struct buffer *buffer)
{
	if (buffer)
		buffer->ref_count++;
	return buffer;
}

/* Only objects of buffer->client hold references, so that client is still valid. */
void buffer_unref(struct buffer *buffer)
{
	if (!buffer || --buffer->ref_count)
		return;
	wl_signal_emit(&buffer->destroy_signal, buffer);
	while (buffer->dmabuf.view_count)
		dmabuf_close_plane(buffer->client,
		                   &buffer->dmabuf.views[--buffer->dmabuf.view_count]);
	destroy_shm_copy(buffer);
	free(buffer);
}

struct buffer *buffer_lock(struct buffer *buffer)
{
	if (buffer)
		buffer->busy_count++;
	return buffer;
}

void buffer_unlock(struct buffer *buffer)
{
	if (buffer && !--buffer->busy_count && buffer->resource)
		wl_buffer_send_release(buffer->resource);
}
