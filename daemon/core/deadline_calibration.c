#include "daemon/core/deadline_calibration.h"

#include <math.h>

#define MIN_LEAD_NS (16 * MICROSECOND)
#define STEP_DIVISOR 8 /* a step reduces the lead by this fraction */

void deadline_calibration_init(struct deadline_calibration *calibration, int64_t blanking_ns,
                               int64_t refresh_ns)
{
	int64_t max_lead_ns = refresh_ns * 3 / 4;
	int64_t initial_lead_ns = min64(blanking_ns + MILLISECOND, max_lead_ns);

	*calibration = (struct deadline_calibration){
		.too_late_ns = MIN_LEAD_NS,
		.lead_ns = initial_lead_ns,
		.max_lead_ns = max_lead_ns,
		.min_successful_lead_ns = NEVER,
		.costs = { .hardware_latch_lead_ns = initial_lead_ns },
	};
}

/* Keeps the minimum lead and cost. struct margins measures the variation above them. */
static void record_successful_probe(struct deadline_calibration *calibration,
                                    const struct commit_timing *timing)
{
	struct latch_costs measured = {
		.hardware_latch_lead_ns = max64(timing->vblank_ns - timing->finished_ns, 0),
		.per_plane_ns = timing->finished_ns - timing->started_ns,
		.lateness_ns = max64(timing->started_ns - timing->planned_ns, 0),
	};

	if (calibration->has_measurement) {
		measured.hardware_latch_lead_ns = min64(measured.hardware_latch_lead_ns,
		                                        calibration->costs.hardware_latch_lead_ns);
		measured.per_plane_ns =
			min64(measured.per_plane_ns, calibration->costs.per_plane_ns);
		measured.lateness_ns = max64(measured.lateness_ns, calibration->costs.lateness_ns);
	}
	calibration->costs = measured;
	calibration->has_measurement = true;
	calibration->min_successful_lead_ns = measured.hardware_latch_lead_ns;
	calibration->in_time_ns = calibration->lead_ns;
}

static int64_t get_next_probe_lead(const struct deadline_calibration *calibration)
{
	if (!calibration->has_measurement)
		return calibration->lead_ns < calibration->max_lead_ns
		               ? min64(2 * calibration->lead_ns, calibration->max_lead_ns)
		               : 0;
	/* Bisects geometrically, since leads span two orders of magnitude, to within 20%. */
	if (calibration->in_time_ns < calibration->too_late_ns + calibration->too_late_ns / 5)
		return 0;
	return (int64_t)sqrt((double)calibration->too_late_ns * (double)calibration->in_time_ns);
}

void deadline_calibration_observe_probe(struct deadline_calibration *calibration,
                                        const struct commit_timing *timing, bool missed)
{
	/*
	 * A single miss may be due to another process, unless the call itself overran the vblank.
	 */
	bool is_confirmed =
		calibration->missed_once ||
		(calibration->has_measurement &&
	         timing->planned_ns + calibration->costs.per_plane_ns >= timing->vblank_ns);

	calibration->missed_once = missed && !is_confirmed;
	if (calibration->missed_once)
		return;
	if (missed)
		calibration->too_late_ns = calibration->lead_ns;
	else
		record_successful_probe(calibration, timing);
	calibration->lead_ns = get_next_probe_lead(calibration);
	calibration->has_converged = !calibration->lead_ns;
}

static void record_missed_commit(struct deadline_calibration *calibration, int64_t slack_ns)
{
	/* A commit with less slack has succeeded, so the slack did not cause this miss. */
	if (slack_ns >= calibration->min_successful_lead_ns || !calibration->has_measurement)
		return;
	calibration->has_converged = calibration->missed_lead_ns;
	calibration->missed_lead_ns = slack_ns;
	if (calibration->has_converged)
		calibration->costs.hardware_latch_lead_ns = calibration->min_successful_lead_ns;
}

void deadline_calibration_observe_commit(struct deadline_calibration *calibration,
                                         const struct commit_timing *timing, bool missed,
                                         int64_t event_lead_ns)
{
	struct latch_costs *costs = &calibration->costs;
	int64_t slack_ns = timing->vblank_ns - timing->finished_ns;
	int64_t cost_ns = (timing->finished_ns - timing->started_ns) / timing->changed_planes;

	calibration->lead_ns = 0;
	if (slack_ns < (missed ? costs->hardware_latch_lead_ns : 0))
		return;
	if (missed) {
		record_missed_commit(calibration, slack_ns);
		return;
	}
	costs->per_plane_ns =
		calibration->has_measurement ? min64(costs->per_plane_ns, cost_ns) : cost_ns;
	calibration->has_measurement = true;
	calibration->min_successful_lead_ns = min64(calibration->min_successful_lead_ns, slack_ns);
	calibration->min_lead_ns =
		max64(max64(calibration->min_lead_ns, event_lead_ns + MIN_LEAD_NS),
	              max64(calibration->too_late_ns - costs->per_plane_ns, 1));
	if (slack_ns <= calibration->missed_lead_ns)
		calibration->missed_lead_ns = 0;
	if (!calibration->missed_lead_ns)
		costs->hardware_latch_lead_ns =
			max64(costs->hardware_latch_lead_ns -
		                      costs->hardware_latch_lead_ns / STEP_DIVISOR,
		              calibration->min_lead_ns);
}
