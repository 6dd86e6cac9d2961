/* Stages that crash, hang or fail; applications that are killed; and invalid calls. */
#include "tests/pipeline/fixture.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define ALL_IN_PROCESSES layouts[2]
#define SHORT_TIMEOUT_NS (250 * MILLISECOND)

static int count_shared_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512];
	int count = 0;

	ck_assert_ptr_nonnull(maps);
	while (fgets(line, sizeof(line), maps))
		count += strstr(line, "/dev/zero") != NULL;
	fclose(maps);
	return count;
}

static int64_t run_until_failure(void)
{
	int64_t result;

	while ((result = fpx_pipeline_frame(fixture.pipeline)) >= 0)
		continue;
	return result;
}

static void destroy_and_assert_no_leaks(void)
{
	fixture_destroy();
	ck_assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
	/* The remaining mapping is fixture.log. */
	ck_assert_int_eq(count_shared_mappings(), 1);
}

static int kill_self_on_frame_3(struct fpx_stage_call *call)
{
	return call->number < 3 ? 0 : raise(SIGKILL);
}

START_TEST(the_error_names_a_stage_that_died)
{
	char expected_text[64];

	fixture_create(ALL_IN_PROCESSES);
	for (int stage = 0; stage < STAGE_COUNT; stage++)
		fixture_set_stage(stage,
		                  (struct fpx_stage_options){
					  .run = stage == _i ? kill_self_on_frame_3 : log_call });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ck_assert_int_gt(count_shared_mappings(), 1);
	snprintf(expected_text, sizeof(expected_text), "the %s stage ", fpx_stage_name(_i));
	ASSERT_ERROR(run_until_failure(), -EOWNERDEAD, expected_text);
	ASSERT_ERROR(fpx_pipeline_sync(fixture.pipeline), -EOWNERDEAD, "killed by signal 9");
	destroy_and_assert_no_leaks();
}
END_TEST

static int exit_with_status_3(struct fpx_stage_call *call)
{
	(void)call;
	_exit(3);
}

START_TEST(a_process_that_exits_in_init_fails_the_start)
{
	fixture_create("cull=thread,draw=process");
	fixture_set_stage(FPX_STAGE_DRAW, (struct fpx_stage_options){ .init = exit_with_status_3 });
	if (_i)
		signal(SIGCHLD, SIG_IGN);
	ASSERT_ERROR(fpx_pipeline_start(fixture.pipeline), -EOWNERDEAD,
	             _i ? "DRAW stage of pipe 0 died" : "exited with status 3");
	destroy_and_assert_no_leaks();
}
END_TEST

START_TEST(a_hung_process_is_killed)
{
	fixture_create(ALL_IN_PROCESSES);
	fixture_set_stage(_i, (struct fpx_stage_options){ .run = log_and_block,
	                                                  .timeout_ns = SHORT_TIMEOUT_NS });

	int64_t begin_ns = get_time_ns();
	/* On a loaded host, SHORT_TIMEOUT_NS can expire while the stage is starting. */
	int error = fpx_pipeline_start(fixture.pipeline);

	ASSERT_ERROR(error ? error : run_until_failure(), -ETIME, "hung");
	ck_assert_ptr_nonnull(strstr(fpx_pipeline_last_error(), fpx_stage_name(_i)));
	ck_assert_int_ge(get_time_ns() - begin_ns, SHORT_TIMEOUT_NS);
	destroy_and_assert_no_leaks();
}
END_TEST

START_TEST(a_process_stopped_between_frames_times_out)
{
	fixture_create("cull=process");
	fixture_set_stage(FPX_STAGE_CULL,
	                  (struct fpx_stage_options){ .init = log_call, .timeout_ns = SECOND });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ck_assert_int_eq(kill(wait_for_entry(FPX_STAGE_CULL, 0)->pid, SIGSTOP), 0);
	ASSERT_ERROR(run_until_failure(), -ETIME, "the CULL stage of pipe 0 hung");
	destroy_and_assert_no_leaks();
}
END_TEST

START_TEST(a_hung_thread_is_detached_and_runs_no_more_callbacks)
{
	fixture_create("draw=thread");
	fixture_set_stage(FPX_STAGE_DRAW, (struct fpx_stage_options){ .run = log_and_block,
	                                                              .cleanup = log_call,
	                                                              .timeout_ns = SECOND });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ASSERT_ERROR(run_until_failure(), -ETIME, "the DRAW stage of pipe 0 hung");
	fixture_destroy();
	fixture.log->first_blocked_frame = INT64_MAX;
	while (count_shared_mappings() > 1 ||
	       !tgkill(getpid(), wait_for_entry(FPX_STAGE_DRAW, 0)->tid, 0))
		sleep_one_millisecond();
	ck_assert_int_eq(count_entries(FPX_STAGE_DRAW), 1);
}
END_TEST

