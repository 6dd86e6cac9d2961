/* Rates, sync, frame, the time stamp, phases, and where and when stages run. */
#include "tests/pipeline/fixture.h"

#include <string.h>

START_TEST(rates_round_to_whole_fields)
{
	static const double rates[] = { 60, 30, 20, 15, 12, 10, 8.57, 7.5, 6.67, 6 };

	fixture_create_without_pipe(NULL);
	ck_assert_double_eq(fpx_pipeline_set_frame_rate(fixture.pipeline, 30), -1);
	ck_assert_double_eq(fpx_pipeline_get_frame_rate(fixture.pipeline), -1);
	fixture.plane = fixture_add_plane(0);
	ASSERT_SUCCESS(fpx_pipeline_add_pipe(fixture.pipeline, fixture.plane, NULL, NULL));
	ck_assert_double_eq_tol(fpx_get_video_rate(fixture.plane), 60, 0.01);
	for (int i = 0; i < COUNT(rates); i++) {
		struct fpx_plane_info info = { .size = sizeof(info) };

		ck_assert_double_eq_tol(fpx_pipeline_set_frame_rate(fixture.pipeline, rates[i]),
		                        rates[i], 0.01);
		ASSERT_SUCCESS(fpx_plane_get_info(fixture.plane, &info));
		ck_assert_int_eq(info.fields, i + 1);
	}
	ck_assert_double_eq_tol(fpx_pipeline_set_frame_rate(fixture.pipeline, 33), 30, 0.01);
	ASSERT_ERROR((int)fpx_pipeline_set_frame_rate(fixture.pipeline, 0), -1,
	             "frame rate must be");
	ASSERT_SUCCESS(fpx_set_field_rate(fixture.plane, 3));
	ck_assert_double_eq_tol(fpx_pipeline_get_frame_rate(fixture.pipeline), 20, 0.01);
	ASSERT_SUCCESS(fpx_set_video_rate(fixture.plane, 72));
	ck_assert_double_eq(fpx_pipeline_get_frame_rate(fixture.pipeline), 24);

	ASSERT_SUCCESS(fpx_set_video_clock(fixture.plane, 1000000));
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ck_assert_int_lt(fpx_get_video_clock(fixture.plane), 1000000);
	fixture_destroy();
}
END_TEST

START_TEST(sync_and_traversal_happen_once_a_frame)
{
	fixture_create(layouts[_i]);
	fixture_add_channel(fixture.pipe,
	                    (struct fpx_channel_options){ .app = log_call, .draw = log_call });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ck_assert_int_eq(fpx_pipeline_get_frame_count(fixture.pipeline), 0);

	ck_assert_int_eq(fpx_pipeline_frame(fixture.pipeline), 1);
	ck_assert_int_eq(count_entries(FPX_STAGE_APP), 1);

	ck_assert_int_eq(fpx_pipeline_sync(fixture.pipeline), 1);
	ck_assert_int_eq(count_entries(FPX_STAGE_APP), 2);
	ck_assert_int_eq(fpx_pipeline_sync(fixture.pipeline), 1);
	ASSERT_SUCCESS(fpx_pipeline_app_frame(fixture.pipeline));
	ck_assert_int_eq(fpx_pipeline_frame(fixture.pipeline), 2);

	ASSERT_SUCCESS(fpx_pipeline_app_frame(fixture.pipeline));
	ck_assert_int_eq(count_entries(FPX_STAGE_APP), 3);
	ck_assert_int_eq(wait_for_entry(FPX_STAGE_APP, 2)->frame.token, 0);
	fixture_run_frames(1);
	ck_assert_int_eq(fpx_pipeline_get_frame_count(fixture.pipeline), 3);
	ck_assert_int_eq(count_entries(FPX_STAGE_APP), 3);
	for (int i = 0; i < 3; i++) {
		ck_assert_int_eq(wait_for_entry(FPX_STAGE_APP, i)->call.number, i + 1);
		ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, i)->frame.token, i + 1);
	}
	fixture_destroy();
}
END_TEST

