#include "daemon/core/flip.h"

#include "daemon/core/deadline_calibration.h"
#include "daemon/core/publication.h"
#include "daemon/core/timing.h"

/* A tearing flip's event has the last vblank's timestamp, so the commit's return time is used. */
static struct frame_outcome get_torn_outcome(const struct scheduler *scheduler)
{
	const struct pending_commit *commit = &scheduler->latched;
	int64_t flip_ns = commit->timing.finished_ns;

	return (struct frame_outcome){
		.result = FPX_FRAME_TORN,
		.flip_refresh = commit->refresh,
		.vblank_ns = commit->timing.vblank_ns,
		.flip_ns = flip_ns,
		.time_source = FPX_TIME_MODEL,
		.percent_scanned =
			min64(get_percent_scanned(scheduler, commit->refresh, flip_ns), 100),
	};
}

static void record_missed_commit(struct scheduler *scheduler, int64_t flip_refresh, bool was_timely)
{
	const struct commit_timing *timing = &scheduler->latched.timing;
	bool woke_late =
		timing->started_ns - timing->planned_ns > timing->finished_ns - timing->started_ns;

	record_missed_refreshes(&scheduler->failures, scheduler->latched.refresh, flip_refresh,
	                        !was_timely && woke_late ? FPX_MISS_DAEMON : FPX_MISS_DRIVER);
	counter_add(&scheduler->counters.missed_commits, 1);
}

static void observe_probe_flip(struct scheduler *scheduler, struct vblank vblank,
                               bool is_blocked_by_peer, int64_t now_ns)
{
	struct deadline_calibration *calibration = scheduler->backend.deadline_calibration;
	struct commit_timing timing = scheduler->latched.timing;
	bool missed = vblank.refresh > scheduler->latched.refresh;

	if (!missed)
		timing.vblank_ns = vblank.time_ns;
	if (!is_blocked_by_peer)
		deadline_calibration_observe_probe(calibration, &timing, missed);
	scheduler->timing.probe_end_refresh = 0;
	reset_margins(scheduler, &calibration->costs, now_ns);
}

/* Whether the margins cannot wait for the end of the publication window. */
static bool needs_margin_update(const struct scheduler *scheduler, int64_t now_ns)
{
	const struct margins *margins = &scheduler->timing.margins;

	return margins_are_exceeded(margins) || !is_timing_settled(scheduler, now_ns) ||
	       margins->plane_count != count_kms_planes(scheduler) ||
	       (margins_can_decrease(margins) && publication_are_flips_periodic(scheduler));
}

static void observe_frame_flip(struct scheduler *scheduler, struct vblank vblank, bool missed,
                               int64_t now_ns)
{
	struct deadline_calibration *calibration = scheduler->backend.deadline_calibration;
	const struct commit_timing *timing = &scheduler->latched.timing;
	struct latch_costs *costs = &scheduler->timing.margins.costs;
	/* A headless backend timestamps a flip with its next tick, however distant that is. */
	bool has_real_timestamps = scheduler->backend.time_source != FPX_TIME_STAND_IN;

	if (calibration && !calibration->has_converged && scheduler->planes.count) {
		deadline_calibration_observe_commit(
			calibration, timing, missed,
			has_real_timestamps && vblank.is_valid ? vblank.time_ns - now_ns : 0);
		costs->hardware_latch_lead_ns = calibration->costs.hardware_latch_lead_ns;
		costs->per_plane_ns = max64(costs->per_plane_ns, calibration->costs.per_plane_ns);
	}
	margins_observe_commit(&scheduler->timing.margins, timing, missed, now_ns);
	if (missed || needs_margin_update(scheduler, now_ns))
		update_margins(scheduler, missed, now_ns);
}

struct frame_outcome observe_flip(struct scheduler *scheduler, struct vblank_timestamp timestamp,
                                  int64_t now_ns)
{
	const struct pending_commit *commit = &scheduler->latched;

	if (commit->step == STEP_TEAR)
		return get_torn_outcome(scheduler);

	struct vblank vblank = observe_vblank(scheduler, timestamp, now_ns);
	if (!vblank.is_valid && vblank.refresh < commit->refresh)
		vblank = (struct vblank){ commit->refresh, commit->timing.vblank_ns, false };

	bool missed = vblank.refresh > commit->refresh;
	bool was_timely = margins_commit_was_timely(&scheduler->timing.margins, &commit->timing);
	bool is_blocked_by_peer = coupling_observe_flip(&scheduler->coupling,
	                                                &scheduler->timing.margins, missed, now_ns);

	publish_clock_if_stepped(scheduler, now_ns);
	if (commit->step == STEP_PROBE)
		observe_probe_flip(scheduler, vblank, is_blocked_by_peer, now_ns);
	else if (is_blocked_by_peer)
		update_margins(scheduler, false, now_ns);
	else
		observe_frame_flip(scheduler, vblank, missed, now_ns);
	if (missed && commit->step != STEP_PROBE)
		record_missed_commit(scheduler, vblank.refresh, was_timely);
	return (struct frame_outcome){
		.flip_refresh = vblank.refresh,
		.vblank_ns = vblank.time_ns,
		.flip_ns = vblank.time_ns,
		.time_source = vblank.is_valid ? scheduler->backend.time_source : FPX_TIME_MODEL,
	};
}
