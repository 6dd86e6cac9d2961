/* An output that is disabled for eight hours. */
#include "tests/sim/sim.h"

#include <stdlib.h>

#define OFF_SECONDS (8 * 3600)

START_TEST(a_disabled_output_has_no_misses_and_few_wakeups)
{
	struct fpx_plane *queued = make_tile(0, 3);
	struct steady_client clock = { .plane = make_tile(1, 3), .work_ns = 2 * MS };
	struct fpx_frame before_off = run_frames(queued, 10, 2 * MS);

	assert_success(fpx_set_field_rate(clock.plane, 60));
	steady_client_start(&clock);
	for (int i = 1; i <= 2; i++)
		present_frame(draw_frame(
			queued,
			begin_timed_frame(queued, (int64_t)before_off.refresh + 200 * i, 0).token));
	sim_sleep(2 * SECOND);
	sim_change_display(false);

	uint64_t wakeups = sim.daemon_wakeups;
	uint64_t misses = count_misses(clock.plane) + count_misses(queued);
	sim_sleep(OFF_SECONDS * SECOND);
	ck_assert_uint_lt(sim.daemon_wakeups - wakeups, 10 * OFF_SECONDS);
	assert_near(clock.last.token, OFF_SECONDS, 5);
	for (int i = 1; i <= 2; i++)
		ck_assert_uint_eq(wait_for_result(queued, before_off.token + i).reason,
		                  FPX_REASON_OUTPUT_OFF);
	ck_assert_uint_eq(count_misses(clock.plane) + count_misses(queued), misses);

	sim_change_display(true);
	sim_sleep(3 * SECOND);
	steady_client_stop(&clock);

	struct fpx_frame_statistics after_on = wait_for_result(clock.plane, clock.last.token);
	ck_assert_uint_eq(after_on.result, FPX_FRAME_SHOWN);
	ck_assert_uint_eq(sim_get_mark(queued, (int64_t)after_on.flip_refresh),
	                  before_off.token + 2);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_test(tests, a_disabled_output_has_no_misses_and_few_wakeups);
}
