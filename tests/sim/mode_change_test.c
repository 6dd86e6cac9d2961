/* What a change of refresh rate does to queued frames, held tokens and frame numbers. */
#include "tests/sim/sim.h"

#include <stdlib.h>

static const int rates[][2] = { { 60, 30 }, { 60, 120 }, { 165, 24 }, { 24, 240 }, { 60, 50 } };

static void set_rate(int hertz)
{
	sim.display.mode.hertz.numerator = hertz;
	if (sim.connection)
		sim_change_display(true);
}

static struct fpx_frame begin_frame(struct fpx_plane *plane, struct fpx_frame_target target)
{
	struct fpx_frame frame = { .size = sizeof(frame) };

	target.size = sizeof(target);
	assert_success(fpx_begin_timed_frame(plane, &target, &frame));
	return frame;
}

static void assert_shown_near(struct fpx_plane *plane, uint64_t token, int64_t time_ns, int hertz)
{
	struct fpx_frame_statistics result = wait_for_result(plane, token);

	ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
	ck_assert_uint_eq(result.miss_cause, FPX_MISS_NONE);
	assert_near(result.flip_ns, time_ns, SECOND / hertz * 55 / 100);
	assert_near(result.display_ns, result.flip_ns, 10 * US);
}

/* Even iterations queue the frame before the change, and odd ones hold its token across it. */
START_TEST(time_target_keeps_its_time)
{
	bool is_held = _i % 2;

	set_rate(rates[_i / 2][0]);

	struct fpx_plane *plane = make_plane(NULL, 2);
	int64_t target_ns = sim.now_ns + 4 * SECOND;
	struct fpx_frame frame =
		begin_frame(plane, (struct fpx_frame_target){ .time_ns = target_ns });

	if (!is_held)
		present_frame(draw_frame(plane, frame.token));
	sim_sleep(300 * MS);
	set_rate(rates[_i / 2][1]);
	if (is_held)
		present_frame(draw_frame(plane, frame.token));
	assert_shown_near(plane, frame.token, target_ns, rates[_i / 2][1]);
}
END_TEST

START_TEST(epoch_target_keeps_its_time)
{
	struct fpx_plane *plane = make_plane(NULL, 2);
	int64_t number = run_frame(plane, MS).frame_number + 240;
	struct fpx_frame frame =
		begin_frame(plane, (struct fpx_frame_target){ .frame_number = number });

	present_frame(draw_frame(plane, frame.token));
	sim_sleep(300 * MS);
	set_rate(30);
	assert_shown_near(plane, frame.token, frame.display_ns, 30);
}
END_TEST

START_TEST(refresh_target_keeps_its_number)
{
	struct fpx_plane *plane = make_plane(NULL, 2);
	struct fpx_frame frame = begin_timed_frame(plane, run_frame(plane, MS).refresh + 120, 0);

	sim_sleep(300 * MS);
	set_rate(30);
	sim_sleep(2 * SECOND); /* past the deadline that the old rate gave it */
	present_frame(draw_frame(plane, frame.token));

	struct fpx_frame_statistics result = wait_for_result(plane, frame.token);
	ck_assert_uint_eq(result.flip_refresh, frame.refresh);
	ck_assert_uint_eq(result.miss_cause, FPX_MISS_NONE);
}
END_TEST

START_TEST(multi_plane_present_keeps_its_time)
{
	struct fpx_plane *planes[] = { make_tile(0, 2), make_tile(1, 2) };
	int64_t target_ns = sim.now_ns + 4 * SECOND;
	struct fpx_frame frame =
		begin_frame(planes[0], (struct fpx_frame_target){ .time_ns = target_ns });
	struct fpx_present_plane parts[] = { draw_frame(planes[0], frame.token),
		                             draw_frame(planes[1], 0) };

	assert_success(fpx_present(parts, 2, NULL));
	sim_sleep(300 * MS);
	set_rate(30);
	assert_shown_near(planes[0], frame.token, target_ns, 30);
}
END_TEST

START_TEST(distant_time_target_follows_clock_drift)
{
	sim.crtc.settings.drift_ppm = 200;

	struct fpx_plane *plane = make_plane(NULL, 2);
	int64_t target_ns = sim.now_ns + 1800 * SECOND; /* 200 ppm of this is 21 refreshes */
	struct fpx_frame frame =
		begin_frame(plane, (struct fpx_frame_target){ .time_ns = target_ns });

	present_frame(draw_frame(plane, frame.token));
	sim_sleep_until(target_ns);
	assert_near(wait_for_result(plane, frame.token).flip_ns, target_ns, SECOND / 60);
}
END_TEST

START_TEST(epoch_stays_on_clock_tai)
{
	set_rate(rates[_i][0]);

	struct fpx_plane *plane = make_plane(NULL, 2);

	run_frames(plane, 3, MS);
	set_rate(rates[_i][1]);

	struct fpx_frame frame = run_frames(plane, 3, MS);
	assert_near(frame.content_ns, frame.display_ns + sim.shared_clock_offset_ns,
	            SECOND / rates[_i][1]);
}
END_TEST

START_TEST(first_backend_continues_a_saved_clock)
{
	static struct saved_clock saved;
	struct refresh_clock clock = { 5000, sim.now_ns - 2 * SECOND, SECOND / 30.0 };

	seqcount_latch_write(&saved.latch, &clock);
	sim.scheduler.saved_clock = &saved;

	struct fpx_plane *plane = make_plane(NULL, 2);
	assert_near(run_frame(plane, MS).refresh, 5060, 4);

	struct fpx_frame frame = run_frames(plane, 100, MS);
	ck_assert(seqcount_latch_read(&saved.latch, &clock));
	assert_near(get_vblank_time(&clock, (int64_t)frame.refresh), frame.display_ns, 10 * US);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, time_target_keeps_its_time, 0, 2 * COUNT(rates));
	tcase_add_test(tests, epoch_target_keeps_its_time);
	tcase_add_test(tests, refresh_target_keeps_its_number);
	tcase_add_test(tests, multi_plane_present_keeps_its_time);
	tcase_add_test(tests, distant_time_target_follows_clock_drift);
	tcase_add_loop_test(tests, epoch_stays_on_clock_tai, 0, COUNT(rates));
	tcase_add_test(tests, first_backend_continues_a_saved_clock);
}