static int log_time_flux(struct fpx_stage_call *call)
{
	int64_t time_ns = 0;
	int error = fpx_flux_read(fpx_pipeline_get_time_flux(call->pipeline), &time_ns);

	if (fpx_pipeline_get_time_stamp(call->pipeline) != call->time_stamp_ns)
		return -EBADMSG;
	return error ? error : log_value(call, time_ns);
}

static int copy_time(struct fpx_flux *flux, void *copy)
{
	return fpx_flux_read(flux, copy);
}

START_TEST(the_time_stamp_is_the_display_time_unless_set)
{
	int64_t pushed_time_ns = 0;

	fixture_create(layouts[_i]);
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .draw = log_time_flux });
	ASSERT_SUCCESS(fpx_flux_add_dependant(fpx_pipeline_get_time_flux(fixture.pipeline),
	                                      copy_time, &pushed_time_ns));
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));

	ASSERT_SUCCESS(fpx_pipeline_set_time_stamp(fixture.pipeline, 111));
	ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	ASSERT_SUCCESS(fpx_pipeline_sync(fixture.pipeline));
	ASSERT_SUCCESS(fpx_pipeline_set_time_stamp(fixture.pipeline, 222));
	ck_assert_int_eq(pushed_time_ns, 222);
	fixture_run_frames(2);

	int64_t display_ns = wait_for_statistics(fixture.plane, 3).display_ns;
	int64_t expected[] = { 111, 222, display_ns };

	for (int i = 0; i < COUNT(expected); i++) {
		ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, i)->call.time_stamp_ns,
		                 expected[i]);
		ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, i)->value, expected[i]);
	}
	ck_assert_int_eq(fpx_pipeline_get_time_stamp(fixture.pipeline), display_ns);
	ck_assert_int_eq(pushed_time_ns, display_ns);
	fixture_destroy();
}
END_TEST

static int init_local(struct fpx_stage_call *call)
{
	call->local = &fixture.log->entries[call->stage];
	return log_call(call);
}

static const struct fpx_span *find_span(const struct fpx_frame_statistics *statistics,
                                        uint32_t stage)
{
	for (uint32_t i = 0; i < statistics->span_count; i++)
		if (!strcmp(statistics->spans[i].name, fpx_stage_name(stage)))
			return &statistics->spans[i];
	ck_abort_msg("there is no span for %s", fpx_stage_name(stage));
}

/*
 * For each layout, one character for each stage: 'a' for the application thread, 't' for a worker
 * thread, 'p' for a process, or '<' for the same thread as the previous stage.
 */
static const char *const expected_modes[] = { "aaaaaa", "tttttt", "pppppp",
	                                      "ap<<pa", "aaapat", "ap<taa" };

static void assert_execution_mode(uint32_t stage, char mode)
{
	const struct log_entry *init = wait_for_entry(stage, 0);

	if (mode == '<')
		ck_assert_int_eq(init->tid, wait_for_entry(stage - 1, 0)->tid);
	else
		ck_assert_int_eq(mode, init->pid != getpid()   ? 'p'
		                       : init->tid != gettid() ? 't'
		                                               : 'a');
	for (uint32_t other = 0; strchr("tp", mode) && other < stage; other++)
		ck_assert_int_ne(init->tid, wait_for_entry(other, 0)->tid);
	ck_assert_int_eq(count_entries(stage), 3);
	for (int i = 1; i < 3; i++) {
		ck_assert_int_eq(wait_for_entry(stage, i)->tid, init->tid);
		ck_assert_ptr_eq(wait_for_entry(stage, i)->call.local,
		                 &fixture.log->entries[stage]);
	}
}

