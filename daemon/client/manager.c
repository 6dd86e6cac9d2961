#include "daemon/client/manager.h"

#include "daemon/client/buffers.h"
#include "daemon/client/planes.h"
#include "daemon/client/restore.h"
#include "daemon/client/saved_buffers.h"
#include "daemon/util/log.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#define MAX_HANGUPS_PER_DISPATCH 64

static void handle_hangups(EVENT_ARGUMENTS)
{
	struct epoll_event events[MAX_HANGUPS_PER_DISPATCH];
	int count = epoll_wait(fd, events, MAX_HANGUPS_PER_DISPATCH, 0);

	for (int i = 0; i < count; i++) {
		struct client_plane *plane = events[i].data.ptr;

		log_line(LOG_INFO, FAULT_SOURCE_CLIENT,
		         "the client of plane \"%s\" has disconnected",
		         client_plane_get_name(plane));
		client_plane_remove(plane, REMOVAL_CLIENT_EXITED);
	}
}

static void handle_backend_change(struct listener *listener, void *data)
{
	struct client_registry *registry =
		container_of(listener, struct client_registry, backend_listener);
	const struct backend_change *change = data;
	struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link) {
		if (plane->output != change->output)
			continue;
		client_plane_move_buffers(plane, change->previous_backend);
		if (plane->fills_output)
			status_page_set_rectangle(plane->status.address,
			                          get_logical_rect(&plane->output->backend->info));
	}
}

/* Sleeping clients must recompute their next ORIGIN from the new clock. */
static void handle_frame_thread_start(struct listener *listener, void *output)
{
	struct client_registry *registry =
		container_of(listener, struct client_registry, frame_thread_listener);
	struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link)
		if (plane->output == output)
			client_plane_wake(plane);
}

static void handle_plane_release(UNUSED struct listener *listener, void *data)
{
	const struct message *message = data;

	client_plane_free(client_plane_from_core(message->data));
}

static void handle_buffer_release(UNUSED struct listener *listener, void *data)
{
	struct message *message = data;
	struct client_plane *plane = client_plane_from_core(message->data);
	struct mapped_buffer *buffer = container_of(message, struct mapped_buffer, message);

	saved_buffers_remove(plane->registry, plane->saved, UINT64_C(1) << buffer->slot);
	plane->saved_slot_mask &= ~(UINT64_C(1) << buffer->slot);
	client_buffer_free(plane, buffer);
}

int client_manager_start(struct client_registry *registry, struct output_manager *outputs,
                         struct error *error)
{
	registry->config = outputs->config;
	registry->outputs = outputs;
	TAILQ_INIT(&registry->planes);
	listener_add(&outputs->backend_changed, &registry->backend_listener, handle_backend_change);
	listener_add(&outputs->frame_thread_started, &registry->frame_thread_listener,
	             handle_frame_thread_start);
	listener_add(&outputs->plane_released, &registry->plane_listener, handle_plane_release);
	listener_add(&outputs->buffer_released, &registry->buffer_listener, handle_buffer_release);
	restore_plane_records(registry);

	/* libevent cannot wait for a hangup alone: EV_READ would also wake for each fence. */
	registry->hangup_epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (registry->hangup_epoll_fd >= 0)
		registry->hangup_event =
			watch_fd(outputs->events, registry->hangup_epoll_fd, handle_hangups, NULL);
	return registry->hangup_event ? 0 : error_set_errno(error, "watch for client hangups");
}

void client_manager_stop(struct client_registry *registry)
{
	if (!registry->outputs)
		return;
	/* An expired alive_until_ns tells the library that the daemon has stopped. */
	for (int i = 0; i < registry->outputs->output_count && !TAILQ_EMPTY(&registry->planes);
	     i++) {
		struct output_page *page = registry->outputs->outputs[i]->page.address;

		page->alive_until_ns = get_time_ns();
	}
	for (struct client_plane *plane = TAILQ_FIRST(&registry->planes), *next; plane;
	     plane = next) {
		next = TAILQ_NEXT(plane, link);
		shutdown(plane->connected.socket, SHUT_RDWR);
		client_plane_wake(plane);
		plane->saved = NULL; /* its record stays for the next daemon */
		client_plane_free(plane);
	}
	listener_remove(&registry->backend_listener);
	listener_remove(&registry->frame_thread_listener);
	listener_remove(&registry->plane_listener);
	listener_remove(&registry->buffer_listener);
	destroy_event(&registry->hangup_event);
	destroy_event(&registry->restart_hold_timer);
	close_fd(&registry->hangup_epoll_fd);
}

void client_manager_apply_config(struct client_registry *registry, const struct config *previous)
{
	struct client_plane *plane;

	TAILQ_FOREACH(plane, &registry->planes, link) {
		const char *name = plane->connected.core.config.name;
		int caution = config_get_caution(registry->config, name);

		if (caution != config_get_caution(previous, name))
			client_plane_set_caution(plane, caution, CAUTION_FROM_CONFIG);
	}
}
