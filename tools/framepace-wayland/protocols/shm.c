#include "tools/framepace-wayland/protocols/shm.h"

#include "protocol/util/macros.h"
#include "protocol/util/rect.h"
#include "tools/framepace-wayland/util/quota.h"

#include <errno.h>

static const struct {
	uint32_t wayland;
	pixman_format_code_t pixman;
} formats[] = {
	{ WL_SHM_FORMAT_ARGB8888, PIXMAN_a8r8g8b8 }, { WL_SHM_FORMAT_XRGB8888, PIXMAN_x8r8g8b8 },
	{ WL_SHM_FORMAT_ABGR8888, PIXMAN_a8b8g8r8 }, { WL_SHM_FORMAT_XBGR8888, PIXMAN_x8b8g8r8 },
	{ WL_SHM_FORMAT_RGB565, PIXMAN_r5g6b5 },
};

/* wl_display_init_shm() always advertises the first two. */
#define BUILT_IN_FORMAT_COUNT 2

int shm_init(struct wl_display *display)
{
	for (size_t i = BUILT_IN_FORMAT_COUNT; i < ARRAY_LENGTH(formats); i++)
		if (!wl_display_add_shm_format(display, formats[i].wayland))
			return -ENOMEM;
	return wl_display_init_shm(display) == 0 ? 0 : -ENOMEM;
}

struct buffer *shm_create_buffer(struct wl_resource *resource)
{
	struct wl_shm_buffer *shm = wl_shm_buffer_get(resource);
	int32_t width = wl_shm_buffer_get_width(shm), height = wl_shm_buffer_get_height(shm);
	int32_t stride = wl_shm_buffer_get_stride(shm);
	pixman_format_code_t format = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++)
		if (formats[i].wayland == wl_shm_buffer_get_format(shm))
			format = formats[i].pixman;
	if (width > MAX_BUFFER_SIDE || height > MAX_BUFFER_SIDE) {
		quota_post_error(wl_resource_get_client(resource), MAX_BUFFER_SIDE,
		                 "pixels on a buffer's side");
		return NULL;
	}
	/* libwayland compares the stride with the width in pixels, not in bytes. */
	if (stride < width * (int32_t)PIXMAN_FORMAT_BPP(format) / 8 || stride % 4 ||
	    (uintptr_t)wl_shm_buffer_get_data(shm) % 4) {
		wl_resource_post_error(resource, WL_SHM_ERROR_INVALID_STRIDE,
		                       "invalid stride %d or offset: the stride must hold %d "
		                       "pixels, and both must be multiples of 4",
		                       stride, width);
		return NULL;
	}

	struct buffer *buffer = buffer_create(resource);
	if (buffer) {
		buffer->width = width;
		buffer->height = height;
		buffer->format = format;
		buffer->is_opaque = !PIXMAN_FORMAT_A(format);
	}
	return buffer;
}
