#include "daemon/buffer/sparse_copy.h"

#include "protocol/util/time_units.h"
#include "protocol/wire/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES_PER_QUERY 4096
#define READ_BYTES ((int64_t)64 * 1024)
#define BLOCK_BYTES 4096

/* A page that is swapped out also counts as a hole. pread() swaps it in. */
static bool has_holes(int fd, uint8_t *start, int64_t size)
{
	int64_t page_size = getpagesize();
	uint8_t residency[PAGES_PER_QUERY];
	int64_t query_size = PAGES_PER_QUERY * page_size;

	/* mincore() reports every page as resident if the file's mode does not allow writing. */
	if (faccessat(fd, "", W_OK, AT_EMPTY_PATH | AT_EACCESS))
		return true;
	for (int64_t offset = -(int64_t)((uintptr_t)start % page_size); offset < size;
	     offset += query_size) {
		int64_t length = min64(size - offset, query_size);

		if (mincore(start + offset, length, residency))
			return true;
		for (int64_t page = 0; page * page_size < length; page++)
			if (!(residency[page] & 1))
				return true;
	}
	return false;
}

/* A view of up to one page is not checked: the buffer's own bookkeeping is about as large. */
static bool has_holes_in_rows(const struct buffer *buffer, uint32_t view, struct fpx_rect rect)
{
	int64_t size = buffer_get_view_size(buffer, view);
	int64_t stride = buffer->views[view].stride;
	int64_t start = min64((view ? rect.y / 2 : rect.y) * stride, size);
	int64_t end = min64(format_get_row_count(view, rect.y + rect.height) * stride, size);

	return size > getpagesize() && has_holes(buffer_get_view_fd(buffer, view),
	                                         buffer->pixels[view] + start, end - start);
}

uint32_t buffer_find_sparse_views(const struct buffer *buffer, struct fpx_rect read_rect)
{
	uint32_t memfd_view_mask = mapped_buffer_from_buffer(buffer)->memfd_view_mask;
	uint32_t view_mask = 0;

	for (uint32_t view = 0; view < buffer->view_count; view++)
		if (memfd_view_mask & 1u << view && buffer->pixels[view] &&
		    has_holes_in_rows(buffer, view, read_rect))
			view_mask |= 1u << view;
	return view_mask;
}

/* An anonymous page that is never written uses no memory. */
static void copy_nonzero_blocks(uint8_t *destination, const uint8_t *source, int64_t size)
{
	for (int64_t offset = 0; offset < size; offset += BLOCK_BYTES) {
		const uint8_t *block = source + offset;
		size_t length = min64(size - offset, BLOCK_BYTES);

		if (block[0] || memcmp(block, block + 1, length - 1) != 0)
			memcpy(destination + offset, block, length);
	}
}

static int copy_view(struct sparse_copy *copy, const struct buffer *source, uint32_t view)
{
	int64_t size = buffer_get_view_size(source, view);
	uint8_t *pixels = mmap(NULL, size, PROT_READ | PROT_WRITE,
	                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	uint8_t chunk[READ_BYTES];

	if (pixels == MAP_FAILED)
		return -errno;
	copy->mappings[view] = (struct mapping){ pixels, size };
	copy->buffer.pixels[view] = pixels;
	for (int64_t offset = 0; offset < size; offset += READ_BYTES) {
		int64_t length = min64(size - offset, READ_BYTES);

		if (pread(buffer_get_view_fd(source, view), chunk, length,
		          source->views[view].offset + offset) != length)
			return -EIO;
		copy_nonzero_blocks(pixels + offset, chunk, length);
	}
	return 0;
}

int sparse_copy_init(struct sparse_copy *copy, const struct buffer *source, uint32_t view_mask)
{
	int result = 0;

	/* Other threads write the remaining members of `source`. */
	*copy = (struct sparse_copy){ .buffer = { .width = source->width,
		                                  .height = source->height,
		                                  .format = source->format,
		                                  .view_count = source->view_count } };
	for (uint32_t view = 0; view < source->view_count && !result; view++) {
		copy->buffer.views[view] = source->views[view];
		copy->buffer.pixels[view] = source->pixels[view];
		if (view_mask & 1u << view)
			result = copy_view(copy, source, view);
	}
	return result;
}

void sparse_copy_finish(struct sparse_copy *copy)
{
	for (int view = 0; view < FPX_MAX_VIEWS; view++)
		if (copy->mappings[view].address)
			munmap(copy->mappings[view].address, copy->mappings[view].size);
}
