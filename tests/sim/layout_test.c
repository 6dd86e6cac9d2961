/* Plane allocation: direct scanout, composition, and commits that the device rejects. */
#include "tests/sim/sim.h"

#include <stdlib.h>

static struct fpx_frame_statistics present_and_wait(struct fpx_present_plane entry)
{
	present_frame(entry);
	return wait_for_result(entry.plane, entry.token);
}

static struct fpx_present_plane draw_next_frame(struct fpx_plane *plane)
{
	return draw_frame(plane, wait_for_origin(plane).token);
}

static uint32_t get_plane_placement(struct fpx_plane *plane)
{
	return sim_core_plane(plane)->shared.placement;
}

static const struct {
	struct fpx_present_plane change;
	uint32_t placement;
} capability_cases[] = {
	{ { .destination = { 0, 0, 128, 128 } }, FPX_PLACEMENT_SCALING },
	{ { .source = { 0, 0, 32, 32 } }, FPX_PLACEMENT_SCALING },
	{ { .rotation = FPX_ROTATE_90 }, FPX_PLACEMENT_ROTATION },
	{ { .rotation = FPX_ROTATE_180 }, FPX_PLACEMENT_DIRECT },
	{ { .transparency = 0.5F }, FPX_PLACEMENT_ALPHA },
	{ { .destination = { -10, 450, 64, 64 } }, FPX_PLACEMENT_DIRECT },
	{ { .destination = { 700, 0, 64, 64 } }, FPX_PLACEMENT_HIDDEN },
};

/* Each case is run for an ordinary plane, and for one that may not be composited. */
START_TEST(an_unsupported_layer_is_composited_or_rejected)
{
	struct fpx_plane_options options = { sizeof(options), _i % 2 ? FPX_PLANE_DIRECT_ONLY : 0,
		                             .rectangle = { 0, 0, 64, 64 } };
	struct fpx_present_plane entry = capability_cases[_i / 2].change;
	uint32_t placement = capability_cases[_i / 2].placement;

	sim.crtc.settings.capabilities = 0;

	struct fpx_plane *plane = make_plane(&options, 3);
	struct fpx_frame before = run_frames(plane, 5, MS);
	struct fpx_present_plane plain = draw_next_frame(plane);

	entry.size = plain.size;
	entry.plane = plane;
	entry.token = plain.token;
	entry.buffer = plain.buffer;

	struct fpx_frame_statistics result = present_and_wait(entry);
	bool refused = _i % 2 && placement_is_composed(placement);
	ck_assert_uint_eq(result.placement, placement);
	ck_assert_uint_eq(result.reason, refused ? FPX_REASON_REFUSED : FPX_REASON_NONE);
	if (refused)
		ck_assert_uint_eq(sim_get_mark(plane, INT64_MAX), before.token);
	ck_assert_uint_eq(present_and_wait(draw_next_frame(plane)).placement, FPX_PLACEMENT_DIRECT);
}
END_TEST

START_TEST(a_plane_that_grows_past_the_budget_fails_alone)
{
	struct fpx_buffer_options big = { sizeof(big), .width = 600, .height = 400 };
	struct fpx_buffer *buffer;

	sim.crtc.settings.pixel_budget = 640 * 480 + 100000;

	struct steady_client video = { .plane = make_plane(NULL, 3), .work_ns = 4 * MS };
	struct fpx_plane *menu = make_tile(0, 0);

	for (int i = 0; i < 3; i++)
		assert_success(fpx_buffer_create(menu, &big, &buffer));
	steady_client_start(&video);
	for (uint32_t side = 40; side <= 400; side += 4) {
		struct fpx_present_plane entry = draw_next_frame(menu);

		entry.source = entry.destination = (struct fpx_rect){ 0, 0, side, side };

		struct fpx_frame_statistics result = present_and_wait(entry);
		bool fits = side * side <= 100000;
		ck_assert_uint_eq(result.reason, fits ? FPX_REASON_NONE : FPX_REASON_REFUSED);
		ck_assert_uint_eq(result.placement,
		                  fits ? FPX_PLACEMENT_DIRECT : FPX_PLACEMENT_DEVICE_REFUSED);
		ck_assert_uint_ne(sim_get_mark(menu, INT64_MAX), 0);
	}
	ck_assert_uint_eq(count_misses(video.plane), 0);
	steady_client_stop(&video);
}
END_TEST

