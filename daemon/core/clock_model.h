/* Fits period and phase to vblank timestamps, and numbers the refreshes. */
#pragma once

#include "daemon/types/scanout.h"
#include "protocol/util/seqlock.h"

struct clock_model {
	struct refresh_clock clock; /* anchored at the last valid timestamp */
	double nominal_ns;
	double phase_variance, covariance, period_variance;
	double noise_variance;
	uint32_t sequence;
	int64_t last_timestamp_ns;
	double last_error_ns; /* of the last outlier */
	int outlier_count;    /* consecutive outliers with similar errors */
};

struct vblank {
	int64_t refresh;
	int64_t time_ns;
	bool is_valid; /* otherwise time_ns is the model's */
};

void clock_model_init(struct clock_model *model, double nominal_ns, int64_t refresh,
                      struct vblank_timestamp timestamp);

/* Updates the model with a timestamp that was read at now_ns, and returns its refresh. */
struct vblank clock_model_observe(struct clock_model *model, struct vblank_timestamp timestamp,
                                  int64_t now_ns);

/* A copy of the clock that outlives the daemon, so that its successor continues the numbering. */
struct saved_clock {
	SEQCOUNT_LATCH(struct refresh_clock, sizeof(struct refresh_clock)) latch;
};
