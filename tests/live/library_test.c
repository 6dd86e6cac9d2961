/* The library against a real daemon. The host may be slow, so any frame may be late or replaced. */
#include "protocol/util/system_clock.h"
#include "tests/support/calls.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME_COUNT 30
#define POLL_TIMEOUT_MS 60000

static struct fpx_display *display;
static struct fpx_plane *plane;

static void set_up(void)
{
	struct fpx_buffer *buffer;

	assert_success(fpx_display_open(NULL, &display));
	assert_success(fpx_plane_create(display, "main", NULL, &plane));
	for (int i = 0; i < 3; i++)
		assert_success(fpx_buffer_create(plane, NULL, &buffer));
}

static void tear_down(void)
{
	fpx_plane_destroy(plane);
	fpx_display_close(display);
}

static uint64_t wait_for_token(void)
{
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &frame));
	return frame.token;
}

static struct fpx_present_plane acquire_part(uint64_t token)
{
	struct fpx_present_plane part = { sizeof(part), .plane = plane, .token = token };

	assert_success(fpx_buffer_acquire(plane, FPX_FOREVER, &part.buffer));
	return part;
}

static void present_token(uint64_t token)
{
	struct fpx_present_plane part = acquire_part(token);

	assert_success(fpx_present(&part, 1, NULL));
}

static void assert_shown_in_order(uint64_t last_token)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };
	uint64_t refresh = 0;

	for (uint64_t token = 1; token <= last_token; token++) {
		assert_success(fpx_get_frame_statistics(plane, token, FPX_FOREVER, &result));
		ck_assert_uint_ne(result.result, FPX_FRAME_NOT_SHOWN);
		if (result.result == FPX_FRAME_REPLACED && token < last_token)
			continue;
		ck_assert_uint_gt(result.flip_refresh, refresh);
		ck_assert_uint_ge(result.flip_refresh, result.target_refresh);
		ck_assert_int_ge(result.flip_ns, result.present_ns);
		refresh = result.flip_refresh;
	}
}

static void *present_tokens(void *tokens)
{
	for (uint64_t token; read(*(int *)tokens, &token, sizeof(token)) == sizeof(token);)
		present_token(token);
	return NULL;
}

/* First with a thread, then with a forked child. */
START_TEST(another_thread_or_process_presents_what_this_one_waited_for)
{
	pthread_t thread;
	int tokens[2];
	int status = 0;

	ck_assert_int_eq(pipe(tokens), 0);
	if (!_i) {
		pthread_create(&thread, NULL, present_tokens, &tokens[0]);
	} else if (fork() == 0) {
		close(tokens[1]);
		present_tokens(&tokens[0]);
		fpx_display_close(display);
		_exit(0);
	}
	for (int i = 0; i < FRAME_COUNT; i++)
		ck_assert_int_eq(write(tokens[1], &(uint64_t){ wait_for_token() }, 8), 8);
	close(tokens[1]);
	if (_i)
		wait(&status);
	else
		pthread_join(thread, NULL);
	ck_assert_int_eq(status, 0);
	present_token(wait_for_token());
	assert_shown_in_order(FRAME_COUNT + 1);
}
END_TEST

static bool poll_event(enum fpx_event event, struct fpx_frame *frame)
{
	int result = fpx_wait_frame_event(plane, event, 0, frame);

	ck_assert(result == 0 || result == -ETIMEDOUT);
	return result == 0;
}

START_TEST(one_fd_drives_an_event_loop_without_spinning)
{
	struct fpx_frame frame = { .size = sizeof(frame) };
	uint32_t events = FPX_POLL_EVENT(FPX_EVENT_ORIGIN) | FPX_POLL_EVENT(FPX_EVENT_FLIP) |
	                  FPX_POLL_EVENT(FPX_EVENT_VBLANK);
	struct pollfd poll_fd = { fpx_plane_get_fd(plane, events), POLLIN, 0 };
	int wakeup_count = 0, event_count = 0, vblank_count = 0;
	uint64_t shown_token = 0;

	assert_success(poll_fd.fd);
	assert_success(fpx_set_phase(plane, _i));
	for (; shown_token < FRAME_COUNT || !vblank_count; wakeup_count++) {
		ck_assert_int_eq(poll(&poll_fd, 1, POLL_TIMEOUT_MS), 1);
		if (poll_event(FPX_EVENT_ORIGIN, &frame) && ++event_count)
			present_token(frame.token);
		if (poll_event(FPX_EVENT_FLIP, &frame) && ++event_count)
			shown_token = frame.token;
		vblank_count += poll_event(FPX_EVENT_VBLANK, &frame);
	}
	ck_assert_int_le(wakeup_count, 3 * (event_count + vblank_count));
	assert_shown_in_order(shown_token);
}
END_TEST

