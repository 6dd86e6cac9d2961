/*
 * A frame: one entry of a present ring, from validation until its buffer is released.
 *
 *     FREE -> QUEUED -> READY -> (PREPARED) -> COMMITTED -> ON_SCREEN -> RETIRED -> FREE
 *
 * A frame that will not be shown becomes SUPERSEDED or DISCARDED instead. Each frame gets one
 * result and releases its buffer once.
 */
#pragma once

#include "daemon/types/layer_state.h"

#include <sys/queue.h>

enum frame_state {
	FRAME_FREE,
	FRAME_QUEUED,     /* its fence is not known to have signalled */
	FRAME_READY,      /* still in its plane's queue; outcome.ready_ns is set */
	FRAME_PREPARED,   /* in the prepared commit */
	FRAME_COMMITTED,  /* in the commit whose flip is pending */
	FRAME_ON_SCREEN,  /* its plane's current frame, even if the plane is hidden */
	FRAME_RETIRED,    /* has left the screen, but a snapshot references it */
	FRAME_SUPERSEDED, /* a newer frame was selected instead */
	FRAME_DISCARDED,  /* outcome.reason is set; stays queued until a commit consumes it */
};

struct frame {
	struct plane *plane;
	enum frame_state state;
	struct present_entry entry; /* validated */
	struct layer_state layer;   /* in logical coordinates */
	struct frame_outcome outcome;
	uint32_t serial;
	int fence; /* -1 if there is none */
	int64_t arrived_ns;
	uint32_t ref_count;
	uint32_t delay_cause; /* the fpx_miss_cause if it is ready in time but flips late */
	bool is_internal;     /* created by the stale policy, so it gets no result */
	bool needs_test;
	bool tearing_tried;
	/* A circular list of the frames of one present. NULL until all of them have been read. */
	struct frame *next_in_transaction;
	uint64_t visited_pass;
	STAILQ_ENTRY(frame) link;
};

STAILQ_HEAD(frame_list, frame);

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared */
#define for_each_in_transaction(each, first)                                                       \
	for (__typeof__(*(first)) *each = (first), *each##_end = NULL; each != each##_end;         \
	     each##_end = (first), each = each->next_in_transaction)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const struct frame_plan *frame_get_plan(const struct frame *frame)
{
	return &frame->entry.timestamps.start.plan;
}

static inline int64_t frame_get_target(const struct frame *frame)
{
	return frame_get_plan(frame)->refresh;
}

static inline uint32_t frame_get_phase(const struct frame *frame)
{
	return frame_get_plan(frame)->phase;
}

static inline bool frame_is_single_plane(const struct frame *frame)
{
	return frame->next_in_transaction == frame;
}

static inline bool frame_is_discarded(const struct frame *frame)
{
	return frame->state == FRAME_DISCARDED;
}

/* Whether `refresh` has reached the target and, under FPX_PHASE_LOCK, is a frame boundary. */
static inline bool frame_is_due(const struct frame *frame, int64_t refresh)
{
	int64_t late_refreshes = refresh - frame_get_target(frame);

	return late_refreshes >= 0 && (frame_get_phase(frame) != FPX_PHASE_LOCK ||
	                               late_refreshes % frame_get_plan(frame)->fields == 0);
}

/* Whether showing `frame` after `previous`, which may be NULL, needs a new plane allocation. */
static inline bool frame_changes_layout(const struct frame *frame, const struct frame *previous)
{
	if (!previous)
		return frame->layer.buffer != NULL;
	return !layer_has_same_layout(&frame->layer, &previous->layer) ||
	       frame->entry.z != previous->entry.z;
}

static inline void frame_mark_ready(struct frame *frame, int64_t ready_ns)
{
	frame->state = FRAME_READY;
	frame->outcome.ready_ns = ready_ns;
}

/* A frame that is already discarded keeps its first reason. */
static inline void frame_mark_discarded(struct frame *frame, enum fpx_not_shown_reason reason)
{
	if (frame_is_discarded(frame))
		return;
	frame->state = FRAME_DISCARDED;
	frame->outcome.reason = reason;
}

/* Discards the frame's whole transaction. The client reads `reason` as the frames' placement. */
static inline void frame_reject(struct frame *frame, enum fpx_placement reason)
{
	for_each_in_transaction(member, frame) {
		frame_mark_discarded(member, FPX_REASON_REFUSED);
		member->outcome.placement = reason;
	}
}
