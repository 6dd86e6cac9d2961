/* A channel is one output of one node, local or remote, with its recent votes. */
#pragma once

#include "protocol/wire/limits.h"

#include <stdbool.h>
#include <wire.h>

#define CHANNEL_HISTORY_FRAMES 1024

enum missed {
	MISSED_LOST = 1 << 0, /* a blocking vote never arrived */
	MISSED_LATE = 1 << 1, /* a blocking vote arrived after the decision */
};

enum cause {
	CAUSE_NONE,
	CAUSE_LOST_VOTE,
	CAUSE_LATE_VOTE,
	CAUSE_PARTITION,
	CAUSE_MISSED_COMMIT,
	CAUSE_CLOCK_SLIP,
	CAUSE_CLOCKS_DISAGREE,
	CAUSE_STALL,
	CAUSE_ABSENT,
	CAUSE_UNKNOWN,
};

/* Consecutive frames that one channel split for one cause. */
struct split {
	enum cause cause;
	bool is_certain;
	int64_t first, last;
	int64_t start; /* precedes `first` once a part has been reported */
};

struct frame_slot {
	int64_t frame;
	bool is_covered; /* a message covered it, so no vote means that none was cast */
	uint8_t missed;
	wire_vote vote;
};

struct channel {
	char node[MAX_NAME_BYTES + 1], output[MAX_NAME_BYTES + 1];
	bool is_local, acknowledges_local_node, is_dropped, is_rejected, clocks_disagree,
		is_leave_reported;
	uint64_t id;
	int64_t join_frame, leave_frame; /* the announced membership range, or 0 */
	/*
	 * The frames for which a partition excludes it. The end is NEVER until a message arrives.
	 */
	int64_t partition_start_frame, partition_end_frame;
	bool is_rejoining; /* it is reachable again, and partition_end_frame is still ahead */
	int64_t reported_join_frame; /* the last join_frame that was reported */

	int64_t received_ns;   /* on CLOCK_MONOTONIC */
	int64_t covered_frame; /* the last frame that a message has covered */
	int64_t network_ns;
	wire_vote latest;

	/* The minimum message delay in a window estimates the offset between the two clocks. */
	int64_t window_start_ns, min_delay_ns;

	struct split split;
	struct frame_slot slots[CHANNEL_HISTORY_FRAMES];
};

static inline bool is_in_range(int64_t frame, int64_t join_frame, int64_t leave_frame)
{
	return join_frame && frame >= join_frame && (!leave_frame || frame < leave_frame);
}

static inline bool channel_is_member(const struct channel *channel, int64_t frame)
{
	return !channel->is_rejected &&
	       is_in_range(frame, channel->join_frame, channel->leave_frame);
}

static inline bool channel_is_partitioned(const struct channel *channel, int64_t frame)
{
	return is_in_range(frame, channel->partition_start_frame, channel->partition_end_frame);
}

/* Returns the slot of `frame`, and resets it if it holds another frame. */
static inline struct frame_slot *channel_claim_slot(struct channel *channel, int64_t frame)
{
	struct frame_slot *slot = &channel->slots[(uint64_t)frame % CHANNEL_HISTORY_FRAMES];

	if (slot->frame != frame)
		*slot = (struct frame_slot){ .frame = frame };
	return slot;
}

/* Returns an empty slot if nothing is stored for `frame`. */
static inline const struct frame_slot *channel_get_slot(const struct channel *channel,
                                                        int64_t frame)
{
	static const struct frame_slot empty;
	const struct frame_slot *slot = &channel->slots[(uint64_t)frame % CHANNEL_HISTORY_FRAMES];

	return slot->frame == frame ? slot : &empty;
}

static inline const wire_vote *channel_get_vote(const struct channel *channel, int64_t frame)
{
	const wire_vote *vote = &channel_get_slot(channel, frame)->vote;

	return frame && vote->frame == frame ? vote : NULL;
}

/* Losing such a vote changes nothing, because a missing vote counts as ready. */
static inline bool vote_is_ready(const wire_vote *vote)
{
	return !vote->members || (vote->ready & 1 && vote->released == vote->frame - 1);
}
