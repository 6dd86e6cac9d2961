/* The output state machine, and the keys that disable driver heuristics. */
#include "daemon/output/backend_creation.h"
#include "daemon/output/state_machine.h"
#include "tests/support/suite.h"
#include "tests/unit/control_fixture.h"

#include <errno.h>
#include <unistd.h>

static struct output *output;

static void start_outputs(int virtual_count, const char *text)
{
	fixture_start(virtual_count, text);
	output = fixture.outputs.outputs[0];
}

#define assert_status(expected) ck_assert_int_eq(output_get_status(output), expected)

static void set_vt_active(bool is_active)
{
	fixture.vt.is_inactive = !is_active;
	listener_list_emit(&fixture.vt.activity_changed, NULL);
}

static void wait_for_enabled_backend(void)
{
	while (!output_has_enabled_backend(output))
		fixture_dispatch();
}

static void wait_for_flip_after(int64_t time_ns)
{
	while (output->frame_thread.scheduler.counters.last_flip_ns <= time_ns)
		usleep(1000);
}

static int apply_config(const char *text)
{
	struct config previous = fixture.config;

	fixture_parse_config(&fixture.config, previous.virtual_count, text);

	int result = output_manager_apply_config(&fixture.outputs, &previous, &fixture.error);
	config_finish(&previous);
	return result;
}

START_TEST(missing_device_is_retried_with_backoff)
{
	start_outputs(0, "");
	assert_status(OUTPUT_WAITING);
	ck_assert(!output_get_health(output, &fixture.error));
	ck_assert(!output_has_failed(output));

	const struct backend_output *headless = output->backend;
	int64_t first_delay_ns = output->state_machine.retry_delay_ns;
	ck_assert_int_gt(first_delay_ns, 0);
	while (output->state_machine.retry_delay_ns == first_delay_ns)
		fixture_dispatch();
	ck_assert_int_eq(output->state_machine.retry_delay_ns, 2 * first_delay_ns);
	ck_assert_ptr_eq(output->backend, headless);

	listener_list_emit(&fixture.hotplug.device_changed, NULL);
	while (output->state_machine.has_pending_hotplug)
		fixture_dispatch();
	ck_assert_int_eq(output->state_machine.retry_delay_ns, first_delay_ns);
	assert_status(OUTPUT_WAITING);
}
END_TEST

START_TEST(powered_off_output_ignores_hotplug_and_vt)
{
	start_outputs(1, "");
	assert_status(OUTPUT_ENABLED);
	output_set_power(output, false);
	set_vt_active(false);
	assert_status(OUTPUT_POWERED_OFF);
	set_vt_active(true);
	while (output->state_machine.has_pending_hotplug)
		fixture_dispatch();
	assert_status(OUTPUT_POWERED_OFF);
	ck_assert(!output_has_enabled_backend(output) && output->saved->is_powered_off);

	output_set_power(output, true);
	assert_status(OUTPUT_ENABLED);
	ck_assert(output_has_enabled_backend(output) && !output->saved->is_powered_off);
}
END_TEST

START_TEST(inactive_vt_keeps_output_disabled)
{
	start_outputs(1, "");
	set_vt_active(false);
	assert_status(OUTPUT_VT_INACTIVE);
	output_set_power(output, false);
	output_set_power(output, true);
	assert_status(OUTPUT_VT_INACTIVE);
	ck_assert_int_eq(apply_config("rotation = 90\n"), 0);
	assert_status(OUTPUT_VT_INACTIVE);
	ck_assert(!output_has_enabled_backend(output));

	set_vt_active(true);
	assert_status(OUTPUT_WAITING);
	wait_for_enabled_backend();
	assert_status(OUTPUT_ENABLED);
	ck_assert_uint_eq(output->backend->info.rotation, FPX_ROTATE_90);
}
END_TEST

