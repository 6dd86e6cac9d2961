#include "daemon/backend/kms/dumb_buffer.h"

#include "protocol/wire/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#define PROBE_SIDE 32

static int create_handle(int drm_fd, struct mapped_buffer *mapped, uint32_t *handle)
{
	const struct buffer *buffer = &mapped->buffer;
	const struct format *format = format_find(buffer->format);
	uint32_t width = format_get_row_bytes(format, buffer->width) / format->bytes_per_pixel;
	uint32_t stride;
	uint64_t size;
	int result =
		drmModeCreateDumbBuffer(drm_fd, width, buffer_get_total_row_count(buffer),
	                                format->bytes_per_pixel * 8, 0, handle, &stride, &size);

	if (!result)
		buffer_set_contiguous_layout(mapped, stride, size);
	return result;
}

int kms_create_dumb_buffer(int drm_fd, struct mapped_buffer *mapped, uint32_t *handle)
{
	void *address = MAP_FAILED;
	uint64_t offset;
	int result = create_handle(drm_fd, mapped, handle);

	if (result)
		return result;
	/* Some drivers look up an unmapped buffer's pages again on every flip. */
	if (!drmModeMapDumbBuffer(drm_fd, *handle, &offset))
		address = mmap(NULL, mapped->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, drm_fd,
		               (off_t)offset);
	if (address == MAP_FAILED) {
		drmCloseBufferHandle(drm_fd, *handle);
		return -ENOMEM;
	}
	buffer_set_contiguous_mapping(mapped, address);
	return 0;
}

/* A shared buffer is mapped through its dma-buf, so the mapping does not keep drm_fd open. */
static int create_dmabuf(int drm_fd, struct mapped_buffer *mapped)
{
	uint32_t handle;
	int result = create_handle(drm_fd, mapped, &handle);

	if (result)
		return result;
	if (drmPrimeHandleToFD(drm_fd, handle, DRM_CLOEXEC | DRM_RDWR, &mapped->buffer.views[0].fd))
		result = -errno;
	else
		mapped->is_dmabuf = mapped->is_map_deferred = true;
	drmCloseBufferHandle(drm_fd, handle);
	return result;
}

/* Tries a small buffer, because mapping the client's would charge its pages to the daemon. */
static bool can_map_dmabufs(int drm_fd)
{
	struct mapped_buffer *probe = buffer_create(
		&(struct buffer_attributes){ PROBE_SIDE, PROBE_SIDE, .format = FORMAT_XRGB8888 });
	struct error ignored_error;

	if (!probe)
		return false;

	bool can_map = !create_dmabuf(drm_fd, probe) && !buffer_map_deferred(probe, &ignored_error);
	buffer_destroy(probe);
	return can_map;
}

int kms_allocate_dumb_buffer(int drm_fd, struct mapped_buffer *mapped)
{
	return can_map_dmabufs(drm_fd) ? create_dmabuf(drm_fd, mapped) : -EOPNOTSUPP;
}
