#include "daemon/core/swap_group.h"

#include "daemon/core/notify.h"
#include "daemon/core/present_ring.h"
#include "daemon/core/timing.h"
#include "protocol/timing/schedule.h"
#include "protocol/wire/vote.h"

#define PEER_TIMEOUT_NS SECOND /* since a peer's last vote */

#define for_each_member_plane(each, scheduler, target_output)                                      \
	for_each_plane(each, &(scheduler)->planes)                                                 \
		if ((each)->config.group_output == (target_output) && plane_is_active(each))

void swap_group_add_plane(struct scheduler *scheduler, struct plane *plane)
{
	struct swap_group_output *output = plane->config.group_output;

	if (!output->member_count && !output->link)
		LIST_INSERT_HEAD(&scheduler->group_outputs, output, sibling);
	if (plane->config.clock_only)
		output->link = plane;
	else
		output->member_count++;
	/* The group waits for the plane from its first ready frame on. */
	plane->group.is_excluded = true;
}

void swap_group_remove_plane(struct plane *plane)
{
	struct swap_group_output *output = plane->config.group_output;

	if (!output || (plane->config.clock_only && output->link != plane))
		return;
	if (plane->config.clock_only)
		output->link = NULL;
	else
		output->member_count--;
	if (!output->member_count && !output->link)
		LIST_REMOVE(output, sibling);
}

bool swap_group_must_vote(const struct swap_group_output *output)
{
	return (output->link || output->has_peers) && output->own_vote.member_count;
}

bool swap_group_needs_prepare(const struct scheduler *scheduler,
                              const struct swap_group_output *output, int64_t now_ns)
{
	for_each_member_plane(plane, scheduler, output)
		if (plane_needs_prepare(plane, now_ns) &&
		    (!plane->group.is_excluded || plane->queue.count))
			return true;
	return false;
}

static int64_t get_frame_number(const struct frame *frame)
{
	return frame_get_plan(frame)->frame_number;
}

/* Polls the fences of the plane's due frames. Bit i of the result: frame `number` - i is ready. */
static uint64_t poll_ready_frames(const struct scheduler *scheduler, const struct plane *plane,
                                  int64_t refresh, int64_t number, int64_t now_ns)
{
	const struct swap_group_output *output = plane->config.group_output;
	/* In a phase that shows every frame, each undecided vote covers one more frame. */
	int64_t remaining_count = clamp64(refresh - output->decided_refresh, 1, VOTE_SLOTS);
	uint64_t ready_mask = 0;

	for (int i = 0;
	     i < plane->queue.count && frame_get_target(plane->queue.frames[i]) <= refresh; i++) {
		struct frame *frame = plane->queue.frames[i];
		int64_t age = number - get_frame_number(frame);

		if (get_frame_number(frame) <= output->released_frame || age < 0 ||
		    age >= VOTE_WINDOW || !frame_is_due(frame, refresh))
			continue;
		frame_poll_fence(scheduler, frame, now_ns);
		if (frame->state != FRAME_READY)
			continue;
		ready_mask |= UINT64_C(1) << age;
		if (phase_shows_every_frame(frame_get_phase(frame)) &&
		    get_frame_number(frame) >= output->oldest_presentable_frame &&
		    !--remaining_count)
			break;
	}
	return ready_mask;
}

/* The oldest frame number that the plane can still present, or 0 if unknown. Peers skip to it. */
static int64_t get_oldest_presentable_frame(const struct scheduler *scheduler,
                                            const struct plane *plane)
{
	const struct request_page *request = plane->config.request;
	const struct frame_start *last = &plane->queue.last_start;
	uint64_t started_count = request->started_token - last->token;

	for (int i = 0; i < plane->queue.count; i++)
		if (get_frame_number(plane->queue.frames[i]) >
		            plane->config.group_output->released_frame &&
		    !frame_is_discarded(plane->queue.frames[i]))
			return get_frame_number(plane->queue.frames[i]);
	if (started_count > 1 || present_ring_is_readable(plane))
		return 0;
	return scheduler->epoch.state.frame_number_offset +
	       clamp64(started_count ? request->started_refresh : request->awaited_refresh, 0,
	               INT64_MAX / 4);
}

