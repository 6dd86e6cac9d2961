/* Frame calls allocate no memory, whichever version of the header the caller was built with. */
#include "tests/support/calls.h"

#include <stdlib.h>

#define PLANE_COUNT 2
#define MAX_STRUCT_SIZE 1024

static _Thread_local volatile unsigned allocation_count;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define HAS_SANITIZER_ALLOCATOR
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define HAS_SANITIZER_ALLOCATOR
#endif
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the allocator's own names
 */
#pragma GCC visibility push(default)
#ifdef HAS_SANITIZER_ALLOCATOR
void __sanitizer_malloc_hook(const volatile void *pointer, size_t size);

void __sanitizer_malloc_hook(const volatile void *pointer, size_t size)
{
	(void)pointer;
	(void)size;
	allocation_count++;
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

void *malloc(size_t size)
{
	allocation_count++;
	return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	allocation_count++;
	return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	allocation_count++;
	return __libc_realloc(ptr, size);
}
#endif
#pragma GCC visibility pop
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The caller's structs are smaller than the library's, equal, or larger. */
static const int size_differences[] = { -8, 0, 16 };

/* Zeroes a struct of `size` bytes and sets its size member. */
static void *init_struct(void *storage, uint32_t size)
{
	memset(storage, 0, size);
	return memcpy(storage, &size, sizeof(size));
}

/* Uses no assertion, because those allocate. */
static int run_frame(struct fpx_plane *const *planes, size_t plane_count, int size_difference)
{
	uint64_t parts[MAX_STRUCT_SIZE / 8], input[MAX_STRUCT_SIZE / 8],
		output[MAX_STRUCT_SIZE / 8];
	uint32_t part_size = sizeof(struct fpx_present_plane) + size_difference;
	struct fpx_frame *frame = init_struct(output, sizeof(*frame) + size_difference);
	struct fpx_frame_target *target = init_struct(input, sizeof(*target) + size_difference);
	int error = fpx_wait_frame_event(planes[0], FPX_EVENT_ORIGIN, FPX_FOREVER, frame);

	if (error || (error = fpx_begin_timed_frame(planes[0], target, frame)))
		return error;

	uint64_t token = frame->token;

	for (size_t i = 0; i < plane_count && !error; i++) {
		struct fpx_present_plane *part = init_struct(&parts[i * part_size / 8], part_size);

		part->plane = planes[i];
		part->token = i ? 0 : token;
		error = fpx_buffer_acquire(planes[i], FPX_FOREVER, &part->buffer);
	}

	/* No valid struct is smaller than the options. */
	struct fpx_present_options *options =
		init_struct(input, sizeof(*options) + abs(size_difference));
	struct fpx_frame_statistics *result =
		init_struct(output, sizeof(*result) + size_difference);

	if (error || (error = fpx_present((void *)parts, plane_count, options)) ||
	    (error = fpx_get_frame_statistics(planes[0], token, FPX_FOREVER, result)))
		return error;
	if (!result->flip_ns)
		return -EIO;
	return fpx_plane_get_info(
		planes[0], init_struct(output, sizeof(struct fpx_plane_info) + size_difference));
}

START_TEST(frame_calls_do_not_allocate)
{
	struct fpx_plane *planes[PLANE_COUNT];
	struct fpx_display *display;
	struct fpx_buffer *buffer;
	unsigned initial_count = allocation_count;
	int error = fpx_display_open(NULL, &display);
	unsigned open_allocation_count = allocation_count - initial_count;

	assert_success(error);
	ck_assert_msg(open_allocation_count, "the counter does not see the library's allocations");
	for (int i = 0; i < PLANE_COUNT; i++) {
		assert_success(fpx_plane_create(display, i ? "second" : "first", NULL, &planes[i]));
		for (int j = 0; j < 2; j++)
			assert_success(fpx_buffer_create(planes[i], NULL, &buffer));
	}

	initial_count = allocation_count;
	for (size_t plane_count = 1; plane_count <= PLANE_COUNT && !error; plane_count++)
		error = run_frame(planes, plane_count, size_differences[_i]);

	unsigned frame_allocation_count = allocation_count - initial_count;

	assert_success(error);
	ck_assert_uint_eq(frame_allocation_count, 0);
	ck_assert_int_eq(fpx_plane_is_topmost_at(planes[1], 1, 1), 1);
	for (int i = 0; i < PLANE_COUNT; i++)
		fpx_plane_destroy(planes[i]);
	fpx_display_close(display);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, frame_calls_do_not_allocate, 0, COUNT(size_differences));
}
