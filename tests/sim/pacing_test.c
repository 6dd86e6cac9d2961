/* Automatic pacing, and the wake-ups and system calls per frame. */
#include "tests/sim/sim.h"

#include <stdlib.h>

static const int64_t work_times_ns[] = { 2 * MS, 8 * MS, 12 * MS };

START_TEST(steady_work_starts_as_late_as_is_safe)
{
	struct fpx_plane *plane = make_plane(NULL, 3);

	run_frames(plane, 120, work_times_ns[_i]);

	uint64_t early_misses = count_misses(plane);
	struct fpx_frame last = run_frames(plane, 200, work_times_ns[_i]);
	for (uint64_t token = last.token - 199; token <= last.token; token++) {
		struct fpx_frame_statistics result = wait_for_result(plane, token);

		ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
		ck_assert_uint_eq(sim_get_mark(plane, (int64_t)result.target_refresh), token);
		ck_assert_uint_eq(result.flip_refresh, last.refresh - (last.token - token));
		ck_assert_int_le(result.flip_ns - result.origin_ns, work_times_ns[_i] + 150 * US);
		assert_near(result.flip_ns, result.display_ns, 2 * US);
	}
	ck_assert_uint_eq(early_misses, 0);
	ck_assert_uint_eq(count_misses(plane), 0);
}
END_TEST

START_TEST(serial_work_longer_than_a_refresh_meets_its_targets)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame first = run_frames(plane, 100, 20 * MS);
	struct fpx_frame last = run_frames(plane, 250, 20 * MS);

	assert_near(last.display_ns - first.display_ns, 250 * 20 * MS, 17 * MS);
	for (uint64_t token = first.token; token <= last.token; token++) {
		struct fpx_frame_statistics result = wait_for_result(plane, token);

		ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
		ck_assert_int_ge(result.margin_ns, 0);
		ck_assert_int_lt(result.flip_ns - result.origin_ns, 37 * MS);
	}
}
END_TEST

START_TEST(a_manual_client_that_awaits_each_result_recovers_from_a_late_frame)
{
	struct fpx_plane *plane = make_plane(NULL, 3);

	assert_success(fpx_set_frame_interval(plane, 16667, 1));
	assert_success(fpx_schedule_frame_event(plane, FPX_EVENT_ORIGIN, 4000));
	for (int i = 0; i < 40; i++)
		wait_for_result(plane, run_frame(plane, i == 20 ? 15 * MS : 2 * MS).token);
	ck_assert_uint_eq(count_misses(plane), 1);
}
END_TEST

START_TEST(a_step_in_work_misses_few_frames_and_the_lead_recovers)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame before = run_frames(plane, 300, 2 * MS);

	run_frames(plane, 300, 8 * MS);
	ck_assert_uint_le(count_misses(plane), 3);

	struct fpx_frame after = run_frames(plane, 30 * 60, 2 * MS);
	assert_near(after.display_ns - after.origin_ns, before.display_ns - before.origin_ns,
	            MS / 4);
}
END_TEST

START_TEST(a_steady_frame_takes_one_system_call_and_two_wakeups)
{
	static const uint32_t lengths_us[] = { 0, 33333, 50000, 16667, 16683, 0 };
	struct steady_client clients[COUNT(lengths_us)];
	uint64_t frames = 0;

	for (int i = 0; i < COUNT(clients); i++) {
		clients[i] =
			(struct steady_client){ .plane = make_tile(i, 3), .work_ns = (i + 1) * MS };
		assert_success(
			fpx_set_frame_interval(clients[i].plane, lengths_us[i], FPX_PERIOD_AUTO));
		steady_client_start(&clients[i]);
	}
	sim_sleep(2 * SECOND + MS / 2);
	sim.daemon_wakeups = sim.client_calls = 0;
	for (int i = 0; i < COUNT(clients); i++)
		frames -= clients[i].last.token;
	sim_sleep(10 * SECOND);
	for (int i = 0; i < COUNT(clients); i++)
		frames += clients[i].last.token;

	ck_assert_uint_eq(frames, 4 * 600 + 300 + 200);
	ck_assert_uint_eq(sim.client_calls, frames);
	ck_assert_uint_le(sim.daemon_wakeups, 2 * 600);
	for (int i = 0; i < COUNT(clients); i++) {
		ck_assert_uint_eq(count_misses(clients[i].plane), 0);
		steady_client_stop(&clients[i]);
	}
}
END_TEST