static void add_member_vote(struct vote *sum, struct plane *plane, uint64_t ready_mask,
                            int64_t oldest)
{
	struct vote vote = { .member_count = 1,
		             .not_ready_count = !ready_mask,
		             .ready_mask = ready_mask,
		             .oldest_frame = oldest };

	if (ready_mask)
		plane->group.last_ready_refresh = plane->config.group_output->voted_refresh;
	plane->group.is_excluded &= !ready_mask;
	copy_blocking_plane_name(vote.blocking_plane, plane->config.name);
	if (!plane->group.is_excluded)
		vote_merge(sum, &vote);
}

/* When this output decides, relative to the frame's time in the epoch. */
static int64_t get_decision_offset_ns(const struct scheduler *scheduler,
                                      const struct swap_group_output *output, int64_t now_ns)
{
	const struct margins *margins = &scheduler->timing.margins;

	return scheduler->epoch.state.phase_ns - scheduler->backend.delay_ns -
	       margins->latch.published_ns -
	       (swap_group_needs_prepare(scheduler, output, now_ns) ? margins->prepare.published_ns
	                                                            : 0);
}

void swap_group_vote(struct scheduler *scheduler, struct swap_group_output *output, int64_t refresh,
                     int64_t now_ns)
{
	struct vote *vote = &output->own_vote;
	int64_t number = refresh + scheduler->epoch.state.frame_number_offset;

	if (output->voted_refresh >= refresh)
		return;
	output->voted_refresh = refresh;
	/* After a clock step, frames older than the vote window are released without a vote. */
	output->released_frame = clamp64(output->released_frame, number - VOTE_WINDOW, number - 1);
	*vote = (struct vote){ 0 };
	for_each_member_plane(plane, scheduler, output) {
		uint64_t ready_mask = poll_ready_frames(scheduler, plane, refresh, number, now_ns);

		add_member_vote(vote, plane, ready_mask,
		                get_oldest_presentable_frame(scheduler, plane));
	}
	vote->frame_number = number;
	vote->needed_by_ns = get_decision_offset_ns(scheduler, output, now_ns);
	/* For outputs of this daemon, the transit time is the frame thread's wake-up latency. */
	vote->transit_ns = scheduler->timing.margins.latch.published_ns -
	                   scheduler->timing.margins.costs.hardware_latch_lead_ns;
	vote->released_frame = output->released_frame;
	/* Reports one flip in each vote. A link ignores a frame number that a slip repeats. */
	output->reported_flip +=
		output->reported_flip != output->last_flip && number != output->latest_vote;
	vote->shown_frame = output->flips[output->reported_flip % GROUP_FLIP_HISTORY].shown_frame;
	vote->shown_at_frame =
		output->flips[output->reported_flip % GROUP_FLIP_HISTORY].shown_at_frame;

	vote_write(&output->votes, vote);
	output->latest_vote = number;
	if (output->link) {
		seqcount_latch_write(&output->link->config.status->vote, vote);
		plane_notify_results(scheduler, output->link);
	}
}

struct vote_totals {
	struct vote votes; /* for the frame being decided */
	struct vote peers; /* the peers' recent votes, for their timing */
};

static void merge_peer_votes(struct vote_totals *totals, int64_t number,
                             const struct vote_ring *slots, int64_t latest_vote,
                             int64_t timeout_frames)
{
	struct vote vote;

	if (vote_read(slots, number, &vote))
		vote_merge(&totals->votes, &vote);
	/* A link's newest slot may lack some machines' votes, so older slots are merged too. */
	for (int age = 0; age < VOTE_SLOTS && latest_vote >= number - timeout_frames; age++)
		if (vote_read(slots, latest_vote - age, &vote))
			vote_merge(&totals->peers, &vote);
}

