#include "tools/framepace-lock/membership.h"

#include <stdlib.h>
#include <string.h>

#define NOTICE_NS (250 * MILLISECOND)         /* from announcing a change until its frame */
#define MIN_DISCOVERY_NS (1200 * MILLISECOND) /* discovery is repeated within this */
#define MAX_DISCOVERY_NS (4 * SECOND)
#define REDISCOVERY_AFTER_NS (5 * SECOND) /* without messages; half of the DDS lease */
#define CLOCK_WINDOW_NS (500 * MILLISECOND)

#define for_each_peer(peer, cluster)                                                               \
	for (struct channel *const *at = (cluster)->channels + (cluster)->local_count, *(peer);    \
	     at < (cluster)->channels + (cluster)->count && ((peer) = *at); at++)

static struct channel *find_channel(const struct cluster *cluster, const wire_message *message)
{
	for_each_peer(peer, cluster)
		if (peer->id == message->id && !strcmp(peer->output, message->output))
			return peer;
	return NULL;
}

/* Of two nodes with one name, the one that joined first has precedence; the id breaks ties. */
static bool has_precedence(int64_t join_frame, uint64_t id, int64_t other_join_frame,
                           uint64_t other_id)
{
	join_frame = join_frame ? join_frame : NEVER;
	other_join_frame = other_join_frame ? other_join_frame : NEVER;
	return join_frame != other_join_frame ? join_frame < other_join_frame : id < other_id;
}

static bool is_active(const struct channel *peer)
{
	return !peer->is_dropped && !peer->leave_frame;
}

static bool has_same_node_name(const struct channel *one, const struct channel *other)
{
	return one->id != other->id && !strcmp(one->node, other->node);
}

static bool displaces_local_node(const struct cluster *cluster, const struct channel *channel,
                                 const wire_message *message)
{
	return !strcmp(message->group, cluster->options->group) &&
	       has_same_node_name(channel, cluster->channels[0]) && !channel->leave_frame &&
	       has_precedence(channel->join_frame, channel->id, cluster->join_frame, cluster->id);
}

static const char *get_rejection_reason(const struct cluster *cluster,
                                        const struct channel *channel, const wire_message *message)
{
	if (strcmp(message->group, cluster->options->group) != 0)
		return "other-group";
	if (has_same_node_name(channel, cluster->channels[0]))
		return "duplicate-name";
	for_each_peer(peer, cluster)
		if (is_active(peer) && !peer->is_rejected && has_same_node_name(peer, channel) &&
		    has_precedence(peer->join_frame, peer->id, channel->join_frame, channel->id))
			return "duplicate-name";
	if (message->numerator != cluster->rate.numerator ||
	    message->denominator != cluster->rate.denominator)
		return "other-rate";
	return NULL;
}

/* Uses the minimum delay of each window, because a single message may have been queued. */
static void compare_clocks(struct cluster *cluster, struct channel *channel, int64_t delay_ns,
                           struct clock_sample now)
{
	if (!channel->window_start_ns) {
		channel->window_start_ns = now.monotonic_ns;
		channel->min_delay_ns = delay_ns;
	}
	channel->min_delay_ns = min64(channel->min_delay_ns, delay_ns);
	if (now.monotonic_ns < channel->window_start_ns + CLOCK_WINDOW_NS)
		return;

	bool disagree = (double)llabs(channel->min_delay_ns) > cluster_get_period_ns(cluster) / 2;
	if (disagree != channel->clocks_disagree)
		cluster_emit_event(cluster, disagree ? "clocks-disagree" : "clocks-agree", channel,
		                   "{sI}", "ahead_us",
		                   (json_int_t)(-channel->min_delay_ns / MICROSECOND));
	channel->clocks_disagree = disagree;
	channel->window_start_ns = 0;
}

/* Ends the membership of a dropped earlier run of the node that `channel` belongs to. */
static void retire_previous_run(struct cluster *cluster, const struct channel *channel,
                                int64_t frame)
{
	for_each_peer(peer, cluster) {
		if (peer->is_dropped && !peer->leave_frame && has_same_node_name(peer, channel)) {
			peer->leave_frame = frame;
			peer->is_leave_reported = true;
		}
	}
}

/*
 * All nodes adopt the latest rejoin frame that any has proposed, so the last to see the peer can
 * postpone it. After the DDS lease has expired, each node rediscovers the peer at a different time,
 * which needs a longer notice.
 */
static void schedule_rejoin(struct cluster *cluster, struct channel *channel,
                            struct clock_sample now)
{
	bool has_lease_expired = !channel->received_ns ||
	                         now.monotonic_ns - channel->received_ns > REDISCOVERY_AFTER_NS;
	int64_t notice_ns = NOTICE_NS + (has_lease_expired ? MIN_DISCOVERY_NS : 0);

