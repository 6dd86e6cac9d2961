/* Exchanges a swap group's votes with a program that carries them between machines. */
#include "client-lib/api/arguments.h"
#include "client-lib/api/vote_conversion.h"
#include "client-lib/poll/poll_fd.h"
#include "client-lib/state/sleep.h"
#include "client-lib/transport/os.h"

#include <inttypes.h>

static int check_is_group_link(const struct fpx_plane *plane)
{
	if (!(plane->options.flags & FPX_PLANE_GROUP_LINK))
		return fail_with(-EINVAL,
		                 "the plane \"%s\" was not created with FPX_PLANE_GROUP_LINK",
		                 plane->name);
	return 0;
}

/* Returns false if the status page has no vote that is new since the last call. */
static bool consume_vote(struct fpx_plane *plane, struct vote *vote)
{
	struct plane_events *events = &plane->state->events;

	while (!seqcount_latch_read(&plane->connection.status->vote, vote))
		continue;
	if (!vote->frame_number || vote->frame_number == events->last_vote_frame)
		return false;
	events->last_vote_frame = vote->frame_number;
	return true;
}

int fpx_group_await_vote(struct fpx_plane *link, int64_t timeout_ns,
                         struct fpx_group_vote *user_vote)
{
	struct vote vote;
	int64_t deadline_ns = 0;
	uint32_t sequence;
	int error;

	if (!link || !user_vote)
		return fail_null(link ? "vote" : "link");
	if ((error = check_is_group_link(link)) || (error = check_user_struct(user_vote)) ||
	    (error = deadline_from_timeout(timeout_ns, os_get_time_ns(), &deadline_ns)))
		return error;
	plane_lock(link);
	do {
		sequence = link->connection.status->result_sequence;
	} while (!consume_vote(link, &vote) &&
	         !(error = sleep_until_result(link, sequence, os_get_time_ns(), deadline_ns,
	                                      "a vote")));
	poll_fd_finish_condition_wait(link, POLL_CONDITION_RESULT, error, sequence);
	plane_unlock(link);
	if (error)
		return error;

	struct fpx_group_vote public_vote = vote_to_public(&vote);

	write_user_struct(user_vote, &public_vote);
	return 0;
}

int fpx_group_add_vote(struct fpx_plane *link, const struct fpx_group_vote *user_vote)
{
	struct fpx_group_vote public_vote;
	struct vote sum;
	int error;

	if (!link || !user_vote)
		return fail_null(link ? "vote" : "link");
	if ((error = check_is_group_link(link)) ||
	    (error = read_user_struct(&public_vote, user_vote)))
		return error;

	struct vote vote = vote_from_public(&public_vote);
	if (vote.frame_number <= 0)
		return fail_with(-EINVAL,
		                 "vote.frame_number is %" PRId64
		                 "; expected a positive frame number",
		                 vote.frame_number);
	plane_lock(link);

	struct request_page *request = link->connection.request;
	if (!vote_read(&request->votes, vote.frame_number, &sum))
		sum = (struct vote){ 0 };
	vote_merge(&sum, &vote);
	/*
	 * A delayed vote must not overwrite the slot of a newer frame. A vote that is more than
	 * VOTE_WINDOW frames old means that the epoch has stepped back, and is accepted.
	 */
	if (sum.member_count && (vote.frame_number > request->latest_vote - VOTE_SLOTS ||
	                         vote.frame_number < request->latest_vote - VOTE_WINDOW)) {
		vote_write(&request->votes, &sum);
		request->latest_vote = vote.frame_number;
	}
	plane_unlock(link);
	return 0;
}
