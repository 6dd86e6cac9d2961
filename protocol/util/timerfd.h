/* Absolute timers as fds. Unlike poll timeouts, they are not subject to timer slack. */
#pragma once

#include "protocol/util/system_clock.h"

#include <sys/timerfd.h>

static inline int timer_fd_create(void)
{
	return timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
}

/* The fd is readable from time_ns until it is set again. NEVER disarms it. */
static inline void timer_fd_set(int timer, int64_t time_ns)
{
	struct itimerspec setting = { 0 };

	if (time_ns != NEVER)
		setting.it_value = timespec_from_ns(max64(time_ns, 1));
	timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, NULL);
}
