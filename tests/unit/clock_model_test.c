#include "daemon/core/clock_model.h"
#include "daemon/core/deadline_calibration.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>

#define NOMINAL_NS (1e9 / 60)
#define START_NS (5000 * SECOND)
#define FIRST_SEQUENCE (UINT32_MAX - 100)

static struct clock_model model;
static double true_period_ns;
static int64_t true_phase_ns;

static int64_t get_true_time(int64_t refresh)
{
	return START_NS + true_phase_ns + round64((double)refresh * true_period_ns);
}

static void start_model(double period_ns)
{
	true_period_ns = period_ns;
	srand48(1);
	clock_model_init(&model, NOMINAL_NS, 0,
	                 (struct vblank_timestamp){ START_NS, FIRST_SEQUENCE });
}

static struct vblank observe_refresh(int64_t refresh, int64_t error_ns)
{
	struct vblank_timestamp timestamp = { get_true_time(refresh) + error_ns,
		                              FIRST_SEQUENCE + (uint32_t)refresh };

	return clock_model_observe(&model, timestamp, get_true_time(refresh) + 100 * MICROSECOND);
}

static void observe_refreshes(int64_t from, int64_t to, int64_t step, int64_t noise_ns)
{
	for (int64_t refresh = from; refresh <= to; refresh += step) {
		struct vblank vblank =
			observe_refresh(refresh, round64((2 * drand48() - 1) * (double)noise_ns));

		ck_assert_int_eq(vblank.refresh, refresh);
		ck_assert(vblank.is_valid);
	}
}

static int64_t get_model_error(int64_t refresh)
{
	return llabs(get_vblank_time(&model.clock, refresh) - get_true_time(refresh));
}

static const double drifts[] = { 0, 50e-6, -1e-3, 5.3e-3 };

START_TEST(the_period_converges_despite_noise_and_sequence_wrap)
{
	start_model(NOMINAL_NS * (1 + drifts[_i]));
	observe_refreshes(1, 300, 1, 45 * MICROSECOND);
	ck_assert_double_eq_tol(model.clock.period_ns, true_period_ns, 200);
	ck_assert_int_lt(get_model_error(302), 15 * MICROSECOND);
}
END_TEST

START_TEST(the_model_converges_with_one_timestamp_a_second)
{
	start_model(NOMINAL_NS * 1.009);
	observe_refreshes(60, 600, 60, MICROSECOND);
	ck_assert_int_lt(get_model_error(660), 5 * MICROSECOND);
}
END_TEST

START_TEST(a_gap_of_hours_keeps_the_count)
{
	start_model(NOMINAL_NS);
	observe_refreshes(1, 100, 1, 20 * MICROSECOND);
	true_period_ns *= 1 + 20e-6;
	observe_refreshes(1000000, 1000100, 1, 0);
	ck_assert_int_lt(get_model_error(1000101), 5 * MICROSECOND);
}
END_TEST

START_TEST(duplicates_and_outliers_are_rejected)
{
	start_model(NOMINAL_NS);
	observe_refreshes(1, 6, 1, 0);
	for (int64_t refresh = 7; refresh < 200; refresh += 2) {
		observe_refreshes(refresh, refresh, 1, 0);
		ck_assert(!observe_refresh(refresh, 1300 * MICROSECOND).is_valid);
		ck_assert(!observe_refresh(refresh, 4200 * MICROSECOND).is_valid);
		ck_assert(!observe_refresh(refresh + 1, -get_true_time(refresh + 1)).is_valid);
		ck_assert(!observe_refresh(refresh + 1, -SECOND).is_valid);
		ck_assert(!observe_refresh(refresh + 1, SECOND).is_valid);
		ck_assert_int_eq(observe_refresh(refresh + 1, -5 * MILLISECOND).refresh,
		                 refresh + 1);
	}
	ck_assert_int_lt(get_model_error(260), 100);
}
END_TEST

START_TEST(the_model_follows_a_phase_step)
{
	start_model(NOMINAL_NS);
	observe_refreshes(1, 100, 1, 0);
	true_phase_ns = 6 * MILLISECOND;
	ck_assert(!observe_refresh(101, 0).is_valid);
	ck_assert(!observe_refresh(102, 0).is_valid);
	observe_refreshes(103, 110, 1, 0);
	ck_assert_int_lt(get_model_error(111), MICROSECOND);
}
END_TEST

START_TEST(the_model_follows_a_slewed_monotonic_clock)
{
	int64_t max_error_ns = 0;

	start_model(NOMINAL_NS);
	observe_refreshes(1, 1000, 1, MICROSECOND);
	true_phase_ns = -round64(1000 * true_period_ns * 500e-6);
	true_period_ns *= 1 + 500e-6;
	for (int64_t refresh = 1001; refresh < 1200; refresh++) {
		max_error_ns = max64(max_error_ns, get_model_error(refresh));
		observe_refreshes(refresh, refresh, 1, MICROSECOND);
	}
	ck_assert_int_lt(max_error_ns, 50 * MICROSECOND);
	ck_assert_int_lt(get_model_error(1200), 3 * MICROSECOND);
}
END_TEST

static const int64_t hardware_latch_leads_ns[] = { 5 * MICROSECOND, 770 * MICROSECOND,
	                                           6 * MILLISECOND };

/*
 * The device accepts a commit that returns by its latch lead, but the second probe always misses.
 */
START_TEST(calibration_brackets_the_latch_lead_in_few_probes)
{
	const int64_t cost_ns = 40 * MICROSECOND;
	struct deadline_calibration calibration;
	int probes = 0;

	deadline_calibration_init(&calibration, 667 * MICROSECOND, (int64_t)NOMINAL_NS);
	for (; calibration.lead_ns; probes++) {
		struct commit_timing timing = { -calibration.lead_ns, -calibration.lead_ns,
			                        cost_ns - calibration.lead_ns, 0, 1 };

		deadline_calibration_observe_probe(
			&calibration, &timing,
			-timing.finished_ns < hardware_latch_leads_ns[_i] || probes == 1);
	}
	ck_assert_int_le(probes, 13);
	ck_assert_int_eq(calibration.costs.per_plane_ns, cost_ns);
	ck_assert_int_ge(calibration.costs.hardware_latch_lead_ns, hardware_latch_leads_ns[_i]);
	ck_assert_int_le(calibration.costs.hardware_latch_lead_ns + cost_ns,
	                 (hardware_latch_leads_ns[_i] + cost_ns) * 12 / 10);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_period_converges_despite_noise_and_sequence_wrap, 0,
	                    COUNT(drifts));
	tcase_add_test(tests, the_model_converges_with_one_timestamp_a_second);
	tcase_add_test(tests, a_gap_of_hours_keeps_the_count);
	tcase_add_test(tests, duplicates_and_outliers_are_rejected);
	tcase_add_test(tests, the_model_follows_a_phase_step);
	tcase_add_test(tests, the_model_follows_a_slewed_monotonic_clock);
	tcase_add_loop_test(tests, calibration_brackets_the_latch_lead_in_few_probes, 0,
	                    COUNT(hardware_latch_leads_ns));
}
