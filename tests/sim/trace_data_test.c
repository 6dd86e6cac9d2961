/* GPU times and spans that a client adds after a frame's result. */
#include "tests/sim/sim.h"

#define FRAME_COUNT 80

static void add_trace_data(struct fpx_plane *plane, int64_t token)
{
	assert_success(fpx_set_gpu_times(plane, token, token, 2 * token));
	assert_success(fpx_mark_span(plane, token, "late", token, 3 * token));
}

static const int lags[] = { 0, 1, 3, TRACE_DATA_SLOTS - 2 };

/* Even iterations end by destroying the plane, and odd ones by leaving it idle. */
START_TEST(late_data_reaches_every_trace_record)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	int lag = lags[_i / 2];

	for (int token = 1; token <= FRAME_COUNT + lag; token++) {
		if (token <= FRAME_COUNT)
			wait_for_result(plane, run_frame(plane, MS).token);
		if (token > lag)
			add_trace_data(plane, token - lag);
	}
	if (_i % 2)
		sim_sleep(2 * SECOND);
	else
		fpx_plane_destroy(plane);

	ck_assert_uint_eq(sim.trace_page.frames.written, FRAME_COUNT);
	for (int64_t token = 1; token <= FRAME_COUNT; token++) {
		struct trace_record entry;
		struct fpx_span span;

		ck_assert(trace_ring_read(&sim.trace_page.frames, (uint64_t)token - 1, &entry));
		ck_assert_int_eq(entry.gpu_begin_ns, token);
		ck_assert_int_eq(entry.gpu_end_ns, 2 * token);
		ck_assert_uint_eq(entry.span_count, 1);
		ck_assert(trace_ring_read(&sim.trace_page.spans, entry.first_span, &span));
		ck_assert_int_eq(span.end_ns, 3 * token);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, late_data_reaches_every_trace_record, 0, 2 * COUNT(lags));
}
