#include "daemon/core/wakeup.h"

#include "daemon/core/deadline_calibration.h"
#include "daemon/core/latch.h"
#include "daemon/core/present_ring.h"
#include "daemon/core/publication.h"
#include "daemon/core/swap_group.h"
#include "daemon/core/timing.h"

#define OVERDUE_POLL_REFRESHES 4 /* how long the ring is polled for an overdue frame */
#define ACTIVITY_TIMEOUT_NS (2 * SECOND)
#define MIN_PROBE_SLEEP_NS (200 * MICROSECOND)
#define MAX_DOORBELLS_PER_LATCH 4 /* bounds the wake-ups that a client can cause */

/* A refresh for each step, or NEVER. */
struct poll_targets {
	int64_t latch, prepare;
};

static int64_t get_latch_time(const struct output_timing *timing, int64_t refresh)
{
	return get_vblank_time(&timing->model.clock, refresh) -
	       margin_get_ns(&timing->margins.latch, refresh);
}

static int64_t get_prepare_time(const struct output_timing *timing, int64_t refresh)
{
	return get_latch_time(timing, refresh) - margin_get_ns(&timing->margins.prepare, refresh);
}

/* The first refresh for which each step can still run. */
static struct poll_targets get_earliest_targets(const struct output_timing *timing, int64_t now_ns)
{
	const struct margins *margins = &timing->margins;
	/* A latch may run after its planned time, as long as the commit can reach the vblank. */
	int64_t latch = max64(
		get_refresh_after(&timing->model.clock, now_ns + margins_get_min_lead_ns(margins)),
		max64(timing->latched_refresh, timing->flipped_refresh) + 1);
	/* A prepare phase waits for the pending flip, so it may start late by about that long. */
	int64_t slack_ns =
		min64(margins->latch.published_ns + MILLISECOND, margins->prepare.published_ns / 2);
	int64_t prepare = max64(latch, timing->prepared_refresh + 1);

	while (get_prepare_time(timing, prepare) + slack_ns < now_ns)
		prepare++;
	return (struct poll_targets){ latch, prepare };
}

/* The target of the plane's next frame, or NEVER if none is expected. */
static int64_t get_expected_refresh(const struct plane *plane, int64_t earliest_latch)
{
	const struct frame_plan *last = &plane->queue.last_start.plan;

	if (plane->queue.count)
		return frame_get_target(plane->queue.frames[0]);
	if (!plane->queue.last_start.token || !plane_is_active(plane))
		return NEVER;
	if (last->refresh + last->fields + OVERDUE_POLL_REFRESHES >= earliest_latch)
		return last->refresh + last->fields;

	int64_t awaited = get_awaited_refresh(plane);
	bool is_recent = awaited <= last->refresh + last->fields * (2 + ACTIVITY_TIMEOUT_NS /
	                                                                        last->interval_ns);
	return is_recent && awaited >= earliest_latch - OVERDUE_POLL_REFRESHES ? awaited : NEVER;
}

/* The steps that the plane's next frame needs. */
static struct poll_targets get_plane_targets(const struct scheduler *scheduler,
                                             const struct plane *plane,
                                             struct poll_targets earliest, int64_t now_ns)
{
	struct poll_targets targets = { NEVER, NEVER };
	int64_t expected = get_expected_refresh(plane, earliest.latch);

	if (expected == NEVER)
		return targets;
	if (plane_joins_prepare_phase(plane, max64(expected, earliest.prepare), now_ns))
		targets.prepare = max64(expected, earliest.prepare);
	if (!is_plane_composited(&scheduler->committed.allocation, plane))
		targets.latch = max64(expected, earliest.latch);
	return targets;
}

static int64_t get_poll_refresh(const struct plane *plane, struct poll_targets targets,
                                int64_t now_ns)
{
	return plane_needs_prepare(plane, now_ns) ? targets.prepare : targets.latch;
}

/*
 * Returns the earliest targets of all planes. Each status page gets only its own plane's, because
 * the others would reveal when another user presents.
 */
static struct poll_targets publish_poll_targets(const struct scheduler *scheduler,
                                                struct poll_targets earliest, int64_t now_ns)
{
	const struct plane *tearing_candidate = get_tearing_candidate(scheduler);
	/* A latch follows every doorbell, to reset doorbell_count. */
	struct poll_targets targets = {
		.latch = scheduler->doorbell_count ? earliest.latch : NEVER,
		.prepare = scheduler->needs_plane_allocation ? earliest.prepare : NEVER,
	};

