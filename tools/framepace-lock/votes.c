#include "tools/framepace-lock/votes.h"

#include "tools/framepace-lock/membership.h"

#include <stdlib.h>
#include <string.h>

#define MAX_FRAMES_AHEAD 8 /* by which a vote may precede its frame */
#define HISTORY_FRAMES 64  /* a message carries no older vote */
#define MAX_NUMBER (INT64_C(1) << 62)
#define DECAY_TIME_CONSTANT_NS (2 * SECOND) /* the time constant with which network_ns falls */
/* The delay from the daemon to this program, which has no timestamp to measure it by. */
#define LOCAL_DELAY_NS (50 * MICROSECOND)

int votes_cast(struct cluster *cluster, struct channel *channel, const struct fpx_group_vote *vote)
{
	wire_vote *wire_value = &channel_claim_slot(channel, vote->frame_number)->vote;

	*wire_value = (wire_vote){
		.frame = vote->frame_number,
		.ready = vote->ready,
		.oldest = vote->oldest,
		.released = vote->released,
		.shown = vote->shown,
		.shown_at = vote->shown_at,
		.needed_by_ns = clamp64(vote->needed_by_ns, -SECOND, SECOND),
		.transit_ns = clamp64(vote->transit_ns, 0, SECOND),
		.members = vote->members,
		.lacking = vote->lacking,
	};
	return vote_is_ready(wire_value) ? 1 : cluster->options->copies;
}

static uint32_t collect_recent_votes(const struct channel *channel, int64_t frame, wire_vote *votes)
{
	int64_t last = frame + MAX_FRAMES_AHEAD;
	int64_t first = last + 1;
	uint32_t count = 0;

	for (int found = 0; found < wire_HISTORY && first > frame - HISTORY_FRAMES;)
		found += !!channel_get_vote(channel, --first);
	for (int64_t each = first; each <= last; each++) {
		if (!channel_get_vote(channel, each))
			continue;
		votes[count] = *channel_get_vote(channel, each);
		votes[count++].missed = channel_get_slot(channel, each)->missed;
	}
	return count;
}

void votes_write(struct cluster *cluster, struct channel *channel, const char *holder,
                 struct clock_sample now, struct message_buffer *buffer)
{
	wire_message *message = &buffer->message;

	*message = (wire_message){
		.id = cluster->id,
		.sent_ns = now.tai_ns,
		.numerator = cluster->rate.numerator,
		.denominator = cluster->rate.denominator,
		.join_frame = cluster->join_frame,
		.leave_frame = cluster->leave_frame,
		.rejoin_frame = cluster->rejoin_frame,
		.network_ns = cluster->network_ns,
		.words._buffer = &buffer->votes[0].frame,
		.words._length =
			collect_recent_votes(channel, cluster_get_frame(cluster, now.tai_ns),
		                             buffer->votes) *
			wire_VOTE_WORDS,
		.acknowledged_ids._buffer = buffer->acknowledged_ids,
	};
	strncpy(message->group, cluster->options->group, sizeof(message->group) - 1);
	memcpy(message->node, channel->node, sizeof(message->node));
	memcpy(message->output, channel->output, sizeof(message->output));
	strncpy(message->holder, holder, sizeof(message->holder) - 1);
	for (int i = cluster->local_count; i < cluster->count; i++)
		if (!cluster->channels[i]->join_frame)
			buffer->acknowledged_ids[message->acknowledged_ids._length++] =
				cluster->channels[i]->id;
}

_Static_assert(sizeof(wire_vote) == wire_VOTE_WORDS * sizeof(int64_t),
               "wire_vote must consist of 64-bit words");

static uint32_t count_votes(const wire_message *message)
{
	return message->words._length / wire_VOTE_WORDS;
}

static const wire_vote *get_message_vote(const wire_message *message, uint32_t index)
{
	return (const wire_vote *)message->words._buffer + index;
}

static bool is_valid_number(int64_t value)
{
	return value >= 0 && value < MAX_NUMBER;
}

