/* The worked examples of Microsoft's GDKX document, by figure number, with a pipelined client. */
#include "tests/sim/sim.h"

#include <stdlib.h>

#define MAX_FRAMES 4000

/* Update runs on the waiting thread; graphics and compute are queues; compute presents. */
struct pipeline {
	struct fpx_plane *plane;
	int64_t update_ns, compute_ns;
	int64_t (*graphics_ns)(int frame);
	int count, started;
	int64_t graphics_done_ns[MAX_FRAMES];
	struct fpx_frame frames[MAX_FRAMES];
	struct fpx_frame_statistics results[MAX_FRAMES];
};

static struct pipeline pipeline;

static void run_compute_queue(void *unused)
{
	(void)unused;
	for (int i = 0; i < pipeline.count; i++) {
		while (pipeline.started <= i)
			sim_sleep(MS);
		sim_sleep_until(pipeline.graphics_done_ns[i]);

		struct fpx_present_plane entry =
			draw_frame(pipeline.plane, pipeline.frames[i].token);
		sim_sleep(pipeline.compute_ns);
		present_frame(entry);
		if (i >= 100)
			pipeline.results[i - 100] =
				wait_for_result(pipeline.plane, pipeline.frames[i - 100].token);
	}
}

static void run_pipeline(int count)
{
	const int64_t lag_ns = 2 * MS;

	pipeline.count = count;
	sim_spawn(run_compute_queue, NULL);
	for (int i = 0; i < count; i++) {
		pipeline.frames[i] = wait_for_origin(pipeline.plane);
		sim_sleep(pipeline.update_ns);
		pipeline.graphics_done_ns[i] =
			max64(sim.now_ns + lag_ns, i ? pipeline.graphics_done_ns[i - 1] : 0) +
			pipeline.graphics_ns(i);
		pipeline.started++;
	}
	sim_join();
	for (int i = max64(count - 100, 0); i < count; i++)
		pipeline.results[i] = wait_for_result(pipeline.plane, pipeline.frames[i].token);
}

static int64_t get_steady_work(int frame)
{
	(void)frame;
	return 15 * MS;
}

static int64_t get_glitch_work(int frame)
{
	return frame % 60 == 30 ? 20 * MS : 15 * MS;
}

static int64_t get_spike_work(int frame)
{
	return frame % 120 >= 110 ? 20 * MS : 15 * MS;
}

static int64_t saturating_ns;

static int64_t get_saturating_work(int frame)
{
	return frame < 2000 ? saturating_ns : 15 * MS;
}

static void init_pipeline(int64_t update_ns, int64_t compute_ns, int64_t (*graphics_ns)(int),
                          int buffers)
{
	pipeline.plane = make_plane(NULL, buffers);
	pipeline.update_ns = update_ns;
	pipeline.compute_ns = compute_ns;
	pipeline.graphics_ns = graphics_ns;
}

static void set_manual_schedule(uint32_t period, uint32_t offset_us)
{
	assert_success(fpx_set_frame_interval(pipeline.plane, 16667, period));
	assert_success(fpx_schedule_frame_event(pipeline.plane, FPX_EVENT_ORIGIN, offset_us));
}

static int count_misses_in_range(int from, int to)
{
	int misses = 0;

	for (int i = from; i < to; i++)
		misses += pipeline.results[i].miss_cause != FPX_MISS_NONE;
	return misses;
}

static int64_t get_mean_latency(int from, int to)
{
	int64_t sum_ns = 0;

	for (int i = from; i < to; i++)
		sum_ns += pipeline.frames[i].display_ns - pipeline.frames[i].origin_ns;
	return sum_ns / (to - from);
}

