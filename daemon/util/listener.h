/*
 * Upward notification between modules of the control thread, in the manner of wl_signal. A module
 * owns a listener_list; a higher layer embeds a listener and finds its own state by container_of().
 */
#pragma once

#include "protocol/util/macros.h"

#include <sys/queue.h>

struct listener;

/* The declaration of each listener_list gives the type of `data`. */
typedef void listener_callback(struct listener *listener, void *data);

struct listener {
	listener_callback *notify; /* NULL while the listener is in no list */
	LIST_ENTRY(listener) link;
};

/* A zeroed list is empty. */
LIST_HEAD(listener_list, listener);

static inline void listener_add(struct listener_list *list, struct listener *listener,
                                listener_callback *notify)
{
	listener->notify = notify;
	LIST_INSERT_HEAD(list, listener, link);
}

/* Does nothing if `listener` is zeroed or was removed already. */
static inline void listener_remove(struct listener *listener)
{
	if (listener->notify)
		LIST_REMOVE(listener, link);
	listener->notify = NULL;
}

/* Calls the listeners, newest first. A callback may remove its own listener, but no other. */
static inline void listener_list_emit(struct listener_list *list, void *data)
{
	for (struct listener *listener = LIST_FIRST(list), *next; listener; listener = next) {
		next = LIST_NEXT(listener, link);
		listener->notify(listener, data);
	}
}
