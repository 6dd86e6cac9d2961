/*
 * One node's state of the group. There is no leader: each node announces, in advance and in every
 * message, the frames at which it joins and leaves, so all receivers change the membership at the
 * same frame. This code reads no clock, does no I/O and takes no lock.
 */
#pragma once

#include "protocol/timing/epoch.h"
#include "tools/framepace-lock/channel.h"
#include "tools/framepace-lock/options.h"

#include <framepace.h>
#include <jansson.h>

struct clock_sample {
	int64_t monotonic_ns, tai_ns;
};

struct cluster {
	const struct options *options;
	uint64_t id;
	struct epoch_state rate;
	struct channel *channels[wire_MAX_CHANNELS]; /* the local ones first */
	int count, local_count;

	int64_t join_frame, leave_frame;
	int64_t rejoin_frame; /* the latest that any node has proposed for ending a partition */
	int64_t discovery_start_ns, ticked_ns;
	int64_t audited_frame; /* the last frame that was checked for splits */
	bool is_rejected;      /* another node with the same name has precedence */

	int64_t network_ns, network_updated_ns; /* the delay of incoming votes */
	int64_t votes, lost_votes, late_votes, split_frames, uncertain_frames;
	json_t *events; /* an array, which the caller prints and clears */
};

/* A message, with the storage for its sequences. */
struct message_buffer {
	wire_message message;
	wire_vote votes[wire_HISTORY];
	uint64_t acknowledged_ids[wire_MAX_CHANNELS];
};

void cluster_init(struct cluster *cluster, const struct options *options, uint64_t id,
                  struct epoch_state rate, struct clock_sample now);
void cluster_finish(struct cluster *cluster);

/* Local channels must be added first. Returns NULL if wire_MAX_CHANNELS is reached. */
struct channel *cluster_add_channel(struct cluster *cluster, uint64_t id, const char *node,
                                    const char *output);

double cluster_get_period_ns(const struct cluster *cluster);

/* The last frame whose time is not after tai_ns. */
int64_t cluster_get_frame(const struct cluster *cluster, int64_t tai_ns);
int64_t cluster_count_frames(const struct cluster *cluster, int64_t duration_ns);

/* How much earlier votes must be cast for the network: the maximum that any node requests. */
int64_t cluster_get_network_ns(const struct cluster *cluster);

/* Queues an event about `channel`. `format` gives further members, as for json_pack(). */
void cluster_emit_event(struct cluster *cluster, const char *event, const struct channel *channel,
                        const char *format, ...);
