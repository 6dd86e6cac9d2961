/* Performer's phases, rates and video clock. */
#include "tests/sim/sim.h"

#include <stdlib.h>

#define FRAMES 5
#define REPLACED (-1)

/*
 * At 30 Hz on a 60 Hz display, with ORIGIN on the boundary before the target. Frames take 5 ms,
 * but the second overruns. Refreshes count from the first frame's flip.
 */
static const struct {
	enum fpx_phase phase;
	int overrun_ms;
	int expected_refreshes[FRAMES];
} overruns[] = {
	{ FPX_PHASE_PACED, 5, { 0, 2, 4, 6, 8 } },
	{ FPX_PHASE_FLOAT, 5, { 0, 2, 4, 6, 8 } },
	{ FPX_PHASE_LOCK, 5, { 0, 2, 4, 6, 8 } },
	/* 34 ms: at 50 ms unless locked, and then at 66.7. Only PACED starts the next at once. */
	{ FPX_PHASE_PACED, 34, { 0, 3, 4, 6, 8 } },
	{ FPX_PHASE_FLOAT, 34, { 0, 3, 6, 8, 10 } },
	{ FPX_PHASE_LOCK, 34, { 0, 4, 6, 8, 10 } },
	/* 55 ms: the next frame is ready for the same refresh, and the newer wins. */
	{ FPX_PHASE_PACED, 55, { 0, REPLACED, 4, 6, 8 } },
	{ FPX_PHASE_FLOAT, 55, { 0, 4, 6, 8, 10 } },
	/* These two show every frame: FREE_RUN on each refresh, LIMIT no closer than the rate. */
	{ FPX_PHASE_FREE_RUN, 5, { 0, 1, 2, 3, 4 } },
	{ FPX_PHASE_FREE_RUN, 55, { 0, 3, 4, 5, 6 } },
	{ FPX_PHASE_LIMIT, 5, { 0, 2, 4, 6, 8 } },
	{ FPX_PHASE_LIMIT, 55, { 0, 5, 7, 9, 11 } },
};

START_TEST(each_phase_flips_frames_on_the_expected_refreshes)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	uint64_t tokens[FRAMES];

	assert_success(fpx_set_frame_interval(plane, 33333, 1));
	run_frames(plane, 100, 5 * MS);
	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_VBLANK, FPX_FOREVER, NULL));
	sim_sleep(101 * MS);
	assert_success(fpx_set_phase(plane, overruns[_i].phase));
	for (int i = 0; i < FRAMES; i++)
		tokens[i] = run_frame(plane, i == 1 ? overruns[_i].overrun_ms * MS : 5 * MS).token;

	uint64_t first = wait_for_result(plane, tokens[0]).flip_refresh;
	for (int i = 0; i < FRAMES; i++) {
		struct fpx_frame_statistics result = wait_for_result(plane, tokens[i]);
		int flip_offset = result.result == FPX_FRAME_REPLACED
		                          ? REPLACED
		                          : (int)(result.flip_refresh - first);

		ck_assert_msg(flip_offset == overruns[_i].expected_refreshes[i],
		              "frame %d flipped on refresh %d", i, flip_offset);
		if (flip_offset != REPLACED)
			ck_assert_uint_eq(sim_get_mark(plane, (int64_t)result.flip_refresh),
			                  tokens[i]);
	}
}
END_TEST

START_TEST(a_late_wait_counts_skipped_origins_and_issues_none_of_them)
{
	struct fpx_plane *plane = make_plane(NULL, 3);

	assert_success(fpx_set_frame_interval(plane, FPX_INTERVAL_DISPLAY, 1));

	struct fpx_frame before = run_frames(plane, 5, MS);
	sim_sleep(90 * MS);

	int64_t call_ns = sim.now_ns;
	struct fpx_frame late = wait_for_origin(plane);
	ck_assert_int_eq(sim.now_ns, call_ns);
	ck_assert_uint_eq(late.flags, FPX_FRAME_WAITED_LATE);
	ck_assert_uint_eq(late.skipped, 4);
	ck_assert_uint_eq(late.refresh, before.refresh + 5);

	struct fpx_frame next = wait_for_origin(plane);
	ck_assert_uint_eq(next.flags | next.skipped, 0);
	ck_assert_int_eq(sim.now_ns, next.origin_ns);
}
END_TEST

START_TEST(two_frames_after_a_stall_nothing_stale_is_queued)
{
	struct fpx_plane *plane = make_plane(NULL, 6);
	struct fpx_frame frames[40];
	int64_t gpu_free_ns = 0;

	assert_success(fpx_set_frame_interval(plane, FPX_INTERVAL_DISPLAY, 2));
	assert_success(fpx_set_phase(plane, _i));
	for (int i = 0; i < COUNT(frames); i++) {
		frames[i] = wait_for_origin(plane);

		/* Nearly a whole interval each, so that a queue would take very long to drain. */
		struct fpx_present_plane entry = draw_frame(plane, frames[i].token);
		gpu_free_ns =
			max64(gpu_free_ns, sim.now_ns + MS) + (i == 10 ? 70 * MS : 16500 * US);
		entry.flags = FPX_PRESENT_FENCE;
		entry.fence_fd = sim_create_fence(gpu_free_ns, false);
		present_frame(entry);
	}

	int64_t stall_end_ns = wait_for_result(plane, frames[10].token).ready_ns;
	int started_since = 0;
	ck_assert_uint_eq(wait_for_result(plane, frames[10].token).miss_cause, FPX_MISS_FENCE);
	for (int i = 11; i < COUNT(frames); i++)
		if (frames[i].origin_ns > stall_end_ns && ++started_since > 2)
			ck_assert_uint_eq(wait_for_result(plane, frames[i].token).result,
			                  FPX_FRAME_SHOWN);
	ck_assert_int_gt(started_since, 20);
}
END_TEST