/* Each error comes before the retry, so there is no flip between them. */
START_TEST(repeated_commit_errors_fail_until_a_flip)
{
	start_outputs(1, "");
	wait_for_flip_after(0);
	output_handle_commit_error(output, -EACCES);
	for (int i = 0; i < MAX_RECOVERY_COUNT; i++) {
		output_handle_commit_error(output, -EACCES);
		assert_status(OUTPUT_RECOVERING);
		output_handle_commit_error(output, -ETIMEDOUT);
	}
	assert_status(OUTPUT_FAILED);
	ck_assert(!output_manager_is_healthy(&fixture.outputs));

	output_handle_hotplug(output);
	wait_for_enabled_backend();
	wait_for_flip_after(output->state_machine.commit_error_ns);
	assert_status(OUTPUT_ENABLED);
	ck_assert(!output_has_failed(output));
	output_handle_commit_error(output, -EINVAL);
	ck_assert_int_eq(output->state_machine.recovery_count, 1);
}
END_TEST

START_TEST(modeset_without_a_flip_does_not_end_recovery)
{
	start_outputs(1, "faults = lost-flip@1-1000\n");
	output_handle_commit_error(output, -ETIMEDOUT);
	wait_for_enabled_backend();
	assert_status(OUTPUT_RECOVERING);
	ck_assert(!output_get_health(output, &fixture.error));
}
END_TEST

START_TEST(rejected_mode_restores_the_previous_one)
{
	struct mode_request mode = { 32, 16, .hertz = { 50, 1 } };

	start_outputs(1, "blanking-us = 4000\n");
	ck_assert_int_eq(output_set_mode(output, &mode, &fixture.error), 0);
	mode = (struct mode_request){ 48, 16, .hertz = { 200, 1 } };
	ck_assert_int_eq(output_set_mode(output, &mode, &fixture.error), -EINVAL);
	assert_status(OUTPUT_ENABLED);
	ck_assert_uint_eq(output->backend->info.width, 32);
}
END_TEST

START_TEST(reload_gives_a_waiting_output_the_new_mode)
{
	start_outputs(0, "");
	ck_assert_int_eq(apply_config("mode = 48x16@50\n"), 0);
	assert_status(OUTPUT_WAITING);
	ck_assert_uint_eq(output->backend->info.width, 48);
}
END_TEST

START_TEST(coupling_detection_can_be_disabled)
{
	start_outputs(2, "");
	ck_assert_ptr_nonnull(output->frame_thread.scheduler.coupling.shared_state);
	ck_assert_int_eq(apply_config("[daemon]\ncoupling-detection = no\n"), 0);
	for (int i = 0; i < 2; i++)
		ck_assert_ptr_null(
			fixture.outputs.outputs[i]->frame_thread.scheduler.coupling.shared_state);
}
END_TEST

static const struct {
	const char *text;
	bool is_calibrated, is_blocking;
} heuristics[] = {
	{ "", true, true },
	{ "deadline-calibration = no\n", false, true },
	{ "blocking-commits = no\n", true, false },
};

START_TEST(commit_heuristics_can_be_disabled)
{
	struct backend_output backend = { .info = { .hertz_numerator = 50,
		                                    .hertz_denominator = 1,
		                                    .time_source = FPX_TIME_HARDWARE } };

	start_outputs(0, heuristics[_i].text);
	output_configure_commit_timing(output, &backend);
	ck_assert_int_eq(backend.uses_blocking_commit, heuristics[_i].is_blocking);
	ck_assert_int_eq(backend.info.deadline_calibration != NULL, heuristics[_i].is_calibrated);
	ck_assert_int_eq(backend.costs.hardware_latch_lead_ns,
	                 heuristics[_i].is_calibrated ? MILLISECOND : 10 * MILLISECOND);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, NULL, fixture_stop);
	tcase_add_test(tests, missing_device_is_retried_with_backoff);
	tcase_add_test(tests, powered_off_output_ignores_hotplug_and_vt);
	tcase_add_test(tests, inactive_vt_keeps_output_disabled);
	tcase_add_test(tests, repeated_commit_errors_fail_until_a_flip);
	tcase_add_test(tests, modeset_without_a_flip_does_not_end_recovery);
	tcase_add_test(tests, rejected_mode_restores_the_previous_one);
	tcase_add_test(tests, reload_gives_a_waiting_output_the_new_mode);
	tcase_add_test(tests, coupling_detection_can_be_disabled);
	tcase_add_loop_test(tests, commit_heuristics_can_be_disabled, 0, COUNT(heuristics));
}
