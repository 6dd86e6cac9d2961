/* Checks vblank timestamps, the latch deadline, realtime priority and tearing. */
#include "protocol/util/system_clock.h"
#include "tools/common/json.h"
#include "tools/framepacectl/selftest/checks.h"

#include <math.h>
#include <string.h>

#define FRAME_COUNT 90
#define TEARING_FRAME_COUNT 10
#define LATCH_TEST_MARGIN_NS (500 * MICROSECOND)
#define MAX_JITTER_US 50 /* RMS */

static const struct fpx_rect test_rect = { 0, 0, 64, 64 };

struct test_run {
	int64_t present_after_ns; /* relative to the deadline */
	uint32_t tearing_threshold;
	struct fpx_rect rectangle;
	int count;
	struct fpx_frame_statistics frames[FRAME_COUNT];
};

static int present_frames(struct fpx_plane *plane, struct test_run *run)
{
	const struct fpx_present_options options = { sizeof options, run->tearing_threshold };
	uint64_t tokens[FRAME_COUNT] = { 0 };
	int result = fpx_set_frame_interval(plane, FPX_INTERVAL_DISPLAY, 1);

	for (int i = 0; i < run->count && result >= 0; i++) {
		struct fpx_present_plane present = { .plane = plane };
		struct fpx_frame frame;

		result = probe_begin_frame(&present, &frame);
		tokens[i] = frame.token;
		if (result >= 0) {
			sleep_until(frame.deadline_ns + run->present_after_ns);
			result = fpx_present(&present, 1, &options);
		}
		/* Waits for each late frame's result, so that the next frame cannot replace it. */
		if (result >= 0 && run->present_after_ns > 0)
			result = probe_wait_for_result(plane, tokens[i], &run->frames[i]);
	}
	for (int i = 0; i < run->count && result >= 0; i++)
		result = probe_wait_for_result(plane, tokens[i], &run->frames[i]);
	return result;
}

static int run_frames(struct probe *probe, struct test_run *run)
{
	struct fpx_plane *plane = probe_create_plane(probe, run->rectangle, 0, 3);
	int result = plane ? present_frames(plane, run) : -EIO;

	fpx_plane_destroy(plane);
	return result;
}

struct linear_fit {
	int count, estimated_count;
	double period_ns, rms_us, max_error_us;
};

/* Fits vblank_ns against flip_refresh by least squares, and measures the residuals. */
static struct linear_fit fit_flips(const struct test_run *run)
{
	double x[FRAME_COUNT], y[FRAME_COUNT], mean_x = 0, mean_y = 0, xx = 0, xy = 0;
	struct linear_fit fit = { 0 };

	for (int i = 0; i < run->count; i++) {
		const struct fpx_frame_statistics *frame = &run->frames[i];

		if (!frame->flip_ns)
			continue;
		fit.estimated_count += frame->time_source == FPX_TIME_MODEL;
		x[fit.count] = (double)(frame->flip_refresh - run->frames[0].target_refresh);
		y[fit.count++] = (double)(frame->vblank_ns - run->frames[0].display_ns);
	}
	for (int i = 0; i < fit.count; i++) {
		mean_x += x[i] / fit.count;
		mean_y += y[i] / fit.count;
	}
	for (int i = 0; i < fit.count; i++) {
		xx += (x[i] - mean_x) * (x[i] - mean_x);
		xy += (x[i] - mean_x) * (y[i] - mean_y);
	}
	fit.period_ns = xx > 0 ? xy / xx : 0;
	for (int i = 0; i < fit.count; i++) {
		double error_us = fabs(y[i] - mean_y - fit.period_ns * (x[i] - mean_x)) / 1000;

		fit.rms_us = hypot(fit.rms_us, error_us / sqrt(fit.count));
		fit.max_error_us = fmax(fit.max_error_us, error_us);
	}
	return fit;
}

struct check_result check_vblank(struct probe *probe)
{
	struct test_run run = { -SECOND, .rectangle = test_rect, .count = FRAME_COUNT };
	const char *source = json_get_string(probe->output, "ClockSource");

	if (run_frames(probe, &run) < 0)
		return make_error_result("present");

	struct linear_fit fit = fit_flips(&run);
	bool has_timestamps = strcmp(source, "hardware") == 0 || strcmp(source, "virtual") == 0;

	if (fit.period_ns <= 0)
		return make_result(CHECK_FAILED, "only %d of %d frames were shown", fit.count,
		                   run.count);
	return make_result(has_timestamps && fit.rms_us < MAX_JITTER_US && !fit.estimated_count
	                           ? CHECK_OK
	                           : CHECK_LIMITED,
	                   "%s clock at %.3f Hz; %d flips lie %.1f us (RMS) and at most %.1f us "
	                   "from a linear fit; %d had an estimated timestamp",
	                   source, SECOND / fit.period_ns, fit.count, fit.rms_us, fit.max_error_us,
	                   fit.estimated_count);
}

struct check_result check_latch(struct probe *probe)
{
	struct test_run run = { -LATCH_TEST_MARGIN_NS, .rectangle = test_rect,
		                .count = FRAME_COUNT };
	int in_time = 0, on_target = 0;

	if (run_frames(probe, &run) < 0)
		return make_error_result("present");
	for (int i = 0; i < run.count; i++) {
		const struct fpx_frame_statistics *frame = &run.frames[i];

		in_time += frame->margin_ns >= 0;
		on_target += frame->margin_ns >= 0 && frame->result == FPX_FRAME_SHOWN;
	}
	if (in_time == 0)
		return make_result(
			CHECK_LIMITED,
			"no frame was presented before its deadline, so the latch is untested");

	const struct fpx_frame_statistics *last = &run.frames[run.count - 1];

	return make_result(on_target == 0               ? CHECK_FAILED
	                   : on_target < 0.97 * in_time ? CHECK_LIMITED
	                                                : CHECK_OK,
	                   "the deadline is %.2f ms before the vblank; of %d frames ready in its "
	                   "last %.1f ms, %d were shown on their target refresh",
	                   (double)(last->display_ns - last->deadline_ns) / MILLISECOND, in_time,
	                   (double)LATCH_TEST_MARGIN_NS / MILLISECOND, on_target);
}

struct check_result check_realtime(struct probe *probe)
{
	if (json_get_boolean(probe->output, "Realtime"))
		return make_result(CHECK_OK, "the frame thread has realtime priority");
	return make_result(CHECK_LIMITED, "the frame thread has no realtime priority, so CPU load "
	                                  "causes misses; framepaced.service grants it");
}

struct check_result check_tearing(struct probe *probe)
{
	int64_t refresh_ns = (int64_t)json_get_number(probe->output, "MeasuredPeriodNSec");
	int64_t latch_ns = (int64_t)json_get_number(probe->output, "LatchMarginUSec") * MICROSECOND;
	struct test_run run = { latch_ns + refresh_ns / 4, 100, .count = TEARING_FRAME_COUNT };
	int torn = 0;

	if (!json_get_boolean(probe->output, "CanTear"))
		return make_result(CHECK_LIMITED,
		                   "the driver cannot tear, so a late frame waits a refresh");
	if (run_frames(probe, &run) < 0)
		return make_error_result("present");
	for (int i = 0; i < run.count; i++)
		torn += run.frames[i].result == FPX_FRAME_TORN;
	return make_result(torn ? CHECK_OK : CHECK_LIMITED,
	                   "%d of %d late frames tore when allowed to", torn, run.count);
}
