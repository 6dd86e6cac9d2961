/*
 * Peak-hold filter: value_ns rises immediately, is held for hold_ns, and then decays. If a similar
 * peak recurs after value_ns has decayed, hold_ns is multiplied by 4, up to MAX_HOLD_NS.
 */
#pragma once

#include "protocol/util/time_units.h"

#include <stdbool.h>

struct peak {
	int64_t value_ns;
	int64_t last_peak_ns; /* value_ns after the last rise */
	int64_t hold_ns;
	int64_t held_since_ns;
	int64_t observed_ns;
};

void peak_init(struct peak *peak, int64_t value_ns, int64_t now_ns);

/*
 * One sample raises value_ns to at most 4 * value_ns + 1 ms, which limits outliers such as a
 * suspend.
 */
void peak_observe(struct peak *peak, int64_t sample_ns, int64_t now_ns);

/* Records a sample that is known only to be greater than value_ns. */
void peak_record_overrun(struct peak *peak, int64_t now_ns);
