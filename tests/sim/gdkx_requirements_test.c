/* The ten problems that the GDKX document sets out to solve, in its order. */
#include "tests/sim/sim.h"

#include <stdlib.h>

static struct fpx_frame wait_for_event(struct fpx_plane *plane, enum fpx_event event)
{
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_wait_frame_event(plane, event, SECOND, &frame));
	return frame;
}

START_TEST(problem_1_planes_appear_together_or_not_at_all)
{
	struct fpx_present_plane entries[3];
	struct fpx_plane *planes[] = { make_tile(0, 3), make_tile(1, 3), make_tile(2, 3) };

	for (int round = 1; round <= 40; round++) {
		struct fpx_frame frame = wait_for_origin(planes[0]);
		bool fails = round == 30;

		for (int i = 0; i < 3; i++)
			entries[i] = draw_frame(planes[i], round);
		entries[1].token = entries[2].token = 0;
		entries[2].flags = FPX_PRESENT_FENCE;
		entries[2].fence_fd =
			sim_create_fence(round == 20 ? frame.display_ns + MS : sim.now_ns, fails);
		assert_success(fpx_present(entries, 3, NULL));

		struct fpx_frame_statistics first = wait_for_result(planes[0], round);
		for (int i = 0; i < 3; i++) {
			struct fpx_frame_statistics result = wait_for_result(planes[i], round);

			ck_assert_uint_eq(result.flip_refresh, first.flip_refresh);
			ck_assert_uint_eq(result.reason,
			                  fails ? FPX_REASON_FENCE_FAILED : FPX_REASON_NONE);
			if (round == 20)
				ck_assert_uint_eq(result.miss_cause,
				                  i == 2 ? FPX_MISS_FENCE : FPX_MISS_GROUP);
		}
	}
	for (size_t flip = 0; flip < sim.flip_count; flip++) {
		ck_assert_uint_eq(sim.flips[flip].marks[0], sim.flips[flip].marks[1]);
		ck_assert_uint_eq(sim.flips[flip].marks[0], sim.flips[flip].marks[2]);
	}
}
END_TEST

START_TEST(problem_2_a_plane_repeats_its_buffer_at_half_the_rate)
{
	struct fpx_plane *background = make_plane(NULL, 3);
	struct fpx_plane *menu = make_tile(0, 2);
	struct fpx_present_plane entries[2];

	for (int i = 0; i < 60; i++) {
		struct fpx_frame frame = wait_for_origin(background);

		entries[0] = draw_frame(background, frame.token);
		if (i % 2 == 0)
			entries[1] = draw_frame(menu, frame.token);
		entries[1].token = 0;
		assert_success(fpx_present(entries, 2, NULL));
		if (i < 10)
			continue;
		ck_assert_uint_eq(wait_for_result(background, frame.token - 1).result,
		                  FPX_FRAME_SHOWN);
		ck_assert_uint_eq(sim_get_mark(menu, (int64_t)frame.refresh - 1),
		                  (frame.token - 2) / 2 * 2 + 1);
	}
	ck_assert_uint_eq(count_misses(background) + count_misses(menu), 0);
}
END_TEST

#define ON_TIME (-10)
#define IN_THE_MARGIN (-1)

static const struct {
	uint32_t threshold;
	int ready_at_percent;
	bool tears;
} tearing_cases[] = {
	{ 0, 1, false },   { 50, 25, true },  { 50, 49, true },        { 50, 51, false },
	{ 100, 25, true }, { 100, 95, true }, { 100, ON_TIME, false }, { 50, IN_THE_MARGIN, true },
};