START_TEST(frame_rates_round_in_hertz_to_whole_fields)
{
	static const struct {
		double requested_hertz;
		int fields;
	} rates[] = { { 60, 1 },  { 500, 1 },  { 46, 1 }, { 44, 2 }, { 33, 2 },
		      { 20, 3 },  { 15, 4 },   { 12, 5 }, { 10, 6 }, { 8.57, 7 },
		      { 7.5, 8 }, { 6.67, 9 }, { 6, 10 } };
	struct fpx_plane *plane = make_plane(NULL, 2);

	for (int i = 0; i < COUNT(rates); i++) {
		ck_assert_int_eq(fpx_set_frame_rate(plane, rates[i].requested_hertz),
		                 rates[i].fields);
		ck_assert_double_eq_tol(fpx_get_frame_rate(plane), 60.0 / rates[i].fields, 1e-3);
	}
	assert_fails(fpx_set_frame_rate(plane, 0), EINVAL, "at least");
	assert_fails(fpx_set_field_rate(plane, 0), EINVAL, "fields");

	assert_success(fpx_set_video_rate(plane, 72));
	ck_assert_int_eq(fpx_set_frame_rate(plane, 24), 3);
	assert_success(fpx_set_video_rate(plane, 0));
	ck_assert_double_eq_tol(fpx_get_frame_rate(plane), 20, 1e-3);
}
END_TEST

START_TEST(a_mode_change_keeps_fields_and_moves_lengths_to_the_nearest)
{
	struct fpx_plane *by_fields = make_tile(0, 3);
	struct fpx_plane *by_length = make_tile(1, 3);

	assert_success(fpx_set_field_rate(by_fields, 2));
	assert_success(fpx_set_frame_interval(by_length, 33333, FPX_PERIOD_AUTO));
	run_frames(by_fields, 5, MS);

	struct fpx_frame before = run_frames(by_length, 5, MS);
	sim.display.mode.hertz.numerator = 100;
	sim_change_display(true);
	ck_assert_double_eq_tol(fpx_get_video_rate(by_fields), 100, 1e-3);
	assert_near(run_frame(by_fields, MS).interval_ns, 20 * MS, US);

	struct fpx_frame after = run_frame(by_length, MS);
	assert_near(after.interval_ns, 30 * MS, US);
	ck_assert(after.flags & FPX_FRAME_INTERVAL_CHANGED);
	ck_assert_uint_gt(after.refresh, before.refresh);
	assert_success(fpx_set_frame_interval(by_length, 33333, FPX_PERIOD_AUTO));

	after = run_frames(by_length, 5, MS);
	ck_assert_uint_eq(after.flags, 0);
	ck_assert_uint_eq(wait_for_result(by_length, after.token).result, FPX_FRAME_SHOWN);
}
END_TEST

START_TEST(the_video_clock_counts_refreshes)
{
	struct fpx_plane *plane = make_plane(NULL, 0);
	int64_t count = 0;

	ck_assert_int_eq(fpx_get_video_clock(plane), 0);
	sim_sleep(SECOND + MS);
	ck_assert_int_eq(fpx_get_video_clock(plane), 60);
	assert_success(fpx_sync_video_clock(plane, 8, 1, &count));
	ck_assert_int_eq(count, 65);

	int64_t synced_ns = sim.now_ns;
	assert_success(fpx_sync_video_clock(plane, 8, 1, &count));
	ck_assert_int_eq(count, 73);
	assert_near(sim.now_ns - synced_ns, 8 * SECOND / 60, US);

	assert_success(fpx_set_video_clock(plane, 1000));
	ck_assert_int_eq(fpx_get_video_clock(plane), 1000);
	assert_fails(fpx_sync_video_clock(plane, 4, 4, NULL), EINVAL, "less than the rate");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, each_phase_flips_frames_on_the_expected_refreshes, 0,
	                    COUNT(overruns));
	tcase_add_test(tests, a_late_wait_counts_skipped_origins_and_issues_none_of_them);
	tcase_add_loop_test(tests, two_frames_after_a_stall_nothing_stale_is_queued,
	                    FPX_PHASE_PACED, FPX_PHASE_LOCK + 1);
	tcase_add_test(tests, frame_rates_round_in_hertz_to_whole_fields);
	tcase_add_test(tests, a_mode_change_keeps_fields_and_moves_lengths_to_the_nearest);
	tcase_add_test(tests, the_video_clock_counts_refreshes);
}
