#include "daemon/core/pending_commit.h"

#include <string.h>

#define TRANSACTION_PREPARE_DURATION_NS (2 * SECOND)

void pending_commit_begin(struct pending_commit *commit, const struct committed_state *committed,
                          enum step step, int64_t refresh, int64_t planned_ns, int64_t now_ns)
{
	commit->state = COMMIT_STATE_BUILDING;
	commit->step = step;
	commit->refresh = refresh;
	commit->now_ns = commit->tested_ns = now_ns;
	commit->timing.planned_ns = planned_ns;
	commit->base_allocation = &committed->allocation;
	commit->max_layout_changes = UNLIMITED_LAYOUT_CHANGES;
	commit->only_plane = NULL;
	commit->changes_allocation = false;
}

void pending_commit_set_base(struct pending_commit *commit, struct pending_commit *prepared)
{
	commit->base = prepared;
	/* Otherwise prepared->allocation may predate a latch that moved a direct plane. */
	if (prepared->changes_allocation)
		commit->base_allocation = &prepared->allocation;
}

void pending_commit_clear_selection(struct pending_commit *commit, const struct plane_list *planes)
{
	commit->selected_count = commit->layout_change_count = 0;
	commit->last_layout_change = NULL;
	for_each_plane(plane, planes)
		commit->planes[plane->config.index] = (struct pending_plane){ 0 };
}

void pending_commit_roll_back(struct pending_commit *commit, const struct plane_list *planes)
{
	pending_commit_clear_selection(commit, planes);
	commit->base = NULL;
	commit->state = COMMIT_STATE_EMPTY;
}

static void add_unshown_frame(struct frame_list *unshown_frames, struct frame *frame,
                              int64_t refresh)
{
	if (!frame_is_discarded(frame)) {
		frame->state = FRAME_SUPERSEDED;
		/* The result counts as a miss if `refresh` is after the frame's target. */
		frame->outcome.flip_refresh = refresh;
	}
	STAILQ_INSERT_TAIL(unshown_frames, frame, link);
}

static void accumulate_damage(struct damage *total, const struct frame *frame)
{
	const struct damage *damage = &frame->entry.damage;

	total->is_full |= frame->layer.buffer ? damage->is_full : true;
	for (uint32_t i = 0; !total->is_full && i < damage->count; i++)
		damage_add(total, damage->boxes[i]);
}

static void dequeue_consumed_frames(struct pending_commit *commit, struct plane *plane,
                                    struct frame_list *unshown_frames)
{
	struct pending_plane *pending = &commit->planes[plane->config.index];
	struct frame_queue *queue = &plane->queue;
	int64_t expiry_ns = commit->now_ns + TRANSACTION_PREPARE_DURATION_NS;

	for (int i = 0; i < pending->consumed_count; i++) {
		struct frame *frame = queue->frames[i];

		accumulate_damage(&plane->damage, frame);
		/* If one plane of a transaction is due at the prepare phase, all of them are. */
		if (commit->step == STEP_PREPARE && !frame_is_single_plane(frame) &&
		    !plane_needs_prepare(plane, expiry_ns))
			plane_require_prepare_until(plane, expiry_ns);
		if (frame != pending->frame)
			add_unshown_frame(unshown_frames, frame, commit->refresh);
	}
	queue->count -= pending->consumed_count;
	memmove(queue->frames, queue->frames + pending->consumed_count,
	        queue->count * sizeof(struct frame *));
	pending->consumed_count = 0;
}

static void move_prepared_frame(struct pending_commit *commit, uint32_t index,
                                struct frame_list *unshown_frames)
{
	struct frame *prepared = commit->base->planes[index].frame;

	commit->base->planes[index].frame = NULL;
	if (!commit->planes[index].frame)
		commit->planes[index].frame = prepared;
	else if (prepared)
		add_unshown_frame(unshown_frames, prepared, commit->refresh);
}

void pending_commit_apply(struct pending_commit *commit, const struct plane_list *planes,
                          struct frame_list *unshown_frames)
{
	for_each_plane(plane, planes) {
		const struct pending_plane *pending = &commit->planes[plane->config.index];

		if (commit->base)
			move_prepared_frame(commit, plane->config.index, unshown_frames);
		if (pending->consumed_count)
			dequeue_consumed_frames(commit, plane, unshown_frames);
		if (!pending->frame)
			continue;
		pending->frame->outcome.latch_ns = commit->now_ns;
		pending->frame->state =
			commit->step == STEP_PREPARE ? FRAME_PREPARED : FRAME_COMMITTED;
	}
	if (commit->base)
		commit->base->state = COMMIT_STATE_EMPTY;
	commit->base = NULL;
}

bool pending_commit_replaces_plane(const struct pending_commit *commit, const struct plane *plane)
{
	const struct plane *successor = plane->lifecycle.successor;
	const struct frame *frame = successor ? get_pending_frame(commit, successor) : NULL;

	return plane->lifecycle.is_replaced || (frame && frame->layer.buffer);
}

static bool is_plane_above(const struct pending_commit *commit, const struct plane *a,
                           const struct plane *b)
{
	const struct frame *frame_a = get_pending_frame(commit, a);
	const struct frame *frame_b = get_pending_frame(commit, b);
	int32_t z_a = frame_a ? frame_a->entry.z : 0;
	int32_t z_b = frame_b ? frame_b->entry.z : 0;

	if (plane_is_reserved(a) != plane_is_reserved(b))
		return plane_is_reserved(a);
	return z_a != z_b ? z_a > z_b : a->config.order > b->config.order;
}

/* An insertion sort, which takes linear time when the order has not changed. */
void sort_plane_stack(struct plane_list *planes, const struct pending_commit *commit)
{
	for (int i = 1; i < planes->count; i++) {
		struct plane *plane = planes->stack[i];
		int index = i;

		for (; index > 0 && is_plane_above(commit, planes->stack[index - 1], plane);
		     index--)
			planes->stack[index] = planes->stack[index - 1];
		planes->stack[index] = plane;
	}
}
