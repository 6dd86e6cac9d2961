/* Timed frames, clock-only planes, timeouts, and invalid timestamps. */
#include "tests/sim/sim.h"

#include <stdlib.h>

static int64_t get_current_refresh(void)
{
	return get_refresh_after(&sim.scheduler.timing.model.clock, sim.now_ns) - 1;
}

static void present_no_buffer(struct fpx_plane *plane, uint64_t token)
{
	present_frame((struct fpx_present_plane){ sizeof(struct fpx_present_plane), .plane = plane,
	                                          .token = token });
}

START_TEST(queued_flashes_appear_on_their_refreshes_with_no_client)
{
	static const int flashes[] = { 12, 13, 36 };

	sim.display.mode.hertz.numerator = 120;
	if (_i)
		sim.crtc.settings.plane_count = 1;

	struct fpx_plane *plane = make_tile(0, 3);
	int64_t start = get_current_refresh();
	uint32_t expected[60] = { 0 };

	for (int i = 0; i < COUNT(flashes); i++) {
		expected[flashes[i]] = begin_timed_frame(plane, start + flashes[i], 0).token;
		present_frame(draw_frame(plane, expected[flashes[i]]));
		if (i)
			present_no_buffer(
				plane, begin_timed_frame(plane, start + flashes[i] + 1, 0).token);
	}
	sim_sleep(SECOND);
	for (int refresh = 0; refresh < COUNT(expected); refresh++)
		ck_assert_uint_eq(sim_get_mark(plane, start + refresh), expected[refresh]);
	ck_assert_uint_eq(count_misses(plane), 0);
}
END_TEST

START_TEST(thirty_two_frames_can_be_queued)
{
	struct fpx_plane *plane = make_plane(NULL, 33);
	int64_t start = get_current_refresh() + 10;

	for (int i = 0; i < 32; i++)
		present_frame(draw_frame(plane, begin_timed_frame(plane, start + i, 0).token));

	struct fpx_present_plane extra =
		draw_frame(plane, begin_timed_frame(plane, start + 32, 0).token);
	assert_fails(fpx_present(&extra, 1, NULL), EAGAIN, "32 presents queued");
	wait_for_result(plane, 1);
	present_frame(extra);
	for (int i = 0; i <= 32; i++)
		ck_assert_uint_eq(wait_for_result(plane, i + 1).flip_refresh, start + i);
}
END_TEST

START_TEST(a_past_target_is_shown_late_or_dropped_as_asked)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	uint64_t late = begin_timed_frame(plane, get_current_refresh() - 3, 0).token;

	present_frame(draw_frame(plane, late));
	ck_assert_uint_eq(wait_for_result(plane, late).result, FPX_FRAME_LATE);

	uint64_t dropped =
		begin_timed_frame(plane, get_current_refresh(), FPX_TARGET_DROP_IF_LATE).token;
	present_frame(draw_frame(plane, dropped));
	ck_assert_uint_eq(wait_for_result(plane, dropped).reason, FPX_REASON_TOO_LATE);
	ck_assert_uint_ne(wait_for_result(plane, dropped).miss_cause, FPX_MISS_NONE);
	sim_sleep(SECOND);
	ck_assert_uint_eq(sim_get_mark(plane, get_current_refresh()), late);
}
END_TEST

/*
 * Presents `count` timed frames. Stores each one's duration in refreshes, or 0 if it was dropped.
 */
static void play_video(double frame_ns, int count, int *durations)
{
	struct fpx_plane *plane = make_plane(NULL, 6);
	struct fpx_frame frame = { .size = sizeof(frame) };
	int64_t start_ns = begin_timed_frame(plane, get_current_refresh() + 5, 0).display_ns;
	int last = -1;
	uint64_t last_refresh = 0;

	for (int i = 0; i < count + 4; i++) {
		struct fpx_frame_target target = { sizeof(target),
			                           .time_ns = start_ns + round64(i * frame_ns) };

		assert_success(fpx_begin_timed_frame(plane, &target, &frame));
		present_frame(draw_frame(plane, frame.token));
		if (i < 3)
			continue;

		struct fpx_frame_statistics result = wait_for_result(plane, frame.token - 3);
		if (result.result == FPX_FRAME_REPLACED)
			continue;
		ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
		if (last >= 0)
			durations[last] = (int)(result.flip_refresh - last_refresh);
		last = i - 3;
		last_refresh = result.flip_refresh;
	}
}

