/*
 * An event count: a condition variable that needs no mutex and works across processes. A waiter
 * reads `sequence`, tests its condition, and then waits on the value that it read.
 */
#pragma once

#include "protocol/util/futex.h"

struct event_count {
	_Atomic uint32_t sequence;
	_Atomic uint32_t waiter_count;
};

static inline void event_count_signal(struct event_count *event)
{
	event->sequence++;
	if (event->waiter_count)
		futex_wake_all(&event->sequence);
}

/* Sleeps while event->sequence equals `sequence`, until until_ns at the latest. May wake early. */
static inline void event_count_wait(struct event_count *event, uint32_t sequence, int64_t until_ns)
{
	event->waiter_count++;
	futex_wait_until(&event->sequence, sequence, until_ns);
	event->waiter_count--;
}