START_TEST(a_slow_plane_wakes_the_daemon_only_for_its_own_frames)
{
	struct fpx_plane *plane = make_plane(NULL, 2);

	assert_success(fpx_set_frame_interval(plane, 100000, FPX_PERIOD_AUTO));
	run_frames(plane, 30, MS);
	sim.daemon_wakeups = sim.client_calls = 0;
	run_frames(plane, 50, MS);
	ck_assert_uint_eq(sim.client_calls, 50);
	ck_assert_uint_eq(sim.daemon_wakeups, 100);
}
END_TEST

START_TEST(an_idle_daemon_wakes_once_a_second_and_on_the_doorbell)
{
	sim.crtc.settings.drift_ppm = 300;

	struct fpx_plane *plane = make_plane(NULL, 3);
	run_frames(plane, 100, 2 * MS);
	sim_sleep(SECOND);
	sim.daemon_wakeups = 0;
	sim_sleep(60 * SECOND);
	assert_near(sim.daemon_wakeups, 60, 1);

	int64_t call_ns = sim.now_ns;
	struct fpx_frame_statistics result = wait_for_result(plane, run_frame(plane, 2 * MS).token);
	ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
	ck_assert_int_eq(result.wait_return_ns, call_ns);
	assert_near(result.flip_ns, result.display_ns, 5 * US);
}
END_TEST

/* As the control thread does for an administrator. */
static void set_daemon_caution(struct plane *plane, uint32_t caution)
{
	plane->shared.caution = caution;
	plane->shared.caution_serial = plane_read_schedule_request(plane).caution_serial;
}

START_TEST(higher_caution_lengthens_the_lead)
{
	struct fpx_plane_info info = { .size = sizeof(info) };
	int64_t leads_ns[2];

	for (int i = 0; i < 2; i++) {
		struct fpx_plane *plane = make_tile(i, 3);
		struct fpx_frame frame;

		assert_success(fpx_set_caution(plane, 100 * i));
		assert_success(fpx_plane_get_info(plane, &info));
		ck_assert_uint_eq(info.caution, 100 * i);
		for (int n = 0; n < 600; n++)
			frame = run_frame(plane, 4 * MS + n * n % 23 * 100 * US);
		leads_ns[i] = frame.deadline_ns - frame.origin_ns;

		set_daemon_caution(sim_core_plane(plane), 7);
		assert_success(fpx_set_caution(plane, 100 * i));
		run_frames(plane, 3, MS);
		assert_success(fpx_plane_get_info(plane, &info));
		ck_assert_uint_eq(info.caution, 7);
	}
	ck_assert_int_gt(leads_ns[1], leads_ns[0]);
}
END_TEST

START_TEST(rate_fallback_steps_down_and_back)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	int changes = 0;

	assert_success(fpx_set_rate_fallback(plane, 50000));
	run_frames(plane, 100, 10 * MS);
	run_frames(plane, 3, 25 * MS);
	ck_assert_uint_eq(run_frames(plane, 60, 10 * MS).flags, 0);

	struct fpx_frame frame;
	for (int i = 0; i < 300; i++) {
		/* Near the threshold, where a rule without hysteresis would oscillate. */
		frame = run_frame(plane, i < 30 || i % 40 < 20 ? 18 * MS : 15500 * US);
		changes += !!(frame.flags & FPX_FRAME_INTERVAL_CHANGED);
	}
	ck_assert_int_eq(changes, 1);
	ck_assert_uint_eq(frame.flags, FPX_FRAME_RATE_FALLBACK);
	assert_near(frame.interval_ns, 33333 * US, US);

	assert_near(run_frames(plane, 60, 80 * MS).interval_ns, 50 * MS, US);
	frame = run_frames(plane, 600, 5 * MS);
	assert_near(frame.interval_ns, 16667 * US, US);
	ck_assert_uint_eq(frame.flags, 0);
}
END_TEST

static const struct {
	int64_t *cost_ns;
	int max_misses;
} commit_costs[] = { { &sim.commit_call_ns, 3 }, { &sim.crtc.settings.commit_ns, 4 } };

