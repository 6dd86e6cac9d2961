/* Decides how long before its deadline each frame of a plane should start. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/timing/pacer_spikes.h"

#define PACER_RECENT_FRAMES 5
#define PACER_COLD_FRAMES 8

struct pacer_estimate {
	int64_t work_ns;      /* the likely start-to-ready time */
	int64_t lead_ns;      /* work_ns plus padding; the latch margin is not in it */
	int64_t idle_lead_ns; /* the lead for a first frame after a long pause */
};

/* Callers may read only `estimate`. Durations stored as doubles are also in nanoseconds. */
struct pacer {
	struct pacer_estimate estimate;

	int64_t interval_ns;
	double gain; /* caution as a factor: 1 at the default */

	int64_t last_start_ns, last_work_ns;
	uint64_t frames, cold_frames;
	double recent[PACER_RECENT_FRAMES]; /* newest first */
	double cold[PACER_COLD_FRAMES];     /* a ring of first frames after pauses */
	double warm_up_factor;              /* falls from 1 to 0 over WARM_UP_DURATION */

	double mean_work_ns, previous_mean_ns;
	double mean_abs_error_ns; /* of mean_work_ns */
	double peak_error_ns;     /* decays exponentially */
	struct pacer_burst burst; /* the one in progress, if its peak is above 0 */
	struct pacer_spikes spikes;
};

/* The lead is one interval until the first frame. `caution` is from 0 to MAX_CAUTION. */
void pacer_init(struct pacer *pacer, int64_t interval_ns, unsigned caution);

/* Keeps the statistics, and recomputes pacer->estimate. */
void pacer_configure(struct pacer *pacer, int64_t interval_ns, unsigned caution);

/* Adds a completed frame that started at start_ns, and recomputes pacer->estimate. */
void pacer_observe(struct pacer *pacer, int64_t start_ns, int64_t work_ns);