START_TEST(stages_follow_the_layout_and_record_spans)
{
	fixture_create(layouts[_i]);
	for (uint32_t stage = 0; stage < STAGE_COUNT; stage++)
		fixture_set_stage(stage, (struct fpx_stage_options){ .init = init_local,
		                                                     .run = log_call,
		                                                     .cleanup = log_call });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ck_assert_int_eq(fixture.log->length, STAGE_COUNT);
	fixture_run_frames(1);

	struct fpx_frame_statistics statistics = wait_for_statistics(fixture.plane, 1);
	fixture_destroy();
	for (uint32_t stage = 0; stage < STAGE_COUNT; stage++) {
		const struct fpx_span *span = find_span(&statistics, stage);
		const struct log_entry *run = wait_for_entry(stage, 1);

		assert_execution_mode(stage, expected_modes[_i][stage]);
		ck_assert_int_eq(run->frame.token, 1);
		ck_assert(span->begin_ns <= run->time_ns && run->time_ns <= span->end_ns);
		if (stage && stage <= FPX_STAGE_DRAW)
			ck_assert_int_le(find_span(&statistics, stage - 1)->end_ns, span->begin_ns);
	}
	ck_assert_int_le(find_span(&statistics, FPX_STAGE_DRAW)->end_ns, statistics.present_ns);
}
END_TEST

START_TEST(channels_run_in_order_and_pipes_present_together)
{
	struct fpx_plane *planes[2];
	struct fpx_channel *channels[2][3];
	int draw_counts[2] = { 0 };

	fixture_create_without_pipe(layouts[_i]);
	for (int pipe_index = 0; pipe_index < 2; pipe_index++) {
		planes[pipe_index] = fixture_add_plane(0);
		ASSERT_SUCCESS(fpx_pipeline_add_pipe(fixture.pipeline, planes[pipe_index], NULL,
		                                     &fixture.pipe));
		for (int channel_index = 0; channel_index < 3; channel_index++)
			channels[pipe_index][channel_index] = fixture_add_channel(
				fixture.pipe, (struct fpx_channel_options){ .draw = log_call });
	}
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	for (int i = 0; i < FRAME_COUNT; i++)
		ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	ASSERT_SUCCESS(fpx_channel_set_active(channels[0][2], 0));
	ASSERT_SUCCESS(fpx_channel_set_active(channels[1][2], 0));
	fixture_run_frames(1);

	ck_assert_int_eq(count_entries(FPX_STAGE_DRAW), 2 * (3 * FRAME_COUNT + 2));
	for (int i = 0; i < 2 * (3 * FRAME_COUNT + 2); i++) {
		const struct log_entry *draw = wait_for_entry(FPX_STAGE_DRAW, i);
		uint32_t pipe_index = draw->call.pipe_index;
		struct fpx_frame_statistics other =
			wait_for_statistics(planes[!pipe_index], draw->call.number);

		ck_assert_ptr_eq(draw->call.plane, planes[pipe_index]);
		ck_assert_ptr_eq(draw->call.channel,
		                 channels[pipe_index][draw_counts[pipe_index] % 3]);
		ck_assert_int_eq(draw->call.number, draw_counts[pipe_index]++ / 3 + 1);
		ck_assert_int_eq(draw->frame.refresh, other.target_refresh);
		ck_assert_int_le(draw->time_ns, other.present_ns);
	}
	fixture_destroy();
}
END_TEST

static int log_frames_ahead(struct fpx_stage_call *call)
{
	sleep_until(get_time_ns() + 20 * MILLISECOND);
	return log_value(call, fpx_pipeline_get_frame_count(call->pipeline) - call->number);
}

START_TEST(free_run_is_the_default_and_shows_every_frame_in_lock_step)
{
	fixture_create("cull=thread,draw=process");
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .draw = log_frames_ahead });
	ck_assert_int_eq(fpx_pipeline_get_phase(fixture.pipeline), FPX_PHASE_FREE_RUN);
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	fixture_run_frames(FRAME_COUNT);
	for (int i = 0; i < FRAME_COUNT; i++) {
		ck_assert_int_le(wait_for_entry(FPX_STAGE_DRAW, i)->value, 2);
		ck_assert_int_le(wait_for_statistics(fixture.plane, i + 1).result, FPX_FRAME_LATE);
	}

	ASSERT_SUCCESS(fpx_pipeline_set_phase(fixture.pipeline, FPX_PHASE_LIMIT));
	ck_assert_int_eq(fpx_pipeline_get_phase(fixture.pipeline), FPX_PHASE_LIMIT);
	ASSERT_SUCCESS(fpx_set_field_rate(fixture.plane, 4));
	fixture_run_frames(2);
	ck_assert_int_ge(wait_for_statistics(fixture.plane, FRAME_COUNT + 2).origin_ns -
	                         wait_for_statistics(fixture.plane, FRAME_COUNT + 1).origin_ns,
	                 66 * MILLISECOND);
	fixture_destroy();
}
END_TEST

