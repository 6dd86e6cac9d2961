#include "protocol/timing/pacer.h"

#include <stdlib.h>

#include "protocol/wire/limits.h"
#include "tests/support/suite.h"

#define US MICROSECOND
#define MS MILLISECOND
#define MAX_DELAY 4

/* A plane in simulated time, whose frames start on an estimate that is `delay` frames old. */
struct fixture {
	struct pacer pacer;
	int64_t interval, now;
	int delay, frames;
	int64_t leads[MAX_DELAY];
	int64_t noise; /* each frame's work is off by up to this much */
	uint64_t random;
	struct totals {
		int frames, misses;
		int64_t lead_sum, max_lead;
	} totals;
};

static struct fixture make_fixture(int hertz, int delay)
{
	struct fixture fixture = {
		.interval = SECOND / hertz, .now = SECOND, .delay = delay, .random = 1
	};

	pacer_init(&fixture.pacer, fixture.interval, DEFAULT_CAUTION);
	for (int i = 0; i < delay; i++)
		fixture.leads[i] = fixture.pacer.estimate.lead_ns;
	return fixture;
}

static int64_t get_random_between(struct fixture *fixture, int64_t low, int64_t high)
{
	fixture->random = fixture->random * 6364136223846793005U + 1442695040888963407U;
	return low + (int64_t)(fixture->random >> 33) % (high - low + 1);
}

static int64_t get_lead(const struct fixture *fixture)
{
	return fixture->pacer.estimate.lead_ns;
}

static void run_frames(struct fixture *fixture, int frames, int64_t work)
{
	for (int i = 0; i < frames; i++) {
		int64_t *issued_lead = &fixture->leads[fixture->frames++ % fixture->delay];
		int64_t actual_work =
			work + get_random_between(fixture, -fixture->noise, fixture->noise);

		fixture->totals.frames++;
		fixture->totals.misses += actual_work > *issued_lead;
		fixture->totals.lead_sum += *issued_lead;
		fixture->totals.max_lead = max64(fixture->totals.max_lead, *issued_lead);
		pacer_observe(&fixture->pacer, fixture->now, actual_work);
		fixture->now += fixture->interval;
		*issued_lead = get_lead(fixture);
	}
}

static void run_for(struct fixture *fixture, int64_t duration, int64_t work)
{
	run_frames(fixture, duration / fixture->interval, work);
}

/* Returns the totals since the last call, and resets them. */
static struct totals take_totals(struct fixture *fixture)
{
	struct totals totals = fixture->totals;

	fixture->totals = (struct totals){ 0 };
	return totals;
}

static void expect_no_misses(struct fixture *fixture, int64_t max_mean_lead)
{
	struct totals totals = take_totals(fixture);

	ck_assert_int_eq(totals.misses, 0);
	ck_assert_int_le(totals.lead_sum / totals.frames, max_mean_lead);
}

static struct fixture make_converged_fixture(int hertz, int64_t work, int64_t noise)
{
	struct fixture fixture = make_fixture(hertz, 2);

	fixture.noise = noise;
	run_for(&fixture, max64(3 * SECOND, 30 * fixture.interval), work);
	take_totals(&fixture);
	return fixture;
}

START_TEST(the_initial_lead_is_one_interval)
{
	struct pacer pacer;

	pacer_init(&pacer, 10 * MS, DEFAULT_CAUTION);
	ck_assert_int_eq(pacer.estimate.lead_ns, 10 * MS);
	pacer_configure(&pacer, 4 * MS, 0);
	ck_assert_int_eq(pacer.estimate.lead_ns, 4 * MS);
	pacer_configure(&pacer, 5 * SECOND, 0);
	ck_assert_int_eq(pacer.estimate.lead_ns, MAX_LEAD_NS);
}
END_TEST

static const int64_t steady_work_times[] = { 2 * MS, 8 * MS, 12 * MS, 20 * MS };

START_TEST(steady_work_gets_tens_of_microseconds_of_padding)
{
	int64_t work = steady_work_times[_i];
	struct fixture fixture = make_fixture(60, 2);

	fixture.noise = 5 * US;
	run_frames(&fixture, 1, work + 9 * MS);
	run_frames(&fixture, 3, work + 3 * MS);
	run_frames(&fixture, 86, work);
	take_totals(&fixture);
	for (int i = 0; i < 3600; i++) {
		ck_assert_int_ge(get_lead(&fixture), work + 30 * US);
		ck_assert_int_le(get_lead(&fixture), work + 60 * US);
		run_frames(&fixture, 1, work + (get_random_between(&fixture, 0, 49) ? 0 : 20 * US));
	}
	expect_no_misses(&fixture, work + 55 * US);
}
END_TEST