START_TEST(a_moving_direct_plane_needs_no_test_commit_and_no_more_latency)
{
	struct fpx_plane *plane = make_tile(0, 3);
	struct fpx_present_plane entry;

	run_frames(plane, 150, 2 * MS);
	sim.test_commits = sim.daemon_wakeups = 0;
	for (int x = 1; x <= 100; x++) {
		entry = draw_next_frame(plane);
		entry.destination = (struct fpx_rect){ x, x, 64, 64 };
		sim_sleep(2 * MS);
		present_frame(entry);
	}
	ck_assert_uint_le(sim.daemon_wakeups, 200);
	ck_assert_uint_eq(sim.test_commits + count_misses(plane), 0);

	struct fpx_frame_statistics result = wait_for_result(plane, entry.token);
	ck_assert_int_lt(result.flip_ns - result.origin_ns, 2150 * US);
	ck_assert_int_eq(sim.crtc.scanout.planes[1].destination.x, 100);
}
END_TEST

START_TEST(composition_adds_latency_only_to_composited_planes)
{
	static struct steady_client clients[17];

	sim.crtc.settings.plane_count = 3;
	sim.compose_ns = 3 * MS;
	for (int i = 0; i < COUNT(clients); i++) {
		clients[i] = (struct steady_client){ .plane = make_tile(i, 3), .work_ns = 2 * MS };
		steady_client_start(&clients[i]);
		sim_sleep(100 * MS);
	}
	sim_sleep(5 * SECOND);
	ck_assert_uint_eq(get_plane_placement(clients[0].plane), FPX_PLACEMENT_DIRECT);
	ck_assert_uint_eq(get_plane_placement(clients[16].plane), FPX_PLACEMENT_OUT_OF_PLANES);
	ck_assert_uint_eq(count_misses(clients[16].plane), 0);
	assert_near(clients[16].last.display_ns - clients[16].last.origin_ns, 6 * MS, 750 * US);

	/* A long composition delays only the composited planes. */
	sim.compose_ns = 40 * MS;
	sim_sleep(5 * SECOND);
	ck_assert_uint_gt(
		sim_core_plane(clients[16].plane)->shared.counters.misses[FPX_MISS_COMPOSITION], 0);
	ck_assert_uint_eq(wait_for_result(clients[16].plane, clients[16].last.token).reason,
	                  FPX_REASON_NONE);
	ck_assert_uint_eq(count_misses(clients[0].plane), 0);
	ck_assert_int_lt(clients[0].last.display_ns - clients[0].last.origin_ns, 2150 * US);
	for (int i = 0; i < COUNT(clients); i++)
		clients[i].stop = true;
}
END_TEST

START_TEST(a_composited_plane_becomes_direct_when_a_kms_plane_is_free)
{
	sim.crtc.settings.plane_count = 2;

	struct fpx_plane *first = make_tile(0, 2);
	struct fpx_plane *second = make_tile(1, 2);

	ck_assert_uint_eq(present_and_wait(draw_next_frame(first)).placement, FPX_PLACEMENT_DIRECT);
	ck_assert_uint_eq(present_and_wait(draw_next_frame(second)).placement,
	                  FPX_PLACEMENT_OUT_OF_PLANES);
	ck_assert_uint_eq(get_plane_placement(first), FPX_PLACEMENT_DIRECT);
	fpx_plane_destroy(first);
	sim_sleep(100 * MS);
	ck_assert_uint_eq(get_plane_placement(second), FPX_PLACEMENT_DIRECT);
	ck_assert_int_eq(sim.live_planes, 1);
}
END_TEST

START_TEST(a_direct_only_plane_without_a_kms_plane_is_rejected)
{
	struct fpx_plane_options options = { sizeof(options), FPX_PLANE_DIRECT_ONLY,
		                             .rectangle = { 100, 0, 64, 64 } };

	sim.crtc.settings.plane_count = 2;

	struct fpx_plane *video = make_plane(&options, 2);
	ck_assert_uint_eq(present_and_wait(draw_next_frame(video)).placement, FPX_PLACEMENT_DIRECT);
	sim_reserve_next_plane();

	struct fpx_plane *alarm = make_tile(0, 2);
	ck_assert_uint_eq(present_and_wait(draw_next_frame(alarm)).placement, FPX_PLACEMENT_DIRECT);

	struct fpx_frame_statistics result = present_and_wait(draw_next_frame(video));
	ck_assert_uint_eq(sim_get_mark(video, INT64_MAX), 0);
	ck_assert_uint_eq(result.result, FPX_FRAME_NOT_SHOWN);
	ck_assert_uint_eq(result.reason, FPX_REASON_REFUSED);
	ck_assert_uint_eq(result.placement, FPX_PLACEMENT_OUT_OF_PLANES);

	fpx_plane_destroy(alarm);
	sim_sleep(100 * MS);
	result = present_and_wait(draw_next_frame(video));
	ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
	ck_assert_uint_eq(sim_get_mark(video, INT64_MAX), result.token);
}
END_TEST

