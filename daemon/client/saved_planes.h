/*
 * The planes' records in the restart state. After a restart, the record of each plane that had a
 * client is SAVED_PLANE_AWAITED until that client restores it or the restart hold ends. Meanwhile
 * it keeps the plane's name, index and quota, and proves that a restore request is genuine.
 */
#pragma once

#include "daemon/client/registry.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared */
#define for_each_saved_plane(each, registry)                                                       \
	for (struct saved_plane *each = get_restart_state(registry)->planes;                       \
	     each <                                                                                \
	     get_restart_state(registry)->planes + get_restart_state(registry)->plane_count;       \
	     each++)

#define for_each_awaited_plane(each, registry)                                                     \
	for_each_saved_plane(each, registry)                                                       \
		if (each->state == SAVED_PLANE_AWAITED)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Sets plane->saved, unless the table is full. plane->connected.core must be initialized. */
void saved_plane_create(struct client_plane *plane, uint32_t flags);

/* `saved` may be NULL. Also updates the number of planes that the next daemon waits for. */
void saved_plane_set_state(const struct client_registry *registry, struct saved_plane *saved,
                           enum saved_plane_state state);

/* The awaited plane that `request` restores or replaces, or NULL. */
struct saved_plane *saved_plane_find_for_request(const struct client_registry *registry,
                                                 const struct caller *caller,
                                                 const struct plane_create_request *request);

/* Ends SAVED_PLANE_AWAITED. Returns the plane that holds the record's image, or NULL. */
struct client_plane *saved_plane_stop_awaiting(const struct client_registry *registry,
                                               struct saved_plane *saved);

/* False if the process that created the plane has exited. */
bool saved_plane_has_running_client(const struct saved_plane *saved);
