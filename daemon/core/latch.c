#include "daemon/core/latch.h"

#include "daemon/core/deadline_calibration.h"
#include "daemon/core/plane_allocator.h"
#include "daemon/core/prepare.h"
#include "daemon/core/selection.h"
#include "daemon/core/swap_group.h"
#include "daemon/core/timing.h"

#include <errno.h>

#define TEST_REQUIRED_DURATION_NS (10 * SECOND)
#define PREPARE_AFTER_COMPOSITION_NS (2 * SECOND)

static void apply_allocation(struct scheduler *scheduler, const struct pending_commit *commit,
                             const struct plane_allocation *allocation)
{
	for_each_plane(plane, &scheduler->planes) {
		uint32_t previous = get_placement(&scheduler->committed.allocation, plane);
		uint32_t placement = get_placement(allocation, plane);

		plane->lifecycle.is_replaced = pending_commit_replaces_plane(commit, plane);
		if (plane->lifecycle.is_replaced)
			plane->config.status->is_replaced = true;
		plane->needs_notify |= previous != placement;
		if (placement_is_composed(placement))
			plane->prepare.mode = PREPARE_ALWAYS;
		else if (placement_is_composed(previous) && placement == FPX_PLACEMENT_DIRECT)
			plane_require_prepare_until(plane,
			                            commit->now_ns + PREPARE_AFTER_COMPOSITION_NS);
		else if (placement == FPX_PLACEMENT_DIRECT && plane->prepare.mode == PREPARE_ALWAYS)
			plane->prepare.mode = PREPARE_ON_LAYOUT_CHANGE;
	}
	scheduler->committed.allocation = *allocation;
	scheduler->committed.is_valid = true;
	scheduler->needs_stack_publication = true;
}

/* `scanout` is NULL for COMMIT_REPEAT. Returns 0 or a negative errno. */
static int submit_commit(struct scheduler *scheduler, struct pending_commit *commit,
                         const struct scanout *scanout, enum commit_kind kind)
{
	struct commit_timing *timing = &commit->timing;

	timing->vblank_ns = scheduler_get_vblank_time(scheduler, commit->refresh);
	coupling_record_pending_peers(&scheduler->coupling, &scheduler->timing.margins,
	                              timing->vblank_ns, commit->now_ns);

	struct commit_result result = scheduler->ops->commit(scheduler->user_data, scanout, kind);

	/* The kernel's commit worker may need this CPU, so results are deferred until the flip. */
	timing->started_ns = result.started_ns;
	timing->finished_ns = result.finished_ns;
	timing->changed_planes = scanout ? __builtin_popcount(scanout->changed_mask) : 1;
	if (!result.error)
		commit->state = COMMIT_STATE_FLIP_PENDING;
	return result.error;
}

void run_probe(struct scheduler *scheduler, int64_t refresh, int64_t planned_ns)
{
	struct pending_commit *commit = &scheduler->latched;

	/* A probe that misses occupies refresh + 1, which a new client must not target. */
	scheduler->timing.probe_end_refresh = refresh + 1;
	publish_output_state(scheduler);
	pending_commit_begin(commit, &scheduler->committed, STEP_PROBE, refresh, planned_ns,
	                     planned_ns);
	if (!submit_commit(scheduler, commit, NULL, COMMIT_REPEAT))
		return;
	pending_commit_roll_back(commit, &scheduler->planes);
	scheduler->backend.deadline_calibration->lead_ns = 0;
	scheduler->timing.probe_end_refresh = 0;
	publish_output_state(scheduler);
}

/* Submits the selected frames with `allocation`, and applies the commit if the device accepts it.
 */
