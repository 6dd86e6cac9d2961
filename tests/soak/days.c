/*
 * A long run in simulated time, starting at one year of uptime with every 32-bit counter about to
 * wrap. FRAMEPACE_SOAK_HOURS sets the duration.
 */
#include "tests/sim/library_state.h"
#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>

#define HOUR (3600 * SECOND)
#define NEAR_WRAP (UINT32_MAX - 100)
#define TWO_PLANE_FRAMES 600
#define HALF_RATE_FIELDS 2
#define WORK_NS (3 * MS)

static uint64_t frames;
static int64_t max_error_ns;

static struct fpx_plane *make_plane_near_wrap(int column)
{
	struct fpx_plane *plane = make_tile(column, 0);
	struct plane *core = sim_core_plane(plane);
	struct fpx_buffer *buffer;

	core->config.request->ring_head = core->queue.ring_tail = NEAR_WRAP;
	core->config.status->completed_present_count = NEAR_WRAP;
	core->config.status->result_sequence = plane->state->fence_serial = NEAR_WRAP;
	core->config.status->replan_sequence = NEAR_WRAP;
	library_set_last_token(plane, NEAR_WRAP);
	core->config.request->resumed_token = NEAR_WRAP;
	for (int slot = 0; slot < 3; slot++) {
		core->config.status->releases[slot] = UINT32_MAX - 30;
		assert_success(fpx_buffer_create(plane, NULL, &buffer));
	}
	return plane;
}

static void check_frame(struct fpx_plane *plane, const struct fpx_frame *frame)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };

	assert_success(fpx_get_frame_statistics(plane, frame->token, SECOND, &result));
	if (result.result != FPX_FRAME_SHOWN || result.flip_refresh != frame->refresh ||
	    sim_get_mark(plane, (int64_t)frame->refresh) != (uint32_t)frame->token)
		ck_abort_msg("frame %ld was %s (%s)", (long)frames,
		             fpx_frame_result_name(result.result),
		             fpx_miss_cause_name(result.miss_cause));
	max_error_ns = max64(max_error_ns, llabs(result.flip_ns - frame->display_ns));
	frames++;
}

/*
 * Creates a second plane, presents both in fenced transactions at the full rate, and destroys it.
 */
static void run_two_planes(struct fpx_plane *plane)
{
	struct fpx_plane *second_plane = make_plane_near_wrap(1);

	assert_success(fpx_set_field_rate(plane, 1));
	for (int i = 0; i < TWO_PLANE_FRAMES; i++) {
		struct fpx_frame frame = wait_for_origin(plane);
		struct fpx_present_plane entries[] = { draw_frame(plane, frame.token),
			                               draw_frame(second_plane, 0) };

		entries[0].flags = FPX_PRESENT_FENCE;
		entries[0].fence_fd = sim_create_fence(sim.now_ns + WORK_NS, false);
		assert_success(fpx_present(entries, 2, NULL));
		/*
		 * The first frame is late, since the new plane needs a prepare phase that the plan
		 * lacks.
		 */
		if (i)
			check_frame(plane, &frame);
		else
			sim_sleep(100 * MS);
	}
	fpx_plane_destroy(second_plane);
}

static void run_at_half_rate_until(struct fpx_plane *plane, int64_t end_ns)
{
	assert_success(fpx_set_field_rate(plane, HALF_RATE_FIELDS));
	while (sim.now_ns < end_ns) {
		struct fpx_frame frame = run_frame(plane, WORK_NS);

		check_frame(plane, &frame);
		sim.flips[0] = sim.flips[sim.flip_count - 1];
		sim.flip_count = 1;
	}
}

START_TEST(every_frame_is_on_time_and_nothing_leaks)
{
	const char *hours_text = getenv("FRAMEPACE_SOAK_HOURS");
	int hours = hours_text ? strtol(hours_text, NULL, 10) : 5;

	sim.now_ns = 365 * 24 * HOUR;
	sim.display.mode.hertz.numerator = 60000;
	sim.display.mode.hertz.denominator = 1001;
	sim.crtc.settings.drift_ppm = 37;
	sim.crtc.settings.first_sequence = NEAR_WRAP;

	struct fpx_plane *plane = make_plane_near_wrap(0);
	run_frames(plane, 30, WORK_NS);
	for (int hour = 0; hour < hours; hour++) {
		int64_t end_ns = sim.now_ns + HOUR;

		if (hour % 24 != 3) {
			run_two_planes(plane);
			run_at_half_rate_until(plane, end_ns);
		}
		sim_sleep_until(end_ns);
		ck_assert(sim.live_planes == 1 && sim.live_buffers == 3 && !sim.open_fences);
	}
	ck_assert_uint_lt(library_get_request_page(plane)->ring_head, NEAR_WRAP);
	ck_assert_int_le(max_error_ns, 10 * US);
	printf("%d hours: %ld frames, each on its refresh and within %ld ns of display_ns\n", hours,
	       (long)frames, (long)max_error_ns);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_set_timeout(tests, 3600);
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_test(tests, every_frame_is_on_time_and_nothing_leaks);
}
