/*
 * Some drivers serialize the commits of two outputs, and no API reports it. Each output publishes
 * its commit status. Two outputs count as coupled once commits that follow the peer's miss even at
 * the maximum margin; a miss at a smaller margin could be due to a slow driver.
 *
 * Coupled outputs commit in the order of their deadlines. If the deadlines are too close for both,
 * each output flips on every second refresh, and those misses do not increase the margins.
 */
#pragma once

#include "daemon/core/margins.h"
#include "protocol/util/seqlock.h"
#include "protocol/wire/limits.h"

struct commit_status {
	int64_t vblank_ns; /* the target of the pending or next commit; 0 for none */
	int64_t refresh_ns, hardware_latch_lead_ns;
	int64_t is_flip_pending;
};

/* Shared by the frame threads. */
struct shared_commit_state {
	SEQCOUNT_LATCH(struct commit_status, sizeof(struct commit_status)) statuses[MAX_OUTPUTS];
	/* Indexed by the lower output index, then the higher. */
	_Atomic int serialized_miss_counts[MAX_OUTPUTS][MAX_OUTPUTS];
};

/* One bit for each output. */
typedef uint32_t output_mask;

struct coupling {
	struct shared_commit_state *shared_state; /* NULL turns coupling detection off */
	int index;
	output_mask coupled_mask;
	/* Peers with a flip pending at the last commit, and those that flip after its deadline. */
	output_mask pending_mask, blocking_mask;
	int blocked_commit_count;
};

void coupling_publish_status(const struct coupling *coupling, const struct commit_status *status);

/* Call immediately before a commit that targets vblank_ns. */
void coupling_record_pending_peers(struct coupling *coupling, const struct margins *margins,
                                   int64_t vblank_ns, int64_t now_ns);

/* Call at the flip. Returns whether a coupled peer's commit explains the miss. */
bool coupling_observe_flip(struct coupling *coupling, struct margins *margins, bool missed,
                           int64_t now_ns);

/* Whether to skip a commit, so that a later one is measured with no peer's flip pending. */
bool coupling_should_skip_refresh(const struct coupling *coupling);
void coupling_record_skipped_refresh(struct coupling *coupling);

/* Delays planned_ns until the deadline of each coupled peer whose vblank precedes vblank_ns. */
int64_t coupling_get_latch_time(const struct coupling *coupling, const struct margins *margins,
                                int64_t vblank_ns, int64_t planned_ns);

/* May be called from any thread. */
bool coupling_is_detected(const struct coupling *coupling, int peer);