/* Delays frame 2 until 1 ms after its third frame boundary. */
static int cull_late_once(struct fpx_stage_call *call)
{
	if (call->number == 2)
		sleep_until(call->frame->origin_ns + 3 * call->frame->interval_ns + MILLISECOND);
	return 0;
}

START_TEST(under_lock_a_separate_draw_starts_on_a_boundary)
{
	static const int min_interval_counts[] = { 2, 4 };

	fixture_create("cull=thread,draw=process");
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .cull = cull_late_once,
	                                                                .draw = log_call });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ASSERT_SUCCESS(fpx_pipeline_set_phase(fixture.pipeline, FPX_PHASE_LOCK));
	ASSERT_SUCCESS(fpx_set_frame_interval(fixture.plane, 33333, 3));
	fixture_run_frames(2);
	for (int i = 0; i < 2; i++) {
		const struct log_entry *draw = wait_for_entry(FPX_STAGE_DRAW, i);

		ck_assert_int_ge(draw->time_ns,
		                 draw->frame.origin_ns +
		                         min_interval_counts[i] * draw->frame.interval_ns);
	}
	fixture_destroy();
}
END_TEST

static int draw_past_the_deadline(struct fpx_stage_call *call)
{
	sleep_until(call->frame->display_ns + MILLISECOND);
	return log_call(call);
}

START_TEST(under_lock_a_late_second_pipe_waits_for_the_boundary_too)
{
	struct fpx_plane *second;
	struct fpx_pipe *pipe;

	fixture_create(NULL);
	second = fixture_add_plane(0);
	ASSERT_SUCCESS(fpx_pipeline_add_pipe(fixture.pipeline, second, NULL, &pipe));
	fixture_add_channel(pipe, (struct fpx_channel_options){ .draw = draw_past_the_deadline });
	ASSERT_SUCCESS(fpx_pipeline_set_phase(fixture.pipeline, FPX_PHASE_LOCK));
	ASSERT_SUCCESS(fpx_set_field_rate(fixture.plane, 4));
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	fixture_run_frames(1);

	int64_t refresh_offset = (int64_t)(wait_for_statistics(second, 2).target_refresh -
	                                   wait_for_statistics(fixture.plane, 1).target_refresh);
	ck_assert(refresh_offset > 0 && refresh_offset % 4 == 0);
	fixture_destroy();
}
END_TEST

static const uint32_t spin_phases[] = { FPX_PHASE_LOCK, FPX_PHASE_FLOAT };

START_TEST(spin_draw_repeats_a_frame_while_cull_is_blocked)
{
	fixture_create("cull=thread,draw=process");
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .cull = log_and_block,
	                                                                .draw = log_call });
	ASSERT_SUCCESS(fpx_pipeline_set_phase(fixture.pipeline, spin_phases[_i] | FPX_SPIN_DRAW));
	ck_assert_int_eq(fpx_pipeline_get_phase(fixture.pipeline), spin_phases[_i] | FPX_SPIN_DRAW);
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	fixture.log->first_blocked_frame = 2;
	for (int i = 0; i < 3; i++)
		ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	for (int i = 1; i <= 3; i++) {
		const struct log_entry *redraw = wait_for_entry(FPX_STAGE_DRAW, i);

		ck_assert_int_eq(redraw->call.number, 1);
		ck_assert_int_eq(redraw->call.flags, FPX_CALL_REDRAW);
		ck_assert_int_gt(redraw->frame.refresh,
		                 wait_for_entry(FPX_STAGE_DRAW, i - 1)->frame.refresh);
		ck_assert_int_ne(wait_for_statistics(fixture.plane, redraw->frame.token).result,
		                 FPX_FRAME_NOT_SHOWN);
	}

	/* The blocked frames must be shown, and later frames must keep their original tokens. */
	fixture.log->first_blocked_frame = INT64_MAX;
	ASSERT_SUCCESS(fpx_pipeline_set_phase(fixture.pipeline, spin_phases[_i]));
	fixture_run_frames(2 * FRAME_COUNT);

	int64_t number = 0;
	const struct log_entry *draw = NULL;
	for (int i = 0; number < 3 + 2 * FRAME_COUNT; i++) {
		draw = wait_for_entry(FPX_STAGE_DRAW, i);
		number += !draw->call.flags;
		ck_assert_int_eq(draw->call.number, number);
		ck_assert_int_ne(wait_for_statistics(fixture.plane, draw->frame.token).result,
		                 FPX_FRAME_NOT_SHOWN);
	}
	ck_assert_int_eq(draw->frame.token,
	                 wait_for_entry(FPX_STAGE_CULL, 2 + 2 * FRAME_COUNT)->frame.token);
	fixture_destroy();
}
END_TEST

