#include "daemon/core/selection.h"

#include "daemon/core/present_ring.h"
#include "daemon/core/swap_group.h"
#include "protocol/timing/schedule.h"

#define TRANSACTION_TIMEOUT_NS SECOND
#define MAX_NEWER_FRAME_POLLS 3 /* each poll is a system call before the commit's deadline */

/* The oldest frame of the plane's queue that the commit has not consumed, or NULL. */
static struct frame *get_next_frame(const struct pending_commit *commit, const struct plane *plane)
{
	int index = commit->planes[plane->config.index].consumed_count;

	return index < plane->queue.count ? plane->queue.frames[index] : NULL;
}

/* The queued frame that the entry's next_plane_index and next_entry_serial refer to, or NULL. */
static struct frame *find_next_member(const struct scheduler *scheduler, const struct frame *frame)
{
	uint32_t index = frame->entry.next_plane_index;
	const struct plane *plane =
		index < MAX_IMAGE_PLANES ? scheduler->planes.by_index[index] : NULL;

	if (!plane || plane == frame->plane ||
	    plane->config.owner_uid != frame->plane->config.owner_uid || !plane->queue.count)
		return NULL;

	uint32_t offset = frame->entry.next_entry_serial - plane->queue.frames[0]->serial;
	return offset < (uint32_t)plane->queue.count ? plane->queue.frames[offset] : NULL;
}

/* Sets next_in_transaction on all frames of a multi-plane present, if all have been read. */
static void link_transaction(const struct scheduler *scheduler, struct frame *frame, int64_t now_ns)
{
	struct frame *member = frame;

	/* visited_pass bounds the walk, since the entries may form any graph. */
	while (member && !member->next_in_transaction &&
	       member->visited_pass != scheduler->selection_pass) {
		member->visited_pass = scheduler->selection_pass;
		member = find_next_member(scheduler, member);
		if (member != frame)
			continue;
		while (member && !member->next_in_transaction)
			member = member->next_in_transaction = find_next_member(scheduler, member);
	}
	if (!frame->next_in_transaction && now_ns - frame->arrived_ns > TRANSACTION_TIMEOUT_NS) {
		frame->next_in_transaction = frame;
		frame_mark_discarded(frame, FPX_REASON_INVALID);
	}
}

/* Whether the commit already has a frame for the plane that no newer frame may supersede. */
static bool has_mandatory_frame(const struct pending_commit *commit, const struct plane *plane)
{
	const struct frame *frame = get_pending_frame(commit, plane);

	return frame != plane->current_frame && phase_shows_every_frame(frame_get_phase(frame));
}

static bool changes_pending_layout(const struct pending_commit *commit, const struct frame *frame)
{
	return frame_changes_layout(frame, get_pending_frame(commit, frame->plane));
}

/* Whether only a prepare phase may select the frame. */
static bool must_be_prepared(const struct scheduler *scheduler, const struct pending_commit *commit,
                             const struct frame *frame)
{
	const struct plane *plane = frame->plane;
	const struct pending_commit *prepared = &scheduler->prepared;
	bool bypasses_prepared = pending_commit_is_prepared(prepared) && !commit->base;

	if (!scheduler->committed.is_valid && !commit->base)
		return true;
	if (is_plane_composited(commit->base_allocation, plane) || frame->needs_test)
		return true;
	if (bypasses_prepared && (get_selected_frame(prepared, plane) ||
	                          is_plane_composited(&prepared->allocation, plane)))
		return true;
	return (plane_needs_prepare(plane, commit->now_ns) ||
	        (bypasses_prepared && prepared->changes_allocation)) &&
	       changes_pending_layout(commit, frame);
}

bool is_frame_unallocated(const struct backend_info *backend, const struct pending_commit *commit,
                          const struct plane_allocation *allocation, const struct frame *frame)
{
	return !is_plane_visible(allocation, frame->plane) && frame->layer.buffer &&
	       !frame->is_internal && backend->is_enabled &&
	       !pending_commit_replaces_plane(commit, frame->plane) &&
	       !rect_is_empty(rect_intersect(frame->layer.destination, get_logical_rect(backend)));
}

/* Whether the commit may show the frame once that is ready. */
static bool is_frame_eligible(const struct scheduler *scheduler,
                              const struct pending_commit *commit, const struct frame *frame)
{
	return frame_is_due(frame, commit->refresh) && !has_mandatory_frame(commit, frame->plane) &&
	       (commit->step == STEP_PREPARE || !must_be_prepared(scheduler, commit, frame));
}

/* Discards an eligible frame that can never be shown, or else polls its fence. */
static void update_frame_state(const struct scheduler *scheduler,
                               const struct pending_commit *commit, struct frame *frame)
{
	const struct swap_group_output *group_output = frame->plane->config.group_output;

	if (commit->step != STEP_PREPARE &&
	    is_frame_unallocated(&scheduler->backend, commit, commit->base_allocation, frame) &&
	    !changes_pending_layout(commit, frame))
		frame_reject(frame, FPX_PLACEMENT_OUT_OF_PLANES);
	if (frame_get_plan(frame)->flags & PLAN_DROP_IF_LATE &&
	    frame_get_target(frame) < commit->refresh) {
		frame->outcome.flip_refresh = commit->refresh;
		frame_mark_discarded(frame, FPX_REASON_TOO_LATE);
	}
	frame_poll_fence(scheduler, frame, commit->now_ns);
	if (frame->state == FRAME_READY && group_output &&
	    !swap_group_is_frame_released(group_output, frame))
		swap_group_delay_frame(group_output, frame);
}