	for_each_plane(plane, &scheduler->planes) {
		struct poll_targets own = get_plane_targets(scheduler, plane, earliest, now_ns);
		struct status_page *status = plane->config.status;

		status->next_poll_refresh = get_poll_refresh(plane, own, now_ns);
		if (scheduler->backend.can_tear)
			atomic_store_explicit(&status->may_tear, plane == tearing_candidate,
			                      memory_order_relaxed);
		targets.prepare = min64(targets.prepare, own.prepare);
		targets.latch = min64(targets.latch, own.latch);
	}
	if (pending_commit_is_prepared(&scheduler->prepared))
		targets.latch =
			min64(targets.latch, max64(scheduler->prepared.refresh, earliest.latch));
	return targets;
}

static bool has_unread_presents(const struct plane_list *planes)
{
	for_each_plane(plane, planes)
		if (present_ring_is_readable(plane))
			return true;
	return false;
}

/* Whether some plane could present for a refresh before the one for which it is polled. */
static bool needs_doorbell(const struct plane_list *planes, struct poll_targets targets,
                           struct poll_targets earliest, int64_t now_ns)
{
	for_each_plane(plane, planes)
		if (get_poll_refresh(plane, targets, now_ns) >
		    get_poll_refresh(plane, earliest, now_ns))
			return true;
	return false;
}

static void schedule_if_earlier(struct wakeup *wakeup, enum step step, int64_t refresh,
                                int64_t time_ns)
{
	if (time_ns >= wakeup->time_ns)
		return;
	wakeup->time_ns = time_ns;
	wakeup->step = step;
	wakeup->refresh = refresh;
}

static void schedule_latch(struct wakeup *wakeup, const struct scheduler *scheduler,
                           int64_t refresh)
{
	schedule_if_earlier(wakeup, STEP_LATCH, refresh,
	                    coupling_get_latch_time(&scheduler->coupling,
	                                            &scheduler->timing.margins,
	                                            scheduler_get_vblank_time(scheduler, refresh),
	                                            get_latch_time(&scheduler->timing, refresh)));
}

static void schedule_probe(struct wakeup *wakeup, const struct scheduler *scheduler, int64_t now_ns)
{
	const struct deadline_calibration *calibration = scheduler->backend.deadline_calibration;

	if (!calibration || !calibration->lead_ns || scheduler->planes.count)
		return;

	/* The thread must sleep first, because a probe also measures the wake-up latency. */
	int64_t refresh =
		max64(get_refresh_after(&scheduler->timing.model.clock,
	                                now_ns + MIN_PROBE_SLEEP_NS + calibration->lead_ns),
	              scheduler->timing.flipped_refresh + 1);

	schedule_if_earlier(wakeup, STEP_PROBE, refresh,
	                    scheduler_get_vblank_time(scheduler, refresh) - calibration->lead_ns);
}

static void schedule_votes(struct wakeup *wakeup, const struct scheduler *scheduler,
                           int64_t earliest_latch, int64_t now_ns)
{
	struct swap_group_output *group_output;

	LIST_FOREACH(group_output, &scheduler->group_outputs, sibling) {
		if (!swap_group_must_vote(group_output))
			continue;

		int64_t refresh = max64(earliest_latch, group_output->voted_refresh + 1);
		int64_t decision_ns = swap_group_needs_prepare(scheduler, group_output, now_ns)
		                              ? get_prepare_time(&scheduler->timing, refresh)
		                              : get_latch_time(&scheduler->timing, refresh);
		int64_t time_ns = decision_ns - margin_get_ns(&group_output->vote_lead, refresh);

		if (time_ns < wakeup->time_ns)
			wakeup->group_output = group_output;
		schedule_if_earlier(wakeup, STEP_VOTE, refresh, time_ns);
		schedule_latch(wakeup, scheduler, earliest_latch);
	}
}

