/*
 * An idle plane's owner must not learn when another user's plane redraws. The tests compare the
 * shared pages byte by byte, so they also cover members that are added later.
 */
#include "tests/sim/library_state.h"
#include "tests/sim/world.h"

#include <stdlib.h>
#include <string.h>

#define POLL_INTERVAL_NS MS
#define WINDOW_COUNT 8
#define TYPIST_UID 1000
#define OBSERVER_UID 1001

enum scenario {
	SCENARIO_DIRECT,
	SCENARIO_COMPOSITED,
	SCENARIO_CLOCK_DRIFT,
	SCENARIO_VARYING_COMMIT_COST,
	SCENARIO_SLOW_INTERVAL,
	SCENARIO_COUNT,
};

struct watched_page {
	const char *name;
	const uint8_t *address;
	size_t size;
	uint8_t *copy;
};

struct typist {
	struct fpx_plane *plane;
	bool varies_commit_cost;
	int64_t end_ns;
	int redraw_count;
};

static struct fpx_plane *make_typist_plane(void)
{
	struct fpx_plane *plane = make_tile(0, 3);

	sim_core_plane(plane)->config.owner_uid = TYPIST_UID;
	return plane;
}

static struct fpx_plane *make_follower(struct fpx_plane *leader)
{
	struct fpx_plane_options options = { sizeof(options), .flags = FPX_PLANE_CLOCK_ONLY,
		                             .follow = sim_core_plane(leader)->config.name };
	struct fpx_plane *follower = make_plane(&options, 0);

	sim_core_plane(follower)->config.owner_uid = OBSERVER_UID;
	return follower;
}

static void redraw_irregularly(void *argument)
{
	struct typist *typist = argument;

	while (sim.now_ns < typist->end_ns) {
		int count = ++typist->redraw_count;

		sim_sleep(120 * MS + count * count * 37 % 260 * MS);
		if (typist->varies_commit_cost)
			sim.commit_call_ns = MS + 15 * US * count;
		wait_for_result(typist->plane, run_frame(typist->plane, MS).token);
	}
}

static struct watched_page watch_page(const char *name, const void *address, size_t size)
{
	return (struct watched_page){ name, address, size, memcpy(malloc(size), address, size) };
}

/* Returns the offset of the first byte that has changed since the last call, or -1. */
static int poll_page(struct watched_page *page)
{
	int offset = 0;

	if (!memcmp(page->copy, page->address, page->size))
		return -1;
	while (page->copy[offset] == page->address[offset])
		offset++;
	memcpy(page->copy, page->address, page->size);
	return offset;
}

/* Whether the first vblank after a whole second was within the last poll interval. */
static bool is_window_boundary(void)
{
	int64_t vblank_ns = get_vblank_time(
		&sim.crtc.clock, get_refresh_after(&sim.crtc.clock, sim.now_ns / SECOND * SECOND));
	/* A vblank that coincides with the second may be counted on either side of it. */
	int64_t previous_ns = vblank_ns - round64(sim.crtc.clock.period_ns);

	return llabs(sim.now_ns - vblank_ns) <= 2 * POLL_INTERVAL_NS ||
	       llabs(sim.now_ns - previous_ns) <= 2 * POLL_INTERVAL_NS;
}

START_TEST(an_idle_observers_pages_change_only_at_window_boundaries)
{
	if (_i == SCENARIO_COMPOSITED)
		sim.crtc.settings.plane_count = 1;
	if (_i == SCENARIO_CLOCK_DRIFT)
		sim.crtc.settings.drift_ppm = 1500;
	if (_i == SCENARIO_VARYING_COMMIT_COST)
		sim.commit_call_ns = MS;
	sim.now_ns += 5 * MS;

	struct typist typist = { .plane = make_typist_plane(),
		                 .varies_commit_cost = _i == SCENARIO_VARYING_COMMIT_COST };
	struct fpx_plane *observer = make_tile(1, 3);
	struct fpx_plane *follower = make_follower(typist.plane);

	if (_i == SCENARIO_SLOW_INTERVAL)
		assert_success(fpx_set_frame_interval(typist.plane, 50000, FPX_PERIOD_AUTO));
	run_frames(observer, 3, MS);
	run_frames(typist.plane, 3, MS);
	sim_sleep(4 * SECOND);

	struct watched_page pages[] = {
		watch_page("output", &output_page, sizeof(output_page)),
		watch_page("status", library_get_status_page(observer),
		           get_status_page_size(false)),
		watch_page("follower's status", library_get_status_page(follower),
		           get_status_page_size(true)),
	};
	int output_change_count = 0;

	typist.end_ns = sim.now_ns + WINDOW_COUNT * SECOND;
	sim_spawn(redraw_irregularly, &typist);
	while (sim.now_ns < typist.end_ns) {
		sim_sleep(POLL_INTERVAL_NS);
		for (int i = 0; i < COUNT(pages); i++) {
			int offset = poll_page(&pages[i]);

			if (offset >= 0 && !is_window_boundary())
				ck_abort_msg("byte %d of the %s page changed %d ms into a window",
				             offset, pages[i].name,
				             (int)(sim.now_ns % SECOND / MS));
			output_change_count += offset >= 0 && i == 0;
		}
	}
	sim_join();
	ck_assert_int_ge(typist.redraw_count, 3 * WINDOW_COUNT);
	ck_assert_int_eq(output_change_count, WINDOW_COUNT);
	for (int i = 0; i < COUNT(pages); i++)
		free(pages[i].copy);
}
END_TEST

START_TEST(the_published_clock_is_not_anchored_at_the_last_redraw)
{
	struct fpx_plane *plane = make_typist_plane();
	struct output_state state;

	sim_sleep(2 * SECOND + 300 * MS);
	wait_for_result(plane, run_frame(plane, MS).token);
	sim_sleep(SECOND);
	seqcount_latch_read(&output_page.state, &state);
	assert_near(state.clock.vblank_ns, sim.now_ns / SECOND * SECOND, 17 * MS);
}
END_TEST

START_TEST(another_users_follower_gets_the_leaders_schedule_within_a_window)
{
	struct steady_client leader = { .plane = make_typist_plane(), .work_ns = 2 * MS };
	struct fpx_plane *follower = make_follower(leader.plane);

	assert_success(fpx_set_frame_interval(leader.plane, 50000, 1));
	steady_client_start(&leader);
	sim_sleep(SECOND + 200 * MS);

	struct fpx_frame tick = wait_for_origin(follower);

	assert_near(tick.interval_ns, 50 * MS, US);
	assert_near(tick.display_ns - tick.origin_ns,
	            leader.last.display_ns - leader.last.origin_ns, 20 * US);
	steady_client_stop(&leader);
}
END_TEST

START_TEST(a_step_of_the_shared_clock_is_published_at_the_next_flip)
{
	struct fpx_plane *plane = make_plane(NULL, 3);
	struct fpx_frame before = run_frames(plane, 140, MS);

	sim.shared_clock_offset_ns += SECOND;

	struct fpx_frame after = run_frames(plane, 3, MS);

	ck_assert_int_eq(after.frame_number - before.frame_number, 3 + 60);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, an_idle_observers_pages_change_only_at_window_boundaries, 0,
	                    SCENARIO_COUNT);
	tcase_add_test(tests, the_published_clock_is_not_anchored_at_the_last_redraw);
	tcase_add_test(tests, another_users_follower_gets_the_leaders_schedule_within_a_window);
	tcase_add_test(tests, a_step_of_the_shared_clock_is_published_at_the_next_flip);
}
