/* Passed data, fluxes, cycle buffers and load. Each must behave the same in every layout. */
#include "tests/pipeline/fixture.h"

#include <math.h>

static struct fpx_flux *fluxes[2];
static struct fpx_cycle_buffer *cycle_buffer;

static int log_passed_data(struct fpx_stage_call *call)
{
	return log_value(call, *(int64_t *)call->data);
}

static int add_one(struct fpx_stage_call *call)
{
	++*(int64_t *)call->data;
	return call->number == 5 ? fpx_channel_pass_data(call->channel) : 0;
}

static int add_ten(struct fpx_stage_call *call)
{
	*(int64_t *)call->data += 10;
	return 0;
}

START_TEST(data_flows_only_downstream_and_only_when_passed)
{
	/* Passed by the application on frames 2 and 4, and by CULL on 5. */
	static const int64_t expected_values[] = { 0, 2011, 2011, 4011, 4012, 4012 };

	fixture_create(layouts[_i]);

	struct fpx_channel *channel = fixture_add_channel(
		fixture.pipe, (struct fpx_channel_options){ .cull = add_one,
	                                                    .lpoint = add_ten,
	                                                    .draw = log_passed_data,
	                                                    .data_size = sizeof(int64_t) });
	int64_t *data = fpx_channel_data(channel);

	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	for (int number = 1; number <= COUNT(expected_values); number++) {
		if (number == 2 || number == 4)
			ASSERT_SUCCESS(fpx_channel_pass_data(channel));
		*data = 1000 * number;
		ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	}
	fixture_run_frames(0);
	for (int i = 0; i < COUNT(expected_values); i++)
		ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, i)->value, expected_values[i]);
	ck_assert_int_eq(*data, 1000 * COUNT(expected_values));
	fixture_destroy();
}
END_TEST

START_TEST(an_inactive_channel_retains_passed_data)
{
	fixture_create("draw=process");

	struct fpx_channel *channel = fixture_add_channel(
		fixture.pipe, (struct fpx_channel_options){ .draw = log_passed_data,
	                                                    .data_size = sizeof(int64_t) });

	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	*(int64_t *)fpx_channel_data(channel) = 7;
	ASSERT_SUCCESS(fpx_channel_pass_data(channel));
	ASSERT_SUCCESS(fpx_channel_set_active(channel, 0));
	fixture_run_frames(1);
	ASSERT_SUCCESS(fpx_channel_set_active(channel, 1));
	fixture_run_frames(1);
	ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, 0)->call.number, 2);
	ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, 0)->value, 7);
	fixture_destroy();
}
END_TEST

static int64_t read_flux(struct fpx_flux *flux)
{
	int64_t value = -1;

	return fpx_flux_read(flux, &value) ? -1 : value;
}

static int write_flux(struct fpx_flux *flux, int64_t value)
{
	return fpx_flux_write(flux, &value);
}

static void create_fluxes(struct fpx_flux_options options)
{
	options.size = sizeof(options);
	for (int i = 0; i < COUNT(fluxes); i++)
		ASSERT_SUCCESS(
			fpx_flux_create(fixture.pipeline, sizeof(int64_t), &options, &fluxes[i]));
}

/* After blocking, logs the passed data, the flux and the cycle buffer of its own frame. */
static int block_then_read_data(struct fpx_stage_call *call)
{
	int error = log_and_block(call);
	int64_t value = *(int64_t *)call->data * 10000 + read_flux(fluxes[0]) * 100 +
	                *(int64_t *)fpx_cycle_buffer_data(cycle_buffer);

	return error ? error : log_value(call, value);
}

