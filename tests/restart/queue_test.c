/*
 * Queued frames, held tokens and refresh numbers across a restart or a mode change. A slow host may
 * make a frame late, so the checks are on targets and order, and that no frame is early.
 */
#include "tests/restart/fixture.h"

#include <dlfcn.h>
#include <linux/sync_file.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LEAD_NS (600 * MILLISECOND)
#define FAR_LEAD_NS (3600 * SECOND)
#define QUEUE_CAPACITY 32

static struct fpx_plane *plane;
static int fake_fence = -1;

/*
 * The host may have no way to create a sync_file. The library takes fake_fence for one, and the
 * daemon, which cannot query it, for one that has failed.
 */
__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
	__typeof__(ioctl) *real_function = dlsym(RTLD_NEXT, "ioctl");
	va_list arguments;

	va_start(arguments, request);

	void *argument = va_arg(arguments, void *);

	va_end(arguments);
	return fd == fake_fence && request == SYNC_IOC_FILE_INFO
	               ? 0
	               : real_function(fd, request, argument);
}

static struct fpx_plane *create_plane(const char *name)
{
	struct fpx_plane *created;

	assert_success(fpx_plane_create(display, name, NULL, &created));
	return created;
}

static void set_up(bool has_fd_store)
{
	fixture_start("", has_fd_store);
	plane = create_plane("main");
	show_buffer(plane, create_buffer(plane));
}

static struct fpx_buffer *claim_new_buffer(struct fpx_plane *owner)
{
	struct fpx_buffer *buffer = create_buffer(owner);

	assert_success(fpx_buffer_claim(buffer, 0));
	return buffer;
}

/* Returns a time by which the plane's saved frames had been submitted. */
static int64_t wait_for_restore(void)
{
	wait_for_reconnection(plane);
	wait_for_flip(plane);
	return get_time_ns();
}

static void assert_kept_target(const struct fpx_frame *frame, int64_t restored_ns)
{
	struct fpx_frame_statistics result = wait_for_result(plane, frame->token);

	if (result.reason == FPX_REASON_DAEMON_RESTARTED) {
		ck_assert_int_ge(restored_ns, frame->deadline_ns - REFRESH_NS);
		return;
	}
	ck_assert_uint_ne(result.result, FPX_FRAME_NOT_SHOWN);
	ck_assert_int_le(llabs(result.display_ns - frame->display_ns), 2 * REFRESH_NS);
	ck_assert_int_le(llabs((int64_t)(result.target_refresh - frame->refresh)), 1);
	if (result.result == FPX_FRAME_REPLACED)
		return;
	ck_assert_int_ge(result.flip_ns, frame->display_ns - 2 * REFRESH_NS);
	ck_assert_uint_eq(result.result, result.flip_refresh == result.target_refresh
	                                         ? FPX_FRAME_SHOWN
	                                         : FPX_FRAME_LATE);
}

/* Half of the frames are presented while no daemon runs. Bit 0 of _i selects the fd store. */
START_TEST(a_full_queue_survives_a_restart)
{
	struct fpx_buffer *buffers[QUEUE_CAPACITY];
	struct fpx_frame frames[QUEUE_CAPACITY];

	set_up(_i & 1);
	for (int i = 0; i < QUEUE_CAPACITY; i++)
		buffers[i] = claim_new_buffer(plane);

	int64_t start_ns = get_time_ns() + 2 * LEAD_NS;

	for (int i = 0; i < QUEUE_CAPACITY; i++) {
		if (i == QUEUE_CAPACITY / 2)
			stop_daemon(_i & 1 ? SIGTERM : SIGKILL);
		frames[i] = present_at(plane, buffers[i], start_ns + i * REFRESH_NS);
	}
	start_daemon("");
	wait_for_restore();
	/* Creating a plane waits for the reconnect thread to finish its pass. */
	fpx_plane_destroy(create_plane("barrier"));

	int64_t restored_ns = get_time_ns();

	for (int i = 0; i < QUEUE_CAPACITY; i++)
		assert_kept_target(&frames[i], restored_ns);
	ck_assert_int_ne(wait_for_result(plane, frames[QUEUE_CAPACITY - 1].token).result,
	                 FPX_FRAME_REPLACED);
}
END_TEST

START_TEST(the_image_survives_a_queue_that_has_overwritten_its_ring_entry)
{
	set_up(false);
	for (int i = 0; i < QUEUE_CAPACITY; i++)
		present_at(plane, NULL, get_time_ns() + FAR_LEAD_NS);
	restart_daemon("");
	wait_for_reconnection(plane);
	ck_assert_uint_eq(wait_for_flip(plane), 1);
}
END_TEST

