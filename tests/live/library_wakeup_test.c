/*
 * A call that frees a buffer must wake a thread that is about to sleep on it. A wrapper around
 * syscall() makes that call at the worst moment: after the waiter has dropped the plane's lock.
 */
#include "tests/support/calls.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct fpx_display *display;
static struct fpx_plane *plane;
static struct fpx_buffer *buffers[2];

static _Thread_local struct fpx_buffer *buffer_to_release;
static _Thread_local int futex_errno;

__attribute__((visibility("default"), no_sanitize("address"))) long syscall(long sysno, ...)
{
	long (*real_function)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	struct fpx_buffer *buffer = buffer_to_release;
	long arguments[6];
	va_list list;

	va_start(list, sysno);
	for (int i = 0; i < COUNT(arguments); i++)
		arguments[i] = va_arg(list, long);
	va_end(list);

	bool should_release =
		buffer && (sysno == SYS_futex_waitv ||
	                   (sysno == SYS_futex && (int)arguments[1] == FUTEX_WAIT_BITSET));

	if (should_release) {
		buffer_to_release = NULL;
		assert_success(fpx_buffer_release(buffer));
	}

	long result = real_function(sysno, arguments[0], arguments[1], arguments[2], arguments[3],
	                            arguments[4], arguments[5]);

	if (should_release)
		futex_errno = result < 0 ? errno : 0;
	return result;
}

static void set_up(void)
{
	assert_success(fpx_display_open(NULL, &display));
	assert_success(fpx_plane_create(display, "main", NULL, &plane));
	for (int i = 0; i < COUNT(buffers); i++) {
		assert_success(fpx_buffer_create(plane, NULL, &buffers[i]));
		assert_success(fpx_buffer_claim(buffers[i], 0));
	}
}

static void tear_down(void)
{
	fpx_plane_destroy(plane);
	fpx_display_close(display);
}

/* First with both buffers acquired, then with one of them on the screen. */
START_TEST(a_release_just_before_the_sleep_prevents_it)
{
	struct fpx_frame frame = { .size = sizeof(frame) };
	struct fpx_buffer *acquired;

	if (_i) {
		assert_success(fpx_begin_timed_frame(plane, NULL, &frame));

		struct fpx_present_plane part = { sizeof(part), .plane = plane, frame.token,
			                          buffers[1] };

		assert_success(fpx_present(&part, 1, NULL));
		assert_success(fpx_wait_frame_event(plane, FPX_EVENT_FLIP, FPX_FOREVER, NULL));
	}
	buffer_to_release = buffers[0];
	assert_success(fpx_buffer_acquire(plane, FPX_FOREVER, &acquired));
	ck_assert_ptr_eq(acquired, buffers[0]);
	/* EAGAIN means that a futex word had changed, so the kernel did not sleep. */
	ck_assert_int_eq(futex_errno, EAGAIN);
}
END_TEST

START_TEST(a_release_makes_the_fd_readable)
{
	struct pollfd poll_fd = { fpx_plane_get_fd(plane, FPX_POLL_RESULT), POLLIN, 0 };
	struct fpx_buffer *acquired;

	assert_fails(fpx_buffer_acquire(plane, 0, &acquired), ETIMEDOUT, "a free buffer");
	assert_success(fpx_buffer_release(buffers[0]));
	ck_assert_int_eq(poll(&poll_fd, 1, 60000), 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, a_release_just_before_the_sleep_prevents_it, 0, 2);
	tcase_add_test(tests, a_release_makes_the_fd_readable);
}
