/* Compares the daemon's frame statistics with the CRCs of what vkms scanned out, at 120 Hz. */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/crc.h"

#include <drm_fourcc.h>
#include <signal.h>
#include <sys/wait.h>

#define FRAME_COUNT 1000
#define TRIAL_COUNT 1000
#define FLASH_REFRESHES 6
#define TRIAL_REFRESHES 8
#define LATE_ONSET_TRIAL 300
#define LATE_END_TRIAL 700

static struct fpx_plane *plane;
static struct fpx_plane_info output;

static struct fpx_plane *create_fullscreen_plane(struct fpx_display *display, const char *name,
                                                 const char *take_over)
{
	struct fpx_plane *new_plane =
		create_plane(display, name, (struct fpx_plane_options){ .take_over = take_over });

	create_swapchain(new_plane, 8, 0);
	return new_plane;
}

static struct fpx_frame_statistics show_color(uint32_t color)
{
	return present_and_wait((struct fpx_present_plane){
		.plane = plane, .buffer = acquire_filled(plane, color) });
}

static void set_up(void)
{
	plane = create_fullscreen_plane(open_display(), "stimulus", NULL);
	output = get_plane_info(plane);
	crc_log_start();
}

static void expect_color(uint32_t color, uint32_t from_sequence, uint32_t until_sequence)
{
	uint32_t crc = compute_color_crc(&output, color);

	ck_assert_uint_lt(from_sequence, until_sequence);
	for (uint32_t sequence = from_sequence; sequence < until_sequence; sequence++)
		if (wait_for_crc(sequence) != crc)
			ck_abort_msg("refresh %u of %u to %u did not show %#x", sequence,
			             from_sequence, until_sequence - 1, color);
}

/* Delays some frames to within 300 us of deadline_ns, and others past display_ns. */
static void delay_present(const struct fpx_frame *frame, int index)
{
	if (index % 10 == 3)
		sleep_until(frame->deadline_ns + (index / 10 - 50) * 6 * MICROSECOND);
	else if (index % 50 == 17)
		sleep_until(frame->display_ns + index / 50 * MILLISECOND);
}

/* Each frame has a unique color, so this also detects a replaced frame that was scanned out. */
START_TEST(every_frame_appears_on_the_refresh_that_is_reported)
{
	static struct fpx_frame_statistics results[FRAME_COUNT];
	struct fpx_frame_statistics first = show_color(BLACK);
	int counts[FPX_FRAME_NOT_SHOWN + 1] = { 0 };
	const int lag = 8;

	assert_success(fpx_set_frame_interval(plane, FPX_INTERVAL_DISPLAY, 1));
	for (int i = 0; i < FRAME_COUNT + lag; i++) {
		if (i < FRAME_COUNT) {
			struct fpx_frame frame = wait_for_origin(plane);

			delay_present(&frame, i);
			present_color(plane, frame.token, i + 1);
			/* Otherwise the next frame would replace every late one. */
			if (i % 20 == 3 || i % 100 == 17)
				wait_for_result(plane, frame.token);
		}
		if (i >= lag)
			results[i - lag] = wait_for_result(plane, first.token + 1 + i - lag);
	}

	const struct fpx_frame_statistics *previous = &first;
	for (const struct fpx_frame_statistics *result = results; result < results + FRAME_COUNT;
	     result++) {
		counts[result->result]++;
		if (result->result == FPX_FRAME_REPLACED)
			continue;
		expect_color(previous->token - first.token, previous->crtc_sequence,
		             result->crtc_sequence);
		ck_assert_uint_eq(result->flip_refresh - first.flip_refresh,
		                  result->crtc_sequence - first.crtc_sequence);
		ck_assert_uint_ge(result->flip_refresh, result->target_refresh);
		ck_assert_uint_eq(result->result, result->flip_refresh == result->target_refresh
		                                          ? FPX_FRAME_SHOWN
		                                          : FPX_FRAME_LATE);
		ck_assert_uint_eq(result->time_source, FPX_TIME_HARDWARE);
		previous = result;
	}
	expect_color(FRAME_COUNT, previous->crtc_sequence, previous->crtc_sequence + 2);
	ck_assert_int_ge(counts[FPX_FRAME_SHOWN], FRAME_COUNT * 8 / 10);
	ck_assert_int_ge(counts[FPX_FRAME_LATE], 10);
	ck_assert_int_ge(counts[FPX_FRAME_REPLACED], 10);
}
END_TEST

