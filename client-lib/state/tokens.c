#include "client-lib/state/tokens.h"

#include "client-lib/transport/os.h"
#include "protocol/util/last_error.h"

#include <errno.h>
#include <inttypes.h>

void token_issue(struct fpx_plane *plane, struct frame_start *start)
{
	struct plan_history *history = &plane->state->tokens.history;
	struct request_page *request = plane->connection.request;

	start->token = ++history->token;
	history->timed = history->timed << 1 | !!(start->plan.flags & PLAN_TIMED);
	plane->state->events.pending.is_set = false;
	if (start->plan.display_ns > history->last.display_ns)
		history->last = start->plan;
	atomic_store_explicit(&request->alive_ns, start->wait_return_ns, memory_order_relaxed);
	atomic_store_explicit(&request->started_refresh, start->plan.refresh, memory_order_relaxed);
	atomic_store_explicit(&request->started_ns, start->wait_return_ns, memory_order_relaxed);
	atomic_store_explicit(&request->started_token, start->token, memory_order_release);
	if (!plane_is_clock_only(plane))
		*token_get_state(plane, start->token) =
			(struct token_state){ .start = *start,
			                      .replan_sequence =
			                              plane->connection.status->replan_sequence };
}

/*
 * The next ORIGIN follows the latest target of any token. If that token is a timed one which has
 * just been abandoned, this falls back to the latest target among the others.
 */
static __attribute__((cold, noinline)) void drop_abandoned_targets(struct fpx_plane *plane)
{
	struct plane_state *state = plane->state;
	struct frame_plan latest = { 0 };

	for (int i = 0; i < FRAME_HISTORY; i++) {
		const struct token_state *other = &state->frames.tokens[i];
		bool is_abandoned =
			!other->is_presented && other->start.token < state->tokens.last_presented;

		if (!(is_abandoned && other->start.plan.flags & PLAN_TIMED) &&
		    other->start.plan.display_ns > latest.display_ns)
			latest = other->start.plan;
	}
	if (latest.display_ns == state->tokens.history.last.display_ns)
		return;
	state->tokens.history.last = latest;
	state->events.pending.is_set = false;
	os_futex_wake(&plane->connection.status->replan_sequence);
}

bool token_mark_presented(struct fpx_plane *plane, uint64_t token, int64_t now_ns)
{
	struct plane_tokens *tokens = &plane->state->tokens;
	struct pending_plan *pending = &plane->state->events.pending;
	bool abandons_tokens = token != tokens->last_presented + 1;

	atomic_store_explicit(&plane->connection.request->alive_ns, now_ns, memory_order_relaxed);
	if (tokens->stall_discard_count != plane->connection.status->stall_discard_count) {
		tokens->stall_discard_count = plane->connection.status->stall_discard_count;
		tokens->first_token_after_stall = token;
	}
	tokens->history.presented_ns = now_ns;
	tokens->last_presented = token;
	token_get_state(plane, token)->is_presented = true;
	/* The pending ORIGIN passed while the client was working, so the next wait is a late one.
	 */
	if (token == tokens->history.token && pending->plan.origin_ns < now_ns)
		pending->is_set = false;
	if (!abandons_tokens || !(tokens->history.last.flags & PLAN_TIMED))
		return false;
	drop_abandoned_targets(plane);
	return true;
}

int token_check_issued(const struct fpx_plane *plane, uint64_t token)
{
	int error = plane_check_has_image(plane, "frames");

	if (!error && (!token || token > plane->state->tokens.history.token))
		return fail_with(-EINVAL, "token %" PRIu64 " was not issued for the plane \"%s\"",
		                 token, plane->name);
	return error;
}

int fail_token_too_old(uint64_t token)
{
	return fail_with(-ESTALE, "token %" PRIu64 " is too old; only the last %d frames are kept",
	                 token, FRAME_HISTORY - MAX_OPEN_TOKENS);
}

bool token_is_removed_by_stall(const struct fpx_plane *plane, uint64_t token)
{
	const struct plane_tokens *tokens = &plane->state->tokens;

	return token < tokens->first_token_after_stall ||
	       tokens->stall_discard_count != plane->connection.status->stall_discard_count;
}

bool token_read_record(const struct fpx_plane *plane, uint64_t token, struct frame_record *record)
{
	return record_read(&plane->connection.status->records[token % FRAME_HISTORY], record) ==
	       token;
}

static struct frame_record make_not_shown_record(const struct token_state *state,
                                                 enum fpx_not_shown_reason reason)
{
	return (struct frame_record){
		.timestamps.start = state->start,
		.outcome = { .result = FPX_FRAME_NOT_SHOWN, .reason = reason },
	};
}

int token_get_result(const struct fpx_plane *plane, uint64_t token, struct frame_record *record)
{
	const struct token_state *state = token_get_state(plane, token);
	bool is_in_history = state->start.token == token;

	if (is_in_history && state->has_cached_result) {
		*record = plane->state->frames.cached_results[token % FRAME_HISTORY];
		return 0;
	}
	if (token_read_record(plane, token, record))
		return 0;
	if (!is_in_history)
		return fail_token_too_old(token);
	if (state->is_presented || token > plane->state->tokens.last_presented)
		return -EAGAIN;
	/* An abandoned token never reaches the daemon, so the status page has no record of it. */
	*record = make_not_shown_record(state, FPX_REASON_ABANDONED);
	return 0;
}

void token_cache_result(struct fpx_plane *plane, uint64_t token)
{
	struct token_state *state = token_get_state(plane, token);
	struct frame_record *record = &plane->state->frames.cached_results[token % FRAME_HISTORY];

	if (state->start.token != token || !state->is_presented || state->has_cached_result)
		return;
	if (!token_read_record(plane, token, record))
		*record = make_not_shown_record(state, FPX_REASON_DAEMON_RESTARTED);
	state->has_cached_result = true;
}
