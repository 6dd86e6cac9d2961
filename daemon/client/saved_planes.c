#include "daemon/client/saved_planes.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct saved_plane *allocate_record(const struct client_registry *registry)
{
	struct restart_state *state = get_restart_state(registry);

	for_each_saved_plane(saved, registry)
		if (saved->state == SAVED_PLANE_FREE)
			return saved;
	return state->plane_count < MAX_SAVED_PLANES ? &state->planes[state->plane_count++] : NULL;
}

void saved_plane_create(struct client_plane *plane, uint32_t flags)
{
	const struct plane_config *config = &plane->connected.core.config;
	struct saved_plane *saved = plane->saved = allocate_record(plane->registry);

	if (!saved)
		return;
	*saved = (struct saved_plane){
		.id = config->id,
		.order = config->order,
		.uid = config->owner_uid,
		.pid = (pid_t)config->pid,
		.flags = flags,
		.output_index = plane->output->index,
		.z = config->status->z,
		.stale_policy = config->stale.policy,
		.exit_delay_ns = config->stale.exit_delay_ns,
		.stall_timeout_ns = config->stale.stall_timeout_ns,
	};
	memcpy(saved->name, config->name, sizeof(saved->name));
	memcpy(saved->output_name, plane->output->backend->info.name, sizeof(saved->output_name));
	if (!plane->fills_output)
		saved->rectangle = status_page_get_rectangle(config->status);
	if (plane->group)
		saved->group = plane->group->settings;
	saved_plane_set_state(plane->registry, saved, SAVED_PLANE_CONNECTED);
}

void saved_plane_set_state(const struct client_registry *registry, struct saved_plane *saved,
                           enum saved_plane_state state)
{
	if (!saved)
		return;
	saved->state = state;
	if (saved->flags & FPX_PLANE_CLOCK_ONLY)
		return;

	struct output_restart_state *output =
		&get_restart_state(registry)->outputs[saved->output_index];
	uint32_t count = 0;

	for_each_saved_plane(other, registry)
		count += other->state > SAVED_PLANE_REMOVING &&
		         other->output_index == saved->output_index &&
		         !(other->flags & FPX_PLANE_CLOCK_ONLY);
	output->image_plane_count = count;
	output->has_had_image_planes |= count > 0;
}

bool saved_plane_has_running_client(const struct saved_plane *saved)
{
	/* Unlike kill(), a pidfd distinguishes a zombie from a running process. */
	struct pollfd process = { (int)syscall(SYS_pidfd_open, saved->pid, 0), POLLIN, 0 };
	bool is_running = process.fd < 0 ? errno != ESRCH : poll(&process, 1, 0) == 0;

	close_fd(&process.fd);
	return is_running;
}

struct saved_plane *saved_plane_find_for_request(const struct client_registry *registry,
                                                 const struct caller *caller,
                                                 const struct plane_create_request *request)
{
	/* A process that asks for a new plane with the same name has destroyed the previous one. */
	for_each_awaited_plane(saved, registry)
		if (saved->uid == caller->uid && !strcmp(saved->name, request->name) &&
		    (request->order || saved->pid == caller->pid ||
		     !saved_plane_has_running_client(saved)))
			return saved;
	return NULL;
}

struct client_plane *saved_plane_stop_awaiting(const struct client_registry *registry,
                                               struct saved_plane *saved)
{
	struct client_plane *plane = client_plane_find_by_record(registry, saved);

	saved_plane_set_state(registry, saved, plane ? SAVED_PLANE_HELD : SAVED_PLANE_FREE);
	return plane;
}