static struct vote_totals merge_votes(const struct scheduler *scheduler,
                                      const struct swap_group_output *output, int64_t number)
{
	int64_t timeout_frames = PEER_TIMEOUT_NS / scheduler_get_refresh_ns(scheduler) + 1;
	struct vote_totals totals = { 0 };

	/* With a lead above one refresh, own_vote is already for the next frame. */
	if (!vote_read(&output->votes, number, &totals.votes))
		totals.votes = (struct vote){ 0 };
	for (const struct swap_group_output *other = output->group->outputs;
	     other < output->group->outputs + MAX_OUTPUTS; other++)
		if (other != output && other->latest_vote)
			merge_peer_votes(&totals, number, &other->votes, other->latest_vote,
			                 timeout_frames);
	if (output->link)
		merge_peer_votes(&totals, number, &output->link->config.request->votes,
		                 output->link->config.request->latest_vote, timeout_frames);
	return totals;
}

/* Sets vote_lead so that this output's vote reaches the peer that decides first. */
static void update_vote_lead(struct scheduler *scheduler, struct swap_group_output *output,
                             const struct vote *peers, int64_t now_ns)
{
	int64_t max_lead_ns = 2 * scheduler_get_refresh_ns(scheduler);
	int64_t peer_lead_ns =
		output->own_vote.needed_by_ns - clamp64(peers->needed_by_ns, -SECOND, SECOND);
	int64_t transit_ns = clamp64(peers->transit_ns, output->own_vote.transit_ns, max_lead_ns);
	int64_t prepare_ns = swap_group_needs_prepare(scheduler, output, now_ns)
	                             ? scheduler->timing.margins.prepare.published_ns
	                             : 0;

	output->has_peers = peers->member_count;
	margin_update(&output->vote_lead,
	              output->has_peers ? max64(peer_lead_ns, 0) + transit_ns : 0, max_lead_ns,
	              get_first_unplanned_refresh(scheduler, now_ns));
	for_each_member_plane(plane, scheduler, output) {
		/* If one member needs the prepare phase, the group decides then for all members. */
		int64_t margin_ns = output->vote_lead.published_ns +
		                    (plane_needs_prepare(plane, now_ns) ? 0 : prepare_ns);

		plane->needs_notify |= plane->group.margin_ns != margin_ns;
		plane->group.margin_ns = margin_ns;
	}
}

/*
 * Excludes members that have had no ready frame for deadline_ns. After 2 * deadline_ns, releases
 * frames without waiting for other outputs.
 */
static void handle_blocked_group(struct scheduler *scheduler, struct swap_group_output *output,
                                 const struct vote *votes)
{
	int64_t number = output->decided_refresh + scheduler->epoch.state.frame_number_offset;
	int64_t deadline_frames =
		clamp64(output->group->deadline_ns / scheduler_get_refresh_ns(scheduler), 1,
	                VOTE_WINDOW / 2 - 1);

	if (!output->blocked_since_frame || output->blocked_since_frame > number)
		output->blocked_since_frame = number;
	copy_blocking_plane_name(output->blocking_plane, votes->blocking_plane);
	for_each_member_plane(plane, scheduler, output) {
		int64_t unready_frames =
			min64(output->voted_refresh - plane->group.last_ready_refresh,
		              number - output->blocked_since_frame + 1);
		bool is_blocking = votes->not_ready_count
		                           ? unready_frames && !plane->group.is_excluded
		                           : !strncmp(plane->config.name, output->blocking_plane,
		                                      sizeof(output->blocking_plane) - 1);

		counter_add(&plane->shared.counters.group_holds, is_blocking);
		plane->group.is_excluded |= unready_frames >= deadline_frames;
	}
	if (number - output->blocked_since_frame >= 2 * deadline_frames) {
		output->released_frame = number;
		output->released_refresh = 0;
		output->blocked_since_frame = 0;
	}
}