	if (cluster->rejoin_frame <= cluster_get_frame(cluster, now.tai_ns + NOTICE_NS / 2))
		cluster->rejoin_frame = cluster_get_frame(cluster, now.tai_ns + notice_ns) + 1;
	if (!channel->partition_start_frame)
		channel->partition_start_frame = max64(channel->join_frame, cluster->join_frame);
	channel->partition_end_frame = NEVER;
	channel->is_rejoining = true;
}

static void adopt_rejoin_frame(struct cluster *cluster, int64_t rejoin_frame, int64_t frame)
{
	if (rejoin_frame <= frame + cluster_count_frames(cluster, MAX_DISCOVERY_NS))
		cluster->rejoin_frame = max64(cluster->rejoin_frame, rejoin_frame);
}

/*
 * True if both nodes are members but no message was ever received, so they formed separate groups.
 */
static bool has_joined_separately(const struct cluster *cluster, const struct channel *channel,
                                  int64_t frame)
{
	return !channel->received_ns &&
	       is_in_range(frame, channel->join_frame, channel->leave_frame) &&
	       cluster->join_frame && cluster->join_frame <= frame;
}

/* Moves pending rejoins to rejoin_frame, except those whose frame is about to be voted on. */
static void update_pending_rejoins(struct cluster *cluster, struct clock_sample now)
{
	int64_t voting = cluster_get_frame(cluster, now.tai_ns + NOTICE_NS / 4);

	for_each_peer(peer, cluster)
		if (peer->is_rejoining && peer->partition_end_frame > voting)
			peer->partition_end_frame = cluster->rejoin_frame;
}

struct channel *membership_handle_message(struct cluster *cluster, const wire_message *message,
                                          struct clock_sample now)
{
	struct channel *channel = find_channel(cluster, message);
	int64_t frame = cluster_get_frame(cluster, now.tai_ns);

	if (message->id == cluster->id ||
	    (!channel && !(channel = cluster_add_channel(cluster, message->id, message->node,
	                                                 message->output))))
		return NULL;
	channel->join_frame = message->join_frame;
	channel->leave_frame = message->leave_frame;

	int64_t rejoin_frame = cluster->rejoin_frame;
	bool is_rejoining = channel->partition_end_frame == NEVER ||
	                    has_joined_separately(cluster, channel, frame);

	if (!channel->is_rejected && !channel->clocks_disagree)
		adopt_rejoin_frame(cluster, message->rejoin_frame, frame);
	if (is_rejoining)
		schedule_rejoin(cluster, channel, now);
	if (is_rejoining || cluster->rejoin_frame != rejoin_frame)
		update_pending_rejoins(cluster, now);
	channel->is_dropped = false;
	channel->received_ns = now.monotonic_ns;
	for (uint32_t i = 0; i < message->acknowledged_ids._length; i++)
		channel->acknowledges_local_node |=
			message->acknowledged_ids._buffer[i] == cluster->id;

	cluster->is_rejected |= displaces_local_node(cluster, channel, message);

	const char *rejection_reason = get_rejection_reason(cluster, channel, message);
	if (rejection_reason && !channel->is_rejected)
		cluster_emit_event(cluster, "refused", channel, "{ss}", "reason", rejection_reason);
	channel->is_rejected = rejection_reason;
	if (!rejection_reason)
		compare_clocks(cluster, channel, now.tai_ns - message->sent_ns, now);
	/*
	 * Its frame numbers are not comparable with the local ones, so every frame counts as split.
	 */
	if (channel->clocks_disagree && channel->join_frame)
		channel->join_frame = channel->reported_join_frame
		                              ? min64(channel->reported_join_frame, frame)
		                              : frame;
	if (channel->clocks_disagree && channel->leave_frame)
		channel->leave_frame = frame;
	channel->network_ns =
		rejection_reason || channel->clocks_disagree ? 0 : message->network_ns;
	if (!rejection_reason && channel->join_frame)
		retire_previous_run(cluster, channel,
		                    min64(channel->join_frame, frame + CHANNEL_HISTORY_FRAMES));
	return rejection_reason || channel->clocks_disagree ? NULL : channel;
}

static void announce_membership(struct cluster *cluster, int64_t join_frame, int64_t leave_frame)
{
	cluster->join_frame = join_frame;
	cluster->leave_frame = leave_frame;
	for (int i = 0; i < cluster->local_count; i++) {
		cluster->channels[i]->join_frame = join_frame;
		cluster->channels[i]->leave_frame = leave_frame;
	}
}

static int64_t get_frame_after_notice(const struct cluster *cluster, struct clock_sample now)
{
	return cluster_get_frame(cluster, now.tai_ns + NOTICE_NS) + 1;
}

/* Every known peer must acknowledge this node, or it would miss the announced join frame. */
static bool may_join(const struct cluster *cluster, struct clock_sample now)
{
	int64_t discovery_ns = now.monotonic_ns - cluster->discovery_start_ns;
	bool is_acknowledged = true;

	for_each_peer(peer, cluster)
		is_acknowledged &=
			peer->acknowledges_local_node || peer->is_rejected || !is_active(peer);
	return discovery_ns >= (is_acknowledged ? MIN_DISCOVERY_NS : MAX_DISCOVERY_NS);
}

