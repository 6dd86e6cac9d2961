/* Lengthens a plane's interval while its frames overrun it, and shortens it again afterwards. */
#pragma once

#include "protocol/util/time_units.h"

#include <stdbool.h>

struct rate_fallback {
	uint32_t fields;          /* 0 means the requested interval */
	uint32_t overrun_mask;    /* one bit for each of the last frames */
	int64_t fitting_since_ns; /* since when every frame's cost has fitted a shorter interval */
	int64_t backoff_ns;
	int64_t stepped_up_ns;
};

struct rate_range {
	uint32_t requested_fields, max_fields;
	int64_t refresh_ns;
};

/* cost_ns is the frame's time on the client's busiest thread or pipeline stage. */
void rate_fallback_observe(struct rate_fallback *fallback, const struct rate_range *range,
                           int64_t cost_ns, int64_t now_ns);