START_TEST(only_a_plane_between_composited_planes_is_composited)
{
	sim.crtc.settings.capabilities = 0;

	struct fpx_plane *planes[] = { make_tile(0, 2), make_tile(0, 2), make_tile(5, 2),
		                       make_tile(0, 2) };
	for (int i = 0; i < COUNT(planes); i++) {
		struct fpx_present_plane entry = draw_next_frame(planes[i]);

		entry.transparency = i % 3 ? 0 : 0.5F;
		present_and_wait(entry);
	}
	ck_assert_uint_eq(get_plane_placement(planes[1]), FPX_PLACEMENT_STACKING);
	ck_assert_uint_eq(get_plane_placement(planes[2]), FPX_PLACEMENT_DIRECT);
}
END_TEST

START_TEST(planes_stack_by_z_then_creation_under_reserved_ones)
{
	struct fpx_plane_options with_keyboard = { sizeof(with_keyboard),
		                                   .flags = FPX_PLANE_KEYBOARD };

	sim_start();
	sim_reserve_next_plane();

	struct fpx_plane *alarm = make_tile(0, 2);
	struct fpx_plane *older = make_plane(&with_keyboard, 2);
	struct fpx_plane *newer = make_plane(&with_keyboard, 2);

	present_and_wait(draw_next_frame(newer));
	present_and_wait(draw_next_frame(alarm));
	present_and_wait(draw_next_frame(older));
	ck_assert(fpx_plane_is_topmost_at(newer, 100, 100) &&
	          !fpx_plane_is_topmost_at(older, 100, 100));
	ck_assert(fpx_plane_has_keyboard(newer) && !fpx_plane_has_keyboard(older));

	struct fpx_present_plane entry = draw_next_frame(older);
	entry.flags = FPX_PRESENT_Z;
	entry.z = INT32_MAX;
	present_and_wait(entry);
	ck_assert(fpx_plane_is_topmost_at(older, 100, 100) && fpx_plane_has_keyboard(older));
	ck_assert(fpx_plane_is_topmost_at(alarm, 10, 10) &&
	          !fpx_plane_is_topmost_at(older, 10, 10));
	ck_assert_ptr_eq(sim.scheduler.committed.allocation.direct[0], sim_core_plane(newer));
	ck_assert_ptr_eq(sim.scheduler.committed.allocation.direct[2], sim_core_plane(alarm));
}
END_TEST

START_TEST(a_prerotated_buffer_is_direct_on_a_rotated_output)
{
	struct fpx_buffer_options rotated = { sizeof(rotated), .width = 640, .height = 480 };
	struct fpx_plane_info info = { .size = sizeof(info) };
	struct fpx_buffer *buffer;

	sim.crtc.settings.capabilities = 0;
	sim.display.rotation = FPX_ROTATE_90;

	struct fpx_plane *plane = make_plane(NULL, 1);
	assert_success(fpx_plane_get_info(plane, &info));
	ck_assert(info.output_width == 480 && info.output_height == 640 &&
	          info.output_rotation == FPX_ROTATE_90);
	ck_assert_uint_eq(present_and_wait(draw_next_frame(plane)).placement,
	                  FPX_PLACEMENT_ROTATION);

	assert_success(fpx_buffer_create(plane, &rotated, &buffer));

	struct fpx_present_plane entry = draw_next_frame(plane);
	entry.flags = FPX_PRESENT_PREROTATED;
	ck_assert_uint_eq(present_and_wait(entry).placement, FPX_PLACEMENT_DIRECT);
	ck_assert_uint_eq(sim.crtc.scanout.planes[PRIMARY_PLANE].rotation, FPX_ROTATE_0);
}
END_TEST