START_TEST(padding_grows_on_a_loaded_host_and_shrinks_after)
{
	struct fixture fixture = make_converged_fixture(60, 4 * MS, 20 * US);

	for (int i = 0; i < 7200; i++)
		run_frames(&fixture, 1,
		           4 * MS + (get_random_between(&fixture, 0, 32)
		                             ? 0
		                             : get_random_between(&fixture, MS, 4 * MS)));
	/* Without more padding, about 220 frames would miss. */
	ck_assert_int_le(take_totals(&fixture).misses, 15);
	ck_assert_int_le(get_lead(&fixture), 9 * MS);
	run_for(&fixture, 30 * SECOND, 4 * MS);
	ck_assert_int_le(get_lead(&fixture), 4100 * US);
}
END_TEST

static const int rates[] = { 1, 10, 30, 60, 144, 240, 500 };

START_TEST(the_lead_follows_a_step_and_then_recovers)
{
	struct fixture fixture = make_converged_fixture(rates[_i], 2 * MS, 5 * US);
	int64_t before = get_lead(&fixture);

	for (int step = 0; step < 3; step++) {
		run_frames(&fixture, 3 * rates[_i] + 10, 8 * MS);
		run_for(&fixture, step < 2 ? 3 * SECOND : 30 * SECOND, 2 * MS);
		run_frames(&fixture, 5, 2 * MS);

		struct totals totals = take_totals(&fixture);

		ck_assert_int_le(totals.misses, fixture.interval < 6 * MS ? 3 : 2);
		ck_assert_int_le(totals.max_lead, 10 * MS + fixture.interval / 250);
	}
	ck_assert_int_le(llabs(get_lead(&fixture) - before), 50 * US);
}
END_TEST

START_TEST(one_stall_raises_the_lead_slightly_and_briefly)
{
	struct fixture fixture = make_converged_fixture(rates[_i], 2 * MS, 50 * US);

	run_frames(&fixture, 1, 500 * MS);
	ck_assert_int_le(get_lead(&fixture), 5 * MS + fixture.interval * 9 / 8);
	run_frames(&fixture, 1, 2 * MS);
	ck_assert_int_le(get_lead(&fixture), 3500 * US);
	run_frames(&fixture, 2 * rates[_i] + 12, 2 * MS);
	ck_assert_int_le(get_lead(&fixture), 2200 * US);
}
END_TEST

START_TEST(recurring_stalls_above_the_miss_cost_are_not_covered)
{
	struct fixture fixture = make_converged_fixture(60, 2 * MS, 5 * US);

	for (int i = 0; i < 20; i++) {
		run_frames(&fixture, 1, 500 * MS);
		run_frames(&fixture, 59, 2 * MS);
		ck_assert_int_le(get_lead(&fixture), 2200 * US);
	}
}
END_TEST

START_TEST(a_ramp_is_covered_at_any_caution)
{
	struct fixture fixture = make_converged_fixture(60, 4 * MS, 2 * US);

	pacer_configure(&fixture.pacer, fixture.interval, _i * MAX_CAUTION / 4);
	for (int i = 0; i < 120; i++)
		run_frames(&fixture, 1, 4 * MS + i * 50 * US);
	ck_assert_int_le(take_totals(&fixture).misses, 4);
}
END_TEST

START_TEST(the_lead_recovers_from_a_slow_first_frame)
{
	struct fixture fixture = make_fixture(60, 2);

	run_frames(&fixture, 1, 800 * MS);
	run_frames(&fixture, 1, 2 * MS);
	ck_assert_int_le(get_lead(&fixture), 4 * MS);
	run_frames(&fixture, 80, 2 * MS);
	ck_assert_int_le(get_lead(&fixture), 2060 * US);
}
END_TEST

START_TEST(work_may_span_many_intervals)
{
	struct fixture fixture = make_converged_fixture(240, 20 * MS, 5 * US);

	run_for(&fixture, SECOND, 20 * MS);
	expect_no_misses(&fixture, 20060 * US);
}
END_TEST

