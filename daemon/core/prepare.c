#include "daemon/core/prepare.h"

#include "daemon/core/plane_allocator.h"
#include "daemon/core/present_ring.h"
#include "daemon/core/selection.h"
#include "daemon/core/swap_group.h"

#define DIRECT_RETRY_DELAY_NS (2 * SECOND)
/* A restored frame targets the next refresh that its margin allows, which is at most this far. */
#define IMMINENT_REFRESHES 2
#define MAX_LAYOUT_ATTEMPTS 16 /* layout changes that are tested singly after a failure */
#define MAX_REJECTION_ROUNDS 4 /* after these, the commit is rolled back */

enum test_result {
	TEST_PASSED,
	TEST_ALLOCATION_FAILED,
	TEST_COMMIT_FAILED,
};

static bool changes_kms_layout(const struct scheduler *scheduler,
                               const struct pending_commit *commit)
{
	const struct plane_allocation *current = &scheduler->committed.allocation;

	if (!scheduler->committed.is_valid ||
	    commit->allocation.composition_plane != current->composition_plane)
		return true;
	for (int i = 0; i < scheduler->backend.plane_count; i++) {
		const struct plane *plane = commit->allocation.direct[i];

		if (plane != current->direct[i] ||
		    (plane && pending_commit_changes_layout(commit, plane)))
			return true;
	}
	return false;
}

/* Allocates KMS planes and tests the result. Sets commit->rejection_reason on failure. */
static enum test_result test_commit(struct scheduler *scheduler, struct pending_commit *commit)
{
	struct scanout scanout;

	if (!allocate_kms_planes(commit, &scheduler->planes, &scheduler->backend, ALLOCATE_BEST))
		return TEST_ALLOCATION_FAILED;
	if (!changes_kms_layout(scheduler, commit))
		return TEST_PASSED;
	fill_scanout(&scanout, commit, &commit->allocation, &scheduler->committed,
	             &scheduler->backend);

	struct commit_result result =
		scheduler->ops->commit(scheduler->user_data, &scanout, COMMIT_TEST);

	commit->tested_ns = result.finished_ns;
	if (!result.error)
		return TEST_PASSED;
	commit->rejection_reason = FPX_PLACEMENT_DEVICE_REFUSED;
	return TEST_COMMIT_FAILED;
}

/* Suspends direct scanout of unreserved planes. Returns how many planes that changes. */
static int suspend_direct_scanout(struct scheduler *scheduler, bool only_composited, int64_t now_ns)
{
	int changed_count = 0;

	for_each_plane(plane, &scheduler->planes) {
		if (plane_is_reserved(plane) || now_ns < plane->direct_retry_ns ||
		    (only_composited &&
		     !is_plane_composited(&scheduler->committed.allocation, plane)))
			continue;
		plane->direct_retry_ns = now_ns + DIRECT_RETRY_DELAY_NS;
		changed_count++;
	}
	return changed_count;
}

/*
 * The device may reject a commit only because a composited plane was allocated a KMS plane again.
 * So a failed test is repeated with those planes composited.
 */
static enum test_result test_commit_with_retry(struct scheduler *scheduler,
                                               struct pending_commit *commit)
{
	enum test_result result = test_commit(scheduler, commit);

	if (result == TEST_COMMIT_FAILED && suspend_direct_scanout(scheduler, true, commit->now_ns))
		return test_commit(scheduler, commit);
	return result;
}

static void set_direct_retry_time(const struct frame *frame, int64_t retry_ns)
{
	for_each_in_transaction(member, frame)
		member->plane->direct_retry_ns = retry_ns;
}

static bool transaction_has_buffer(const struct frame *frame)
{
	for_each_in_transaction(member, frame)
		if (member->layer.buffer)
			return true;
	return false;
}

/* Tests last_layout_change directly, then composited. If both fail, rejects it and returns false.
 */
static bool admit_last_layout_change(struct scheduler *scheduler, struct pending_commit *commit)
{
	struct frame *frame = commit->last_layout_change;
	enum test_result result = test_commit_with_retry(scheduler, commit);
	enum fpx_placement reason = commit->rejection_reason;

	if (result == TEST_COMMIT_FAILED && can_composite_frame(&scheduler->backend, frame)) {
		set_direct_retry_time(frame, commit->now_ns + DIRECT_RETRY_DELAY_NS);
		if (test_commit_with_retry(scheduler, commit) == TEST_PASSED)
			return true;
		set_direct_retry_time(frame, 0);
	}
	if (result == TEST_PASSED || !transaction_has_buffer(frame))
		return true;
	frame_reject(frame, reason);
	return false;
}

/* Adds the layout changes one at a time, so that only those that fail are rejected. */
static void admit_layout_changes_singly(struct scheduler *scheduler, struct pending_commit *commit)
{
	int admitted_count = 0;

	for (int attempt = 0; attempt < MAX_LAYOUT_ATTEMPTS; attempt++) {
		commit->max_layout_changes = admitted_count + 1;
		select_frames(scheduler, commit);
		if (commit->layout_change_count <= admitted_count)
			break;
		admitted_count += admit_last_layout_change(scheduler, commit);
	}
	commit->max_layout_changes = admitted_count;
	select_frames(scheduler, commit);
	if (!admitted_count && !scheduler->needs_plane_allocation)
		commit->allocation = scheduler->committed.allocation;
	else if (test_commit_with_retry(scheduler, commit) != TEST_PASSED &&
	         (!suspend_direct_scanout(scheduler, false, commit->now_ns) ||
	          test_commit(scheduler, commit) != TEST_PASSED))
		allocate_kms_planes(commit, &scheduler->planes, &scheduler->backend,
		                    ALLOCATE_COMPOSITE_ALL);
}

