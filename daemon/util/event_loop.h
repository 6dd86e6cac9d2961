/* Helpers for the control thread's libevent loop. */
#pragma once

#include "protocol/util/system_clock.h"

#include <event2/event.h>

#define UNUSED __attribute__((unused))
/* The parameters of a libevent callback. */
#define EVENT_ARGUMENTS UNUSED evutil_socket_t fd, UNUSED short what, UNUSED void *context

/* Adds `event` with a timeout of `delay_ns`, which replaces any pending timeout. */
static inline void schedule_event(struct event *event, int64_t delay_ns)
{
	event_add(event, &(struct timeval){ .tv_sec = delay_ns / SECOND,
	                                    .tv_usec = delay_ns % SECOND / MICROSECOND });
}

/* Calls `callback` whenever `fd` is readable. Returns NULL on failure. */
static inline struct event *watch_fd(struct event_base *events, int fd, event_callback_fn callback,
                                     void *context)
{
	struct event *event = event_new(events, fd, EV_READ | EV_PERSIST, callback, context);

	if (!event || !event_add(event, NULL))
		return event;
	event_free(event);
	return NULL;
}

/* Frees `*event` unless it is NULL, and sets it to NULL. */
static inline void destroy_event(struct event **event)
{
	if (*event)
		event_free(*event);
	*event = NULL;
}