/* Flips a transparent plane above the flashes, so it shares commits but does not alter the CRC. */
static void run_load_client(struct fpx_display *display, void *frames)
{
	struct fpx_plane *load_plane = create_plane(
		display, "busy", (struct fpx_plane_options){ .rectangle = { 0, 0, 4, 2 }, .z = 1 });

	create_swapchain(load_plane, 3, DRM_FORMAT_ARGB8888);
	for (volatile int *count = frames;; ++*count) {
		struct fpx_frame frame = wait_for_origin(load_plane);

		sleep_until(get_time_ns() + (*count * 7 % 13) * MILLISECOND);
		present_color(load_plane, frame.token, 0);
	}
}

static uint64_t queue_color(uint64_t refresh, uint32_t color, bool is_late)
{
	struct fpx_frame frame = begin_timed_frame(plane, refresh, 0);

	if (is_late)
		sleep_until(frame.display_ns + MILLISECOND);
	present_color(plane, frame.token, color);
	return frame.token;
}

START_TEST(flashes_last_as_long_as_is_reported)
{
	int *load_frame_count = allocate_shared_memory(sizeof(*load_frame_count));
	pid_t load_client = start_client(run_load_client, load_frame_count, 0);
	struct fpx_frame_statistics end = show_color(BLACK);
	uint64_t first = end.flip_refresh + 20;

	for (int trial = 0; trial < TRIAL_COUNT; trial++) {
		uint64_t target = first + trial * TRIAL_REFRESHES;
		uint64_t onset_token = queue_color(target, WHITE, trial == LATE_ONSET_TRIAL);
		uint64_t end_token =
			queue_color(target + FLASH_REFRESHES, BLACK, trial == LATE_END_TRIAL);
		struct fpx_frame_statistics onset = wait_for_result(plane, onset_token);

		expect_color(BLACK, end.crtc_sequence, onset.crtc_sequence);
		end = wait_for_result(plane, end_token);
		expect_color(WHITE, onset.crtc_sequence, end.crtc_sequence);
		ck_assert_uint_eq(onset.flip_refresh, target + (trial == LATE_ONSET_TRIAL));
		ck_assert_uint_eq(end.crtc_sequence - onset.crtc_sequence,
		                  FLASH_REFRESHES - (trial == LATE_ONSET_TRIAL) +
		                          (trial == LATE_END_TRIAL));
		ck_assert_int_eq(onset.result == FPX_FRAME_LATE, trial == LATE_ONSET_TRIAL);
		ck_assert_int_eq(end.result == FPX_FRAME_LATE, trial == LATE_END_TRIAL);
	}
	expect_color(BLACK, end.crtc_sequence, end.crtc_sequence + 1);
	kill_client(load_client);
	ck_assert_int_gt(*load_frame_count, TRIAL_COUNT * TRIAL_REFRESHES / 4);
}
END_TEST

static const int flash_offsets[] = { 12, 13, 36, 37 };

static void queue_flashes_and_stop(struct fpx_display *display, void *base)
{
	const struct fpx_frame_statistics *start = base;
	uint64_t tokens[COUNT(flash_offsets)];

	plane = create_fullscreen_plane(display, "stopped", NULL);
	*(struct fpx_frame_statistics *)base = show_color(BLACK);
	for (int i = 0; i < COUNT(tokens); i++)
		tokens[i] = queue_color(start->flip_refresh + flash_offsets[i], i + 1, false);
	raise(SIGSTOP);
	for (int i = 0; i < COUNT(tokens); i++) {
		struct fpx_frame_statistics result = wait_for_result(plane, tokens[i]);

		ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
		ck_assert_uint_eq(result.crtc_sequence, start->crtc_sequence + flash_offsets[i]);
	}
}