/* Each case is run with the lateness in the client, and in its fence. */
START_TEST(problem_3_a_late_frame_tears_within_its_threshold)
{
	int percent = tearing_cases[_i / 2].ready_at_percent;
	struct fpx_present_options options = { sizeof(options), tearing_cases[_i / 2].threshold };
	struct fpx_plane *plane = make_plane(NULL, 3);

	assert_success(fpx_set_frame_interval(plane, FPX_INTERVAL_DISPLAY, 1));
	run_frames(plane, 10, MS);

	struct fpx_frame frame = wait_for_origin(plane);
	struct fpx_present_plane entry = draw_frame(plane, frame.token);
	int64_t ready_ns = percent == IN_THE_MARGIN
	                           ? frame.display_ns - US
	                           : frame.display_ns + frame.interval_ns * percent / 100;

	if (_i % 2) {
		entry.flags = FPX_PRESENT_FENCE;
		entry.fence_fd = sim_create_fence(ready_ns, false);
	} else {
		sim_sleep_until(ready_ns);
	}
	assert_success(fpx_present(&entry, 1, &options));

	struct fpx_frame_statistics result = wait_for_result(plane, frame.token);
	ck_assert_int_eq(sim.flips[sim.flip_count - 1].torn, tearing_cases[_i / 2].tears);
	ck_assert_uint_eq(result.flags, 0);
	if (!tearing_cases[_i / 2].tears) {
		ck_assert_uint_eq(result.result,
		                  percent == ON_TIME ? FPX_FRAME_SHOWN : FPX_FRAME_LATE);
		return;
	}
	ck_assert_uint_eq(result.result, FPX_FRAME_TORN);
	assert_near(result.flip_ns, max64(ready_ns, frame.display_ns + 50 * US), US);
	assert_near(result.percent_scanned, max64(percent, 0), 1);
}
END_TEST

START_TEST(problem_3_a_frame_that_cannot_tear_is_late_and_flagged)
{
	struct fpx_present_options options = { sizeof(options), 100 };

	if (_i)
		sim.crtc.settings.capabilities &= ~CRTC_CAP_TEARING;

	struct fpx_plane *plane = make_plane(NULL, 3);
	if (!_i)
		run_frame(make_tile(0, 2), MS);
	run_frames(plane, 10, MS);

	struct fpx_frame frame = wait_for_origin(plane);
	struct fpx_present_plane entry = draw_frame(plane, frame.token);
	sim_sleep_until(frame.display_ns + 3 * MS);
	assert_success(fpx_present(&entry, 1, &options));
	ck_assert_uint_eq(wait_for_result(plane, frame.token).result, FPX_FRAME_LATE);
	ck_assert_uint_eq(wait_for_result(plane, frame.token).flags, FPX_FRAME_TEARING_UNAVAILABLE);
}
END_TEST

static const uint32_t high_rates[] = { 120, 240, 500 };

START_TEST(problem_4_rates_above_60)
{
	sim.display.mode.hertz.numerator = high_rates[_i];

	struct fpx_plane *plane = make_plane(NULL, 3);
	assert_success(fpx_set_frame_interval(plane, 1000000 / high_rates[_i], FPX_PERIOD_AUTO));

	struct fpx_frame first = run_frames(plane, 100, MS);
	uint64_t early_misses = count_misses(plane);
	struct fpx_frame last = run_frames(plane, (int)high_rates[_i], MS);
	assert_near(wait_for_result(plane, last.token).flip_ns - first.display_ns, SECOND, US);
	ck_assert_uint_eq(count_misses(plane), early_misses);
}
END_TEST

START_TEST(problem_5_a_frame_is_ready_when_its_fence_signals)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame frame;

	for (int i = 0; i < 200; i++) {
		frame = wait_for_origin(plane);

		struct fpx_present_plane entry = draw_frame(plane, frame.token);
		entry.flags = FPX_PRESENT_FENCE;
		entry.fence_fd = sim_create_fence(sim.now_ns + 9 * MS, false);
		present_frame(entry);
	}

	struct fpx_frame_statistics result = wait_for_result(plane, frame.token);
	ck_assert_int_eq(result.fence_ns, result.present_ns + 9 * MS);
	ck_assert_int_eq(result.ready_ns, result.fence_ns);
	assert_near(result.flip_ns - result.origin_ns, 9100 * US, 100 * US);
	ck_assert_uint_eq(count_misses(plane), 0);
}
END_TEST

START_TEST(problem_6_latency_is_set_to_the_microsecond_every_frame)
{
	struct fpx_plane *plane = make_plane(NULL, 4);

	for (uint32_t i = 0; i < 100; i++) {
		uint32_t period = 1 + i / 50;
		uint32_t offset_us = i * 37 % 1000 + 4000;

		assert_success(fpx_set_frame_interval(plane, 16667, period));
		assert_success(fpx_schedule_frame_event(plane, FPX_EVENT_ORIGIN, offset_us));

		struct fpx_frame frame = run_frame(plane, MS);
		assert_near(frame.display_ns - frame.origin_ns,
		            period * SECOND / 60 - offset_us * US, 2);
		if (i != 50)
			ck_assert_int_eq(sim.now_ns - MS, frame.origin_ns);
	}
	ck_assert_uint_eq(count_misses(plane), 0);
	assert_fails(fpx_schedule_frame_event(plane, FPX_EVENT_ORIGIN, 33400), EINVAL,
	             "less than 33334");
	assert_fails(fpx_set_frame_interval(plane, 16667, 17), EINVAL, "1 to 16");
}
END_TEST