START_TEST(the_fd_becomes_readable_when_a_result_arrives)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };
	struct pollfd poll_fd = { fpx_plane_get_fd(plane, FPX_POLL_RESULT), POLLIN, 0 };
	uint64_t token = wait_for_token();

	assert_fails(fpx_get_frame_statistics(plane, token, 0, &result), ETIMEDOUT, "result");
	present_token(token);
	do
		ck_assert_int_eq(poll(&poll_fd, 1, POLL_TIMEOUT_MS), 1);
	while (fpx_get_frame_statistics(plane, token, 0, &result) == -ETIMEDOUT);
	ck_assert_int_gt(result.flip_ns, 0);
}
END_TEST

START_TEST(a_new_buffer_is_zeroed_and_keeps_its_contents)
{
	struct fpx_present_plane part = acquire_part(wait_for_token());
	struct fpx_buffer *first = part.buffer;
	uint8_t *pixels = fpx_buffer_pixels(first);
	size_t size = (size_t)fpx_buffer_stride(first) * fpx_buffer_height(first);

	ck_assert(fpx_buffer_width(first) == 640 && fpx_buffer_height(first) == 480);
	ck_assert(!pixels[0] && !memcmp(pixels, pixels + 1, size - 1));
	pixels[size - 1] = 42;
	do {
		assert_success(fpx_present(&part, 1, NULL));
		part = acquire_part(wait_for_token());
	} while (part.buffer != first);
	ck_assert_uint_eq(pixels[size - 1], 42);
	ck_assert_uint_eq(fpx_buffer_age(first), 3);
}
END_TEST

START_TEST(bad_planes_are_refused_with_their_cause)
{
	struct fpx_plane_options options = { sizeof(options), .output = "HDMI-A-9" };
	struct fpx_display_options missing_bus = { sizeof(missing_bus),
		                                   .bus_address = "unix:path=/nonexistent" };
	struct fpx_display *no_display;
	struct fpx_plane *other;

	assert_fails(fpx_display_open(&missing_bus, &no_display), ECONNREFUSED, "framepace-run");
	assert_fails(fpx_plane_create(display, "main", NULL, &other), EEXIST, "in use by process");
	assert_fails(fpx_plane_create(display, "", NULL, &other), EINVAL, "1 to 64 bytes");
	assert_fails(fpx_plane_create(display, "a\033[2J", NULL, &other), EINVAL, "control");
	assert_fails(fpx_plane_create(display, "\xff", NULL, &other), EINVAL, "UTF-8");
	assert_fails(fpx_plane_create(display, "b", &options, &other), ENOENT,
	             "outputs are Virtual-1");
	options = (struct fpx_plane_options){ sizeof(options), .rectangle = { 0, 0, 100000, 1 } };
	assert_fails(fpx_plane_create(display, "b", &options, &other), EINVAL, "1 to 16384");
	options.size = 0;
	assert_fails(fpx_plane_create(display, "b", &options, &other), EINVAL, "sizeof");
	ck_assert_ptr_null(other);

	assert_success(fpx_plane_create(display, "b", NULL, &other));
	fpx_plane_destroy(other);
	assert_success(fpx_plane_create(display, "b", NULL, &other));
}
END_TEST