START_TEST(queued_flashes_appear_while_the_client_is_stopped)
{
	struct fpx_frame_statistics *base = allocate_shared_memory(sizeof(*base));
	pid_t client = start_client(queue_flashes_and_stop, base, 0);
	int status;

	assert_syscall(waitpid(client, &status, WUNTRACED));
	ck_assert(WIFSTOPPED(status));
	ck_assert_int_lt(get_time_ns(), base->flip_ns + (flash_offsets[0] - 2) * output.refresh_ns);
	for (int i = 0; i <= COUNT(flash_offsets); i++)
		expect_color(i, base->crtc_sequence + (i ? flash_offsets[i - 1] : 0),
		             base->crtc_sequence +
		                     (i < COUNT(flash_offsets) ? flash_offsets[i] : 40));
	assert_syscall(kill(client, SIGCONT));
	wait_for_client(client);
}
END_TEST

START_TEST(a_past_target_is_dropped_or_shown_late_as_requested)
{
	struct fpx_frame_statistics base = show_color(1);

	sleep_until(base.flip_ns + 5 * output.refresh_ns);

	uint64_t token =
		begin_timed_frame(plane, base.flip_refresh + 2, FPX_TARGET_DROP_IF_LATE).token;
	present_color(plane, token, 2);
	ck_assert_uint_eq(wait_for_result(plane, token).result, FPX_FRAME_NOT_SHOWN);
	ck_assert_uint_eq(wait_for_result(plane, token).reason, FPX_REASON_TOO_LATE);

	struct fpx_frame_statistics late =
		wait_for_result(plane, queue_color(base.flip_refresh + 3, 3, false));
	ck_assert_uint_eq(late.result, FPX_FRAME_LATE);
	ck_assert_uint_eq(late.target_refresh, base.flip_refresh + 3);
	expect_color(1, base.crtc_sequence, late.crtc_sequence);
	expect_color(3, late.crtc_sequence, late.crtc_sequence + 2);
}
END_TEST

static void take_over_at(struct fpx_display *display, void *refresh)
{
	plane = create_fullscreen_plane(display, "successor", "stimulus");

	struct fpx_frame_statistics result =
		wait_for_result(plane, queue_color(*(uint64_t *)refresh, WHITE, false));
	ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
	sleep_until(result.flip_ns + SECOND / 2);
}

START_TEST(a_takeover_has_no_refresh_between_the_two_processes)
{
	const int lead_refreshes = 30;
	struct fpx_frame_statistics base = show_color(1);
	uint64_t takeover_refresh = base.flip_refresh + lead_refreshes;
	pid_t successor = start_client(take_over_at, &takeover_refresh, 0);
	struct fpx_frame frame;

	do {
		frame = wait_for_origin(plane);
		present_color(plane, frame.token, 1);
	} while (frame.refresh < takeover_refresh + 3);
	ck_assert_uint_eq(wait_for_result(plane, frame.token).reason, FPX_REASON_TAKEN_OVER);
	fpx_plane_destroy(plane);
	expect_color(1, base.crtc_sequence, base.crtc_sequence + lead_refreshes);
	expect_color(WHITE, base.crtc_sequence + lead_refreshes,
	             base.crtc_sequence + 2 * lead_refreshes);
	wait_for_client(successor);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_test(tests, every_frame_appears_on_the_refresh_that_is_reported);
	tcase_add_test(tests, flashes_last_as_long_as_is_reported);
	tcase_add_test(tests, queued_flashes_appear_while_the_client_is_stopped);
	tcase_add_test(tests, a_past_target_is_dropped_or_shown_late_as_requested);
	tcase_add_test(tests, a_takeover_has_no_refresh_between_the_two_processes);
}