START_TEST(destroy_does_not_wait_for_a_busy_process)
{
	fixture_create("dbase=process");
	fixture_set_stage(FPX_STAGE_DBASE, (struct fpx_stage_options){ .run = log_and_block,
	                                                               .timeout_ns = FPX_FOREVER });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ASSERT_SUCCESS(fpx_pipeline_frame(fixture.pipeline));
	wait_for_entry(FPX_STAGE_DBASE, 0);
	destroy_and_assert_no_leaks();
}
END_TEST

static int return_eio(struct fpx_stage_call *call)
{
	(void)call;
	return -EIO;
}

START_TEST(the_error_of_a_callback_reaches_the_application)
{
	fixture_create(layouts[_i]);
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ 0 });
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .draw = return_eio });
	fixture_set_stage(FPX_STAGE_DRAW, (struct fpx_stage_options){ .cleanup = log_call });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ASSERT_ERROR(run_until_failure(), -EIO,
	             "the DRAW callback of channel 1 of pipe 0 failed: Input");
	destroy_and_assert_no_leaks();
	ck_assert_int_eq(count_entries(FPX_STAGE_DRAW), 1);
}
END_TEST

START_TEST(a_failed_init_fails_the_start_and_is_not_cleaned_up)
{
	fixture_create(layouts[_i]);
	fixture_set_stage(FPX_STAGE_DRAW,
	                  (struct fpx_stage_options){ .init = return_eio, .cleanup = log_call });
	ASSERT_ERROR(fpx_pipeline_start(fixture.pipeline), -EIO,
	             "the init callback of the DRAW stage");
	destroy_and_assert_no_leaks();
	ck_assert_int_eq(count_entries(FPX_STAGE_DRAW), 0);
}
END_TEST

static int set_invalid_transparency(struct fpx_stage_call *call)
{
	call->present->transparency = call->number <= 4 ? 2 : 0;
	return 0;
}

START_TEST(a_libframepace_error_drops_one_frame)
{
	fixture_create(layouts[_i]);
	fixture_add_channel(fixture.pipe,
	                    (struct fpx_channel_options){ .draw = set_invalid_transparency });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	/* Fails more frames than there are buffers, so that a leaked buffer would block DRAW. */
	for (int i = 0; i < 4; i++) {
		int64_t result = fpx_pipeline_frame(fixture.pipeline);

		ASSERT_ERROR(result < 0 ? result : fpx_pipeline_finish(fixture.pipeline), -EINVAL,
		             "transparency");
	}
	fixture_run_frames(1);
	ck_assert_int_le(wait_for_statistics(fixture.plane, 5).result, FPX_FRAME_LATE);
	destroy_and_assert_no_leaks();
}
END_TEST

START_TEST(killing_the_application_kills_its_stages)
{
	ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
	fixture_create(ALL_IN_PROCESSES);
	for (int stage = 0; stage < STAGE_COUNT; stage++)
		fixture_set_stage(
			stage, (struct fpx_stage_options){ .init = log_call,
		                                           .run = stage ? log_and_block : NULL });

	pid_t application = fork();
	if (!application)
		_exit(fpx_pipeline_start(fixture.pipeline) || run_until_failure());
	wait_for_entry(FPX_STAGE_CULL, 1);
	ck_assert_int_eq(kill(application, SIGKILL), 0);

	int killed_count = 0;
	for (int status; wait(&status) > 0;)
		killed_count += WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
	ck_assert_int_eq(killed_count, 1 + STAGE_COUNT);
	fixture_destroy();
}
END_TEST

static void *start_pipeline(void *result)
{
	*(int *)result = fpx_pipeline_start(fixture.pipeline);
	return NULL;
}

START_TEST(processes_outlive_the_thread_that_started_them)
{
	pthread_t thread;
	int result = -1;

	fixture_create("draw=process");
	ck_assert_int_eq(pthread_create(&thread, NULL, start_pipeline, &result), 0);
	pthread_join(thread, NULL);
	ASSERT_SUCCESS(result);
	fixture_run_frames(FRAME_COUNT);
	destroy_and_assert_no_leaks();
}
END_TEST

static const struct {
	const char *layout, *expected_text;
} invalid_layouts[] = {
	{ "cull=thread,paint=thread", "entry 2" },
	{ "draw", "DRAW must be followed" },
	{ "draw=fork", "=process" },
	{ "cull=thread CULL=inline", "CULL twice" },
	{ "=", "entry 1" },
};

START_TEST(layout_parsing_rejects_errors_and_ignores_case_and_whitespace)
{
	struct fpx_pipeline_options options = { .size = sizeof(options) };

	for (int i = 0; i < COUNT(invalid_layouts); i++) {
		options.layout = invalid_layouts[i].layout;
		ASSERT_ERROR(fpx_pipeline_create(&options, &fixture.pipeline), -EINVAL,
		             invalid_layouts[i].expected_text);
		ck_assert_ptr_null(fixture.pipeline);
	}
	fixture_create(" Cull = Thread ,, DRAW=process\r\n");
	fixture_add_channel(fixture.pipe,
	                    (struct fpx_channel_options){ .cull = log_call, .draw = log_call });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	fixture_run_frames(1);
	ck_assert_int_ne(wait_for_entry(FPX_STAGE_CULL, 0)->tid, gettid());
	ck_assert_int_ne(wait_for_entry(FPX_STAGE_DRAW, 0)->pid, getpid());
	fixture_destroy();
}
END_TEST