START_TEST(a_destroyed_buffer_stays_on_the_screen)
{
	set_up(false);

	struct fpx_buffer *buffer = create_buffer(plane);

	*(uint32_t *)fpx_buffer_pixels(buffer) = 0xabcdef;
	show_buffer(plane, buffer);
	fpx_buffer_destroy(buffer);

	uint64_t expected_hash = hash_screen(1);

	restart_daemon("");
	wait_for_restore();
	ck_assert_uint_eq(hash_screen(1), expected_hash);
}
END_TEST

START_TEST(a_held_plane_that_is_destroyed_during_a_restart_leaves_the_screen)
{
	struct fpx_plane_options options = { sizeof(options), .when_stale = FPX_STALE_HOLD };
	struct fpx_plane *held;

	set_up(true);
	assert_success(fpx_plane_create(display, "held", &options, &held));

	uint64_t expected_hash = hash_screen(1);
	struct fpx_buffer *buffer = create_buffer(held);

	*(uint32_t *)fpx_buffer_pixels(buffer) = 0xabcdef;
	show_buffer(held, buffer);
	restart_daemon("");
	fpx_plane_destroy(held);
	wait_for_restore();
	/* The test times out if the held image stays. */
	while (hash_screen(1) != expected_hash)
		usleep(POLL_INTERVAL_US);
}
END_TEST

START_TEST(a_plane_that_was_taken_over_stays_off_the_screen)
{
	struct fpx_plane_options options = { sizeof(options), .take_over = "main" };
	struct fpx_plane *successor;

	set_up(_i);
	assert_success(fpx_plane_create(display, "successor", &options, &successor));
	show_buffer(successor, create_buffer(successor));
	restart_daemon("");

	struct fpx_frame frame = present_at(plane, claim_new_buffer(plane), 0);

	wait_for_result(plane, frame.token);
	frame = present_at(plane, claim_new_buffer(plane), 0);
	ck_assert_uint_eq(wait_for_result(plane, frame.token).reason, FPX_REASON_TAKEN_OVER);
}
END_TEST

/* With _i, the present is made while no daemon runs. */
START_TEST(a_multi_plane_present_keeps_its_fence_and_stays_atomic)
{
	set_up(false);

	struct fpx_plane *other = create_plane("other");
	struct fpx_present_plane parts[] = {
		{ sizeof(*parts), .plane = plane, .buffer = claim_new_buffer(plane) },
		{ sizeof(*parts), FPX_PRESENT_FENCE, other, .buffer = claim_new_buffer(other),
		  .fence_fd = fake_fence = eventfd(0, EFD_CLOEXEC) },
	};

	if (_i)
		stop_daemon(SIGKILL);

	struct fpx_frame frame =
		begin_frame(plane, (struct fpx_frame_target){ .time_ns = get_time_ns() + LEAD_NS });

	parts[0].token = frame.token;
	assert_success(fpx_present(parts, COUNT(parts), NULL));
	close(fake_fence);
	if (!_i)
		stop_daemon(SIGKILL);
	start_daemon("");
	wait_for_reconnection(plane);
	ck_assert_uint_eq(wait_for_flip(plane), 1);

	struct fpx_frame_statistics result = wait_for_result(plane, frame.token);

	ck_assert_uint_eq(result.result, FPX_FRAME_NOT_SHOWN);
	ck_assert_int_ge(get_time_ns(), frame.deadline_ns - 2 * REFRESH_NS);
	ck_assert_uint_eq(wait_for_result(other, 1).reason, result.reason);
	ck_assert_int_eq(fpx_plane_is_topmost_at(other, 1, 1), 0);
}
END_TEST

static void assert_same_numbering(const struct fpx_frame *a, const struct fpx_frame *b)
{
	int64_t expected_ns = a->display_ns + (int64_t)(b->refresh - a->refresh) * REFRESH_NS;

	ck_assert_int_le(llabs(b->display_ns - expected_ns), 2 * REFRESH_NS);
}

