/* Calibration of the commit deadline, with and without planes on the output. */
#include "tests/sim/sim.h"

#include <stdlib.h>

static const int64_t hardware_latch_leads_ns[] = { 0, 150 * US, 700 * US, 1500 * US };

static void start_with_latch_lead(int64_t hardware_latch_lead_ns)
{
	sim.needs_calibration = true;
	sim.commit_call_ns = 30 * US;
	sim.crtc.settings.blanking_ns = hardware_latch_lead_ns * 2 / 3;
	sim.crtc.settings.commit_ns = hardware_latch_lead_ns / 3;
	sim_start();
}

static void expect_tight_margin(struct fpx_plane *plane, int64_t hardware_latch_lead_ns)
{
	struct fpx_frame frame = run_frame(plane, 2 * MS);

	ck_assert_uint_eq(wait_for_result(plane, frame.token).result, FPX_FRAME_SHOWN);
	ck_assert_int_lt(frame.display_ns - frame.deadline_ns,
	                 2 * hardware_latch_lead_ns + 120 * US);
}

START_TEST(an_idle_output_is_calibrated_without_missed_frames)
{
	start_with_latch_lead(hardware_latch_leads_ns[_i]);
	sim_sleep(SECOND / 2);
	sim.daemon_wakeups = 0;
	sim_sleep(2 * SECOND);
	ck_assert_uint_le(sim.daemon_wakeups, 2);

	struct fpx_plane *plane = make_plane(NULL, 3);
	run_frames(plane, 600, 2 * MS);
	ck_assert_uint_eq(count_misses(plane), 0);
	expect_tight_margin(plane, hardware_latch_leads_ns[_i]);
}
END_TEST

START_TEST(an_early_client_does_not_wait_for_calibration)
{
	int64_t hardware_latch_lead_ns = hardware_latch_leads_ns[_i];

	start_with_latch_lead(hardware_latch_lead_ns);

	int64_t started_ns = sim.now_ns;
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame_statistics first = wait_for_result(plane, run_frame(plane, MS).token);

	ck_assert_int_le(first.flip_ns - started_ns, 34 * MS);
	run_frames(plane, 3600, 2 * MS);
	/*
	 * The flip event arrives at its timestamp, so only a miss reveals the hardware latch lead.
	 */
	ck_assert_uint_le(sim.scheduler.counters.missed_commits, hardware_latch_lead_ns ? 2 : 0);
	expect_tight_margin(plane, hardware_latch_lead_ns);
}
END_TEST

START_TEST(a_first_frame_is_on_time_during_probing)
{
	start_with_latch_lead(700 * US);
	sim_sleep(_i * 7 * MS);

	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame frame = _i % 2 ? wait_for_origin(plane) : begin_timed_frame(plane, 0, 0);

	present_frame(draw_frame(plane, frame.token));
	ck_assert_uint_eq(wait_for_result(plane, frame.token).result, FPX_FRAME_SHOWN);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, an_idle_output_is_calibrated_without_missed_frames, 0,
	                    COUNT(hardware_latch_leads_ns));
	tcase_add_loop_test(tests, an_early_client_does_not_wait_for_calibration, 0,
	                    COUNT(hardware_latch_leads_ns));
	tcase_add_loop_test(tests, a_first_frame_is_on_time_during_probing, 0, 48);
}
