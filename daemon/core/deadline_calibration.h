/*
 * Measures how late a commit may be, which no API reports. While the output has no planes, probe
 * commits bisect the lead, and their misses are invisible. With planes, each successful commit
 * reduces the lead by a step, but not below the lead of the flip event, which on most devices
 * causes no miss.
 */
#pragma once

#include "daemon/core/margins.h"

struct deadline_calibration {
	int64_t too_late_ns, in_time_ns; /* bounds of the bisection */
	int64_t lead_ns;                 /* of the next probe; 0 ends probing */
	int64_t max_lead_ns;
	bool missed_once;
	bool has_measurement;

	/* Times from a commit's return to its vblank. */
	int64_t min_successful_lead_ns, missed_lead_ns, min_lead_ns;
	bool has_converged;

	struct latch_costs costs;
};

void deadline_calibration_init(struct deadline_calibration *calibration, int64_t blanking_ns,
                               int64_t refresh_ns);

/* Records a probe that was planned calibration->lead_ns before its vblank. */
void deadline_calibration_observe_probe(struct deadline_calibration *calibration,
                                        const struct commit_timing *timing, bool missed);

/* Records a commit of frames, whose flip event arrived event_lead_ns before its timestamp. */
void deadline_calibration_observe_commit(struct deadline_calibration *calibration,
                                         const struct commit_timing *timing, bool missed,
                                         int64_t event_lead_ns);
