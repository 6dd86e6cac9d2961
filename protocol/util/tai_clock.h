/* The offset of CLOCK_TAI, on which the shared epoch is defined. */
#pragma once

#include "protocol/util/system_clock.h"

#define TAI_OFFSET_PRECISION_NS (50 * MICROSECOND)

/* Returns CLOCK_TAI - CLOCK_MONOTONIC. Retries if the thread was preempted between the two reads,
 * because the error would be taken for a clock step. */
static inline int64_t get_tai_offset_ns(void)
{
	for (int retry_count = 4;; retry_count--) {
		struct timespec tai;
		int64_t before_ns = get_time_ns();

		clock_gettime(CLOCK_TAI, &tai);
		if (get_time_ns() - before_ns < TAI_OFFSET_PRECISION_NS || !retry_count)
			return tai.tv_sec * SECOND + tai.tv_nsec - before_ns;
	}
}