START_TEST(slow_isect_and_dbase_delay_no_frame)
{
	const int frame_count = 40;

	fixture_create(layouts[_i]);
	create_fluxes((struct fpx_flux_options){ 0 });
	ASSERT_SUCCESS(fpx_cycle_buffer_create(fixture.pipeline, sizeof(int64_t), &cycle_buffer));
	for (uint32_t stage = FPX_STAGE_ISECT; stage < STAGE_COUNT; stage++)
		fixture_set_stage(stage,
		                  (struct fpx_stage_options){ .run = block_then_read_data,
		                                              .data_size = sizeof(int64_t) });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	for (int number = 1; number <= frame_count; number++) {
		for (uint32_t stage = FPX_STAGE_ISECT; stage < STAGE_COUNT; stage++) {
			*(int64_t *)fpx_pipeline_stage_data(fixture.pipeline, stage) = number;
			if (number <= 3)
				ASSERT_SUCCESS(
					fpx_pipeline_pass_stage_data(fixture.pipeline, stage));
		}
		ASSERT_SUCCESS(write_flux(fluxes[0], number));
		*(int64_t *)fpx_cycle_buffer_data(cycle_buffer) = number;
		ASSERT_SUCCESS(fpx_cycle_buffer_changed(cycle_buffer));
		ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	}
	ck_assert_int_le(wait_for_statistics(fixture.plane, frame_count).result, FPX_FRAME_LATE);
	fixture.log->first_blocked_frame = INT64_MAX;
	fixture_run_frames(0);
	fixture_run_frames(1);
	for (uint32_t stage = FPX_STAGE_ISECT; stage < STAGE_COUNT; stage++) {
		ck_assert_int_eq(count_entries(stage), 4);
		ck_assert_int_eq(wait_for_entry(stage, 1)->value, 10101);
		ck_assert_int_eq(wait_for_entry(stage, 3)->call.number, frame_count + 1);
		ck_assert_int_eq(wait_for_entry(stage, 3)->value, 30000 + frame_count * 101);
	}
	fixture_destroy();
}
END_TEST

static int write_double(struct fpx_stage_call *call)
{
	return write_flux(fluxes[1], 2 * call->number);
}

static int log_fluxes(struct fpx_stage_call *call)
{
	/* Lets the stages before it run ahead. */
	sleep_until(get_time_ns() + 10 * MILLISECOND);
	return log_value(call, read_flux(fluxes[0]) * 100 + read_flux(fluxes[1]));
}

START_TEST(a_flux_gives_each_stage_its_own_frame)
{
	const int64_t initial = 77;

	fixture_create(layouts[_i]);
	create_fluxes((struct fpx_flux_options){ .initial = &initial });
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .cull = write_double,
	                                                                .draw = log_fluxes });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	for (int number = 1; number <= FRAME_COUNT; number++) {
		for (int rewrite = 50; number % 2 == 0 && rewrite >= 0; rewrite--)
			ASSERT_SUCCESS(write_flux(fluxes[0], number + rewrite));
		ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	}
	fixture_run_frames(0);
	for (int number = 1; number <= FRAME_COUNT; number++)
		ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, number - 1)->value,
		                 (number == 1 ? initial : number / 2 * 2) * 100 + 2 * number);
	fixture_destroy();
}
END_TEST

START_TEST(only_complete_writes_are_read_and_a_reader_keeps_its_buffer)
{
	const void *read_data;
	void *write_data;
	int open_write_count = 0;

	fixture_create(NULL);
	create_fluxes((struct fpx_flux_options){ 0 });
	ASSERT_SUCCESS(fpx_flux_begin_write(fluxes[0], &write_data));
	*(int64_t *)write_data = 5;
	ck_assert_int_eq(read_flux(fluxes[0]), 0);
	ASSERT_SUCCESS(fpx_flux_end_write(fluxes[0], write_data));
	ASSERT_ERROR(fpx_flux_end_write(fluxes[0], write_data), -EINVAL, "fpx_flux_begin_write");

	ASSERT_SUCCESS(fpx_flux_begin_read(fluxes[0], &read_data));
	for (int i = 0; i < 100; i++)
		ASSERT_SUCCESS(write_flux(fluxes[0], i));
	ck_assert_int_eq(*(const int64_t *)read_data, 5);
	ASSERT_ERROR(fpx_flux_end_read(fluxes[1], read_data), -EINVAL, "fpx_flux_begin_read");
	ASSERT_SUCCESS(fpx_flux_end_read(fluxes[0], read_data));

	while (!fpx_flux_begin_write(fluxes[0], &write_data))
		open_write_count++;
	ck_assert_int_ge(open_write_count, 16);
	ASSERT_ERROR(write_flux(fluxes[0], 1), -ENOBUFS, "end each");
	ck_assert_int_eq(read_flux(fluxes[0]), 99);
	fixture_destroy();
}
END_TEST

static int count_push(struct fpx_flux *flux, void *count)
{
	(void)flux;
	++*(int *)count;
	return 0;
}

