/*
 * The library across restarts of a daemon that each test starts on its own bus. A wrapper around
 * sd_bus_call_async() pauses a chosen request, so that the tests depend on order and not on time.
 */
#include "tests/restart/fixture.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

static struct fpx_plane *plane;

static const char *_Atomic method_to_pause;
static sem_t request_paused, request_resumed;

/* Blocks the next request for method_to_pause, as a daemon that has stopped would. */
__attribute__((visibility("default"))) int sd_bus_call_async(sd_bus *bus, sd_bus_slot **slot,
                                                             sd_bus_message *m,
                                                             sd_bus_message_handler_t callback,
                                                             void *userdata, uint64_t usec)
{
	__typeof__(sd_bus_call_async) *real_function = dlsym(RTLD_NEXT, "sd_bus_call_async");
	const char *method = method_to_pause;

	if (method && sd_bus_message_is_method_call(m, NULL, method)) {
		method_to_pause = NULL;
		sem_post(&request_paused);
		sem_wait(&request_resumed);
	}
	return real_function(bus, slot, m, callback, userdata, usec);
}

static void restart_and_pause_at(const char *method)
{
	method_to_pause = method;
	restart_daemon("");
	sem_wait(&request_paused);
}

static void set_up(void)
{
	sem_init(&request_paused, 0, 0);
	sem_init(&request_resumed, 0, 0);
	fixture_start("", false);
	assert_success(fpx_plane_create(display, "main", NULL, &plane));
}

static const char *const restore_methods[] = { "CreatePlane", "ImportBuffer" };

START_TEST(frame_calls_return_while_a_restore_is_blocked)
{
	struct fpx_buffer *first = create_buffer(plane), *second = create_buffer(plane);
	struct fpx_plane_info info = { .size = sizeof(info) };
	struct fpx_frame frame = { .size = sizeof(frame) };

	show_buffer(plane, first);
	assert_success(fpx_buffer_claim(second, 0));
	restart_and_pause_at(restore_methods[_i]);

	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_VBLANK, FPX_FOREVER, NULL));
	assert_success(fpx_keep_alive(plane));
	assert_success(fpx_plane_get_info(plane, &info));
	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &frame));

	uint64_t token = frame.token;
	struct fpx_present_plane part = { sizeof(part), .plane = plane, token, second };

	assert_success(fpx_present(&part, 1, NULL));
	/* A frame whose target is still ahead would get its result from the new daemon. */
	while (get_time_ns() < frame.display_ns + frame.interval_ns)
		usleep(POLL_INTERVAL_US);
	sem_post(&request_resumed);
	ck_assert_uint_eq(wait_for_result(plane, token).reason, FPX_REASON_DAEMON_RESTARTED);
	ck_assert_uint_eq(wait_for_flip(plane), token);
	/* The restored frame uses `second`, so only `first` becomes free. */
	assert_success(fpx_buffer_claim(first, TIMEOUT_NS));
	assert_fails(fpx_buffer_claim(second, 0), ETIMEDOUT, "a free buffer");
}
END_TEST

START_TEST(a_buffer_destroyed_during_its_import_frees_its_slot)
{
	struct fpx_buffer *destroyed = create_buffer(plane), *kept = create_buffer(plane);

	show_buffer(plane, destroyed);
	restart_and_pause_at("ImportBuffer");
	fpx_buffer_destroy(destroyed);
	sem_post(&request_resumed);
	show_buffer(plane, kept);
	ck_assert_uint_eq(fpx_buffer_index(create_buffer(plane)), 0);
}
END_TEST

START_TEST(a_buffer_created_during_a_restore_gets_an_unused_slot)
{
	struct fpx_buffer *old_buffer = create_buffer(plane);

	restart_and_pause_at("ImportBuffer");

	struct fpx_buffer *new_buffer = create_buffer(plane);

	ck_assert_uint_ne(fpx_buffer_index(new_buffer), fpx_buffer_index(old_buffer));
	show_buffer(plane, new_buffer);
	sem_post(&request_resumed);
	show_buffer(plane, old_buffer);
}
END_TEST

START_TEST(the_last_frame_survives_a_second_restart_during_a_restore)
{
	struct fpx_buffer *first = create_buffer(plane), *second = create_buffer(plane);

	show_buffer(plane, first);
	restart_and_pause_at("ImportBuffer");
	restart_daemon("");
	sem_post(&request_resumed);
	ck_assert_uint_eq(wait_for_flip(plane), 1);
	ck_assert_int_eq(fpx_plane_is_topmost_at(plane, 1, 1), 1);
	show_buffer(plane, second);
	show_buffer(plane, first);
}
END_TEST

START_TEST(an_import_that_exceeds_the_request_quota_is_retried)
{
	struct fpx_buffer *buffers[24];

	for (int i = 0; i < COUNT(buffers); i++)
		buffers[i] = create_buffer(plane);
	/* The daemon accepts a burst of four seconds' quota: 16 requests. */
	restart_daemon("[quotas]\nrequests-per-second = 4\n");
	while (fpx_plane_get_formats(plane, NULL, 0) == -EAGAIN)
		usleep(POLL_INTERVAL_US);
	for (int i = 0; i < COUNT(buffers); i++)
		show_buffer(plane, buffers[i]);
}
END_TEST

START_TEST(the_frame_of_a_sleeping_child_is_restored)
{
	pid_t child = fork_child();

	if (!child) {
		show_buffer(plane, create_buffer(plane));
		pause();
	}
	ck_assert_uint_eq(wait_for_flip(plane), 1);
	restart_daemon("");
	wait_for_reconnection(plane);
	ck_assert_uint_eq(wait_for_flip(plane), 1);
	kill_child(child);
}
END_TEST