static void run_glitch_cycle(struct fixture *fixture, int period)
{
	run_frames(fixture, period - 3, 32 * MS);
	run_frames(fixture, 1, 37 * MS);
	run_frames(fixture, 1, 35300 * US);
	run_frames(fixture, 1, 33700 * US);
}

/* The bits of the loop index choose the delay, the noise and an irregular period. */
START_TEST(a_glitch_seen_twice_never_misses_again)
{
	struct fixture fixture = make_fixture(60, _i & 1 ? 4 : 3);

	fixture.noise = _i & 2 ? 50 * US : 0;
	run_glitch_cycle(&fixture, 60);
	run_glitch_cycle(&fixture, 60);
	take_totals(&fixture);
	for (int i = 0; i < 600; i++)
		run_glitch_cycle(&fixture, _i & 4 ? get_random_between(&fixture, 10, 300) : 60);
	expect_no_misses(&fixture, 38500 * US);
	run_for(&fixture, 40 * SECOND, 32 * MS);
	ck_assert_int_le(get_lead(&fixture), 32200 * US);
}
END_TEST

static const struct {
	int64_t low, high;
	int low_frames, high_frames;
} patterns[] = {
	{ 32 * MS, 37 * MS, 110, 10 },
	{ 28 * MS, 30 * MS, 1, 1 },
	{ 3 * MS, 9 * MS, 7, 1 },
};

START_TEST(a_pattern_is_covered_with_little_slack)
{
	struct fixture fixture = make_fixture(60, 3);

	fixture.noise = 20 * US;
	while (fixture.frames < 7200) {
		run_frames(&fixture, patterns[_i].low_frames, patterns[_i].low);
		run_frames(&fixture, patterns[_i].high_frames, patterns[_i].high);
		if (fixture.frames <= 240)
			take_totals(&fixture);
	}
	expect_no_misses(&fixture,
	                 patterns[_i].high + (patterns[_i].high - patterns[_i].low) * 2 / 3);
}
END_TEST

static void run_cold_frame(struct fixture *fixture, int64_t first_work)
{
	fixture->now += 2 * IDLE_NS;
	run_frames(fixture, 1, first_work);
}

START_TEST(cold_frames_affect_only_the_idle_lead)
{
	struct fixture fixture = make_converged_fixture(60, 2 * MS, 5 * US);

	ck_assert_int_ge(fixture.pacer.estimate.idle_lead_ns, 4 * MS);
	for (int i = 0; i < 20; i++) {
		run_cold_frame(&fixture, get_random_between(&fixture, 9 * MS, 10 * MS));
		ck_assert_int_le(get_lead(&fixture), 2060 * US);
		ck_assert_int_ge(fixture.pacer.estimate.idle_lead_ns, 10 * MS);
		ck_assert_int_le(fixture.pacer.estimate.idle_lead_ns, 12 * MS);
		run_frames(&fixture, 10, 2 * MS);
	}
	run_cold_frame(&fixture, 900 * MS);
	ck_assert_int_le(fixture.pacer.estimate.idle_lead_ns, 32 * MS);
	fixture.now += 900 * MS;
	for (int i = 0; i < PACER_COLD_FRAMES; i++)
		run_cold_frame(&fixture, 2 * MS);
	ck_assert_int_le(fixture.pacer.estimate.idle_lead_ns, 2500 * US);
}
END_TEST

START_TEST(a_plane_that_only_draws_after_pauses_gets_a_close_idle_lead)
{
	struct fixture fixture = make_fixture(60, 2);

	for (int i = 0; i < 30; i++)
		run_cold_frame(&fixture, 3 * MS);
	ck_assert_int_gt(fixture.pacer.estimate.idle_lead_ns, 3 * MS);
	ck_assert_int_le(fixture.pacer.estimate.idle_lead_ns, 4500 * US);
}
END_TEST

START_TEST(a_pause_does_not_erase_a_recurring_spike)
{
	struct fixture fixture = make_converged_fixture(60, 32 * MS, 0);

	run_glitch_cycle(&fixture, 60);
	run_glitch_cycle(&fixture, 60);
	run_frames(&fixture, 10, 32 * MS);
	fixture.now += 3600 * SECOND;
	take_totals(&fixture);
	run_glitch_cycle(&fixture, 60);
	expect_no_misses(&fixture, 38500 * US);
}
END_TEST