START_TEST(refresh_numbers_and_held_tokens_survive_a_restart)
{
	set_up(_i);

	struct fpx_frame before = wait_for_event(plane, FPX_EVENT_VBLANK);
	struct fpx_frame_statistics first = wait_for_result(plane, 1);
	struct fpx_frame by_time =
		begin_frame(plane, (struct fpx_frame_target){ .time_ns = get_time_ns() + LEAD_NS });
	struct fpx_frame by_refresh =
		begin_frame(plane, (struct fpx_frame_target){ .refresh = by_time.refresh + 6 });

	restart_daemon("");

	struct fpx_plane *later = create_plane("later");
	struct fpx_frame after = wait_for_event(later, FPX_EVENT_VBLANK);

	assert_same_numbering(&before, &after);
	wait_for_restore();
	present_buffer(plane, by_time.token, claim_new_buffer(plane));
	present_buffer(plane, by_refresh.token, claim_new_buffer(plane));
	assert_kept_target(&by_time, 0);
	assert_kept_target(&by_refresh, 0);
	ck_assert_uint_eq(wait_for_result(plane, by_refresh.token).target_refresh,
	                  by_refresh.refresh);
	ck_assert_uint_eq(wait_for_result(plane, 1).flip_refresh, first.flip_refresh);
	after = wait_for_event(plane, FPX_EVENT_ORIGIN);
	assert_same_numbering(&before, &after);

	struct fpx_frame_target target = { .refresh = after.refresh };

	ck_assert_int_le(llabs(begin_frame(later, target).display_ns -
	                       begin_frame(plane, target).display_ns),
	                 REFRESH_NS / 2);
}
END_TEST

static const struct {
	const char *name;
	int64_t refresh_ns;
} modes[] = { { "64x64@30", SECOND / 30 }, { "64x64@120", SECOND / 120 } };

static void change_mode(int index)
{
	struct fpx_plane_info info = { .size = sizeof(info) };

	set_mode(1, modes[index].name);
	do {
		wait_for_event(plane, FPX_EVENT_VBLANK);
		assert_success(fpx_plane_get_info(plane, &info));
	} while (llabs(info.refresh_ns - modes[index].refresh_ns) > MILLISECOND ||
	         info.time_source != FPX_TIME_VIRTUAL);
}

/* The first frame is queued across the change; the second is held, and has an implicit part. */
START_TEST(time_targets_survive_a_mode_change)
{
	set_up(false);

	struct fpx_plane *other = create_plane("other");
	struct fpx_frame queued = present_at(plane, NULL, get_time_ns() + LEAD_NS);
	struct fpx_frame held = begin_frame(
		plane, (struct fpx_frame_target){ .time_ns = queued.display_ns + 12 * REFRESH_NS });
	struct fpx_present_plane parts[] = { { sizeof(*parts), .plane = plane, held.token },
		                             { sizeof(*parts), .plane = other } };

	change_mode(_i);
	assert_success(fpx_present(parts, COUNT(parts), NULL));

	struct fpx_frame next = wait_for_event(plane, FPX_EVENT_ORIGIN);
	int64_t tolerance_ns = modes[_i].refresh_ns + REFRESH_NS;

	ck_assert_int_le(next.display_ns - next.skipped * next.interval_ns,
	                 held.display_ns + tolerance_ns + next.interval_ns);
	ck_assert_int_le(llabs(wait_for_result(other, 1).display_ns - held.display_ns),
	                 tolerance_ns);
	ck_assert_int_le(llabs(wait_for_result(plane, held.token).display_ns - held.display_ns),
	                 tolerance_ns);
}
END_TEST

START_TEST(a_flip_from_before_a_mode_change_keeps_its_content_time)
{
	set_up(false);

	struct fpx_frame frame = present_at(plane, NULL, 0);

	wait_for_result(plane, frame.token);
	change_mode(0);
	ck_assert_int_le(llabs(wait_for_event(plane, FPX_EVENT_FLIP).content_ns - frame.content_ns),
	                 SECOND / 10);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, NULL, fixture_stop);
	tcase_add_loop_test(tests, a_full_queue_survives_a_restart, 0, 2);
	tcase_add_test(tests, the_image_survives_a_queue_that_has_overwritten_its_ring_entry);
	tcase_add_test(tests, a_destroyed_buffer_stays_on_the_screen);
	tcase_add_test(tests, a_held_plane_that_is_destroyed_during_a_restart_leaves_the_screen);
	tcase_add_loop_test(tests, a_plane_that_was_taken_over_stays_off_the_screen, 0, 2);
	tcase_add_loop_test(tests, a_multi_plane_present_keeps_its_fence_and_stays_atomic, 0, 2);
	tcase_add_loop_test(tests, refresh_numbers_and_held_tokens_survive_a_restart, 0, 2);
	tcase_add_loop_test(tests, time_targets_survive_a_mode_change, 0, COUNT(modes));
	tcase_add_test(tests, a_flip_from_before_a_mode_change_keeps_its_content_time);
}
