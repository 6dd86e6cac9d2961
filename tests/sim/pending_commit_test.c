/* A pending commit that is rolled back leaves the queues and the committed state unchanged. */
#include "daemon/core/selection.h"
#include "tests/sim/sim.h"

static struct scheduler_ops sim_ops, failing_ops;
static enum commit_kind failing_kind;
static int pending_error;

static struct commit_result submit_failing_commit(void *user_data, const struct scanout *scanout,
                                                  enum commit_kind kind)
{
	if (!pending_error || kind != failing_kind)
		return sim_ops.commit(user_data, scanout, kind);

	struct commit_result result = { pending_error, sim.now_ns, sim.now_ns };

	pending_error = 0;
	return result;
}

static void fail_next_commit(enum commit_kind kind, int error)
{
	sim_ops = failing_ops = *sim.scheduler.ops;
	failing_ops.commit = submit_failing_commit;
	sim.scheduler.ops = &failing_ops;
	failing_kind = kind;
	pending_error = error;
}

static void wait_for_failed_commit(void)
{
	for (int64_t end_ns = sim.now_ns + SECOND; pending_error && sim.now_ns < end_ns;)
		sim_sleep(100 * US);
	ck_assert_int_eq(pending_error, 0);
}

static void expect_empty_commit(const struct pending_commit *commit, struct fpx_plane *plane)
{
	const struct plane *core = sim_core_plane(plane);

	ck_assert_int_eq(commit->state, COMMIT_STATE_EMPTY);
	ck_assert_ptr_null(commit->base);
	ck_assert_ptr_null(get_selected_frame(commit, core));
	ck_assert_int_eq(commit->planes[core->config.index].consumed_count, 0);
}

static void expect_flip(struct fpx_plane *plane, uint64_t token, uint64_t refresh)
{
	ck_assert_uint_eq(wait_for_result(plane, token).flip_refresh, refresh);
	ck_assert_uint_eq(sim_get_mark(plane, (int64_t)refresh), token);
}

/* Shows a few frames, and returns a refresh that is well after them. */
static int64_t warm_up_plane(struct fpx_plane *plane)
{
	return (int64_t)wait_for_result(plane, run_frames(plane, 10, MS).token).flip_refresh + 5;
}

static uint64_t present_timed_frame(struct fpx_plane *plane, int64_t refresh)
{
	uint64_t token = begin_timed_frame(plane, refresh, 0).token;

	present_frame(draw_frame(plane, token));
	return token;
}

START_TEST(a_rolled_back_selection_supersedes_no_frame)
{
	struct scheduler *scheduler = &sim.scheduler;
	struct pending_commit *commit = &scheduler->latched;
	struct fpx_plane *plane = make_tile(0, 3);
	const struct plane *core = sim_core_plane(plane);
	int64_t target = warm_up_plane(plane);
	uint64_t older = present_timed_frame(plane, target);
	uint64_t newer = present_timed_frame(plane, target + 1);

	sim_sleep(20 * MS);
	pending_commit_begin(commit, &scheduler->committed, STEP_LATCH, target + 1, sim.now_ns,
	                     sim.now_ns);
	select_frames(scheduler, commit);
	ck_assert_int_eq(commit->planes[core->config.index].consumed_count, 2);
	ck_assert_ptr_eq(get_pending_frame(commit, core), core->queue.frames[1]);

	pending_commit_roll_back(commit, &scheduler->planes);
	expect_empty_commit(commit, plane);
	ck_assert_ptr_eq(get_pending_frame(commit, core), core->current_frame);
	expect_flip(plane, older, target);
	expect_flip(plane, newer, target + 1);
}
END_TEST

