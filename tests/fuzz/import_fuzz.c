/* Fuzzes buffer_import(): every row of an accepted buffer must lie within its file. */
#include "daemon/buffer/mapped_buffer.h"
#include "protocol/wire/formats.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static void check_rows(const struct mapped_buffer *mapped, uint64_t file_bytes)
{
	const struct buffer *buffer = &mapped->buffer;
	const struct format *format = format_find(buffer->format);

	require(format && buffer->view_count == format->view_count);
	for (uint32_t i = 0; i < buffer->view_count; i++) {
		const struct fpx_view *view = &buffer->views[i];
		uint64_t last_row =
			(uint64_t)view->stride * (format_get_row_count(i, buffer->height) - 1);

		require(buffer->pixels[i] == (uint8_t *)mapped->mappings[i].address + view->offset);
		require(view->offset + last_row + format_get_row_bytes(format, buffer->width) <=
		        file_bytes);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, data + size };
	struct fpx_dmabuf dmabuf = {
		.format = known_formats[consume_integer(&input, 1) % known_format_count].fourcc
	};
	uint64_t selector = consume_integer(&input, 1);
	uint64_t file_bytes = consume_boundary_integer(&input) % (UINT64_C(1) << 34);
	bool is_sealed = selector % 8 != 7;
	int fd = memfd_create("pixels", MFD_ALLOW_SEALING);
	struct mapped_buffer *mapped;
	struct error error = { 0 };

	require(!ftruncate(fd, file_bytes) &&
	        !fcntl(fd, F_ADD_SEALS, is_sealed ? F_SEAL_SHRINK : 0));
	dmabuf.width = consume_boundary_integer(&input);
	dmabuf.height = consume_boundary_integer(&input);
	dmabuf.modifier = selector >= 240;
	for (; dmabuf.view_count <= selector / 8 % FPX_MAX_VIEWS; dmabuf.view_count++) {
		dmabuf.views[dmabuf.view_count].fd = fd;
		dmabuf.views[dmabuf.view_count].offset = consume_boundary_integer(&input);
		dmabuf.views[dmabuf.view_count].stride = consume_boundary_integer(&input);
	}
	if (buffer_import(&dmabuf, false, &mapped, &error)) {
		require(error.message[0]);
	} else {
		require(is_sealed);
		if (mapped->buffer.pixels[0])
			check_rows(mapped, file_bytes);
		buffer_destroy(mapped);
	}
	close(fd);
	return 0;
}
