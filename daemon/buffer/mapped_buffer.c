#include "daemon/buffer/mapped_buffer.h"

#include "daemon/util/shared_memory.h"
#include "protocol/util/rect.h"
#include "protocol/wire/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#define STRIDE_ALIGNMENT 64
#define MAX_IMPORTED_BYTES (INT64_C(2) << 30)

static struct mapped_buffer *create_with_view_count(const struct buffer_attributes *attributes,
                                                    uint32_t view_count)
{
	struct mapped_buffer *mapped = calloc(1, sizeof(*mapped));

	if (!mapped)
		return NULL;
	mapped->buffer = (struct buffer){ .width = attributes->width,
		                          .height = attributes->height,
		                          .format = attributes->format,
		                          .view_count = view_count };
	mapped->remove_on_exit = attributes->remove_on_exit;
	for (int i = 0; i < FPX_MAX_VIEWS; i++)
		mapped->buffer.views[i].fd = -1;
	return mapped;
}

static int check_size(const struct buffer_attributes *attributes, struct error *error)
{
	if (!rect_is_valid((struct fpx_rect){ 0, 0, attributes->width, attributes->height }))
		return error_set(error, -EINVAL,
		                 "a buffer must have sides of 1 to %d pixels, not %ux%u",
		                 MAX_BUFFER_SIDE, attributes->width, attributes->height);
	return 0;
}

int buffer_check_attributes(const struct buffer_attributes *attributes, struct error *error)
{
	if (format_find(attributes->format))
		return check_size(attributes, error);

	error_format(error, "a buffer of format %#x cannot be created; the formats are",
	             attributes->format);
	for (size_t i = 0; i < known_format_count; i++)
		error_append(error, " %.4s", (const char *)&known_formats[i].fourcc);
	return -EINVAL;
}

uint32_t buffer_get_total_row_count(const struct buffer *buffer)
{
	uint32_t row_count = 0;

	for (uint32_t view = 0; view < buffer->view_count; view++)
		row_count += format_get_row_count(view, buffer->height);
	return row_count;
}

int64_t buffer_get_view_size(const struct buffer *buffer, uint32_t view)
{
	return format_get_row_bytes(format_find(buffer->format), buffer->width) +
	       (int64_t)buffer->views[view].stride *
	               (format_get_row_count(view, buffer->height) - 1);
}

void buffer_set_contiguous_layout(struct mapped_buffer *mapped, uint32_t stride, size_t size)
{
	struct buffer *buffer = &mapped->buffer;
	uint32_t offset = 0;

	mapped->bytes = size;
	for (uint32_t view = 0; view < buffer->view_count; view++) {
		buffer->views[view].offset = offset;
		buffer->views[view].stride = stride;
		offset += stride * format_get_row_count(view, buffer->height);
	}
}

void buffer_set_contiguous_mapping(struct mapped_buffer *mapped, void *address)
{
	struct buffer *buffer = &mapped->buffer;

	mapped->mappings[0] = (struct mapping){ address, mapped->bytes };
	for (uint32_t view = 0; view < buffer->view_count; view++)
		buffer->pixels[view] = (uint8_t *)address + buffer->views[view].offset;
}

struct mapped_buffer *buffer_create(const struct buffer_attributes *attributes)
{
	return create_with_view_count(attributes, format_find(attributes->format)->view_count);
}

int buffer_allocate_memfd(struct mapped_buffer *mapped, struct error *error)
{
	const struct format *format = format_find(mapped->buffer.format);
	uint32_t stride =
		(format_get_row_bytes(format, mapped->buffer.width) + STRIDE_ALIGNMENT - 1) /
		STRIDE_ALIGNMENT * STRIDE_ALIGNMENT;
	struct shared_memory memory;

	if (shared_memory_create(&memory, "framepace-pixels",
	                         (size_t)stride * buffer_get_total_row_count(&mapped->buffer),
	                         SHARE_WRITABLE))
		return error_set_errno(error, "allocate a buffer");
	mapped->buffer.views[0].fd = memory.fd;
	mapped->memfd_view_mask = (1u << mapped->buffer.view_count) - 1;
	buffer_set_contiguous_layout(mapped, stride, memory.size);
	buffer_set_contiguous_mapping(mapped, memory.address);
	return 0;
}

int buffer_map_deferred(struct mapped_buffer *mapped, struct error *error)
{
	void *address = mmap(NULL, mapped->bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
	                     mapped->buffer.views[0].fd, 0);

	if (address == MAP_FAILED)
		return error_set_errno(error, "map a buffer");
	buffer_set_contiguous_mapping(mapped, address);
	mapped->is_map_deferred = false;
	return 0;
}

/* Accepts only a dma-buf or a sealed memfd: truncating any other file would cause SIGBUS. */
static int check_file(struct mapped_buffer *mapped, uint32_t view, int64_t *size,
                      struct error *error)
{
	int fd = mapped->buffer.views[view].fd;
	int seals = fcntl(fd, F_GET_SEALS);
	struct statfs filesystem = { 0 };

	fstatfs(fd, &filesystem);
	mapped->is_dmabuf = filesystem.f_type == DMA_BUF_MAGIC && (!view || mapped->is_dmabuf);
	if (filesystem.f_type != DMA_BUF_MAGIC &&
	    (filesystem.f_type != TMPFS_MAGIC || seals < 0 || !(seals & F_SEAL_SHRINK)))
		return error_set(
			error, -EINVAL,
			"the fd of view %u is neither a dma-buf nor a memfd with F_SEAL_SHRINK",
			view);
	mapped->memfd_view_mask |= (uint32_t)(filesystem.f_type == TMPFS_MAGIC) << view;
	*size = lseek(fd, 0, SEEK_END);
	if (*size > MAX_IMPORTED_BYTES)
		return error_set(error, -EINVAL,
		                 "the file of view %u is over 2 GiB; pass a smaller one", view);
	return 0;
}

