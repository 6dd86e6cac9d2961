#include "daemon/client/held_images.h"

#include "daemon/client/quotas.h"
#include "daemon/client/saved_planes.h"
#include "daemon/util/log.h"

#include <errno.h>
#include <string.h>

/*
 * Planes of a user for each free index. It is below SHARE_RATIO, so that the user can create planes
 * while the frame thread has not yet released the removed ones.
 */
#define TRIM_RATIO 3
#define MIN_KEPT_IMAGES 8 /* for each user and output */

void held_image_remove(struct client_plane *plane)
{
	plane->state = CLIENT_PLANE_REMOVING;
	saved_plane_set_state(plane->registry, plane->saved, SAVED_PLANE_REMOVING);
	frame_thread_remove_orphan(&plane->output->frame_thread, &plane->connected.core);
}

int held_images_remove_by_name(const struct client_registry *registry, const struct caller *caller,
                               const char *name, struct error *error)
{
	struct client_plane *plane;
	int result = error_set(error, -ENOENT,
	                       "there is no held image \"%.64s\"; `framepacectl status` lists them",
	                       name);

	TAILQ_FOREACH(plane, &registry->planes, link) {
		if (!client_plane_is_held(plane) || strcmp(client_plane_get_name(plane), name) != 0)
			continue;
		if (caller_may_change(caller, plane)) {
			held_image_remove(plane);
			result = 0;
		} else if (result) {
			result = error_set(error, -EACCES,
			                   "only root and user %u may remove the held image \"%s\"",
			                   client_plane_get_owner(plane), name);
		}
	}
	return result;
}

void held_images_trim(const struct client_registry *registry, const struct output *output,
                      uid_t uid)
{
	struct index_usage usage = get_index_usage(registry, output, uid);
	int own_count = usage.own_count - usage.own_removing_count;
	int free_count = usage.free_count + usage.own_removing_count;
	int held_count = usage.own_held_count;
	struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link) {
		if (held_count <= MIN_KEPT_IMAGES || own_count <= TRIM_RATIO * free_count)
			return;
		if (plane->output != output || client_plane_get_owner(plane) != uid ||
		    !client_plane_is_held(plane))
			continue;
		log_line(LOG_WARNING, FAULT_SOURCE_CLIENT,
		         "removing the held image \"%s\", because user %u has %d planes on %s",
		         client_plane_get_name(plane), uid, own_count, output_get_name(output));
		held_image_remove(plane);
		held_count--;
		own_count--;
		free_count++;
	}
}
