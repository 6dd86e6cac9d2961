/*
 * The pending state of an output: which frame each plane will show, and on which KMS plane.
 *
 *     pending_commit_begin()
 *     build    select_frames(), allocate_kms_planes(); may be repeated with other limits
 *     test     a test commit in the prepare phase, the real commit in the latch
 *     pending_commit_apply() or pending_commit_roll_back()
 *
 * Building removes nothing from a plane's queue, so after a rollback the same frames can be
 * selected again. A frame that was found ready or was discarded meanwhile keeps that state.
 *
 * A scheduler has two of these. The latch builds its commit on top of the prepared one if that is
 * complete, and otherwise on top of what is on the screen.
 */
#pragma once

#include "daemon/core/margins.h"
#include "daemon/core/plane_list.h"
#include "daemon/types/scanout.h"

#define UNLIMITED_LAYOUT_CHANGES INT32_MAX

/* What the frame thread does when it wakes. */
enum step {
	STEP_IDLE, /* sample the vblank clock, or check for a flip timeout */
	STEP_PROBE,
	STEP_VOTE,
	STEP_PREPARE,
	STEP_LATCH,
	STEP_TEAR,
};

enum commit_state {
	COMMIT_STATE_EMPTY, /* it has no frames and no base */
	COMMIT_STATE_BUILDING,
	COMMIT_STATE_PREPARED,     /* applied by the prepare phase; a latch may submit it */
	COMMIT_STATE_COMPOSITING,  /* the same, once its composition job has finished */
	COMMIT_STATE_FLIP_PENDING, /* accepted by the device */
};

struct plane_allocation {
	struct plane *direct[MAX_KMS_PLANES];
	int composition_plane;                /* a KMS plane index; -1 if nothing is composited */
	uint8_t placements[MAX_IMAGE_PLANES]; /* enum fpx_placement, by plane index */
};

/* What the device accepted last. */
struct committed_state {
	bool is_valid; /* false until the first commit of frames on a backend */
	struct plane_allocation allocation;
	int composition_buffer_index;
};

struct pending_plane {
	struct frame *frame; /* NULL if the plane keeps its previous frame */
	int consumed_count;  /* frames at the head of its queue that applying removes */
};

struct pending_commit {
	enum commit_state state;
	enum step step;
	int64_t refresh;
	int64_t now_ns;
	struct commit_timing timing;
	int64_t tested_ns; /* when its last test commit returned, or now_ns */

	/* Inputs of select_frames(). */
	struct pending_commit *base; /* the prepared commit that this one includes, or NULL */
	const struct plane_allocation *base_allocation;
	int max_layout_changes;   /* in transactions */
	struct plane *only_plane; /* if set, the other planes are ignored */

	/* Results of select_frames(). */
	int selected_count;
	int layout_change_count;
	struct frame *last_layout_change;
	struct pending_plane planes[MAX_IMAGE_PLANES]; /* by plane index */

	/* Results of allocate_kms_planes(). */
	struct plane_allocation allocation;
	enum fpx_placement rejection_reason; /* set if the allocation or its test failed */
	bool changes_allocation;             /* set when the prepare phase applies the commit */
};

/* Starts building on top of `committed`. `commit` must be empty. */
void pending_commit_begin(struct pending_commit *commit, const struct committed_state *committed,
                          enum step step, int64_t refresh, int64_t planned_ns, int64_t now_ns);

/* Includes `prepared`, whose frames move to `commit` when that is applied. */
void pending_commit_set_base(struct pending_commit *commit, struct pending_commit *prepared);

void pending_commit_clear_selection(struct pending_commit *commit, const struct plane_list *planes);

/*
 * Removes the consumed frames from their queues, and appends those that the commit does not show to
 * `unshown_frames`. Empties the base. The caller then sets commit->state.
 */
void pending_commit_apply(struct pending_commit *commit, const struct plane_list *planes,
                          struct frame_list *unshown_frames);

/* Empties a commit that was not applied. The queues and the base are unchanged. */
void pending_commit_roll_back(struct pending_commit *commit, const struct plane_list *planes);

/* Whether the plane's successor has a buffer once the commit is shown, or had one before. */
bool pending_commit_replaces_plane(const struct pending_commit *commit, const struct plane *plane);

/* Sorts planes->stack into the commit's z-order. An empty commit gives the order on the screen. */
void sort_plane_stack(struct plane_list *planes, const struct pending_commit *commit);

/* The frame that this commit sets on the plane, or NULL. */
static inline struct frame *get_selected_frame(const struct pending_commit *commit,
                                               const struct plane *plane)
{
	return commit->planes[plane->config.index].frame;
}

/* The frame that the plane shows if this commit selects none for it, or NULL. */
static inline struct frame *get_previous_frame(const struct pending_commit *commit,
                                               const struct plane *plane)
{
	struct frame *prepared = commit->base ? get_selected_frame(commit->base, plane) : NULL;

	return prepared ? prepared : plane->current_frame;
}

/* The frame that the plane shows after this commit, or NULL. */
static inline struct frame *get_pending_frame(const struct pending_commit *commit,
                                              const struct plane *plane)
{
	struct frame *selected = get_selected_frame(commit, plane);

	return selected ? selected : get_previous_frame(commit, plane);
}

static inline bool pending_commit_changes_layout(const struct pending_commit *commit,
                                                 const struct plane *plane)
{
	const struct frame *frame = get_selected_frame(commit, plane);

	return frame && frame_changes_layout(frame, get_previous_frame(commit, plane));
}

static inline bool pending_commit_is_prepared(const struct pending_commit *commit)
{
	return commit->state == COMMIT_STATE_PREPARED || commit->state == COMMIT_STATE_COMPOSITING;
}

static inline enum fpx_placement get_placement(const struct plane_allocation *allocation,
                                               const struct plane *plane)
{
	return allocation->placements[plane->config.index];
}

static inline bool is_plane_visible(const struct plane_allocation *allocation,
                                    const struct plane *plane)
{
	return get_placement(allocation, plane) != FPX_PLACEMENT_HIDDEN;
}

static inline bool is_plane_composited(const struct plane_allocation *allocation,
                                       const struct plane *plane)
{
	return placement_is_composed(get_placement(allocation, plane));
}

static inline bool pending_commit_includes_composition(const struct pending_commit *commit)
{
	return commit->base && commit->base->state == COMMIT_STATE_COMPOSITING;
}

/* The composition buffer that is on the screen after the commit. */
static inline int get_composition_buffer_index(const struct pending_commit *commit,
                                               const struct committed_state *committed)
{
	return committed->composition_buffer_index ^ pending_commit_includes_composition(commit);
}