static void decide_release(struct scheduler *scheduler, struct swap_group_output *output,
                           int64_t refresh, int64_t now_ns)
{
	if (output->decided_refresh >= refresh)
		return;
	output->decided_refresh = refresh;
	swap_group_vote(scheduler, output, refresh, now_ns);

	int64_t number = refresh + scheduler->epoch.state.frame_number_offset;
	struct vote_totals totals = merge_votes(scheduler, output, number);
	const struct vote *votes = &totals.votes;

	update_vote_lead(scheduler, output, &totals.peers, now_ns);
	output->oldest_presentable_frame = min64(votes->oldest_frame, number + VOTE_WINDOW);
	if (votes->member_count && votes->ready_mask) {
		output->released_frame =
			max64(output->released_frame, number - __builtin_ctzll(votes->ready_mask));
		output->released_refresh = refresh;
	}
	if (votes->not_ready_count < votes->member_count && !votes->ready_mask)
		handle_blocked_group(scheduler, output, votes);
	else
		output->blocked_since_frame = 0;
}

void swap_groups_decide(struct scheduler *scheduler, enum step step, int64_t refresh,
                        int64_t now_ns)
{
	struct swap_group_output *output;

	LIST_FOREACH(output, &scheduler->group_outputs, sibling)
		if (step == STEP_LATCH || swap_group_needs_prepare(scheduler, output, now_ns))
			decide_release(scheduler, output, refresh, now_ns);
}

/* In a phase that shows every frame, an older frame would delay the released one by a refresh. */
static bool delays_released_frame(const struct swap_group_output *output, const struct frame *frame)
{
	return phase_shows_every_frame(frame_get_phase(frame)) &&
	       get_frame_number(frame) < output->released_frame &&
	       output->released_refresh == output->decided_refresh &&
	       !frame->plane->group.is_excluded;
}

bool swap_group_is_frame_released(const struct swap_group_output *output, const struct frame *frame)
{
	/* After the clock is stepped back, no vote would ever cover such a frame. */
	if (get_frame_number(frame) > output->own_vote.frame_number + VOTE_WINDOW)
		return true;
	return get_frame_number(frame) <= output->released_frame &&
	       !delays_released_frame(output, frame);
}

void swap_group_delay_frame(const struct swap_group_output *output, struct frame *frame)
{
	frame->delay_cause = FPX_MISS_GROUP;
	if (!frame->outcome.blocking_plane[0] && output->blocked_since_frame)
		memcpy(frame->outcome.blocking_plane, output->blocking_plane,
		       sizeof(output->blocking_plane));
	/* Another member has skipped this frame, and the client may need its buffer to catch up. */
	if (delays_released_frame(output, frame) ||
	    get_frame_number(frame) < output->oldest_presentable_frame) {
		frame->outcome.flip_refresh = frame_get_target(frame) + 1;
		frame_mark_discarded(frame, FPX_REASON_TOO_LATE);
	}
}

void swap_group_record_flip(const struct scheduler *scheduler, struct swap_group_output *output,
                            struct frame *frame)
{
	struct group_flip flip = { get_frame_number(frame),
		                   frame->outcome.flip_refresh +
		                           scheduler->epoch.state.frame_number_offset };

	output->last_flip += flip.shown_at_frame !=
	                     output->flips[output->last_flip % GROUP_FLIP_HISTORY].shown_at_frame;
	output->reported_flip += output->last_flip - output->reported_flip == GROUP_FLIP_HISTORY;
	output->flips[output->last_flip % GROUP_FLIP_HISTORY] = flip;
	if (frame->outcome.flip_refresh == output->released_refresh &&
	    flip.shown_frame == output->released_frame)
		return;
	frame->outcome.flags |= FPX_FRAME_SPLIT;
	counter_add(&frame->plane->shared.counters.split_frames, 1);
}
