/*
 * A swap group's vote for one frame of the shared epoch. Merging is commutative and associative, so
 * any subset of the votes can be merged on any output or machine.
 */
#pragma once

#include "protocol/include/framepace-types.h"
#include "protocol/util/seqlock.h"
#include "protocol/util/time_units.h"

#include <string.h>

#define VOTE_WINDOW 64 /* frames that ready_mask covers */
#define VOTE_SLOTS 4
#define VOTE_CAPACITY 128

/*
 * An output's votes report each of its flips in order. A vote with no new flip proves that there
 * was none up to frame_number - VOTE_SHOWN_LAG, because it may have been cast that early.
 */
#define VOTE_SHOWN_LAG 4

/* Independent of the public struct fpx_group_vote, which may grow. */
struct vote {
	int64_t frame_number;
	uint32_t member_count;
	uint32_t not_ready_count; /* members that have no frame */
	uint64_t ready_mask;      /* bit i: every member has the frame frame_number - i */
	int64_t oldest_frame;     /* the oldest that every member can still show */
	int64_t needed_by_ns;     /* when the voter decides, relative to the frame's time */
	int64_t transit_ns;       /* how long before needed_by_ns other votes must be cast */
	int64_t released_frame;   /* the last that the voter released */
	int64_t shown_frame;      /* of the flip that this vote reports */
	int64_t shown_at_frame;   /* the frame number of the refresh that it appeared on */
	char blocking_plane[FPX_HOLDER_BYTES];
};

/* The votes for the last VOTE_SLOTS frames. A slot is rewritten as more votes are merged in. */
struct vote_ring {
	SEQCOUNT_LATCH(struct vote, VOTE_CAPACITY) slots[VOTE_SLOTS];
};

static inline void vote_write(struct vote_ring *ring, const struct vote *vote)
{
	seqcount_latch_write(&ring->slots[(uint64_t)vote->frame_number % VOTE_SLOTS], vote);
}

/* Returns false if the ring has no vote for frame_number. */
static inline bool vote_read(const struct vote_ring *ring, int64_t frame_number, struct vote *vote)
{
	return frame_number &&
	       seqcount_latch_read(&ring->slots[(uint64_t)frame_number % VOTE_SLOTS], vote) &&
	       vote->frame_number == frame_number;
}

/* Truncates `name`, and keeps only printable ASCII because it may come from another machine. */
static inline void copy_blocking_plane_name(char destination[FPX_HOLDER_BYTES], const char *name)
{
	memset(destination, 0, FPX_HOLDER_BYTES);
	for (int i = 0; i < FPX_HOLDER_BYTES - 1 && name[i]; i++)
		destination[i] = name[i] >= ' ' && name[i] <= '~' ? name[i] : '?';
}

static inline void vote_merge(struct vote *sum, const struct vote *vote)
{
	if (!vote->member_count)
		return;
	if (!sum->member_count) {
		*sum = *vote;
		return;
	}
	/* The blocking plane is the first with no frame, or else the one with the latest
	 * oldest_frame. */
	if (!sum->not_ready_count &&
	    (vote->not_ready_count || vote->oldest_frame > sum->oldest_frame))
		memcpy(sum->blocking_plane, vote->blocking_plane, sizeof(sum->blocking_plane));
	sum->member_count += vote->member_count;
	sum->not_ready_count += vote->not_ready_count;
	sum->ready_mask &= vote->ready_mask;
	sum->oldest_frame = max64(sum->oldest_frame, vote->oldest_frame);
	sum->needed_by_ns = min64(sum->needed_by_ns, vote->needed_by_ns);
	sum->transit_ns = max64(sum->transit_ns, vote->transit_ns);
}