START_TEST(a_sync_group_publishes_together_at_the_next_frame)
{
	static const int64_t expected_values[] = { 0, 102, 102, 304, 504 };
	struct fpx_sync_group *group;
	int push_count = 0;

	fixture_create(layouts[_i]);
	ASSERT_SUCCESS(fpx_sync_group_create(fixture.pipeline, &group));
	create_fluxes((struct fpx_flux_options){ .group = group, .flags = FPX_FLUX_PUSH });
	ASSERT_SUCCESS(fpx_flux_add_dependant(fluxes[1], count_push, &push_count));
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .draw = log_fluxes });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));

	ASSERT_SUCCESS(write_flux(fluxes[0], 1));
	ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	ASSERT_SUCCESS(write_flux(fluxes[1], 2));
	ASSERT_SUCCESS(fpx_sync_group_ready(group));
	/* This write follows fpx_sync_group_ready(), so the next frame must not include it. */
	ASSERT_SUCCESS(write_flux(fluxes[0], 3));
	ck_assert_int_eq(read_flux(fluxes[1]), 0);
	ck_assert_int_eq(push_count, 0);
	ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	ck_assert_int_eq(push_count, 1);
	ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	ASSERT_SUCCESS(write_flux(fluxes[1], 4));
	ASSERT_SUCCESS(fpx_sync_group_enable(group, 0));
	ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	ASSERT_SUCCESS(write_flux(fluxes[0], 5));
	ck_assert_int_eq(read_flux(fluxes[0]), 5);
	fixture_run_frames(1);
	for (int i = 0; i < COUNT(expected_values); i++)
		ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, i)->value, expected_values[i]);
	fixture_destroy();
}
END_TEST

static int write_successor(struct fpx_flux *flux, void *other)
{
	return write_flux(other, read_flux(flux) + 1);
}

START_TEST(push_mode_runs_dependants)
{
	fixture_create(NULL);
	create_fluxes((struct fpx_flux_options){ 0 });
	ASSERT_SUCCESS(fpx_flux_add_dependant(fluxes[0], write_successor, fluxes[1]));
	ASSERT_SUCCESS(fpx_flux_add_dependant(fluxes[1], write_successor, fluxes[0]));
	ASSERT_SUCCESS(write_flux(fluxes[0], 10));
	ck_assert_int_eq(read_flux(fluxes[1]), 0);
	ASSERT_SUCCESS(fpx_flux_run_dependants(fluxes[0]));
	ck_assert_int_eq(read_flux(fluxes[1]), 11);
	ASSERT_SUCCESS(fpx_flux_set_push(fluxes[0], 1));
	ASSERT_SUCCESS(write_flux(fluxes[0], 20));
	ck_assert_int_eq(read_flux(fluxes[1]), 21);
	ASSERT_SUCCESS(fpx_flux_set_push(fluxes[1], 1));
	ASSERT_ERROR(write_flux(fluxes[0], 30), -ELOOP, "loop");
	fixture_destroy();
}
END_TEST

static int log_cycle_buffer(struct fpx_stage_call *call)
{
	const int64_t *data = fpx_cycle_buffer_data(cycle_buffer);

	sleep_until(get_time_ns() + 10 * MILLISECOND);
	return log_value(call, (data[0] * 100 + data[1]) * 100 +
	                               fpx_pipeline_get_cycle_index(call->pipeline));
}

START_TEST(a_cycle_buffer_propagates_changes_to_later_frames)
{
	int indices[FRAME_COUNT + 1] = { -1 };

	fixture_create(layouts[_i]);
	ASSERT_SUCCESS(
		fpx_cycle_buffer_create(fixture.pipeline, 2 * sizeof(int64_t), &cycle_buffer));
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .draw = log_cycle_buffer });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	for (int number = 1; number <= FRAME_COUNT; number++) {
		indices[number] = fpx_pipeline_get_cycle_index(fixture.pipeline);
		ck_assert_int_ne(indices[number], indices[number - 1]);
		if (number == 1 || number % 3 == 0) {
			((int64_t *)fpx_cycle_buffer_data(cycle_buffer))[number > 1] = number;
			ASSERT_SUCCESS(fpx_cycle_buffer_changed(cycle_buffer));
		}
		ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	}
	fixture_run_frames(0);
	for (int number = 1; number <= FRAME_COUNT; number++)
		ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, number - 1)->value,
		                 (100 + number / 3 * 3) * 100 + indices[number]);
	fixture_destroy();
}
END_TEST

static int report_draw_time(struct fpx_stage_call *call)
{
	call->draw_ns = ((const int *)call->context)[call->number - 1] * MILLISECOND;
	return log_call(call);
}

static struct fpx_channel *start_with_draw_times(const char *layout, const int *draw_times_ms,
                                                 struct fpx_stress_filter filter)
{
	fixture_create(layout);