START_TEST(more_caution_never_shortens_the_lead)
{
	struct fixture fixture = make_converged_fixture(60, 8 * MS, MS);

	for (int i = 0; i < 1000; i++) {
		struct pacer copy;
		struct pacer_estimate lower = { 0 };

		run_frames(&fixture, 1,
		           8 * MS + (get_random_between(&fixture, 0, 19)
		                             ? 0
		                             : get_random_between(&fixture, 0, 30 * MS)));
		copy = fixture.pacer;
		for (unsigned caution = 0; caution <= MAX_CAUTION; caution += 5) {
			pacer_configure(&copy, fixture.interval, caution);
			if (copy.estimate.lead_ns < lower.lead_ns ||
			    copy.estimate.idle_lead_ns < lower.idle_lead_ns)
				ck_abort_msg("frame %d: the lead fell at caution %u", i, caution);
			lower = copy.estimate;
		}
		ck_assert_int_gt(lower.lead_ns, get_lead(&fixture));
		pacer_configure(&copy, fixture.interval, DEFAULT_CAUTION);
		ck_assert_int_eq(copy.estimate.lead_ns, get_lead(&fixture));
	}
}
END_TEST

static int64_t get_extreme_value(struct fixture *fixture)
{
	static const int64_t values[] = {
		INT64_MIN, -SECOND, -1, 0, 1, US, 2 * MS, 40 * MS, SECOND, 99 * SECOND, INT64_MAX,
	};

	return values[get_random_between(fixture, 0, COUNT(values) - 1)];
}

START_TEST(any_input_keeps_the_estimate_in_range_and_convergent)
{
	struct fixture fixture = make_fixture(60, 2);
	const struct pacer_estimate *estimate = &fixture.pacer.estimate;

	for (int i = 0; i < 200000; i++) {
		int64_t start = get_extreme_value(&fixture);

		if (get_random_between(&fixture, 0, 99) == 0)
			pacer_configure(&fixture.pacer, start,
			                (unsigned)get_extreme_value(&fixture));
		else
			pacer_observe(&fixture.pacer, start, get_extreme_value(&fixture));
		if (estimate->work_ns < 0 || estimate->work_ns > estimate->lead_ns ||
		    estimate->lead_ns > estimate->idle_lead_ns ||
		    estimate->idle_lead_ns > MAX_LEAD_NS)
			ck_abort_msg("input %d put the estimate out of range", i);
	}
	pacer_configure(&fixture.pacer, fixture.interval, DEFAULT_CAUTION);
	run_for(&fixture, 60 * SECOND, 2 * MS);
	ck_assert_int_le(get_lead(&fixture), 2060 * US);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_initial_lead_is_one_interval);
	tcase_add_loop_test(tests, steady_work_gets_tens_of_microseconds_of_padding, 0,
	                    COUNT(steady_work_times));
	tcase_add_test(tests, padding_grows_on_a_loaded_host_and_shrinks_after);
	tcase_add_loop_test(tests, the_lead_follows_a_step_and_then_recovers, 0, COUNT(rates));
	tcase_add_loop_test(tests, one_stall_raises_the_lead_slightly_and_briefly, 0, COUNT(rates));
	tcase_add_test(tests, recurring_stalls_above_the_miss_cost_are_not_covered);
	tcase_add_loop_test(tests, a_ramp_is_covered_at_any_caution, 0, 5);
	tcase_add_test(tests, the_lead_recovers_from_a_slow_first_frame);
	tcase_add_test(tests, work_may_span_many_intervals);
	tcase_add_loop_test(tests, a_glitch_seen_twice_never_misses_again, 0, 8);
	tcase_add_loop_test(tests, a_pattern_is_covered_with_little_slack, 0, COUNT(patterns));
	tcase_add_test(tests, cold_frames_affect_only_the_idle_lead);
	tcase_add_test(tests, a_plane_that_only_draws_after_pauses_gets_a_close_idle_lead);
	tcase_add_test(tests, a_pause_does_not_erase_a_recurring_spike);
	tcase_add_test(tests, more_caution_never_shortens_the_lead);
	tcase_add_test(tests, any_input_keeps_the_estimate_in_range_and_convergent);
}
