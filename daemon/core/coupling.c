#include "daemon/core/coupling.h"

#define COUPLED_MISS_COUNT 3 /* consecutive */
#define MAX_BLOCKED_COMMITS 16

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared */
#define for_each_peer(each, coupling)                                                              \
	for (int each = 0; (coupling)->shared_state && (each) < MAX_OUTPUTS; (each)++)             \
		if ((each) != (coupling)->index)
/* NOLINTEND(bugprone-macro-parentheses) */

static _Atomic int *get_serialized_miss_count(const struct coupling *coupling, int peer)
{
	return &coupling->shared_state->serialized_miss_counts[min64(coupling->index, peer)]
	                                                      [max64(coupling->index, peer)];
}

bool coupling_is_detected(const struct coupling *coupling, int peer)
{
	return coupling->shared_state &&
	       *get_serialized_miss_count(coupling, peer) == COUPLED_MISS_COUNT;
}

void coupling_publish_status(const struct coupling *coupling, const struct commit_status *status)
{
	if (coupling->shared_state)
		seqcount_latch_write(&coupling->shared_state->statuses[coupling->index], status);
}

static bool read_peer_status(const struct coupling *coupling, int peer,
                             struct commit_status *status)
{
	return coupling->shared_state->statuses[peer].sequence &&
	       seqcount_latch_read(&coupling->shared_state->statuses[peer], status) &&
	       status->vblank_ns;
}

/* The peer's last vblank up to time_ns, but not before status->vblank_ns. */
static int64_t get_last_peer_vblank(const struct commit_status *status, int64_t time_ns)
{
	return status->vblank_ns +
	       max64(time_ns - status->vblank_ns, 0) / status->refresh_ns * status->refresh_ns;
}

void coupling_record_pending_peers(struct coupling *coupling, const struct margins *margins,
                                   int64_t vblank_ns, int64_t now_ns)
{
	struct commit_status status;

	coupling->pending_mask = coupling->blocking_mask = 0;
	for_each_peer(peer, coupling) {
		if (!read_peer_status(coupling, peer, &status) || !status.is_flip_pending)
			continue;

		/* The peer may have flipped without its thread having read the event yet. */
		int64_t flip_ns = get_last_peer_vblank(&status, now_ns + status.refresh_ns / 2);

		coupling->pending_mask |= 1u << peer;
		coupling->blocking_mask |=
			(output_mask)(flip_ns >=
		                      vblank_ns - margins->costs.hardware_latch_lead_ns / 2)
			<< peer;
	}
}

static void update_serialized_miss_count(const struct coupling *coupling, int peer, bool missed,
                                         bool had_max_margin)
{
	_Atomic int *miss_count = get_serialized_miss_count(coupling, peer);

	if (missed && had_max_margin)
		*miss_count = min64(*miss_count + 1, COUPLED_MISS_COUNT);
	else if (!missed &&
	         (*miss_count < COUPLED_MISS_COUNT || coupling->blocking_mask >> peer & 1))
		*miss_count = 0;
}

bool coupling_observe_flip(struct coupling *coupling, struct margins *margins, bool missed,
                           int64_t now_ns)
{
	output_mask coupled_mask = 0;

	for_each_peer(peer, coupling) {
		if (coupling->pending_mask >> peer & 1)
			update_serialized_miss_count(coupling, peer, missed,
			                             margins_are_at_maximum(margins));
		coupled_mask |= (output_mask)coupling_is_detected(coupling, peer) << peer;
	}
	if (coupled_mask & ~coupling->coupled_mask)
		margins_reset_unmeasured_delay(margins, now_ns);
	coupling->coupled_mask = coupled_mask;

	bool is_blocked_by_peer = missed && coupled_mask & coupling->pending_mask;
	coupling->blocked_commit_count =
		is_blocked_by_peer ? coupling->blocked_commit_count + 1 : 0;
	return is_blocked_by_peer;
}

bool coupling_should_skip_refresh(const struct coupling *coupling)
{
	return coupling->blocked_commit_count >= MAX_BLOCKED_COMMITS;
}

void coupling_record_skipped_refresh(struct coupling *coupling)
{
	coupling->blocked_commit_count = 0;
}

int64_t coupling_get_latch_time(const struct coupling *coupling, const struct margins *margins,
                                int64_t vblank_ns, int64_t planned_ns)
{
	struct commit_status status;

	if (!coupling->coupled_mask)
		return planned_ns;

	int64_t latest_latch_ns = vblank_ns - margins_get_min_lead_ns(margins);

	for_each_peer(peer, coupling) {
		if (!(coupling->coupled_mask >> peer & 1) ||
		    !read_peer_status(coupling, peer, &status))
			continue;

		int64_t peer_vblank_ns = get_last_peer_vblank(&status, vblank_ns);

		if (peer_vblank_ns < vblank_ns)
			planned_ns = max64(planned_ns,
			                   min64(peer_vblank_ns - status.hardware_latch_lead_ns,
			                         latest_latch_ns));
	}
	return planned_ns;
}