	struct fpx_channel *channel = fixture_add_channel(
		fixture.pipe, (struct fpx_channel_options){ .cull = log_call,
	                                                    .draw = report_draw_time,
	                                                    .context = (void *)draw_times_ms });

	filter.size = sizeof(filter);
	ASSERT_SUCCESS(fpx_channel_set_stress_filter(channel, &filter));
	ASSERT_SUCCESS(fpx_set_video_rate(fixture.plane, 60));
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	return channel;
}

static struct fpx_channel_load run_frame_and_get_load(struct fpx_channel *channel)
{
	struct fpx_channel_load load = { .size = sizeof(load) };

	fixture_run_frames(1);
	ASSERT_SUCCESS(fpx_channel_get_load(channel, &load));
	return load;
}

START_TEST(stress_follows_load)
{
	static const int draw_times_ms[] = { 15, 15, 10, 5, 100, 1 };
	static const double expected_stresses[] = { 1, 1.9, 2.8, 2.8, 2.5, 4 };
	struct fpx_channel *channel = start_with_draw_times(
		layouts[_i], draw_times_ms,
		(struct fpx_stress_filter){ .low = 0.5, .high = 0.8, .scale = 1, .max_stress = 4 });

	for (int i = 0; i < 5; i++) {
		struct fpx_channel_load load = run_frame_and_get_load(channel);

		ck_assert_int_eq(load.number, i + 1);
		ck_assert_double_eq_tol(load.load, draw_times_ms[i] * 0.06, 1e-9);
		ck_assert_double_eq_tol(load.stress, expected_stresses[i + 1], 1e-9);
		ck_assert_double_eq_tol(wait_for_entry(FPX_STAGE_CULL, i)->call.stress,
		                        expected_stresses[i], 1e-9);
	}
	ASSERT_SUCCESS(fpx_channel_set_stress(channel, 1.01));
	ck_assert_double_eq(run_frame_and_get_load(channel).stress, 1);
	fixture_destroy();
}
END_TEST

START_TEST(the_area_drawn_is_divided_by_load_outside_its_band)
{
	/* With half of a 20 Hz frame, 25 ms is a load of 1. */
	static const int draw_times_ms[] = { 50, 23, 20, 500, 1 };
	static const double expected_areas[] = { 1, 0.5, 0.5, 0.625, 0.25, 1 };
	struct fpx_channel *channel = start_with_draw_times(
		"draw=process", draw_times_ms, (struct fpx_stress_filter){ .share = 0.5 });

	ASSERT_SUCCESS(fpx_set_field_rate(fixture.plane, 3));
	for (int i = 0; i < COUNT(draw_times_ms); i++) {
		ck_assert_double_eq_tol(run_frame_and_get_load(channel).resolution_scale,
		                        sqrt(expected_areas[i + 1]), 1e-9);
		ck_assert_double_eq_tol(wait_for_entry(FPX_STAGE_DRAW, i)->call.resolution_scale,
		                        sqrt(expected_areas[i]), 1e-9);
	}
	fixture_destroy();
}
END_TEST

START_TEST(load_is_measured_by_default)
{
	fixture_create(NULL);
	create_fluxes((struct fpx_flux_options){ 0 });

	struct fpx_channel *channel = fixture_add_channel(
		fixture.pipe, (struct fpx_channel_options){ .draw = log_fluxes });

	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ck_assert_double_ge(run_frame_and_get_load(channel).load, 0.59);
	fixture_destroy();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, data_flows_only_downstream_and_only_when_passed, 0,
	                    LAYOUT_COUNT);
	tcase_add_test(tests, an_inactive_channel_retains_passed_data);
	tcase_add_loop_test(tests, slow_isect_and_dbase_delay_no_frame, 1, 3);
	tcase_add_loop_test(tests, a_flux_gives_each_stage_its_own_frame, 0, LAYOUT_COUNT);
	tcase_add_test(tests, only_complete_writes_are_read_and_a_reader_keeps_its_buffer);
	tcase_add_loop_test(tests, a_sync_group_publishes_together_at_the_next_frame, 0, 3);
	tcase_add_test(tests, push_mode_runs_dependants);
	tcase_add_loop_test(tests, a_cycle_buffer_propagates_changes_to_later_frames, 0, 3);
	tcase_add_loop_test(tests, stress_follows_load, 0, 3);
	tcase_add_test(tests, the_area_drawn_is_divided_by_load_outside_its_band);
	tcase_add_test(tests, load_is_measured_by_default);
}
