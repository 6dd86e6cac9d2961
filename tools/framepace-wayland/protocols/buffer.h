/* wl_buffer. A struct buffer outlives its resource while a surface still refers to it. */
#pragma once

#include "tools/framepace-wayland/util/resource.h"

#include <framepace.h>
#include <pixman.h>

struct buffer {
	struct wl_resource *resource; /* NULL once the client has destroyed it */
	struct wl_listener resource_destroy;
	struct wl_signal destroy_signal; /* emitted when ref_count reaches 0 */
	struct wl_client *client;
	int ref_count;
	int busy_count; /* locks that delay wl_buffer.release; a lock is not a reference */
	int32_t width, height;
	bool is_opaque;
	pixman_format_code_t format; /* 0 for a dma-buf */
	pixman_image_t *shm_copy;    /* the pixels of an shm buffer whose resource is destroyed */
	struct fpx_dmabuf dmabuf;
};

static inline bool buffer_is_dmabuf(const struct buffer *buffer)
{
	return buffer->dmabuf.view_count;
}

/* On failure, posts no_memory and returns NULL. */
struct buffer *buffer_create(struct wl_resource *resource);

/* Returns NULL if buffer_create() has not been called for `resource`. */
struct buffer *buffer_from_resource(struct wl_resource *resource);

/* These accept NULL. buffer_unlock() sends wl_buffer.release when busy_count reaches 0. */
struct buffer *buffer_ref(struct buffer *buffer);
void buffer_unref(struct buffer *buffer);
struct buffer *buffer_lock(struct buffer *buffer);
void buffer_unlock(struct buffer *buffer);

/*
 * Gives access to the pixels of an shm buffer, or returns NULL. Only one buffer may be accessed at
 * a time. A truncated pool reads as zeros.
 */
pixman_image_t *buffer_begin_access(struct buffer *buffer);
void buffer_end_access(struct buffer *buffer, pixman_image_t *image);

/* Closes the fd of one dma-buf plane, and releases its QUOTA_DMABUF_FDS. */
void dmabuf_close_plane(struct wl_client *client, const struct fpx_view *plane);
