#include "daemon/backend/kms/framebuffer.h"

#include "daemon/backend/kms/dumb_buffer.h"
#include "protocol/wire/formats.h"

#include <drm_fourcc.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#ifndef DRM_IOCTL_MODE_CLOSEFB
struct drm_mode_closefb {
	uint32_t fb_id, pad;
};
#define DRM_IOCTL_MODE_CLOSEFB DRM_IOWR(0xD0, struct drm_mode_closefb)
#endif

/* Returns the fd that owns the buffer's framebuffers. */
static int get_owner_fd(const struct kms_device *device, const struct mapped_buffer *mapped)
{
	return mapped->remove_on_exit ? device->transient_fd : device->fd;
}

/* Returns the framebuffer's ID, or 0. */
static uint32_t add_framebuffer(const struct kms_device *device, const struct mapped_buffer *mapped,
                                uint32_t format, const uint32_t handles[FPX_MAX_VIEWS])
{
	const struct buffer *buffer = &mapped->buffer;
	bool has_modifier =
		device->supports_modifiers && buffer->modifier != DRM_FORMAT_MOD_INVALID;
	uint32_t strides[FPX_MAX_VIEWS] = { 0 };
	uint32_t offsets[FPX_MAX_VIEWS] = { 0 };
	uint64_t modifiers[FPX_MAX_VIEWS] = { 0 };
	uint32_t id = 0;

	for (uint32_t view = 0; view < buffer->view_count; view++) {
		strides[view] = buffer->views[view].stride;
		offsets[view] = buffer->views[view].offset;
		modifiers[view] = has_modifier ? buffer->modifier : 0;
	}
	if (drmModeAddFB2WithModifiers(get_owner_fd(device, mapped), buffer->width, buffer->height,
	                               format, handles, strides, offsets, modifiers, &id,
	                               has_modifier ? DRM_MODE_FB_MODIFIERS : 0))
		return 0;
	return id;
}

int kms_allocate_framebuffer(const struct kms_device *device, struct mapped_buffer *mapped)
{
	struct buffer *buffer = &mapped->buffer;
	uint32_t handle;
	int result = kms_create_dumb_buffer(device->fd, mapped, &handle);

	if (result)
		return result;

	const uint32_t handles[FPX_MAX_VIEWS] = { handle, buffer->view_count > 1 ? handle : 0 };
	buffer->framebuffer = add_framebuffer(device, mapped, buffer->format, handles);
	if (format_find(buffer->format)->has_alpha)
		buffer->opaque_framebuffer =
			add_framebuffer(device, mapped, FORMAT_XRGB8888, handles);
	drmCloseBufferHandle(device->fd, handle);
	return 0;
}

/* Views of the same dma-buf get the same GEM handle, and handles are not reference-counted. */
static void close_unique_handles(int fd, const uint32_t *handles, uint32_t handle_count)
{
	for (uint32_t i = 0; i < handle_count; i++) {
		bool is_duplicate = false;

		for (uint32_t j = 0; j < i; j++)
			is_duplicate |= handles[j] == handles[i];
		if (!is_duplicate)
			drmCloseBufferHandle(fd, handles[i]);
	}
}

void kms_import_framebuffer(const struct kms_device *device, struct mapped_buffer *mapped)
{
	struct buffer *buffer = &mapped->buffer;
	int fd = get_owner_fd(device, mapped);
	uint32_t handles[FPX_MAX_VIEWS] = { 0 };
	uint32_t count = 0;

	while (count < buffer->view_count &&
	       !drmPrimeFDToHandle(fd, buffer_get_view_fd(buffer, count), &handles[count]))
		count++;
	if (count == buffer->view_count)
		buffer->framebuffer = add_framebuffer(device, mapped, buffer->format, handles);
	close_unique_handles(fd, handles, count);
}

/* RMFB takes every modeset lock if a commit references the framebuffer; CLOSEFB takes none. */
void kms_close_framebuffer(int fd, uint32_t *id)
{
	if (*id && drmIoctl(fd, DRM_IOCTL_MODE_CLOSEFB, &(struct drm_mode_closefb){ *id, 0 }))
		drmModeRmFB(fd, *id);
	*id = 0;
}

void kms_close_buffer_framebuffers(const struct kms_device *device, struct mapped_buffer *mapped)
{
	kms_close_framebuffer(get_owner_fd(device, mapped), &mapped->buffer.framebuffer);
	kms_close_framebuffer(get_owner_fd(device, mapped), &mapped->buffer.opaque_framebuffer);
}
