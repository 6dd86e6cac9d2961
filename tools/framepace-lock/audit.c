#include "tools/framepace-lock/audit.h"

#include "protocol/wire/vote.h"
#include "tools/framepace-lock/membership.h"

#include <stdlib.h>

#define EVIDENCE_FRAMES 12 /* the votes that report a frame's flip arrive within this many */
#define SLIP_FRAMES 4      /* a slip can split frames this far from where it is detected */

static const char *const causes[][2] = {
	[CAUSE_NONE] = { "", "" },
	[CAUSE_LOST_VOTE] = { "lost-vote", "did not receive a vote that blocked the group" },
	[CAUSE_LATE_VOTE] = { "late-vote", "received a vote after it had decided" },
	[CAUSE_PARTITION] = { "partition", "was unreachable, or had not rejoined yet" },
	[CAUSE_MISSED_COMMIT] = { "missed-commit", "agreed to a frame, but missed the refresh" },
	[CAUSE_CLOCK_SLIP] = { "clock-slip", "slipped a frame to follow the shared time" },
	[CAUSE_CLOCKS_DISAGREE] = { "clocks-disagree", "has a different time on CLOCK_TAI" },
	[CAUSE_STALL] = { "stall", "did not run in time to vote or to report" },
	[CAUSE_ABSENT] = { "absent", "had no member with a frame by the group's deadline" },
	[CAUSE_UNKNOWN] = { "unknown", "showed an older frame than the rest" },
};

const char *get_cause_name(enum cause cause)
{
	return causes[cause][0];
}

const char *get_cause_description(const char *name)
{
	enum cause cause = CAUSE_UNKNOWN;

	while (cause && strcmp(get_cause_name(cause), name) != 0)
		cause--;
	return causes[cause][1];
}

struct output_view {
	struct channel *channel;
	int64_t shown;
	bool is_known;    /* `shown` is valid */
	bool has_flipped; /* on the audited frame */
	enum cause cause;
};

/*
 * Computes what `channel` showed on `frame`. Each vote reports only the next flip, so the result is
 * unknown where missing votes could have reported others.
 */
static struct output_view compute_view(struct channel *channel, int64_t frame)
{
	struct output_view view = { .channel = channel };
	const wire_vote *before = NULL;

	for (int64_t each = frame - 1; each <= frame + EVIDENCE_FRAMES && !view.has_flipped;
	     each++) {
		const wire_vote *vote = channel_get_vote(channel, each);

		if (!vote)
			continue;
		if (vote->shown_at > frame) {
			view.is_known |= before && (vote->frame == before->frame + 1 ||
			                            vote->shown == before->shown + 1);
			break;
		}
		view.shown = vote->shown;
		view.has_flipped = vote->shown_at == frame;
		view.is_known = view.has_flipped || (before && before->shown_at == vote->shown_at &&
		                                     vote->frame - VOTE_SHOWN_LAG >= frame);
		before = vote;
	}
	return view;
}

/* The phase of the output's refresh within its frame. The daemon's margin cancels in the sum. */
static int64_t get_phase_ns(const wire_vote *vote)
{
	return vote->needed_by_ns + vote->transit_ns;
}

static bool has_slipped(const struct channel *channel, int64_t frame, double period_ns)
{
	const wire_vote *first = NULL;

	for (int64_t each = frame - SLIP_FRAMES; each <= frame + SLIP_FRAMES; each++) {
		const wire_vote *vote = channel_get_vote(channel, each);

		if (first && vote &&
		    (double)llabs(get_phase_ns(vote) - get_phase_ns(first)) > period_ns * 3 / 4)
			return true;
		first = first ? first : vote;
	}
	return false;
}

/* An output with no member does not vote at all. */
static bool is_absent(const struct channel *channel, int64_t frame)
{
	for (int64_t each = frame; each > frame - VOTE_WINDOW; each--)
		if (channel_get_vote(channel, each))
			return !channel_get_vote(channel, each)->members;
	return true;
}

static bool was_received(const struct channel *channel, int64_t frame)
{
	return channel->is_local || channel_get_vote(channel, frame) ||
	       channel_get_slot(channel, frame)->is_covered;
}

static enum cause find_cause(const struct output_view *view, int64_t frame, double period_ns)
{
	struct channel *channel = view->channel;
	const wire_vote *next = channel_get_vote(channel, frame + 1);
	uint8_t missed = channel_get_slot(channel, frame)->missed;

	if (channel->clocks_disagree)
		return CAUSE_CLOCKS_DISAGREE;
	if (channel_is_partitioned(channel, frame))
		return CAUSE_PARTITION;
	for (int i = 0; i <= VOTE_SHOWN_LAG + 1 && !view->is_known; i++)
		if (!was_received(channel, frame + i))
			return CAUSE_PARTITION;
	if (has_slipped(channel, frame, period_ns))
		return CAUSE_CLOCK_SLIP;
	if (is_absent(channel, frame))
		return CAUSE_ABSENT;
	if (!view->is_known || !channel_get_vote(channel, frame))
		return CAUSE_STALL;
	/*
	 * Without any release, `released` is clamped to VOTE_WINDOW frames before the vote's frame.
	 */
	if (next && next->released > view->shown && next->released > next->frame - VOTE_WINDOW)
		return CAUSE_MISSED_COMMIT;
	if (missed)
		return missed & MISSED_LOST ? CAUSE_LOST_VOTE : CAUSE_LATE_VOTE;
	return next ? CAUSE_NONE : CAUSE_STALL;
}

