/* The life cycle of a token: issued, then presented or abandoned, then given a result. */
#pragma once

#include "client-lib/state/plane.h"

/* The history entry that `token` maps to. A newer token may have overwritten it. */
static inline struct token_state *token_get_state(const struct fpx_plane *plane, uint64_t token)
{
	return &plane->state->frames.tokens[token % FRAME_HISTORY];
}

/* Call before planning a frame. A change of rate moves a timed frame's refresh or its time. */
static inline void token_retarget_history(const struct fpx_plane *plane)
{
	struct frame_plan *last = &plane->state->tokens.history.last;

	if (last->flags & PLAN_TIMED)
		plane_retarget_plan(plane, last);
}

/* Sets start->token to the next token. */
void token_issue(struct fpx_plane *plane, struct frame_start *start);

/* Abandons the older tokens that were not presented. Returns true if the next ORIGIN may have
 * moved. */
bool token_mark_presented(struct fpx_plane *plane, uint64_t token, int64_t now_ns);

/* Fails with -EINVAL for a clock-only plane, or a token that the plane has not issued. */
int token_check_issued(const struct fpx_plane *plane, uint64_t token);

/* Returns -ESTALE, for a token that has left the history. */
int fail_token_too_old(uint64_t token);

/* Whether the stall policy has taken the frame of a presented token off the screen. */
bool token_is_removed_by_stall(const struct fpx_plane *plane, uint64_t token);

/* Returns false if the status page has no record of `token`. */
bool token_read_record(const struct fpx_plane *plane, uint64_t token, struct frame_record *record);

/* Returns -EAGAIN, with no error message, if the token has no result yet. */
int token_get_result(const struct fpx_plane *plane, uint64_t token, struct frame_record *record);

/*
 * Copies the result of a presented token out of the status page, so that it survives the page. A
 * token that has no result yet gets FPX_REASON_DAEMON_RESTARTED.
 */
void token_cache_result(struct fpx_plane *plane, uint64_t token);