static int make_forbidden_calls(struct fpx_stage_call *call)
{
	return log_value(call, fpx_pipeline_frame(call->pipeline) == -EDEADLK &&
	                               fpx_channel_pass_data(call->channel) == -EPERM &&
	                               fpx_pipeline_set_time_stamp(call->pipeline, 1) == -EPERM &&
	                               fpx_cycle_buffer_changed(call->context) == -EPERM);
}

START_TEST(invalid_calls_are_rejected)
{
	struct fpx_stage_options short_timeout_options = { .size = sizeof(short_timeout_options),
		                                           .timeout_ns = 1000 };
	struct fpx_stress_filter filter = { .size = sizeof(filter), .low = 0.95 };
	struct fpx_channel_options zero_size_options = { .draw = log_call };
	struct fpx_cycle_buffer *cycle_buffer;
	struct fpx_flux *flux;

	fixture_create_without_pipe(NULL);
	ASSERT_ERROR(fpx_pipeline_start(fixture.pipeline), -EINVAL, "needs a pipe");
	fixture.plane = fixture_add_plane(0);
	ASSERT_SUCCESS(fpx_pipeline_add_pipe(fixture.pipeline, fixture.plane, NULL, &fixture.pipe));
	ASSERT_ERROR(fpx_pipeline_add_pipe(fixture.pipeline, fixture.plane, NULL, NULL), -EEXIST,
	             "pipe 0");
	ASSERT_ERROR(fpx_pipeline_frame(fixture.pipeline), -EINVAL, "has not started");
	ASSERT_ERROR(fpx_pipeline_frame(NULL), -EINVAL, "NULL");
	ASSERT_ERROR(fpx_pipeline_set_phase(fixture.pipeline, 9), -EINVAL, "FPX_PHASE");
	ASSERT_ERROR(
		fpx_pipeline_set_stage(fixture.pipeline, FPX_STAGE_DRAW, &short_timeout_options),
		-EINVAL, "250 ms");
	ASSERT_ERROR(fpx_pipeline_pass_stage_data(fixture.pipeline, FPX_STAGE_ISECT), -EINVAL,
	             "data_size");
	ASSERT_ERROR(fpx_pipe_add_channel(fixture.pipe, &zero_size_options, NULL), -EINVAL,
	             "sizeof");
	ASSERT_ERROR(fpx_flux_create(fixture.pipeline, SIZE_MAX, NULL, &flux), -EINVAL, "bytes");
	ASSERT_SUCCESS(fpx_cycle_buffer_create(fixture.pipeline, 1, &cycle_buffer));

	struct fpx_channel *channel = fixture_add_channel(
		fixture.pipe, (struct fpx_channel_options){ .draw = make_forbidden_calls,
	                                                    .context = cycle_buffer,
	                                                    .data_size = 1 });

	ASSERT_ERROR(fpx_channel_set_stress_filter(channel, &filter), -EINVAL, "no more than high");
	ASSERT_ERROR(fpx_channel_set_stress(channel, NAN), -EINVAL, "1 or more");
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	ASSERT_ERROR(fpx_flux_create(fixture.pipeline, 1, NULL, &flux), -EBUSY, "before");
	fixture_run_frames(1);
	ck_assert(wait_for_entry(FPX_STAGE_DRAW, 0)->value);
	fixture_destroy();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_error_names_a_stage_that_died, 0, STAGE_COUNT);
	tcase_add_loop_test(tests, a_process_that_exits_in_init_fails_the_start, 0, 2);
	tcase_add_loop_test(tests, a_hung_process_is_killed, 0, STAGE_COUNT);
	tcase_add_test(tests, a_process_stopped_between_frames_times_out);
	tcase_add_test(tests, a_hung_thread_is_detached_and_runs_no_more_callbacks);
	tcase_add_test(tests, destroy_does_not_wait_for_a_busy_process);
	tcase_add_loop_test(tests, the_error_of_a_callback_reaches_the_application, 0, 3);
	tcase_add_loop_test(tests, a_failed_init_fails_the_start_and_is_not_cleaned_up, 0, 3);
	tcase_add_loop_test(tests, a_libframepace_error_drops_one_frame, 0, 3);
	tcase_add_test(tests, killing_the_application_kills_its_stages);
	tcase_add_test(tests, processes_outlive_the_thread_that_started_them);
	tcase_add_test(tests, layout_parsing_rejects_errors_and_ignores_case_and_whitespace);
	tcase_add_test(tests, invalid_calls_are_rejected);
}
