/* Reads CLOCK_MONOTONIC and sleeps on it. daemon/core must not include this file. */
#pragma once

#include "protocol/util/time_units.h"

#include <errno.h>
#include <time.h>

static inline int64_t get_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

static inline struct timespec timespec_from_ns(int64_t ns)
{
	return (struct timespec){ .tv_sec = ns / SECOND, .tv_nsec = ns % SECOND };
}

static inline void sleep_until(int64_t time_ns)
{
	struct timespec time = timespec_from_ns(time_ns);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL) == EINTR)
		continue;
}
