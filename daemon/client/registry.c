#include "daemon/client/registry.h"

#include <poll.h>
#include <string.h>

struct client_plane *client_plane_find_by_name(const struct client_registry *registry,
                                               const char *name)
{
	struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link)
		if (client_plane_is_active(plane) && !strcmp(client_plane_get_name(plane), name))
			return plane;
	return NULL;
}

struct client_plane *client_plane_find_by_id(const struct client_registry *registry, uint64_t id)
{
	struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link)
		if (client_plane_is_active(plane) && plane->connected.core.config.id == id)
			return plane;
	return NULL;
}

struct client_plane *client_plane_find_by_record(const struct client_registry *registry,
                                                 const struct saved_plane *saved)
{
	struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link)
		if (plane->saved == saved)
			return plane;
	return NULL;
}

bool client_plane_has_hung_up(const struct client_plane *plane)
{
	return poll(&(struct pollfd){ plane->connected.socket, 0, 0 }, 1, 0) == 1;
}