START_TEST(problem_7_input_comes_a_fixed_lead_before_origin)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame frame;

	assert_success(fpx_schedule_frame_event(plane, FPX_EVENT_INPUT, 1500));
	for (int i = 0; i < 300; i++) {
		struct fpx_frame input = wait_for_event(plane, FPX_EVENT_INPUT);
		int64_t input_ns = sim.now_ns;

		frame = wait_for_origin(plane);
		ck_assert_uint_eq(frame.refresh, input.refresh);
		ck_assert_uint_eq(input.flags, 0);
		ck_assert_int_eq(sim.now_ns - input_ns, 1500 * US);

		struct fpx_present_plane entry = draw_frame(plane, frame.token);
		sim_sleep(i < 150 ? 2 * MS : 6 * MS);
		entry.input_ns = input_ns;
		present_frame(entry);
	}

	struct fpx_frame_statistics result = wait_for_result(plane, frame.token);
	ck_assert_int_eq(result.origin_ns - result.input_ns, 1500 * US);
}
END_TEST

START_TEST(problem_7_another_process_follows_the_input_event)
{
	struct steady_client renderer = { .plane = make_plane(NULL, 3), .work_ns = 2 * MS };
	struct fpx_plane_options options = { sizeof(options), FPX_PLANE_CLOCK_ONLY,
		                             .follow = "plane-1" };
	struct fpx_plane *follower = make_plane(&options, 0);

	assert_success(fpx_set_frame_interval(renderer.plane, 33333, FPX_PERIOD_AUTO));
	assert_success(fpx_schedule_frame_event(follower, FPX_EVENT_INPUT, 1000));
	steady_client_start(&renderer);
	sim_sleep(SECOND);
	for (int i = 0; i < 200; i++) {
		struct fpx_frame input = wait_for_event(follower, FPX_EVENT_INPUT);
		int64_t input_ns = sim.now_ns;

		renderer.work_ns = i < 100 ? 2 * MS : 9 * MS;
		sim_sleep(15 * MS);
		ck_assert_uint_eq(renderer.last.refresh, input.refresh);
		if (i < 100 || i > 104)
			assert_near(renderer.last.origin_ns - input_ns, MS, 25 * US);
	}
	steady_client_stop(&renderer);
}
END_TEST

START_TEST(problem_8_vblank_and_flip_are_events)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame first = wait_for_event(plane, FPX_EVENT_VBLANK);
	struct fpx_frame second = wait_for_event(plane, FPX_EVENT_VBLANK);

	ck_assert_uint_eq(second.refresh, first.refresh + 1);
	ck_assert_int_eq(sim.now_ns, simulated_crtc_get_last_vblank(&sim.crtc, sim.now_ns).time_ns);
	ck_assert_uint_eq(second.time_source, FPX_TIME_MODEL);
	assert_fails(fpx_wait_frame_event(plane, FPX_EVENT_FLIP, 50 * MS, NULL), ETIMEDOUT, "FLIP");

	struct fpx_frame frame = run_frame(plane, MS);
	struct fpx_frame flip = wait_for_event(plane, FPX_EVENT_FLIP);
	ck_assert_uint_eq(flip.token, frame.token);
	ck_assert_int_eq(flip.display_ns, sim.flips[sim.flip_count - 1].time_ns);
	ck_assert_int_eq(sim.now_ns, flip.display_ns);
	ck_assert_uint_eq(flip.time_source, FPX_TIME_VIRTUAL);

	wait_for_result(plane, run_frames(plane, 3, MS).token);
	ck_assert_uint_eq(wait_for_event(plane, FPX_EVENT_FLIP).skipped, 2);
}
END_TEST

