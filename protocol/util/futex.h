/* Futexes on memory that other processes map. */
#pragma once

#include "protocol/util/system_clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Sleeps while *word equals `expected`, until time_ns at the latest. May return early. */
static inline void futex_wait_until(const _Atomic uint32_t *word, uint32_t expected,
                                    int64_t time_ns)
{
	struct timespec time = timespec_from_ns(time_ns);

	syscall(SYS_futex, word, FUTEX_WAIT_BITSET, expected, time_ns == NEVER ? NULL : &time, NULL,
	        FUTEX_BITSET_MATCH_ANY);
}

static inline void futex_wake_all(const _Atomic uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