START_TEST(film_on_59_94_has_a_steady_three_two_cadence)
{
	static int durations[2000];

	sim.display.mode.hertz = (struct ratio){ 60000, 1001 };
	play_video(SECOND * 1001.0 / 24000, COUNT(durations), durations);
	for (int i = 0; i < COUNT(durations); i++)
		ck_assert_int_eq(durations[i], i % 2 ? 2 : 3);
}
END_TEST

START_TEST(film_at_24_on_23_976_drops_one_frame_in_42_seconds)
{
	static int durations[3003];
	int dropped = 0;

	sim.display.mode.hertz = (struct ratio){ 24000, 1001 };
	play_video(SECOND / 24.0, COUNT(durations), durations);
	for (int i = 0; i < COUNT(durations); i++) {
		ck_assert_int_le(durations[i], 1);
		dropped += !durations[i];
	}
	ck_assert_int_eq(dropped, 3);
}
END_TEST

START_TEST(a_successor_replaces_a_plane_on_its_target_refresh)
{
	struct steady_client predecessor = { .plane = make_plane(NULL, 3), .work_ns = MS };
	struct fpx_plane_options options = { sizeof(options), .take_over = "plane-1" };

	steady_client_start(&predecessor);
	sim_sleep(SECOND);

	struct fpx_plane *successor = make_plane(&options, 2);
	int64_t refresh = get_current_refresh() + 20;
	present_frame(draw_frame(successor, begin_timed_frame(successor, refresh, 0).token));
	sim_sleep(SECOND);
	for (int64_t at = refresh - 20; at < refresh + 20; at++) {
		ck_assert_int_eq(sim_get_mark(predecessor.plane, at) != 0, at < refresh);
		ck_assert_int_eq(sim_get_mark(successor, at) != 0, at >= refresh);
	}
	ck_assert_uint_eq(wait_for_result(predecessor.plane, predecessor.last.token).reason,
	                  FPX_REASON_TAKEN_OVER);
	steady_client_stop(&predecessor);
}
END_TEST

START_TEST(a_clock_only_plane_ticks_whatever_the_renderer_does)
{
	struct fpx_plane_options options = { sizeof(options), .flags = FPX_PLANE_CLOCK_ONLY };
	struct fpx_buffer *buffer;

	sim.crtc.settings.drift_ppm = 80;

	struct steady_client renderer = { .plane = make_plane(NULL, 3), .work_ns = 58 * MS };
	struct fpx_plane *model = make_plane(&options, 0);

	assert_fails(fpx_buffer_create(model, NULL, &buffer), EINVAL, "clock-only");
	assert_fails(fpx_set_frame_interval(model, 4800, 1), EINVAL, "use 4167 or 5556");
	assert_success(fpx_set_frame_interval(model, 4167, 1));
	steady_client_start(&renderer);
	sim_sleep(SECOND);

	struct fpx_frame first = wait_for_origin(model);
	struct fpx_frame tick = first;
	for (int i = 0; i < 2400; i++) {
		tick = wait_for_origin(model);

		int64_t past_vblank_ns =
			sim.now_ns + 5 * US -
			simulated_crtc_get_last_vblank(&sim.crtc, sim.now_ns + 5 * US).time_ns;
		ck_assert_int_lt(past_vblank_ns % tick.interval_ns, 10 * US);
		ck_assert_uint_eq(tick.skipped | tick.flags, 0);
	}
	ck_assert_uint_eq(tick.refresh - first.refresh, 600);

	sim_sleep(15 * MS);
	ck_assert_uint_eq(wait_for_origin(model).skipped, 2);
	ck_assert_uint_eq(sim_core_plane(model)->config.request->overruns, 2);
	assert_near(sim_core_plane(model)->config.request->tick_millihertz, 238000, 3000);
	steady_client_stop(&renderer);
}
END_TEST