START_TEST(a_plane_keeps_the_output_and_stacking_that_it_took_over)
{
	struct fpx_plane_options options = { sizeof(options), .output = "Virtual-2",
		                             .rectangle = { 8, 8, 16, 16 }, .z = 5 };
	struct fpx_plane_info info = { .size = sizeof(info) };
	struct fpx_plane *replaced, *overlay, *background;

	assert_success(fpx_plane_create(display, "replaced", &options, &replaced));
	options.rectangle.width = 8;
	assert_success(fpx_plane_create(display, "overlay", &options, &overlay));
	options = (struct fpx_plane_options){ sizeof(options), .output = "Virtual-2", .z = 4 };
	assert_success(fpx_plane_create(display, "background", &options, &background));
	options = (struct fpx_plane_options){ sizeof(options), .take_over = "replaced" };
	assert_success(fpx_plane_create(display, "successor", &options, &plane));

	struct fpx_plane *const planes[] = { overlay, background, plane };

	for (int i = 0; i < COUNT(planes); i++) {
		plane = planes[i];
		show_buffer(plane, create_buffer(plane));
	}
	fpx_plane_destroy(replaced);
	restart_daemon("");
	for (int i = 0; i < COUNT(planes); i++) {
		plane = planes[i];
		wait_for_reconnection(plane);
		wait_for_flip(plane);
	}
	assert_success(fpx_plane_get_info(plane, &info));
	ck_assert_str_eq(info.output, "Virtual-2");
	ck_assert(info.rectangle.x == 8 && info.rectangle.width == 16);
	ck_assert_int_eq(fpx_plane_is_topmost_at(overlay, 10, 10), 1);
	ck_assert_int_eq(fpx_plane_is_topmost_at(plane, 20, 10), 1);
}
END_TEST

START_TEST(a_queued_hide_keeps_its_time)
{
	show_buffer(plane, create_buffer(plane));

	/* If the restart takes longer than this, the hide is due, and the plane is not restored. */
	struct fpx_frame hide = present_at(plane, NULL, get_time_ns() + 2 * SECOND);

	restart_daemon("");
	wait_for_reconnection(plane);

	bool is_restored_before_target = get_time_ns() < hide.display_ns;
	struct fpx_frame_statistics result = wait_for_result(plane, hide.token);

	if (is_restored_before_target) {
		ck_assert_int_ge(result.flip_ns, hide.display_ns - hide.interval_ns);
		ck_assert_int_le(llabs(result.display_ns - hide.display_ns), hide.interval_ns);
	}
	ck_assert_int_eq(fpx_plane_is_topmost_at(plane, 1, 1), 0);
}
END_TEST

enum parent_action {
	PARENT_EXITS,
	PARENT_EXECS,
	PARENT_ACTION_COUNT,
};

/* Blocks in a wait that only the restored image ends, and writes to `socket` before and after. */
static void run_orphan(struct fpx_buffer *inherited, int socket)
{
	ck_assert_uint_eq(wait_for_flip(plane), 1);
	ck_assert_int_eq(write(socket, "", 1), 1);
	ck_assert_uint_eq(wait_for_flip(plane), 1);
	show_buffer(plane, inherited);
	ck_assert_int_eq(write(socket, "", 1), 1);
}

START_TEST(a_child_reconnects_if_its_parent_cannot)
{
	int sockets[2], exec_pipe[2];
	char byte;

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), 0);
	ck_assert_int_eq(pipe2(exec_pipe, O_CLOEXEC), 0);

	pid_t parent = fork_child();

	if (!parent) {
		close(sockets[0]);
		open_display(TIMEOUT_NS);
		assert_success(fpx_plane_create(display, "inherited", NULL, &plane));
		show_buffer(plane, create_buffer(plane));

		struct fpx_buffer *inherited = create_buffer(plane);

		if (!fork()) {
			close(exec_pipe[1]);
			run_orphan(inherited, sockets[1]);
		} else if (_i == PARENT_EXECS) {
			execlp("sleep", "sleep", "infinity", NULL);
		}
		_exit(0);
	}
	close(sockets[1]);
	close(exec_pipe[1]);
	/* A parent that has exited stays a zombie, which must count as having exited. */
	ck_assert_int_eq(read(exec_pipe[0], &byte, 1), 0);
	ck_assert_int_eq(read(sockets[0], &byte, 1), 1);
	restart_daemon("");
	ck_assert_int_eq(read(sockets[0], &byte, 1), 1);
	kill_child(parent);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, fixture_stop);
	tcase_add_loop_test(tests, frame_calls_return_while_a_restore_is_blocked, 0,
	                    COUNT(restore_methods));
	tcase_add_test(tests, a_buffer_destroyed_during_its_import_frees_its_slot);
	tcase_add_test(tests, a_buffer_created_during_a_restore_gets_an_unused_slot);
	tcase_add_test(tests, the_last_frame_survives_a_second_restart_during_a_restore);
	tcase_add_test(tests, an_import_that_exceeds_the_request_quota_is_retried);
	tcase_add_test(tests, the_frame_of_a_sleeping_child_is_restored);
	tcase_add_test(tests, a_plane_keeps_the_output_and_stacking_that_it_took_over);
	tcase_add_test(tests, a_queued_hide_keeps_its_time);
	tcase_add_loop_test(tests, a_child_reconnects_if_its_parent_cannot, 0, PARENT_ACTION_COUNT);
}