static const uint32_t non_spin_phases[] = { FPX_PHASE_LOCK, FPX_PHASE_FREE_RUN | FPX_SPIN_DRAW };

START_TEST(without_spin_draw_a_frame_is_drawn_once)
{
	fixture_create("draw=thread");
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .draw = log_call });
	ASSERT_SUCCESS(fpx_pipeline_set_phase(fixture.pipeline, non_spin_phases[_i]));
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	fixture_run_frames(1);
	for (int i = 0; i < 6; i++)
		ASSERT_SUCCESS(
			fpx_wait_frame_event(fixture.plane, FPX_EVENT_VBLANK, FPX_FOREVER, NULL));
	ck_assert_int_eq(count_entries(FPX_STAGE_DRAW), 1);
	fixture_destroy();
}
END_TEST

START_TEST(a_clock_only_pipeline_follows_the_display)
{
	fixture_create_without_pipe("draw=thread");
	ASSERT_SUCCESS(fpx_pipeline_add_pipe(
		fixture.pipeline, fixture_add_plane(FPX_PLANE_CLOCK_ONLY), NULL, &fixture.pipe));
	fixture_add_channel(fixture.pipe,
	                    (struct fpx_channel_options){ .app = log_call, .draw = log_call });
	ASSERT_SUCCESS(fpx_pipeline_set_phase(fixture.pipeline, FPX_PHASE_FLOAT));
	ck_assert_double_gt(fpx_pipeline_set_frame_rate(fixture.pipeline, 30), 0);
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	fixture_run_frames(3);
	for (int i = 0; i < 3; i++) {
		const struct log_entry *app = wait_for_entry(FPX_STAGE_APP, i);

		ck_assert_int_eq(app->frame.refresh % 2, 0);
		ck_assert_int_ge(app->time_ns, app->frame.origin_ns);
		ck_assert_ptr_null(wait_for_entry(FPX_STAGE_DRAW, i)->call.present);
	}
	fixture_destroy();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, rates_round_to_whole_fields);
	tcase_add_loop_test(tests, sync_and_traversal_happen_once_a_frame, 0, 3);
	tcase_add_loop_test(tests, the_time_stamp_is_the_display_time_unless_set, 0, 3);
	tcase_add_loop_test(tests, stages_follow_the_layout_and_record_spans, 0, LAYOUT_COUNT);
	tcase_add_loop_test(tests, channels_run_in_order_and_pipes_present_together, 0, 4);
	tcase_add_test(tests, free_run_is_the_default_and_shows_every_frame_in_lock_step);
	tcase_add_test(tests, under_lock_a_separate_draw_starts_on_a_boundary);
	tcase_add_test(tests, under_lock_a_late_second_pipe_waits_for_the_boundary_too);
	tcase_add_loop_test(tests, spin_draw_repeats_a_frame_while_cull_is_blocked, 0,
	                    COUNT(spin_phases));
	tcase_add_loop_test(tests, without_spin_draw_a_frame_is_drawn_once, 0,
	                    COUNT(non_spin_phases));
	tcase_add_test(tests, a_clock_only_pipeline_follows_the_display);
}