START_TEST(figure_9_lengths_map_to_whole_refreshes)
{
	static const uint32_t lengths_us[] = { 16667, 25000, 41667 };
	static const uint64_t refreshes[] = { 2, 3, 5 };

	sim.display.mode.hertz.numerator = 120;

	struct fpx_plane *plane = make_plane(NULL, 3);
	for (int i = 0; i < COUNT(lengths_us); i++) {
		assert_success(fpx_set_frame_interval(plane, lengths_us[i], FPX_PERIOD_AUTO));

		struct fpx_frame before = run_frames(plane, 5, MS);
		struct fpx_frame after = run_frame(plane, MS);
		ck_assert_uint_eq(wait_for_result(plane, after.token).flip_refresh -
		                          wait_for_result(plane, before.token).flip_refresh,
		                  refreshes[i]);
		ck_assert_uint_eq(after.refresh % refreshes[i], 0);
	}
	assert_fails(fpx_set_frame_interval(plane, 20000, 1), EINVAL, "use 16667 or 25000");
	assert_fails(fpx_set_frame_interval(plane, 4167, 1), EINVAL, "use 8333");
	assert_near(run_frame(plane, MS).interval_ns, 41667 * US, US);
}
END_TEST

static const struct {
	uint32_t latency_us, margin_us, period, offset_us;
} calculations[] = { { 30000, 8300, 3, 11701 }, { 33334, 0, 2, 0 }, { 34218, 8333, 3, 7450 } };

START_TEST(figures_17_and_26_calculate_a_schedule)
{
	struct fpx_manual_schedule schedule = { .size = sizeof(schedule) };

	assert_success(fpx_calculate_schedule(16667, calculations[_i].latency_us,
	                                      calculations[_i].margin_us, &schedule));
	ck_assert_uint_eq(schedule.period, calculations[_i].period);
	ck_assert_uint_eq(schedule.offset_us, calculations[_i].offset_us);
	ck_assert_uint_eq(schedule.buffers_needed, calculations[_i].period + 1);
}
END_TEST

static const struct {
	int64_t update_us;
	uint32_t offset_us;
	int buffers;
	int64_t margin_us; /* to the vblank, as the document measures it */
} margin_cases[] = {
	{ 10200, 0, 3, 3134 },    /* figures 21 and 23 */
	{ 10200, 0, 2, 3134 },    /* 24 */
	{ 10200, 3000, 3, 134 },  /* 22 */
	{ 10200, 4000, 3, -866 }, /* 1 ms more */
	{ 14200, 0, 3, -866 },    /* 25 */
};

START_TEST(figures_21_to_25_have_their_margins)
{
	init_pipeline(margin_cases[_i].update_us * US, 3 * MS, get_steady_work,
	              margin_cases[_i].buffers);
	set_manual_schedule(2, margin_cases[_i].offset_us);
	run_pipeline(60);
	for (int i = 10; i < 60; i++) {
		const struct fpx_frame_statistics *result = &pipeline.results[i];
		bool on_time = margin_cases[_i].margin_us > 0;

		assert_near(result->display_ns - result->ready_ns, margin_cases[_i].margin_us * US,
		            US);
		ck_assert_int_eq(result->margin_ns, result->deadline_ns - result->ready_ns);
		ck_assert_uint_eq(result->period, 2);
		assert_near(result->offset_us, margin_cases[_i].offset_us, 1);
		ck_assert_uint_eq(result->result, on_time ? FPX_FRAME_SHOWN : FPX_FRAME_LATE);
		ck_assert_uint_eq(result->miss_cause,
		                  on_time ? FPX_MISS_NONE : FPX_MISS_CLIENT_CPU);
	}
}
END_TEST

START_TEST(a_short_swapchain_is_flagged)
{
	init_pipeline(MS, 3 * MS, get_steady_work, 2);
	set_manual_schedule(3, 0);
	run_pipeline(60);
	ck_assert_int_gt(pipeline.results[50].buffer_wait_ns, 0);
	ck_assert(pipeline.results[50].flags & FPX_FRAME_CHAIN_TOO_SHORT);

	struct fpx_plane_info info = { .size = sizeof(info) };
	assert_success(fpx_plane_get_info(pipeline.plane, &info));
	ck_assert_uint_eq(info.buffers_needed, 4);
}
END_TEST