static bool is_printable(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

static bool is_valid_message(const wire_message *message)
{
	bool is_valid = is_valid_number(message->sent_ns) && is_valid_number(message->join_frame) &&
	                is_valid_number(message->leave_frame) && message->network_ns >= 0 &&
	                is_printable(message->output) && count_votes(message) <= wire_HISTORY;

	for (uint32_t i = 0; is_valid && i < count_votes(message); i++) {
		const wire_vote *vote = get_message_vote(message, i);

		is_valid = is_valid_number(vote->frame) && is_valid_number(vote->oldest) &&
		           is_valid_number(vote->shown) && is_valid_number(vote->shown_at) &&
		           vote->needed_by_ns == clamp64(vote->needed_by_ns, -SECOND, SECOND) &&
		           vote->transit_ns == clamp64(vote->transit_ns, 0, SECOND) &&
		           vote->members == clamp64(vote->members, 0, UINT16_MAX) &&
		           vote->lacking == clamp64(vote->lacking, 0, vote->members);
	}
	return is_valid;
}

/*
 * delay_ns is measured between two clocks, so it includes their offset. That is intended: a node
 * whose clock is behind must vote that much earlier.
 */
static void measure_network(struct cluster *cluster, int64_t delay_ns, struct clock_sample now)
{
	int64_t elapsed_ns =
		min64(now.monotonic_ns - cluster->network_updated_ns, DECAY_TIME_CONSTANT_NS);
	int64_t needed_ns = min64(delay_ns + LOCAL_DELAY_NS, cluster->options->max_transit_ns);

	if (elapsed_ns >= DECAY_TIME_CONSTANT_NS / 64) {
		cluster->network_ns -= cluster->network_ns * elapsed_ns / DECAY_TIME_CONSTANT_NS;
		cluster->network_updated_ns = now.monotonic_ns;
	}
	cluster->network_ns = max64(cluster->network_ns, needed_ns);
}

/* Uses the output's most recent vote, because it may not have voted for `frame` yet. */
static bool has_decided(const struct cluster *cluster, const struct channel *local, int64_t frame,
                        struct clock_sample now)
{
	for (int64_t each = frame; each > frame - MAX_FRAMES_AHEAD; each--) {
		const wire_vote *vote = channel_get_vote(local, each);

		if (vote)
			return now.tai_ns >
			       epoch_get_frame_time(&cluster->rate, frame) + vote->needed_by_ns;
	}
	return false;
}

/* A vote that first arrives in the history of a later message counts as lost. */
static void record_arrival(struct cluster *cluster, const wire_vote *vote, bool is_newest,
                           struct clock_sample now)
{
	bool is_missed = false;

	for (int i = 0; i < cluster->local_count; i++) {
		struct channel *local = cluster->channels[i];

		if (!has_decided(cluster, local, vote->frame, now))
			continue;
		is_missed = true;
		if (!vote_is_ready(vote))
			channel_claim_slot(local, vote->frame)->missed |=
				is_newest ? MISSED_LATE : MISSED_LOST;
	}
	cluster->votes++;
	cluster->late_votes += is_missed && is_newest;
	cluster->lost_votes += is_missed && !is_newest;
}

/*
 * Gives `vote` the timing of all peers, so that losing the earliest peer's vote does not delay the
 * next local one.
 */
static void add_peer_timing(const struct cluster *cluster, struct fpx_group_vote *vote)
{
	for (int i = cluster->local_count; i < cluster->count; i++) {
		const struct channel *peer = cluster->channels[i];

		if (peer->latest.members &&
		    llabs(peer->latest.frame - vote->frame_number) < HISTORY_FRAMES) {
			vote->needed_by_ns = min64(vote->needed_by_ns, peer->latest.needed_by_ns);
			vote->transit_ns = max64(vote->transit_ns, peer->latest.transit_ns);
		}
	}
	vote->transit_ns += cluster_get_network_ns(cluster);
}

/*
 * If `counts` is false, the vote is ready for every frame. It still carries its timing, so that the
 * daemon votes early enough for the first frame that counts.
 */
static struct fpx_group_vote make_link_vote(const struct cluster *cluster,
                                            const wire_message *message,
                                            const wire_vote *wire_value, bool counts)
{
	struct fpx_group_vote vote = {
		.size = sizeof(vote),
		.members = wire_value->members,
		.lacking = counts ? wire_value->lacking : 0,
		.frame_number = wire_value->frame,
		.ready = counts ? wire_value->ready : UINT64_MAX,
		.oldest = counts ? wire_value->oldest : 0,
		.needed_by_ns = NEVER,
	};
	char holder[sizeof(message->node) + sizeof(message->holder)] = "";

	add_peer_timing(cluster, &vote);
	stpcpy(stpcpy(stpcpy(holder, message->node), "/"), message->holder);
	memcpy(vote.holder, holder, sizeof(vote.holder) - 1);
	return vote;
}

/* Marks the frames for which `message` has every vote that the sender cast. */
static void record_coverage(struct channel *channel, const wire_message *message,
                            int64_t sent_frame)
{
	uint32_t count = count_votes(message);
	int64_t first = max64(sent_frame - HISTORY_FRAMES,
	                      count == wire_HISTORY ? get_message_vote(message, 0)->frame : 0);

	for (int64_t frame = first; frame <= sent_frame; frame++)
		channel_claim_slot(channel, frame)->is_covered = true;
	channel->covered_frame = sent_frame;
}

int votes_read(struct cluster *cluster, const wire_message *message, struct clock_sample now,
               struct fpx_group_vote votes[wire_HISTORY])
{
	struct channel *channel =
		is_valid_message(message) ? membership_handle_message(cluster, message, now) : NULL;
	int64_t frame = cluster_get_frame(cluster, now.tai_ns);
	int64_t sent_frame = cluster_get_frame(cluster, message->sent_ns);
	int count = 0;

	if (!channel || llabs(sent_frame - frame) > CHANNEL_HISTORY_FRAMES / 4)
		return 0;
	record_coverage(channel, message, sent_frame);
	for (uint32_t i = 0; i < count_votes(message); i++) {
		const wire_vote *vote = get_message_vote(message, i);
		bool is_newest = i + 1 == count_votes(message);
		bool counts = channel_is_member(channel, vote->frame) &&
		              !channel_is_partitioned(channel, vote->frame) &&
		              is_in_range(vote->frame, cluster->join_frame, cluster->leave_frame);

		if (llabs(vote->frame - sent_frame) > HISTORY_FRAMES)
			continue;

		struct frame_slot *slot = channel_claim_slot(channel, vote->frame);
		slot->missed |= vote->missed;
		if (slot->vote.frame)
			continue;
		slot->vote = channel->latest = *vote;
		if (is_newest)
			measure_network(cluster, now.tai_ns - message->sent_ns, now);
		if (counts)
			record_arrival(cluster, vote, is_newest, now);
		if (vote->frame >= frame && vote->frame <= frame + MAX_FRAMES_AHEAD)
			votes[count++] = make_link_vote(cluster, message, vote, counts);
	}
	return count;
}