START_TEST(the_latch_margin_follows_the_cost_of_a_commit)
{
	struct fpx_plane_info info = { .size = sizeof(info) };
	struct fpx_plane *plane = make_plane(NULL, 3);

	*commit_costs[_i].cost_ns = MS;
	run_frames(plane, 600, 2 * MS);

	uint64_t missed = sim.scheduler.counters.missed_commits;
	*commit_costs[_i].cost_ns = 9 * MS;
	run_frames(plane, 10, 2 * MS);
	assert_success(fpx_plane_get_info(plane, &info));
	ck_assert_int_gt(info.latch_margin_ns, 9 * MS);
	ck_assert_uint_le(sim.scheduler.counters.missed_commits - missed,
	                  commit_costs[_i].max_misses);
	ck_assert_uint_gt(sim_core_plane(plane)->shared.counters.misses[FPX_MISS_DRIVER], 0);

	missed = sim.scheduler.counters.missed_commits;
	run_frames(plane, 3600, 2 * MS);
	ck_assert_uint_le(sim.scheduler.counters.missed_commits - missed, 5);

	*commit_costs[_i].cost_ns = MS;
	run_frames(plane, _i ? 18000 : 900, 2 * MS);
	assert_success(fpx_plane_get_info(plane, &info));
	ck_assert_int_lt(info.latch_margin_ns, _i ? 5 * MS : 2500 * US);
}
END_TEST

START_TEST(a_late_daemon_is_the_miss_cause_and_increases_its_margin)
{
	struct fpx_plane *plane = make_plane(NULL, 3);

	run_frames(plane, 200, 2 * MS);
	sim.daemon_lateness_ns = 800 * US;
	run_frames(plane, 200, 2 * MS);
	ck_assert_uint_eq(sim_core_plane(plane)->shared.counters.misses[FPX_MISS_DAEMON],
	                  count_misses(plane));
	assert_near(count_misses(plane), 2, 1);
}
END_TEST

START_TEST(other_clients_that_start_stall_and_exit_cause_no_miss)
{
	struct steady_client steady = { .plane = make_tile(0, 3), .work_ns = 3 * MS };

	sim.commit_call_ns = 30 * US;
	steady_client_start(&steady);
	sim_sleep(3 * SECOND);

	uint64_t early_misses = count_misses(steady.plane);
	struct fpx_frame first = steady.last;
	for (int round = 0; round < 40; round++) {
		struct fpx_plane *other = make_tile(1, 3);
		struct fpx_present_plane stuck;

		run_frames(other, 1 + round % 5, round * MS);
		stuck = draw_frame(other, wait_for_origin(other).token);
		stuck.flags = FPX_PRESENT_FENCE;
		stuck.fence_fd = sim_create_fence(NEVER, false);
		if (round % 2)
			present_frame(stuck);
		sim_sleep(round * 7 * MS);
		fpx_plane_destroy(other);
	}
	ck_assert_uint_eq(count_misses(steady.plane), early_misses);
	ck_assert_uint_eq(steady.last.refresh - first.refresh, steady.last.token - first.token);
	steady_client_stop(&steady);
	ck_assert_int_eq(sim.live_planes, 1);
}
END_TEST

START_TEST(the_time_that_a_present_takes_counts_as_work)
{
	sim.fence_send_ns = 500 * US;
	sim_start();

	struct fpx_plane *plane = make_plane(NULL, 3);
	uint64_t token = 0;

	for (int i = 0; i < 300; i++) {
		struct fpx_present_plane entry =
			draw_frame(plane, token = wait_for_origin(plane).token);

		sim_sleep(2 * MS);
		entry.flags = FPX_PRESENT_FENCE;
		entry.fence_fd = sim_create_fence(sim.now_ns, false);
		present_frame(entry);
	}

	struct fpx_frame_statistics last = wait_for_result(plane, token);
	assert_near(last.ready_ns - last.origin_ns, 2500 * US, 50 * US);
	ck_assert_uint_eq(count_misses(plane), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, steady_work_starts_as_late_as_is_safe, 0, COUNT(work_times_ns));
	tcase_add_test(tests, serial_work_longer_than_a_refresh_meets_its_targets);
	tcase_add_test(tests, a_manual_client_that_awaits_each_result_recovers_from_a_late_frame);
	tcase_add_test(tests, a_step_in_work_misses_few_frames_and_the_lead_recovers);
	tcase_add_test(tests, a_steady_frame_takes_one_system_call_and_two_wakeups);
	tcase_add_test(tests, a_slow_plane_wakes_the_daemon_only_for_its_own_frames);
	tcase_add_test(tests, an_idle_daemon_wakes_once_a_second_and_on_the_doorbell);
	tcase_add_test(tests, the_time_that_a_present_takes_counts_as_work);
	tcase_add_test(tests, higher_caution_lengthens_the_lead);
	tcase_add_test(tests, rate_fallback_steps_down_and_back);
	tcase_add_loop_test(tests, the_latch_margin_follows_the_cost_of_a_commit, 0,
	                    COUNT(commit_costs));
	tcase_add_test(tests, a_late_daemon_is_the_miss_cause_and_increases_its_margin);
	tcase_add_test(tests, other_clients_that_start_stall_and_exit_cause_no_miss);
}