/* If the announcement arrived late, reports the frames that were audited without the channel. */
static void report_join(struct cluster *cluster, struct channel *channel)
{
	int64_t first = max64(channel->join_frame, cluster->join_frame);

	channel->reported_join_frame = channel->join_frame;
	cluster_emit_event(cluster, "joined", channel, "{sI}", "frame",
	                   (json_int_t)channel->join_frame);
	if (cluster->join_frame && first <= cluster->audited_frame && !channel->split.cause)
		channel->split = (struct split){ CAUSE_PARTITION, false, first,
			                         cluster->audited_frame, first };
}

static void report_rejoin(struct cluster *cluster, struct channel *channel)
{
	channel->is_rejoining = false;
	if (channel_is_member(channel, channel->partition_end_frame))
		cluster_emit_event(cluster, "returned", channel, "{sI}", "frame",
		                   (json_int_t)channel->partition_end_frame);
}

static void report_changes(struct cluster *cluster, struct channel *channel, int64_t frame)
{
	if (channel->is_rejoining && frame >= channel->partition_end_frame)
		report_rejoin(cluster, channel);
	if (channel->is_rejected || !channel->join_frame || frame < channel->join_frame)
		return;
	if (channel->reported_join_frame != channel->join_frame)
		report_join(cluster, channel);
	if (!channel->leave_frame || frame < channel->leave_frame || channel->is_leave_reported)
		return;
	cluster_emit_event(cluster, "left", channel, "{sI}", "frame",
	                   (json_int_t)channel->leave_frame);
	channel->is_leave_reported = true;
}

static void drop_channel(struct cluster *cluster, struct channel *peer)
{
	int64_t frame =
		peer->covered_frame + cluster_count_frames(cluster, cluster->options->timeout_ns);

	peer->is_dropped = true;
	peer->network_ns = 0;
	peer->window_start_ns = 0;
	if (!peer->join_frame || peer->is_leave_reported || peer->is_rejected)
		return;
	/*
	 * The frame is counted from its last message, so all receivers of that report the same one.
	 */
	if (peer->reported_join_frame && !peer->is_rejoining)
		cluster_emit_event(cluster, "dropped", peer, "{sI}", "frame", (json_int_t)frame);
	if (!peer->is_rejoining &&
	    (!peer->partition_start_frame || peer->partition_end_frame <= cluster->audited_frame))
		peer->partition_start_frame = peer->covered_frame + 1;
	peer->partition_end_frame = NEVER;
	peer->is_rejoining = false;
}

/* Keeps a dropped member, whose display may still be on, unless the channel table is full. */
static void remove_expired_channels(struct cluster *cluster)
{
	for (int i = cluster->count - 1; i >= cluster->local_count; i--) {
		struct channel *peer = cluster->channels[i];
		bool is_over = !peer->join_frame || peer->is_rejected ||
		               (peer->leave_frame && cluster->audited_frame > peer->leave_frame);

		if (peer->is_dropped &&
		    ((is_over && !peer->split.cause) || cluster->count == wire_MAX_CHANNELS)) {
			cluster->channels[i] = cluster->channels[--cluster->count];
			free(peer);
		}
	}
}

void membership_tick(struct cluster *cluster, struct clock_sample now)
{
	int64_t timeout_ns = cluster->options->timeout_ns;
	/* If this process was not scheduled, the peers' messages may be queued in the socket. */
	bool was_stopped = now.monotonic_ns - cluster->ticked_ns > timeout_ns / 2;

	cluster->ticked_ns = now.monotonic_ns;
	if (!cluster->join_frame && may_join(cluster, now))
		announce_membership(cluster, get_frame_after_notice(cluster, now), 0);
	for (int i = 0; i < cluster->count; i++)
		report_changes(cluster, cluster->channels[i],
		               cluster_get_frame(cluster, now.tai_ns));
	for_each_peer(peer, cluster)
		if (!peer->is_dropped && !was_stopped &&
		    now.monotonic_ns - peer->received_ns > timeout_ns)
			drop_channel(cluster, peer);
	remove_expired_channels(cluster);
}

void membership_restart(struct cluster *cluster, struct clock_sample now)
{
	announce_membership(cluster, 0, 0);
	cluster->rejoin_frame = 0;
	for_each_peer(peer, cluster) {
		peer->partition_start_frame = peer->partition_end_frame = 0;
		peer->is_rejoining = false;
	}
	cluster->discovery_start_ns = now.monotonic_ns;
	cluster->audited_frame = cluster_get_frame(cluster, now.tai_ns) - 1;
}

void membership_leave(struct cluster *cluster, struct clock_sample now)
{
	if (cluster->join_frame && !cluster->leave_frame)
		announce_membership(cluster, cluster->join_frame,
		                    get_frame_after_notice(cluster, now));
}

bool membership_has_left(const struct cluster *cluster)
{
	return cluster->audited_frame >= cluster->leave_frame;
}