static int submit_and_apply(struct scheduler *scheduler, struct pending_commit *commit,
                            const struct plane_allocation *allocation)
{
	struct committed_state *committed = &scheduler->committed;
	struct scanout scanout;

	fill_scanout(&scanout, commit, allocation, committed, &scheduler->backend);

	int error = submit_commit(scheduler, commit, &scanout,
	                          commit->step == STEP_TEAR ? COMMIT_TEARING : COMMIT_AT_VBLANK);
	if (error)
		return error;
	if (allocation != &committed->allocation)
		apply_allocation(scheduler, commit, allocation);
	committed->composition_buffer_index = get_composition_buffer_index(commit, committed);
	pending_commit_apply(commit, &scheduler->planes, &scheduler->unshown_frames);
	counter_add(&scheduler->counters.commits, 1);
	return 0;
}

static bool is_commit_rejection(int error)
{
	return error == -EINVAL || error == -ERANGE || error == -ENOSPC;
}

/* Leaves the selected layout changes, and their planes' next ones, to the prepare phase. */
static void defer_layout_changes(struct scheduler *scheduler, struct pending_commit *commit)
{
	for_each_plane(plane, &scheduler->planes) {
		if (!pending_commit_changes_layout(commit, plane))
			continue;
		get_selected_frame(commit, plane)->needs_test = true;
		plane_require_prepare_until(plane, commit->now_ns + TEST_REQUIRED_DURATION_NS);
		plane->needs_notify = true;
	}
	commit->max_layout_changes = 0;
	select_frames(scheduler, commit);
}

/* Returns a negative errno if the commit must be rolled back. */
static int commit_selected_frames(struct scheduler *scheduler, struct pending_commit *commit)
{
	/* A layout change of a direct plane is submitted without a test commit. */
	if (commit->layout_change_count) {
		if (allocate_kms_planes(commit, &scheduler->planes, &scheduler->backend,
		                        ALLOCATE_KEEP_COMPOSITION)) {
			int error = submit_and_apply(scheduler, commit, &commit->allocation);

			if (!is_commit_rejection(error))
				return error;
		}
		defer_layout_changes(scheduler, commit);
	}
	if (commit->selected_count || commit->base)
		return submit_and_apply(scheduler, commit, commit->base_allocation);

	/* There is nothing to submit, but discarded frames must leave their queues. */
	pending_commit_apply(commit, &scheduler->planes, &scheduler->unshown_frames);
	commit->state = COMMIT_STATE_EMPTY;
	return 0;
}

static void skip_overdue_latch(struct scheduler *scheduler, int64_t refresh, int64_t planned_ns,
                               int64_t now_ns)
{
	struct output_timing *timing = &scheduler->timing;

	margins_observe_lateness(&timing->margins, now_ns - planned_ns, now_ns);
	record_missed_refreshes(&scheduler->failures, refresh,
	                        get_refresh_after(&timing->model.clock, now_ns) - 1,
	                        FPX_MISS_DAEMON);
	update_margins(scheduler, true, now_ns);
}

/* Includes the prepared commit if it is due and complete. If it is late, records the cause. */
static void include_prepared_commit(struct scheduler *scheduler, struct pending_commit *commit)
{
	struct pending_commit *prepared = &scheduler->prepared;

	if (!pending_commit_is_prepared(prepared) || prepared->refresh > commit->refresh)
		return;
	if (get_prepare_finish_time(scheduler)) {
		pending_commit_set_base(commit, prepared);
		return;
	}
	for_each_plane(plane, &scheduler->planes) {
		struct frame *frame = get_selected_frame(prepared, plane);

		if (frame)
			frame->delay_cause = FPX_MISS_COMPOSITION;
	}
}

static void record_commit_error(struct scheduler *scheduler, int error, int64_t refresh,
                                int64_t now_ns)
{
	struct commit_failures *failures = &scheduler->failures;

	counter_add(&scheduler->counters.failed_commits, 1);
	record_missed_refreshes(failures, refresh, refresh, FPX_MISS_DRIVER);
	failures->error = error;
	if (!failures->error_since_ns)
		failures->error_since_ns = now_ns;
}