static int check_extent(const struct buffer *buffer, const struct format *format, uint32_t view,
                        int64_t size, struct error *error)
{
	const struct fpx_view *layout = &buffer->views[view];
	uint32_t row_bytes = format_get_row_bytes(format, buffer->width);
	int64_t required_size = layout->offset + buffer_get_view_size(buffer, view);

	if (layout->stride < row_bytes || layout->stride > INT32_MAX / MAX_BUFFER_SIDE)
		return error_set(
			error, -EINVAL,
			"view %u has a stride of %u, but its rows need from %u to %d bytes", view,
			layout->stride, row_bytes, INT32_MAX / MAX_BUFFER_SIDE);
	if (!format_is_yuv(format) && (layout->stride | layout->offset) % 4)
		return error_set(error, -EINVAL,
		                 "the stride and offset of view %u must be multiples of 4", view);
	if (layout->offset > size || required_size > size)
		return error_set(error, -EINVAL,
		                 "view %u needs %lld bytes, but its file has only %lld", view,
		                 (long long)required_size, (long long)size);
	return 0;
}

static int import_view(struct mapped_buffer *mapped, uint32_t view,
                       const struct fpx_view *client_view, struct error *error)
{
	struct buffer *buffer = &mapped->buffer;
	const struct format *format =
		buffer->modifier == MODIFIER_LINEAR ? format_find(buffer->format) : NULL;
	int64_t size = 0;

	buffer->views[view] = *client_view;
	buffer->views[view].fd = fcntl(client_view->fd, F_DUPFD_CLOEXEC, 3);
	if (buffer->views[view].fd < 0)
		return error_set_errno(error, "duplicate the buffer's fd");

	int result = check_file(mapped, view, &size, error);
	if (result)
		return result;
	mapped->bytes += (uint64_t)client_view->stride * format_get_row_count(view, buffer->height);
	/* The daemon never maps an unknown format or a nonlinear modifier. */
	if (!format)
		return 0;
	if (buffer->view_count != format->view_count)
		return error_set(error, -EINVAL, "the format has %u views, but %u were given",
		                 format->view_count, buffer->view_count);
	result = check_extent(buffer, format, view, size, error);
	if (result)
		return result;

	void *address = mmap(NULL, size, PROT_READ, MAP_SHARED, buffer->views[view].fd, 0);
	if (address != MAP_FAILED) {
		mapped->mappings[view] = (struct mapping){ address, size };
		buffer->pixels[view] = (uint8_t *)address + client_view->offset;
	} else {
		buffer->pixels[0] = NULL;
	}
	return 0;
}

int buffer_import(const struct fpx_dmabuf *dmabuf, bool remove_on_exit,
                  struct mapped_buffer **out_buffer, struct error *error)
{
	struct buffer_attributes attributes = { dmabuf->width, dmabuf->height, dmabuf->format,
		                                remove_on_exit };
	int result = check_size(&attributes, error);

	if (result)
		return result;

	struct mapped_buffer *mapped = create_with_view_count(&attributes, dmabuf->view_count);
	if (!mapped)
		return error_set_errno(error, "import a buffer");
	mapped->imported = true;
	mapped->buffer.modifier = dmabuf->modifier;
	for (uint32_t view = 0; view < dmabuf->view_count && !result; view++)
		result = import_view(mapped, view, &dmabuf->views[view], error);
	if (result)
		buffer_destroy(mapped);
	else
		*out_buffer = mapped;
	return result;
}

void buffer_destroy(struct mapped_buffer *mapped)
{
	for (int view = 0; view < FPX_MAX_VIEWS; view++) {
		if (mapped->mappings[view].address)
			munmap(mapped->mappings[view].address, mapped->mappings[view].size);
		close_fd(&mapped->buffer.views[view].fd);
	}
	free(mapped);
}

static bool sync_dmabuf(int fd, uint64_t flags)
{
	struct dma_buf_sync sync = { flags | DMA_BUF_SYNC_READ };

	while (ioctl(fd, DMA_BUF_IOCTL_SYNC, &sync))
		if (errno != EINTR && errno != EAGAIN)
			return false;
	return true;
}

uint32_t buffer_begin_read(const struct buffer *buffer)
{
	const struct mapped_buffer *mapped = mapped_buffer_from_buffer(buffer);
	uint32_t started_view_mask = 0;

	if (!mapped->imported || !mapped->is_dmabuf)
		return 0;
	for (uint32_t view = 0; view < buffer->view_count; view++) {
		struct pollfd dmabuf = { buffer->views[view].fd, POLLIN, 0 };

		/* SYNC_START waits for write fences, and a client's fence may never signal. */
		if (poll(&dmabuf, 1, 0) == 1 && sync_dmabuf(dmabuf.fd, DMA_BUF_SYNC_START))
			started_view_mask |= 1u << view;
	}
	return started_view_mask;
}

void buffer_end_read(const struct buffer *buffer, uint32_t started_view_mask)
{
	for (uint32_t view = 0; view < buffer->view_count; view++)
		if (started_view_mask & 1u << view)
			sync_dmabuf(buffer->views[view].fd, DMA_BUF_SYNC_END);
}