START_TEST(figure_27_a_tight_schedule_stutters_once_a_second)
{
	int stutters = 0;

	init_pipeline(14 * MS, MS, get_glitch_work, 3);
	set_manual_schedule(2, 0);
	run_pipeline(660);
	for (int i = 60; i < 660; i++)
		stutters += pipeline.results[i].miss_cause && !pipeline.results[i - 1].miss_cause;
	ck_assert_int_eq(stutters, 10);
}
END_TEST

START_TEST(figure_28_automatic_pacing_absorbs_the_glitch)
{
	init_pipeline(14 * MS, MS, get_glitch_work, 4);
	run_pipeline(1800);
	ck_assert_int_eq(count_misses_in_range(95, 1800), 0);
	ck_assert_int_le(get_mean_latency(95, 1800), 39 * MS);
	ck_assert_uint_eq(pipeline.frames[1799].refresh - pipeline.frames[95].refresh, 1799 - 95);
}
END_TEST

START_TEST(automatic_pacing_absorbs_a_recurring_overload)
{
	init_pipeline(14 * MS, MS, get_spike_work, 5);
	run_pipeline(1800);
	ck_assert_int_eq(count_misses_in_range(360, 1800), 0);
	ck_assert_int_le(get_mean_latency(360, 1800), 70 * MS);
}
END_TEST

static const int64_t bottlenecks_us[] = { 16800, 17500, 20000, 30000, 33333, 45000 };

START_TEST(queueing_behind_a_slow_stage_is_not_counted_as_work)
{
	saturating_ns = bottlenecks_us[_i] * US;
	init_pipeline(10 * MS, MS, get_saturating_work, 8);
	run_pipeline(4000);

	int64_t work_ns = 13 * MS + saturating_ns;
	int64_t elapsed_ns = pipeline.frames[1999].display_ns - pipeline.frames[999].display_ns;
	ck_assert_int_le(get_mean_latency(1000, 2000), work_ns + 25 * MS);
	ck_assert_int_le(elapsed_ns, 1000 * saturating_ns * 103 / 100);
	ck_assert_int_le(count_misses_in_range(1000, 2000), 10);

	/* The rate and the latency recover when the slow stage becomes fast again. */
	ck_assert_uint_eq(pipeline.frames[3999].refresh - pipeline.frames[2100].refresh,
	                  3999 - 2100);
	ck_assert_int_le(get_mean_latency(3900, 4000), 29 * MS);
}
END_TEST

START_TEST(a_pipeline_falls_back_and_returns)
{
	saturating_ns = 22 * MS;
	init_pipeline(10 * MS, MS, get_saturating_work, 6);
	assert_success(fpx_set_rate_fallback(pipeline.plane, 33333));
	run_pipeline(4000);

	int uses_fallback_rate = 0;
	for (int i = 1000; i < 2000; i++)
		uses_fallback_rate += !!(pipeline.frames[i].flags & FPX_FRAME_RATE_FALLBACK);
	ck_assert_int_gt(uses_fallback_rate, 950);
	assert_near(pipeline.frames[3999].interval_ns, 16667 * US, US);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_test(tests, figure_9_lengths_map_to_whole_refreshes);
	tcase_add_loop_test(tests, figures_17_and_26_calculate_a_schedule, 0, COUNT(calculations));
	tcase_add_loop_test(tests, figures_21_to_25_have_their_margins, 0, COUNT(margin_cases));
	tcase_add_test(tests, a_short_swapchain_is_flagged);
	tcase_add_test(tests, figure_27_a_tight_schedule_stutters_once_a_second);
	tcase_add_test(tests, figure_28_automatic_pacing_absorbs_the_glitch);
	tcase_add_test(tests, automatic_pacing_absorbs_a_recurring_overload);
	tcase_add_loop_test(tests, queueing_behind_a_slow_stage_is_not_counted_as_work, 0,
	                    COUNT(bottlenecks_us));
	tcase_add_test(tests, a_pipeline_falls_back_and_returns);
}