void run_latch(struct scheduler *scheduler, int64_t refresh, int64_t planned_ns, int64_t now_ns)
{
	struct output_timing *timing = &scheduler->timing;
	struct pending_commit *commit = &scheduler->latched;

	timing->latched_refresh = refresh;
	scheduler->doorbell_count = 0;
	swap_groups_decide(scheduler, STEP_LATCH, refresh, now_ns);

	/* A commit after the vblank would also block refresh + 1. Never skips two in a row. */
	timing->skipped_last_latch = now_ns >= scheduler_get_vblank_time(scheduler, refresh) &&
	                             !timing->skipped_last_latch;
	if (timing->skipped_last_latch) {
		skip_overdue_latch(scheduler, refresh, planned_ns, now_ns);
		return;
	}
	if (coupling_should_skip_refresh(&scheduler->coupling)) {
		coupling_record_skipped_refresh(&scheduler->coupling);
		record_missed_refreshes(&scheduler->failures, refresh, refresh, FPX_MISS_DRIVER);
		return;
	}

	pending_commit_begin(commit, &scheduler->committed, STEP_LATCH, refresh, planned_ns,
	                     now_ns);
	include_prepared_commit(scheduler, commit);
	select_frames(scheduler, commit);

	bool has_composition = pending_commit_includes_composition(commit);
	int error = commit_selected_frames(scheduler, commit);

	if (error) {
		pending_commit_roll_back(commit, &scheduler->planes);
		record_commit_error(scheduler, error, refresh, now_ns);
	} else if (has_composition) {
		margins_observe_prepare(&timing->margins,
		                        scheduler->composition_job.finished_ns -
		                                scheduler->prepared.timing.planned_ns,
		                        now_ns);
	}
}

struct plane *get_tearing_candidate(const struct scheduler *scheduler)
{
	const struct plane_allocation *allocation = &scheduler->committed.allocation;

	if (!scheduler->backend.can_tear || allocation->composition_plane >= 0)
		return NULL;
	for (int i = PRIMARY_PLANE + 1; i < scheduler->backend.plane_count; i++)
		if (allocation->direct[i])
			return NULL;
	return allocation->direct[PRIMARY_PLANE];
}

struct plane *get_tearing_plane(const struct scheduler *scheduler)
{
	return pending_commit_is_prepared(&scheduler->prepared) ? NULL
	                                                        : get_tearing_candidate(scheduler);
}

static bool may_tear_frame(const struct frame *frame, uint32_t percent_scanned)
{
	return frame_get_phase(frame) == FPX_PHASE_PACED && frame->entry.tearing_threshold &&
	       frame->outcome.ready_ns > frame_get_plan(frame)->deadline_ns &&
	       percent_scanned <= min64(frame->entry.tearing_threshold, 100);
}

void try_tearing_commit(struct scheduler *scheduler, int64_t now_ns)
{
	struct pending_commit *commit = &scheduler->latched;
	struct plane *plane = get_tearing_plane(scheduler);

	if (!plane)
		return;

	int64_t refresh =
		get_refresh_after(&scheduler->timing.model.clock, now_ns - TEARING_GUARD_NS) - 1;

	pending_commit_begin(commit, &scheduler->committed, STEP_TEAR, refresh, now_ns, now_ns);
	commit->only_plane = plane;
	commit->max_layout_changes = 0;
	select_frames(scheduler, commit);
	for (int i = 0; i < plane->queue.count; i++) {
		struct frame *queued = plane->queue.frames[i];

		queued->tearing_tried =
			frame_get_target(queued) <= refresh && queued->state == FRAME_READY;
	}

	/* After a rollback, the next latch selects the frame again. */
	const struct frame *frame = get_selected_frame(commit, plane);
	if (!frame || !may_tear_frame(frame, get_percent_scanned(scheduler, refresh, now_ns)) ||
	    submit_and_apply(scheduler, commit, commit->base_allocation))
		pending_commit_roll_back(commit, &scheduler->planes);
}
