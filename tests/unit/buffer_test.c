/*
 * CPU reads of a client's buffer: every DMA_BUF_SYNC_START has exactly one DMA_BUF_SYNC_END,
 * whatever fences the client adds, no page of a memfd is allocated, and scratch memory is bounded.
 */
#include "daemon/buffer/sparse_copy.h"
#include "daemon/render/cpu/draw.h"
#include "protocol/wire/formats.h"
#include "tests/support/suite.h"
#include "tests/unit/fake_kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SIDE 16

static struct mapped_buffer *mapped;

/* A dma-buf polls as readable if it has no pending write fence. An eventfd simulates that. */
static void set_write_fence(int view, bool is_pending)
{
	int fd = eventfd(!is_pending, 0);

	ck_assert_int_ge(dup2(fd, mapped->buffer.views[view].fd), 0);
	close(fd);
}

static void set_up(void)
{
	int fd = fake_create_dmabuf(2 * SIDE * SIDE);
	struct fpx_dmabuf dmabuf = { .width = SIDE,
		                     .height = SIDE,
		                     .format = FORMAT_NV12,
		                     .view_count = 2,
		                     .views = { { fd, 0, SIDE }, { fd, SIDE * SIDE, SIDE } } };
	struct error error;

	ck_assert_int_eq(buffer_import(&dmabuf, false, &mapped, &error), 0);
	close(fd);
}

static void tear_down(void)
{
	buffer_destroy(mapped);
}

/* Bits 0 and 1 of _i are the views' fences at the start; bits 2 and 3, at the end. */
START_TEST(exactly_the_started_views_are_ended)
{
	int idle_view_count = !(_i & 1) + !(_i & 2);

	set_write_fence(0, _i & 1);
	set_write_fence(1, _i & 2);

	uint32_t started_view_mask = buffer_begin_read(&mapped->buffer);
	ck_assert_int_eq(fake.sync_start_count, idle_view_count);
	ck_assert_int_eq(fake.sync_end_count, 0);

	set_write_fence(0, _i & 4);
	set_write_fence(1, _i & 8);
	buffer_end_read(&mapped->buffer, started_view_mask);
	ck_assert_int_eq(fake.sync_end_count, idle_view_count);
}
END_TEST

START_TEST(a_failed_start_is_not_ended)
{
	fake.injected_errno = ENOMEM;

	uint32_t started_view_mask = buffer_begin_read(&mapped->buffer);
	fake.injected_errno = 0;
	buffer_end_read(&mapped->buffer, started_view_mask);
	ck_assert_int_eq(fake.sync_end_count, 0);
}
END_TEST

#define MEMFD_SIDE 1024
#define LUMA_OFFSET 100
#define CHROMA_OFFSET (2 * MEMFD_SIDE * MEMFD_SIDE)
#define MEMFD_BYTES (3 * MEMFD_SIDE * MEMFD_SIDE)