START_TEST(a_failed_commit_keeps_its_frame_and_the_allocation)
{
	struct fpx_plane *plane = make_tile(0, 3);
	const struct plane *core = sim_core_plane(plane);
	int64_t target = warm_up_plane(plane);
	const struct frame *previous = core->current_frame;
	struct fpx_present_plane entry =
		draw_frame(plane, begin_timed_frame(plane, target, 0).token);

	entry.destination = (struct fpx_rect){ 700, 0, 64, 64 }; /* outside the output */
	fail_next_commit(COMMIT_AT_VBLANK, -EBUSY);
	present_frame(entry);
	wait_for_failed_commit();

	/* The prepare phase has dequeued the frame, since it changes the layout. */
	const struct pending_commit *prepared = &sim.scheduler.prepared;

	expect_empty_commit(&sim.scheduler.latched, plane);
	ck_assert_int_eq(prepared->state, COMMIT_STATE_PREPARED);
	ck_assert_int_eq(get_selected_frame(prepared, core)->state, FRAME_PREPARED);
	ck_assert_ptr_eq(core->current_frame, previous);
	ck_assert(is_plane_visible(&sim.scheduler.committed.allocation, core));

	struct fpx_frame_statistics result = wait_for_result(plane, entry.token);
	ck_assert_int_eq(result.flip_refresh, target + 1);
	ck_assert_uint_eq(result.placement, FPX_PLACEMENT_HIDDEN);
}
END_TEST

START_TEST(a_failed_commit_leaves_a_latched_frame_queued)
{
	struct fpx_plane *plane = make_tile(0, 3);
	const struct plane *core = sim_core_plane(plane);
	int64_t target = warm_up_plane(plane);
	uint64_t token = present_timed_frame(plane, target);

	fail_next_commit(COMMIT_AT_VBLANK, -EBUSY);
	wait_for_failed_commit();
	expect_empty_commit(&sim.scheduler.latched, plane);
	ck_assert_int_eq(core->queue.count, 1);
	ck_assert_int_eq(core->queue.frames[0]->state, FRAME_READY);
	expect_flip(plane, token, target + 1);
	ck_assert_uint_eq(wait_for_result(plane, token).miss_cause, FPX_MISS_DRIVER);
}
END_TEST

START_TEST(a_failed_commit_does_not_repeat_its_composition)
{
	sim.crtc.settings.plane_count = 1;

	struct fpx_plane *plane = make_tile(0, 3);
	int64_t target = warm_up_plane(plane);
	int buffer_index = sim.scheduler.committed.composition_buffer_index;
	uint64_t token = present_timed_frame(plane, target);

	sim.compositions = 0;
	fail_next_commit(COMMIT_AT_VBLANK, -EBUSY);
	wait_for_failed_commit();
	ck_assert_int_eq(sim.scheduler.prepared.state, COMMIT_STATE_COMPOSITING);
	ck_assert_int_eq(sim.scheduler.committed.composition_buffer_index, buffer_index);
	expect_flip(plane, token, target + 1);
	ck_assert_uint_eq(sim.compositions, 1);
	expect_empty_commit(&sim.scheduler.prepared, plane);
}
END_TEST

START_TEST(a_failed_tearing_commit_leaves_its_frame_for_the_latch)
{
	struct fpx_present_options options = { sizeof(options), 100 };
	struct fpx_plane *plane = make_plane(NULL, 3);

	warm_up_plane(plane);

	struct fpx_frame frame = wait_for_origin(plane);
	struct fpx_present_plane entry = draw_frame(plane, frame.token);

	sim_sleep_until(frame.display_ns + 3 * MS);
	fail_next_commit(COMMIT_TEARING, -EINVAL);
	assert_success(fpx_present(&entry, 1, &options));
	wait_for_failed_commit();
	expect_empty_commit(&sim.scheduler.latched, plane);
	expect_flip(plane, frame.token, frame.refresh + 1);
	ck_assert_uint_eq(wait_for_result(plane, frame.token).result, FPX_FRAME_LATE);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_test(tests, a_rolled_back_selection_supersedes_no_frame);
	tcase_add_test(tests, a_failed_commit_keeps_its_frame_and_the_allocation);
	tcase_add_test(tests, a_failed_commit_leaves_a_latched_frame_queued);
	tcase_add_test(tests, a_failed_commit_does_not_repeat_its_composition);
	tcase_add_test(tests, a_failed_tearing_commit_leaves_its_frame_for_the_latch);
}
