/* Conversions between the public struct fpx_group_vote and the wire's struct vote. */
#pragma once

#include "protocol/wire/vote.h"

#include <framepace.h>

static inline struct vote vote_from_public(const struct fpx_group_vote *public_vote)
{
	struct vote vote = {
		.frame_number = public_vote->frame_number,
		.member_count = public_vote->members,
		.not_ready_count = public_vote->lacking,
		.ready_mask = public_vote->ready,
		.oldest_frame = public_vote->oldest,
		.needed_by_ns = public_vote->needed_by_ns,
		.transit_ns = public_vote->transit_ns,
		.released_frame = public_vote->released,
		.shown_frame = public_vote->shown,
		.shown_at_frame = public_vote->shown_at,
	};

	memcpy(vote.blocking_plane, public_vote->holder, sizeof(vote.blocking_plane));
	return vote;
}

static inline struct fpx_group_vote vote_to_public(const struct vote *vote)
{
	struct fpx_group_vote public_vote = {
		.size = sizeof(public_vote),
		.frame_number = vote->frame_number,
		.members = vote->member_count,
		.lacking = vote->not_ready_count,
		.ready = vote->ready_mask,
		.oldest = vote->oldest_frame,
		.needed_by_ns = vote->needed_by_ns,
		.transit_ns = vote->transit_ns,
		.released = vote->released_frame,
		.shown = vote->shown_frame,
		.shown_at = vote->shown_at_frame,
	};

	memcpy(public_vote.holder, vote->blocking_plane, sizeof(public_vote.holder));
	return public_vote;
}