START_TEST(an_unsignalled_frame_is_superseded_or_times_out)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	uint64_t tokens[2];

	for (int i = 0; i < 2; i++) {
		struct fpx_present_plane entry = draw_next_frame(plane);

		entry.flags = FPX_PRESENT_FENCE;
		entry.fence_fd = sim_create_fence(NEVER, false);
		present_frame(entry);
		tokens[i] = entry.token;
		if (!i)
			ck_assert_uint_eq(present_and_wait(draw_next_frame(plane)).result,
			                  FPX_FRAME_SHOWN);
	}
	ck_assert_uint_eq(wait_for_result(plane, tokens[0]).result, FPX_FRAME_REPLACED);
	ck_assert_uint_eq(wait_for_result(plane, tokens[0]).miss_cause, FPX_MISS_FENCE);
	ck_assert_uint_eq(wait_for_result(plane, tokens[1]).reason, FPX_REASON_FENCE_FAILED);
}
END_TEST

START_TEST(buffers_age_and_outlive_their_handles_on_the_screen)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_present_plane entry;

	for (int i = 0; i < 7; i++) {
		entry = draw_next_frame(plane);
		ck_assert_uint_eq(fpx_buffer_index(entry.buffer), i % 3);
		ck_assert_uint_eq(fpx_buffer_age(entry.buffer), i < 3 ? 0 : 3);
		present_frame(entry);
	}
	fpx_buffer_destroy(entry.buffer);
	ck_assert_uint_eq(wait_for_result(plane, entry.token).result, FPX_FRAME_SHOWN);
	ck_assert_int_eq(sim.live_buffers, 3);
	present_and_wait(draw_next_frame(plane));
	ck_assert_int_eq(sim.live_buffers, 2);
}
END_TEST

START_TEST(an_inherited_framebuffer_stays_until_all_its_planes_are_due)
{
	sim.inherited_plane_count = 2;
	sim_start();

	struct fpx_plane *planes[] = { make_tile(0, 2), make_tile(1, 2) };
	int64_t first_target =
		get_nearest_refresh(&sim.scheduler.timing.model.clock, sim.now_ns) + 3;

	for (int i = 0; i < COUNT(planes); i++)
		present_frame(draw_frame(
			planes[i], begin_timed_frame(planes[i], first_target + 2 * i, 0).token));
	for (int i = 0; i < COUNT(planes); i++)
		ck_assert_int_eq(wait_for_result(planes[i], 1).flip_refresh, first_target + 2);
	ck_assert_uint_eq(sim.flip_count, 1);
}
END_TEST

START_TEST(distant_frames_do_not_keep_an_inherited_framebuffer)
{
	sim.inherited_plane_count = 2;
	sim_start();

	struct fpx_plane *planes[] = { make_tile(0, 2), make_tile(1, 2) };
	int64_t target = get_nearest_refresh(&sim.scheduler.timing.model.clock, sim.now_ns) + 3;

	for (int i = 0; i < COUNT(planes); i++) {
		present_frame(draw_frame(planes[i],
		                         begin_timed_frame(planes[i], target + 600 * i, 0).token));
		sim_core_plane(planes[i])->config.request->has_resumed = true;
	}
	ck_assert_int_eq(wait_for_result(planes[0], 1).flip_refresh, target);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, an_unsupported_layer_is_composited_or_rejected, 0,
	                    2 * COUNT(capability_cases));
	tcase_add_test(tests, a_plane_that_grows_past_the_budget_fails_alone);
	tcase_add_test(tests, a_moving_direct_plane_needs_no_test_commit_and_no_more_latency);
	tcase_add_test(tests, composition_adds_latency_only_to_composited_planes);
	tcase_add_test(tests, a_composited_plane_becomes_direct_when_a_kms_plane_is_free);
	tcase_add_test(tests, a_direct_only_plane_without_a_kms_plane_is_rejected);
	tcase_add_test(tests, only_a_plane_between_composited_planes_is_composited);
	tcase_add_test(tests, planes_stack_by_z_then_creation_under_reserved_ones);
	tcase_add_test(tests, a_prerotated_buffer_is_direct_on_a_rotated_output);
	tcase_add_test(tests, an_unsignalled_frame_is_superseded_or_times_out);
	tcase_add_test(tests, an_inherited_framebuffer_stays_until_all_its_planes_are_due);
	tcase_add_test(tests, distant_frames_do_not_keep_an_inherited_framebuffer);
	tcase_add_test(tests, buffers_age_and_outlive_their_handles_on_the_screen);
}