/* Whether an eligible frame is ready, and released by its swap group if it has one. */
static bool can_show_frame(const struct frame *frame)
{
	const struct swap_group_output *group_output = frame->plane->config.group_output;

	return frame->state == FRAME_READY &&
	       (!group_output || swap_group_is_frame_released(group_output, frame));
}

static void discard_transaction(struct pending_commit *commit, struct frame *frame,
                                enum fpx_not_shown_reason reason)
{
	for_each_in_transaction(member, frame) {
		frame_mark_discarded(member, reason);
		commit->planes[member->plane->config.index].consumed_count++;
	}
}

static void select_transaction(struct pending_commit *commit, struct frame *frame)
{
	for_each_in_transaction(member, frame) {
		struct pending_plane *pending = &commit->planes[member->plane->config.index];

		commit->selected_count += !pending->frame;
		pending->frame = member;
		pending->consumed_count++;
	}
}

/* Selects or discards the frame's whole transaction. Returns false if it must stay queued. */
static bool consume_transaction(const struct scheduler *scheduler, struct pending_commit *commit,
                                struct frame *frame)
{
	const struct frame *discarded = NULL;
	const struct frame *blocking = NULL;
	bool changes_layout = false;

	for_each_in_transaction(member, frame) {
		member->visited_pass = scheduler->selection_pass;
		if (member != get_next_frame(commit, member->plane))
			return false;

		bool is_eligible = is_frame_eligible(scheduler, commit, member);

		if (is_eligible)
			update_frame_state(scheduler, commit, member);
		if (!is_eligible || !can_show_frame(member))
			blocking = member;
		if (frame_is_discarded(member))
			discarded = member;
		changes_layout |= changes_pending_layout(commit, member);
	}
	if (discarded) {
		discard_transaction(commit, frame, discarded->outcome.reason);
		return true;
	}
	if (blocking) {
		for_each_in_transaction(member, frame)
			if (member != blocking && frame_get_target(member) <= commit->refresh)
				member->delay_cause = FPX_MISS_GROUP;
		return false;
	}
	if (changes_layout) {
		if (commit->layout_change_count >= commit->max_layout_changes)
			return false;
		commit->layout_change_count++;
		commit->last_layout_change = frame;
	}
	select_transaction(commit, frame);
	return true;
}

static bool may_be_superseded(const struct frame *frame, int64_t refresh)
{
	return frame_is_single_plane(frame) && frame_get_target(frame) <= refresh &&
	       !phase_shows_every_frame(frame_get_phase(frame));
}

/* If the next frame's fence has not signalled, selects a newer frame that is ready. */
static bool select_newer_ready_frame(const struct scheduler *scheduler,
                                     struct pending_commit *commit, const struct plane *plane)
{
	const struct frame_queue *queue = &plane->queue;
	struct pending_plane *pending = &commit->planes[plane->config.index];
	int first = pending->consumed_count;
	int end = first;

	if (queue->frames[first]->state != FRAME_QUEUED)
		return false;
	while (end < queue->count && may_be_superseded(queue->frames[end], commit->refresh))
		end++;
	for (int index = end - 1; index > first && index >= end - MAX_NEWER_FRAME_POLLS; index--) {
		struct frame *frame = queue->frames[index];

		if (!is_frame_eligible(scheduler, commit, frame))
			continue;
		update_frame_state(scheduler, commit, frame);
		pending->consumed_count = index;
		if (can_show_frame(frame) && consume_transaction(scheduler, commit, frame))
			return true;
		pending->consumed_count = first;
	}
	return false;
}

static bool is_plane_included(const struct pending_commit *commit, const struct plane *plane)
{
	if (commit->step == STEP_PREPARE)
		return plane_joins_prepare_phase(plane, commit->refresh, commit->now_ns);
	return !commit->only_plane || commit->only_plane == plane;
}

/* Returns whether it met a multi-plane transaction, so that another pass may select more. */
static bool select_from_plane(const struct scheduler *scheduler, struct pending_commit *commit,
                              const struct plane *plane)
{
	bool has_multi_plane = false;
	struct frame *frame;

	while ((frame = get_next_frame(commit, plane))) {
		/* This pass has already tried the transaction, from another of its planes. */
		if (frame->next_in_transaction && frame->visited_pass == scheduler->selection_pass)
			break;
		link_transaction(scheduler, frame, commit->now_ns);
		if (!frame->next_in_transaction ||
		    (commit->only_plane && !frame_is_single_plane(frame)))
			break;
		if (!consume_transaction(scheduler, commit, frame) &&
		    !select_newer_ready_frame(scheduler, commit, plane))
			break;
		has_multi_plane |= !frame_is_single_plane(frame);
	}
	return has_multi_plane || (frame && !frame_is_single_plane(frame));
}

void select_frames(struct scheduler *scheduler, struct pending_commit *commit)
{
	pending_commit_clear_selection(commit, &scheduler->planes);
	for (int pass = 0; pass < MAX_QUEUED_PRESENTS; pass++) {
		bool made_progress = false;
		bool has_multi_plane = false;

		scheduler->selection_pass++;
		for_each_plane(plane, &scheduler->planes) {
			const struct pending_plane *pending = &commit->planes[plane->config.index];
			int previous_count = pending->consumed_count;

			if (!plane->queue.count || !is_plane_included(commit, plane))
				continue;
			has_multi_plane |= select_from_plane(scheduler, commit, plane);
			made_progress |= pending->consumed_count != previous_count;
		}
		if (!made_progress || !has_multi_plane)
			break;
	}
}