static void report_split(struct cluster *cluster, struct channel *channel)
{
	struct split *split = &channel->split;

	if (split->cause && split->last >= split->first)
		cluster_emit_event(cluster, "split", channel, "{sI sI ss sb}", "first",
		                   (json_int_t)split->first, "last", (json_int_t)split->last,
		                   "cause", get_cause_name(split->cause), "certain",
		                   split->is_certain);
	split->first = split->last + 1;
}

/* A long split is reported in parts of doubling length, which bounds the number of log lines. */
static void record_split(struct cluster *cluster, struct channel *channel, int64_t frame,
                         enum cause cause, bool is_certain)
{
	struct split *split = &channel->split;

	if (split->cause != cause || split->is_certain != is_certain || split->last != frame - 1) {
		report_split(cluster, channel);
		*split = (struct split){ cause, is_certain, frame, frame, frame };
	}
	split->last = frame;
	if (frame - split->first >=
	    max64(split->first - split->start, cluster_count_frames(cluster, SECOND)))
		report_split(cluster, channel);
}

/*
 * Outputs that differ keep differing until the next frame is released, so the cause carries over.
 */
static bool inherit_causes(struct output_view *views, int count, int64_t frame)
{
	bool has_any = false;

	for (int i = 0; i < count; i++) {
		const struct split *split = &views[i].channel->split;

		if (!views[i].cause && split->last == frame - 1)
			has_any |= (views[i].cause = split->cause) != CAUSE_NONE;
	}
	return has_any;
}

/*
 * Assigns causes when no channel has one. If the votes allowed the frame `newest`, the outputs that
 * lack it missed their commit. Otherwise the outputs that show it decided without a vote.
 */
static void assign_remaining_causes(struct output_view *views, int count, int64_t frame,
                                    int64_t newest)
{
	uint64_t ready = UINT64_MAX;
	bool is_new = false;

	for (int i = 0; i < count; i++) {
		const wire_vote *vote = channel_get_vote(views[i].channel, frame);

		if (views[i].is_known && views[i].cause)
			return;
		is_new |= views[i].has_flipped && views[i].shown == newest;
		ready &= vote && vote->members ? vote->ready : UINT64_MAX;
	}

	bool was_allowed = is_new && newest <= frame && newest > frame - VOTE_WINDOW &&
	                   ready >> (frame - newest) & 1;
	if (!was_allowed && inherit_causes(views, count, frame))
		return;
	for (int i = 0; i < count; i++) {
		bool is_behind = views[i].shown < newest;

		if (views[i].is_known && is_behind == (was_allowed || !is_new))
			views[i].cause = was_allowed ? CAUSE_MISSED_COMMIT
			                 : is_new    ? CAUSE_LATE_VOTE
			                             : CAUSE_UNKNOWN;
	}
}

static int collect_views(struct cluster *cluster, int64_t frame, struct output_view *views)
{
	bool is_in_use = false;
	int count = 0;

	for (int i = 0; i < cluster->count; i++) {
		struct channel *channel = cluster->channels[i];

		if (!channel_is_member(channel, frame) ||
		    !is_in_range(frame, cluster->join_frame, cluster->leave_frame)) {
			record_split(cluster, channel, frame, CAUSE_NONE, false);
			continue;
		}
		views[count++] = channel->clocks_disagree
		                         ? (struct output_view){ .channel = channel }
		                         : compute_view(channel, frame);
		is_in_use |= !is_absent(channel, frame);
	}
	if (is_in_use && count > 1)
		return count;
	while (count)
		record_split(cluster, views[--count].channel, frame, CAUSE_NONE, false);
	return 0;
}

static void audit_frame(struct cluster *cluster, int64_t frame)
{
	struct output_view views[wire_MAX_CHANNELS];
	int count = collect_views(cluster, frame, views);
	int64_t oldest = NEVER, newest = 0;
	bool is_certain = false, is_uncertain = false;

	for (int i = 0; i < count; i++) {
		oldest = views[i].is_known ? min64(oldest, views[i].shown) : oldest;
		newest = views[i].is_known ? max64(newest, views[i].shown) : newest;
	}
	for (int i = 0; i < count; i++)
		if (oldest < newest || !views[i].is_known)
			views[i].cause =
				find_cause(&views[i], frame, cluster_get_period_ns(cluster));
	if (oldest < newest)
		assign_remaining_causes(views, count, frame, newest);
	for (int i = 0; i < count; i++) {
		bool is_proven = (oldest < newest && views[i].is_known) ||
		                 views[i].cause == CAUSE_CLOCKS_DISAGREE;

		record_split(cluster, views[i].channel, frame, views[i].cause, is_proven);
		is_certain |= is_proven;
		is_uncertain |= views[i].cause != CAUSE_NONE;
	}
	cluster->split_frames += is_certain;
	cluster->uncertain_frames += is_uncertain && !is_certain;
}

void audit_flush(struct cluster *cluster)
{
	for (int i = 0; i < cluster->count; i++)
		report_split(cluster, cluster->channels[i]);
}

void audit_tick(struct cluster *cluster, struct clock_sample now)
{
	int64_t frame = cluster_get_frame(cluster, now.tai_ns);
	int64_t lag =
		EVIDENCE_FRAMES + min64(cluster_count_frames(cluster, cluster->options->timeout_ns),
	                                CHANNEL_HISTORY_FRAMES / 4);

	if (frame < cluster->audited_frame ||
	    frame > cluster->audited_frame + CHANNEL_HISTORY_FRAMES / 2) {
		audit_flush(cluster);
		cluster_emit_event(cluster, "jumped", cluster->channels[0], "{sI sI}", "first",
		                   (json_int_t)cluster->audited_frame + 1, "frame",
		                   (json_int_t)frame);
		membership_restart(cluster, now);
	}
	while (cluster->audited_frame < frame - lag)
		audit_frame(cluster, ++cluster->audited_frame);
}