START_TEST(bad_presents_are_refused_and_change_nothing)
{
	struct fpx_present_plane valid = acquire_part(wait_for_token());
	struct fpx_present_plane invalid[2] = { valid, valid };
	struct fpx_plane *other;

	assert_fails(fpx_present(invalid, 2, NULL), EINVAL, "twice");
	assert_fails(fpx_present(invalid, 0, NULL), EINVAL, "1 to 256 planes");
	invalid->source = (struct fpx_rect){ 1, 0, 640, 480 };
	assert_fails(fpx_present(invalid, 1, NULL), EINVAL, "inside the buffer");
	*invalid = valid;
	invalid->flags = FPX_PRESENT_FENCE;
	assert_fails(fpx_present(invalid, 1, NULL), EBADF, "not a sync_file");

	assert_success(fpx_plane_create(display, "other", NULL, &other));
	assert_fails(fpx_buffer_acquire(other, FPX_FOREVER, &invalid->buffer), ENOBUFS,
	             "no buffers");
	assert_success(fpx_buffer_create(other, NULL, &invalid->buffer));
	assert_fails(fpx_present(invalid, 1, NULL), EINVAL, "belongs to the plane \"other\"");
	assert_success(fpx_buffer_create(plane, NULL, &invalid->buffer));
	assert_fails(fpx_present(invalid, 1, NULL), EINVAL, "was not acquired");

	assert_success(fpx_present(&valid, 1, NULL));
	assert_shown_in_order(1);
}
END_TEST

START_TEST(bad_buffers_are_refused_with_their_cause)
{
	struct fpx_buffer_options options = { sizeof(options), .format = 0x1234 };
	struct fpx_dmabuf dmabuf = { .size = sizeof(dmabuf) };
	struct fpx_buffer *buffer;

	assert_fails(fpx_buffer_create(plane, &options, &buffer), EINVAL, "formats are XR24");
	options = (struct fpx_buffer_options){ sizeof(options), .width = 20000 };
	assert_fails(fpx_buffer_create(plane, &options, &buffer), EINVAL, "1 to 16384");

	assert_success(fpx_buffer_describe(acquire_part(0).buffer, &dmabuf));
	dmabuf.modifier = 1;
	assert_fails(fpx_buffer_import(plane, &dmabuf, &buffer), EINVAL, "needs a linear");
	dmabuf.modifier = 0;
	dmabuf.views[0].fd = memfd_create("small", MFD_ALLOW_SEALING);
	assert_fails(fpx_buffer_import(plane, &dmabuf, &buffer), EINVAL, "F_SEAL_SHRINK");
	fcntl(dmabuf.views[0].fd, F_ADD_SEALS, F_SEAL_SHRINK);
	assert_fails(fpx_buffer_import(plane, &dmabuf, &buffer), EINVAL, "has only 0");
	ck_assert_int_eq(ftruncate(dmabuf.views[0].fd, 640 * 480 * 4), 0);
	assert_success(fpx_buffer_import(plane, &dmabuf, &buffer));
}
END_TEST

/* A program built against an older header has shorter structs, and a newer one longer. */
START_TEST(structs_of_other_sizes_are_honoured)
{
	struct {
		struct fpx_buffer_options known;
		uint32_t unknown_member;
	} longer = { .known.size = sizeof(longer) };
	struct fpx_frame shorter = { offsetof(struct fpx_frame, display_ns), .display_ns = 7 };
	struct fpx_buffer *buffer;

	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &shorter));
	ck_assert(shorter.token == 1 && shorter.display_ns == 7);
	assert_success(fpx_buffer_create(plane, &longer.known, &buffer));
	longer.unknown_member = 1;
	assert_fails(fpx_buffer_create(plane, &longer.known, &buffer), E2BIG, "upgrade");
}
END_TEST

START_TEST(a_spinning_wait_never_returns_early)
{
	struct fpx_plane_options options = { sizeof(options), FPX_PLANE_CLOCK_ONLY,
		                             .spin_us = 2000 };
	struct fpx_frame frame = { .size = sizeof(frame) };
	struct fpx_plane *clock;

	assert_success(fpx_plane_create(display, "clock", &options, &clock));
	for (int i = 0; i < 10; i++) {
		assert_success(fpx_wait_frame_event(clock, FPX_EVENT_ORIGIN, FPX_FOREVER, &frame));
		ck_assert_int_ge(get_time_ns(), frame.origin_ns);
	}
}
END_TEST