START_TEST(a_timeout_uses_no_token_and_loses_no_frame)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_set_phase(plane, _i));

	struct fpx_frame before = run_frames(plane, 10, MS);
	int64_t call_ns = sim.now_ns;
	assert_fails(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, MS, &frame), ETIMEDOUT,
	             "ORIGIN");
	ck_assert_int_eq(sim.now_ns, call_ns + MS);
	while (fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, 0, &frame) == -ETIMEDOUT)
		sim_sleep(300 * US);
	ck_assert_uint_eq(frame.token, before.token + 1);
	ck_assert_uint_eq(frame.refresh, before.refresh + 1);
	ck_assert_uint_eq(frame.flags, 0);
	assert_fails(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, -1, &frame), EINVAL, "negative");
}
END_TEST

START_TEST(invalid_timestamps_are_flagged_and_do_not_affect_the_clock)
{
	struct fpx_plane_options options = { sizeof(options), .flags = FPX_PLANE_STRICT_TIME };
	struct fpx_frame_statistics result = { .size = sizeof(result) };
	int estimated = 0;

	sim.crtc.settings.first_sequence = UINT32_MAX - 70;
	for (int i = 0; i < 3; i++)
		sim.crtc.settings.faults[i] =
			(struct fault){ FAULT_ZERO_TIMESTAMP + i, 50 + 20 * i, 54 + 20 * i };

	struct fpx_plane *plane = make_plane(&options, 3);
	run_frames(plane, 200, 2 * MS);
	for (uint64_t token = 1; token <= 200; token++) {
		int error = fpx_get_frame_statistics(plane, token, SECOND, &result);

		ck_assert_int_eq(error, result.time_source == FPX_TIME_VIRTUAL ? 0 : -EIO);
		ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
		ck_assert_uint_eq(sim_get_mark(plane, (int64_t)result.flip_refresh), token);
		assert_near(result.flip_ns, result.display_ns, US);
		estimated += result.time_source == FPX_TIME_MODEL;
	}
	ck_assert_int_eq(estimated, 15);
}
END_TEST

START_TEST(frames_have_results_while_the_output_is_off)
{
	struct steady_client client = { .plane = make_plane(NULL, 3), .work_ns = 2 * MS };

	steady_client_start(&client);
	sim_sleep(SECOND);
	sim_change_display(false);

	struct fpx_frame before = client.last;
	sim_sleep(10 * SECOND);
	assert_near(client.last.token - before.token, 600, 2);
	ck_assert_uint_eq(client.last.time_source, FPX_TIME_STAND_IN);
	ck_assert_uint_eq(wait_for_result(client.plane, client.last.token).reason,
	                  FPX_REASON_OUTPUT_OFF);
	steady_client_stop(&client);
	ck_assert_uint_eq(count_misses(client.plane), 0);

	sim_change_display(true);
	sim_sleep(100 * MS);
	ck_assert_uint_eq(sim_get_mark(client.plane, get_current_refresh()), client.last.token);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, queued_flashes_appear_on_their_refreshes_with_no_client, 0, 2);
	tcase_add_test(tests, thirty_two_frames_can_be_queued);
	tcase_add_test(tests, a_past_target_is_shown_late_or_dropped_as_asked);
	tcase_add_test(tests, film_on_59_94_has_a_steady_three_two_cadence);
	tcase_add_test(tests, film_at_24_on_23_976_drops_one_frame_in_42_seconds);
	tcase_add_test(tests, a_successor_replaces_a_plane_on_its_target_refresh);
	tcase_add_test(tests, a_clock_only_plane_ticks_whatever_the_renderer_does);
	tcase_add_loop_test(tests, a_timeout_uses_no_token_and_loses_no_frame, FPX_PHASE_PACED,
	                    FPX_PHASE_LOCK + 1);
	tcase_add_test(tests, invalid_timestamps_are_flagged_and_do_not_affect_the_clock);
	tcase_add_test(tests, frames_have_results_while_the_output_is_off);
}