static void resolve_plane_allocation(struct scheduler *scheduler, struct pending_commit *commit)
{
	commit->max_layout_changes = UNLIMITED_LAYOUT_CHANGES;
	select_frames(scheduler, commit);
	if (!commit->layout_change_count && !scheduler->needs_plane_allocation)
		commit->allocation = scheduler->committed.allocation;
	else if (test_commit_with_retry(scheduler, commit) != TEST_PASSED)
		admit_layout_changes_singly(scheduler, commit);
}

/* Returns the number of selected frames that were rejected. */
static int reject_unallocated_frames(const struct scheduler *scheduler,
                                     const struct pending_commit *commit)
{
	int rejected_count = 0;

	for_each_plane(plane, &scheduler->planes) {
		struct frame *frame = get_selected_frame(commit, plane);

		if (frame &&
		    is_frame_unallocated(&scheduler->backend, commit, &commit->allocation, frame)) {
			frame_reject(frame, FPX_PLACEMENT_OUT_OF_PLANES);
			rejected_count++;
		}
	}
	return rejected_count;
}

static bool has_imminent_frame(const struct pending_commit *commit, const struct plane *plane)
{
	return plane->queue.count &&
	       frame_get_target(plane->queue.frames[0]) <= commit->refresh + IMMINENT_REFRESHES;
}

/* Whether the plane has a frame for the commit, or its client has reconnected with none due. */
static bool is_plane_restored(const struct pending_commit *commit, const struct plane *plane)
{
	return get_pending_frame(commit, plane) ||
	       (plane->config.request->has_resumed && !has_imminent_frame(commit, plane) &&
	        !present_ring_is_readable(plane));
}

static int count_restored_planes(const struct plane_list *planes,
                                 const struct pending_commit *commit)
{
	int count = 0;

	for_each_plane(plane, planes)
		count += is_plane_restored(commit, plane);
	return count;
}

/* Returns false if the commit must be rolled back. */
static bool build_commit(struct scheduler *scheduler, struct pending_commit *commit)
{
	const struct backend_info *backend = &scheduler->backend;

	/* An inherited framebuffer stays until enough planes can replace it. */
	if (!scheduler->committed.is_valid && commit->now_ns < backend->inherited_until_ns) {
		select_frames(scheduler, commit);
		if (count_restored_planes(&scheduler->planes, commit) <
		    backend->inherited_plane_count)
			return false;
	}
	scheduler->needs_plane_allocation |= !scheduler->committed.is_valid;
	for (int round = 0; round < MAX_REJECTION_ROUNDS; round++) {
		resolve_plane_allocation(scheduler, commit);
		if (!reject_unallocated_frames(scheduler, commit))
			return true;
	}
	return false;
}

static bool needs_composition(const struct scheduler *scheduler,
                              const struct pending_commit *commit)
{
	for_each_plane(plane, &scheduler->planes) {
		bool was_composited = is_plane_composited(&scheduler->committed.allocation, plane);
		bool is_composited = is_plane_composited(&commit->allocation, plane);

		if (was_composited != is_composited ||
		    (is_composited && get_selected_frame(commit, plane)))
			return commit->allocation.composition_plane >= 0;
	}
	return false;
}

static void start_composition(struct scheduler *scheduler, const struct pending_commit *commit)
{
	const struct backend_info *backend = &scheduler->backend;
	struct composition_job *job = &scheduler->composition_job;

	job->target = backend->composition_buffers[!scheduler->committed.composition_buffer_index];
	job->layer_count = 0;
	for (int i = 0; i < scheduler->planes.count; i++) {
		struct plane *plane = scheduler->planes.stack[i];

		if (!is_plane_composited(&commit->allocation, plane))
			continue;
		job->layers[job->layer_count++] = (struct render_layer){
			.state = transform_layer_to_crtc(get_pending_frame(commit, plane)->layer,
			                                 backend),
			.plane_id = plane->config.id,
			.damage = plane->damage,
		};
		plane->damage.is_full = plane->damage.count = 0;
	}
	job->finished_ns = 0;
	scheduler->ops->start_composition(scheduler->user_data, job);
}

void run_prepare_phase(struct scheduler *scheduler, int64_t refresh, int64_t planned_ns,
                       int64_t now_ns)
{
	struct pending_commit *commit = &scheduler->prepared;

	scheduler->timing.prepared_refresh = refresh;
	for_each_plane(plane, &scheduler->planes)
		if (plane->lifecycle.state == PLANE_REMOVING)
			plane->lifecycle.state = PLANE_HIDDEN;
	swap_groups_decide(scheduler, STEP_PREPARE, refresh, now_ns);

	pending_commit_begin(commit, &scheduler->committed, STEP_PREPARE, refresh, planned_ns,
	                     now_ns);
	if (!build_commit(scheduler, commit)) {
		pending_commit_roll_back(commit, &scheduler->planes);
		return;
	}
	commit->changes_allocation =
		commit->layout_change_count || scheduler->needs_plane_allocation;
	scheduler->needs_plane_allocation = false;
	pending_commit_apply(commit, &scheduler->planes, &scheduler->unshown_frames);
	if (!commit->selected_count && !commit->changes_allocation) {
		commit->state = COMMIT_STATE_EMPTY;
	} else if (needs_composition(scheduler, commit)) {
		commit->state = COMMIT_STATE_COMPOSITING;
		start_composition(scheduler, commit);
	} else {
		commit->state = COMMIT_STATE_PREPARED;
	}
}

int64_t get_prepare_finish_time(const struct scheduler *scheduler)
{
	return scheduler->prepared.state == COMMIT_STATE_COMPOSITING
	               ? scheduler->composition_job.finished_ns
	               : scheduler->prepared.tested_ns;
}