/* Replaces `mapped` with an NV12 image in a memfd that has no pages, and returns that fd. */
static int import_sparse_memfd(void)
{
	int fd = memfd_create("sparse", MFD_ALLOW_SEALING);
	struct fpx_dmabuf dmabuf = { .width = MEMFD_SIDE,
		                     .height = MEMFD_SIDE,
		                     .format = FORMAT_NV12,
		                     .view_count = 2,
		                     .views = { { fd, LUMA_OFFSET, MEMFD_SIDE },
		                                { fd, CHROMA_OFFSET, MEMFD_SIDE } } };
	struct error error;

	ck_assert_int_eq(ftruncate(fd, MEMFD_BYTES), 0);
	ck_assert_int_eq(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	buffer_destroy(mapped);
	ck_assert_int_eq(buffer_import(&dmabuf, false, &mapped, &error), 0);
	return fd;
}

static void copy_sparse_views(struct sparse_copy *copy)
{
	uint32_t view_mask = buffer_find_sparse_views(
		&mapped->buffer, (struct fpx_rect){ 0, 0, MEMFD_SIDE, MEMFD_SIDE });

	ck_assert_int_eq(sparse_copy_init(copy, &mapped->buffer, view_mask), 0);
}

static blkcnt_t get_block_count(int fd)
{
	struct stat file;

	ck_assert_int_eq(fstat(fd, &file), 0);
	return file.st_blocks;
}

START_TEST(holes_are_read_as_zeros_and_stay_holes)
{
	const int last_index = MEMFD_SIDE * MEMFD_SIDE - 1;
	int fd = import_sparse_memfd();
	struct sparse_copy copy;
	int sum = 0;

	ck_assert_int_eq(pwrite(fd, "\3", 1, LUMA_OFFSET + last_index), 1);
	ck_assert_int_eq(pwrite(fd, "\4", 1, CHROMA_OFFSET), 1);

	blkcnt_t block_count = get_block_count(fd);
	copy_sparse_views(&copy);
	for (int i = 0; i <= last_index; i++)
		sum += copy.buffer.pixels[0][i] + copy.buffer.pixels[1][i / 2];
	ck_assert_int_eq(copy.buffer.pixels[0][last_index], 3);
	ck_assert_int_eq(copy.buffer.pixels[1][0], 4);
	ck_assert_int_eq(sum, 3 + 2 * 4);
	ck_assert_int_eq(get_block_count(fd), block_count);
	sparse_copy_finish(&copy);
	close(fd);
}
END_TEST

START_TEST(a_view_without_holes_is_not_copied)
{
	static const uint8_t luma[MEMFD_SIDE * MEMFD_SIDE];
	int fd = import_sparse_memfd();
	struct sparse_copy copy;

	ck_assert_int_eq(pwrite(fd, luma, sizeof(luma), LUMA_OFFSET), sizeof(luma));
	copy_sparse_views(&copy);
	ck_assert_ptr_eq(copy.buffer.pixels[0], mapped->buffer.pixels[0]);
	ck_assert_ptr_ne(copy.buffer.pixels[1], mapped->buffer.pixels[1]);
	sparse_copy_finish(&copy);
	close(fd);
}
END_TEST

START_TEST(only_holes_in_the_rows_that_are_read_count)
{
	static const uint8_t half[MEMFD_SIDE * MEMFD_SIDE / 2];
	int fd = import_sparse_memfd();
	struct fpx_rect row = { 0, _i ? MEMFD_SIDE - 1 : 0, MEMFD_SIDE, 1 };

	ck_assert_int_eq(pwrite(fd, half, sizeof(half), LUMA_OFFSET), sizeof(half));
	ck_assert_int_eq(pwrite(fd, half, sizeof(half) / 2, CHROMA_OFFSET), sizeof(half) / 2);
	ck_assert_uint_eq(buffer_find_sparse_views(&mapped->buffer, row), _i ? 3 : 0);
	close(fd);
}
END_TEST

#define CELL_SIDE 200 /* source pixels for each pixel of the target */

static uint32_t get_cell_color(int column, int row)
{
	return 0xff000000 | column << 16 | row << 8 | column;
}

START_TEST(an_oversized_source_leaves_no_scratch_memory)
{
	const uint32_t side = SIDE * CELL_SIDE;
	uint32_t pixels[SIDE][SIDE] = { 0 };
	pixman_image_t *target =
		pixman_image_create_bits(PIXMAN_a8r8g8b8, SIDE, SIDE, pixels[0], sizeof(pixels[0]));
	struct scratch_buffers scratch = { 0 };
	pixman_region32_t region;
	struct error error;

	buffer_destroy(mapped);
	mapped =
		buffer_create(&(struct buffer_attributes){ side, side, .format = FORMAT_ABGR8888 });
	ck_assert_int_eq(buffer_allocate_memfd(mapped, &error), 0);
	for (uint32_t i = 0; i < side * side; i++)
		((uint32_t *)(void *)mapped->buffer.pixels[0])[i] =
			get_cell_color((int)(i % side / CELL_SIDE), (int)(i / side / CELL_SIDE));

	struct render_layer layer = { .state = make_fullscreen_layer(&mapped->buffer) };
	layer.state.destination = (struct fpx_rect){ 0, 0, SIDE, SIDE };
	layer.state.rotation = FPX_ROTATE_180;
	pixman_region32_init_rect(&region, 0, 0, SIDE, SIDE);
	draw_region(&scratch, target, &layer, 1, &region);
	for (int y = 0; y < SIDE; y++)
		for (int x = 0; x < SIDE; x++)
			ck_assert_uint_eq(pixels[y][x], get_cell_color(SIDE - 1 - x, SIDE - 1 - y));
	ck_assert_uint_eq(scratch.converted.size + scratch.rotated.size, 0);
	pixman_region32_fini(&region);
	pixman_image_unref(target);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, exactly_the_started_views_are_ended, 0, 16);
	tcase_add_test(tests, a_failed_start_is_not_ended);
	tcase_add_test(tests, holes_are_read_as_zeros_and_stay_holes);
	tcase_add_test(tests, a_view_without_holes_is_not_copied);
	tcase_add_loop_test(tests, only_holes_in_the_rows_that_are_read_count, 0, 2);
	tcase_add_test(tests, an_oversized_source_leaves_no_scratch_memory);
}