START_TEST(an_abandoned_timed_token_does_not_delay_origin)
{
	struct fpx_frame_target target = { sizeof(target),
		                           .time_ns = get_time_ns() + 3600 * SECOND };
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_begin_timed_frame(plane, &target, &frame));

	struct pollfd poll_fd = { fpx_plane_get_fd(plane, FPX_POLL_EVENT(FPX_EVENT_ORIGIN)), POLLIN,
		                  0 };

	assert_success(fpx_begin_timed_frame(plane, NULL, &frame));
	present_token(frame.token);

	uint64_t presented_refresh = frame.refresh;

	ck_assert_int_eq(poll(&poll_fd, 1, POLL_TIMEOUT_MS), 1);
	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, POLL_TIMEOUT_MS * MILLISECOND,
	                                    &frame));
	ck_assert_uint_gt(frame.refresh, presented_refresh);
}
END_TEST

/* Runs `function` in a child that is then killed, and left a zombie. */
static void run_in_killed_child(void (*function)(void))
{
	pid_t child = fork();

	if (!child) {
		function();
		raise(SIGKILL);
	}
	ck_assert_int_eq(waitid(P_PID, child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT), 0);
}

static void acquire_all_buffers(void)
{
	for (int i = 0; i < 3; i++)
		acquire_part(0);
}

/* First through the wait for a buffer, then through FREE_RUN's wait for ORIGIN. */
START_TEST(buffers_acquired_by_a_killed_child_become_free)
{
	struct fpx_buffer *buffer;

	run_in_killed_child(acquire_all_buffers);
	if (_i) {
		assert_success(fpx_set_phase(plane, FPX_PHASE_FREE_RUN));
		wait_for_token();
	}
	acquire_all_buffers();
	assert_fails(fpx_buffer_acquire(plane, 0, &buffer), ETIMEDOUT, "a free buffer");
}
END_TEST

static void assert_no_buffer_becomes_free(void)
{
	struct fpx_buffer *buffer;

	assert_fails(fpx_buffer_acquire(plane, MILLISECOND, &buffer), ETIMEDOUT, "a free buffer");
}

START_TEST(buffers_acquired_by_a_running_process_stay_acquired)
{
	acquire_all_buffers();
	run_in_killed_child(assert_no_buffer_becomes_free);
	assert_no_buffer_becomes_free();
}
END_TEST

static void fill_buffer_slots(void)
{
	struct fpx_buffer_options options = { sizeof(options), .width = 1, .height = 1 };
	struct fpx_buffer *buffer;

	for (int i = 3; i < 64; i++)
		assert_success(fpx_buffer_create(plane, &options, &buffer));
	assert_fails(fpx_buffer_create(plane, &options, &buffer), ENOSPC, "64 buffers");
}

START_TEST(slots_of_buffers_created_by_a_killed_child_are_reused)
{
	run_in_killed_child(fill_buffer_slots);
	fill_buffer_slots();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, another_thread_or_process_presents_what_this_one_waited_for, 0,
	                    2);
	tcase_add_loop_test(tests, one_fd_drives_an_event_loop_without_spinning, FPX_PHASE_PACED,
	                    FPX_PHASE_LIMIT + 1);
	tcase_add_test(tests, the_fd_becomes_readable_when_a_result_arrives);
	tcase_add_test(tests, a_new_buffer_is_zeroed_and_keeps_its_contents);
	tcase_add_test(tests, bad_planes_are_refused_with_their_cause);
	tcase_add_test(tests, bad_presents_are_refused_and_change_nothing);
	tcase_add_test(tests, bad_buffers_are_refused_with_their_cause);
	tcase_add_test(tests, structs_of_other_sizes_are_honoured);
	tcase_add_test(tests, a_spinning_wait_never_returns_early);
	tcase_add_test(tests, an_abandoned_timed_token_does_not_delay_origin);
	tcase_add_loop_test(tests, buffers_acquired_by_a_killed_child_become_free, 0, 2);
	tcase_add_test(tests, buffers_acquired_by_a_running_process_stay_acquired);
	tcase_add_test(tests, slots_of_buffers_created_by_a_killed_child_are_reused);
}