START_TEST(problem_9_a_token_identifies_its_frame_from_origin_to_flip)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame abandoned = wait_for_origin(plane);
	struct fpx_frame frame = wait_for_origin(plane);
	struct fpx_present_plane entry = draw_frame(plane, frame.token);
	struct trace_record seen;
	struct fpx_span span;

	assert_success(fpx_mark_span(plane, frame.token, "update", sim.now_ns, sim.now_ns + MS));
	entry.token = frame.token + 1;
	assert_fails(fpx_present(&entry, 1, NULL), EINVAL, "was not issued");
	entry.token = 0;
	assert_fails(fpx_present(&entry, 1, NULL), EINVAL, "needs a token");
	entry.token = frame.token;
	present_frame(entry);
	assert_fails(fpx_present(&entry, 1, NULL), EINVAL, "spent");

	ck_assert_uint_eq(wait_for_result(plane, abandoned.token).reason, FPX_REASON_ABANDONED);
	ck_assert_str_eq(wait_for_result(plane, frame.token).spans[0].name, "update");
	ck_assert(trace_ring_read(&sim.trace_page.frames, 0, &seen));
	ck_assert(trace_ring_read(&sim.trace_page.spans, seen.first_span, &span));
	ck_assert_uint_eq(seen.record.timestamps.start.token, frame.token);
	ck_assert_int_eq(span.begin_ns, frame.origin_ns);
	ck_assert_uint_eq(sim_core_plane(plane)->shared.counters.results[FPX_FRAME_NOT_SHOWN], 1);
}
END_TEST

START_TEST(problem_10_statistics_have_every_time)
{
	struct fpx_plane *plane = make_plane(NULL, 3);

	sim.client_lateness_ns = 70 * US;

	struct fpx_frame older = run_frames(plane, 400, 3 * MS);
	int64_t called_ns = sim.now_ns;
	struct fpx_frame frame = run_frame(plane, 3 * MS);
	assert_success(fpx_set_gpu_times(plane, frame.token, frame.origin_ns + MS,
	                                 frame.origin_ns + 3 * MS));

	struct fpx_frame_statistics result = wait_for_result(plane, frame.token);
	ck_assert_int_eq(result.wait_call_ns, called_ns);
	ck_assert_int_eq(result.origin_ns, frame.origin_ns);
	ck_assert_int_eq(result.wait_return_ns, frame.origin_ns + 69 * US); /* it aims 1 us early */
	ck_assert_int_eq(result.present_ns, result.wait_return_ns + 3 * MS);
	ck_assert_int_eq(result.gpu_busy_ns, 2 * MS);
	ck_assert(result.ready_ns < result.latch_ns && result.latch_ns < result.flip_ns);
	ck_assert_int_eq(result.flip_ns, sim.flips[sim.flip_count - 1].time_ns);
	ck_assert_int_eq(result.vblank_ns, result.flip_ns);
	assert_near(result.interval_ns, SECOND / 60, 2);
	ck_assert_int_eq(wait_for_result(plane, older.token).gpu_busy_ns, -1);

	ck_assert_uint_eq(wait_for_result(plane, frame.token - 256).result, FPX_FRAME_SHOWN);
	run_frames(plane, 600, MS);
	assert_fails(fpx_get_frame_statistics(plane, frame.token, 0, &result), ESTALE, "too old");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_test(tests, problem_1_planes_appear_together_or_not_at_all);
	tcase_add_test(tests, problem_2_a_plane_repeats_its_buffer_at_half_the_rate);
	tcase_add_loop_test(tests, problem_3_a_late_frame_tears_within_its_threshold, 0,
	                    2 * COUNT(tearing_cases));
	tcase_add_loop_test(tests, problem_3_a_frame_that_cannot_tear_is_late_and_flagged, 0, 2);
	tcase_add_loop_test(tests, problem_4_rates_above_60, 0, COUNT(high_rates));
	tcase_add_test(tests, problem_5_a_frame_is_ready_when_its_fence_signals);
	tcase_add_test(tests, problem_6_latency_is_set_to_the_microsecond_every_frame);
	tcase_add_test(tests, problem_7_input_comes_a_fixed_lead_before_origin);
	tcase_add_test(tests, problem_7_another_process_follows_the_input_event);
	tcase_add_test(tests, problem_8_vblank_and_flip_are_events);
	tcase_add_test(tests, problem_9_a_token_identifies_its_frame_from_origin_to_flip);
	tcase_add_test(tests, problem_10_statistics_have_every_time);
}
