/*
 * Strict swap groups. For each frame of the shared epoch, every output with members votes on which
 * frames are ready on all of them. Each output merges the votes of its peers (other outputs, and
 * other machines through its link), and releases the newest frame that is ready everywhere.
 *
 * There is no leader, and no output blocks. A vote that has not arrived by the latch counts as
 * ready, so a lost vote can split a frame but cannot stall the group.
 */
#pragma once

#include "daemon/core/state.h"

#define GROUP_FLIP_HISTORY 8

struct group_flip {
	int64_t shown_frame, shown_at_frame; /* frame numbers */
};

/* A swap group's state on one output. Other threads may read only `votes` and latest_vote. */
struct swap_group_output {
	struct vote_ring votes;
	_Atomic int64_t latest_vote; /* a frame number */

	struct swap_group *group;
	int member_count;
	struct plane *link;
	LIST_ENTRY(swap_group_output) sibling;

	struct vote own_vote;
	int64_t voted_refresh, decided_refresh;
	int64_t released_frame, released_refresh; /* frames up to this number may be shown */
	int64_t oldest_presentable_frame;         /* frames before this number are discarded */
	int64_t blocked_since_frame;              /* 0 unless the group is blocked */
	char blocking_plane[FPX_HOLDER_BYTES];
	struct group_flip flips[GROUP_FLIP_HISTORY]; /* a ring */
	uint32_t last_flip, reported_flip;
	bool has_peers;
	struct margin vote_lead; /* from the vote to the decision */
};

struct swap_group {
	int64_t deadline_ns;
	struct swap_group_output outputs[MAX_OUTPUTS];
};

void swap_group_add_plane(struct scheduler *scheduler, struct plane *plane);
void swap_group_remove_plane(struct plane *plane);

/* Whether the output must vote and decide on every refresh, because it has peers. */
bool swap_group_must_vote(const struct swap_group_output *group_output);

/* Whether the group decides in the prepare phase instead of at the latch. */
bool swap_group_needs_prepare(const struct scheduler *scheduler,
                              const struct swap_group_output *group_output, int64_t now_ns);

/* Repeated calls for one refresh do nothing. Deciding casts the vote if that is still missing. */
void swap_group_vote(struct scheduler *scheduler, struct swap_group_output *group_output,
                     int64_t refresh, int64_t now_ns);
void swap_groups_decide(struct scheduler *scheduler, enum step step, int64_t refresh,
                        int64_t now_ns);

bool swap_group_is_frame_released(const struct swap_group_output *group_output,
                                  const struct frame *frame);

/* Records why a ready frame is not released, and discards it if it never will be. */
void swap_group_delay_frame(const struct swap_group_output *group_output, struct frame *frame);

/* Records a member's flip. Sets FPX_FRAME_SPLIT unless it is the released frame on its refresh. */
void swap_group_record_flip(const struct scheduler *scheduler,
                            struct swap_group_output *group_output, struct frame *frame);