static void schedule_tearing(struct wakeup *wakeup, const struct scheduler *scheduler,
                             int64_t earliest_latch, int64_t now_ns)
{
	const struct plane *plane = get_tearing_plane(scheduler);

	if (!plane || scheduler->doorbell_count >= MAX_DOORBELLS_PER_LATCH)
		return;
	wakeup->on_doorbell = true;
	for (int i = 0; i < plane->queue.count; i++) {
		const struct frame *frame = plane->queue.frames[i];
		int64_t target = frame_get_target(frame);
		int64_t earliest_ns =
			scheduler_get_vblank_time(scheduler, target) + TEARING_GUARD_NS;

		if (!frame->entry.tearing_threshold || frame->tearing_tried ||
		    frame_is_discarded(frame) || target >= earliest_latch)
			continue;
		if (frame->state == FRAME_READY || now_ns < earliest_ns)
			schedule_if_earlier(wakeup, STEP_TEAR, target, earliest_ns);
		else
			wakeup->on_fence = frame->fence;
		return;
	}
}

static struct wakeup get_next_wakeup(const struct scheduler *scheduler, struct poll_targets targets,
                                     struct poll_targets earliest, int64_t now_ns)
{
	struct wakeup wakeup = {
		.time_ns = min64(publication_get_wakeup_time(scheduler), scheduler->stale_check_ns),
		.step = STEP_IDLE,
		.on_fence = -1,
	};

	if (needs_doorbell(&scheduler->planes, targets, earliest, now_ns)) {
		wakeup.on_doorbell = scheduler->doorbell_count < MAX_DOORBELLS_PER_LATCH;
		if (!wakeup.on_doorbell)
			targets = earliest;
	}
	if (targets.prepare != NEVER && !pending_commit_is_prepared(&scheduler->prepared))
		schedule_if_earlier(&wakeup, STEP_PREPARE, targets.prepare,
		                    get_prepare_time(&scheduler->timing, targets.prepare));
	if (targets.latch != NEVER)
		schedule_latch(&wakeup, scheduler, targets.latch);
	else if (targets.prepare == NEVER)
		schedule_probe(&wakeup, scheduler, now_ns);
	schedule_votes(&wakeup, scheduler, earliest.latch, now_ns);
	schedule_tearing(&wakeup, scheduler, earliest.latch, now_ns);
	return wakeup;
}

static struct commit_status get_commit_status(const struct scheduler *scheduler)
{
	bool is_flip_pending = scheduler_is_flip_pending(scheduler);
	enum step step = is_flip_pending ? scheduler->latched.step : scheduler->wakeup.step;
	int64_t refresh = is_flip_pending ? scheduler->latched.refresh : scheduler->wakeup.refresh;
	bool has_target = scheduler->backend.is_enabled && step != STEP_IDLE &&
	                  !(is_flip_pending && step == STEP_TEAR);

	return (struct commit_status){
		.vblank_ns = has_target ? scheduler_get_vblank_time(scheduler, refresh) : 0,
		.refresh_ns = scheduler_get_refresh_ns(scheduler),
		.hardware_latch_lead_ns = scheduler->timing.margins.costs.hardware_latch_lead_ns,
		.is_flip_pending = is_flip_pending,
	};
}

void update_wakeup(struct scheduler *scheduler, int64_t now_ns)
{
	struct wakeup *wakeup = &scheduler->wakeup;

	if (scheduler_is_flip_pending(scheduler)) {
		*wakeup = (struct wakeup){ now_ns + STALL_CHECK_NS, STEP_IDLE, .on_fence = -1 };
	} else {
		struct poll_targets earliest = get_earliest_targets(&scheduler->timing, now_ns);
		struct poll_targets targets = publish_poll_targets(scheduler, earliest, now_ns);

		/* Each ring_head must be loaded after next_poll_refresh is stored. */
		if (has_unread_presents(&scheduler->planes))
			targets = earliest;
		*wakeup = get_next_wakeup(scheduler, targets, earliest, now_ns);
	}
	if (scheduler->coupling.shared_state) {
		struct commit_status status = get_commit_status(scheduler);

		coupling_publish_status(&scheduler->coupling, &status);
	}
	/* The lateness of a step that is already overdue is measured from now_ns. */
	wakeup->time_ns = max64(wakeup->time_ns, now_ns);
	atomic_store_explicit(&scheduler->counters.wakeup_ns, wakeup->time_ns,
	                      memory_order_relaxed);
}
