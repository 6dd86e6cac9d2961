#include "daemon/client/planes.h"

#include "daemon/client/fallback_image.h"
#include "daemon/client/groups.h"
#include "daemon/client/held_images.h"
#include "daemon/client/policy.h"
#include "daemon/client/saved_buffers.h"
#include "daemon/client/saved_planes.h"
#include "daemon/util/async_close.h"
#include "daemon/util/log.h"
#include "protocol/util/futex.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>

void client_plane_wake(struct client_plane *plane)
{
	struct status_page *status = plane->status.address;

	status->replan_sequence++;
	futex_wake_all(&status->replan_sequence);
	status->result_sequence++;
	futex_wake_all(&status->result_sequence);
}

static void store_caution(struct plane_shared *shared, uint32_t caution, uint32_t serial)
{
	/* In this order, a reader that sees the new serial also sees the new caution. */
	shared->caution = min64(caution, MAX_CAUTION);
	shared->caution_serial = serial;
}

void client_plane_set_override(struct client_plane *plane, const struct schedule_override *override)
{
	struct plane *core = &plane->connected.core;

	if (override->caution != NOT_OVERRIDDEN)
		store_caution(&core->shared, override->caution, override->caution_serial);
	plane->override = *override;
	seqcount_latch_write(&core->config.status->override, override);
	client_plane_wake(plane);
}

void client_plane_set_caution(struct client_plane *plane, uint32_t caution,
                              enum caution_source source)
{
	struct plane *core = &plane->connected.core;
	struct schedule_override override = plane->override;

	override.caution = source == CAUTION_FROM_OVERRIDE ? caution : NOT_OVERRIDDEN;
	override.caution_serial = plane_read_schedule_request(core).caution_serial;
	store_caution(&core->shared, caution, override.caution_serial);
	client_plane_set_override(plane, &override);
}

/* Creates the socket, the doorbell and the shared pages. Fails with -1 and errno. */
static int create_transport(struct client_plane *plane, bool is_clock_only)
{
	int sockets[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return -1;
	plane->connected.socket = sockets[0];
	plane->client_socket = sockets[1];
	plane->doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (plane->doorbell_fd < 0 ||
	    shared_memory_create(&plane->status, "framepace-status",
	                         get_status_page_size(is_clock_only), SHARE_READ_ONLY) ||
	    shared_memory_create(&plane->request, "framepace-request",
	                         get_request_page_size(is_clock_only), SHARE_WRITABLE))
		return -1;
	if (!is_clock_only) {
		plane->storage = calloc(1, sizeof(*plane->storage));
		if (!plane->storage ||
		    frame_thread_watch_doorbell(&plane->output->frame_thread, plane->doorbell_fd))
			return -1;
		prefault_memory(plane->storage, sizeof(*plane->storage));
		prefault_memory(plane->status.address, plane->status.size);
		prefault_memory(plane->request.address, plane->request.size);
	}
	return epoll_ctl(plane->registry->hangup_epoll_fd, EPOLL_CTL_ADD, plane->connected.socket,
	                 &(struct epoll_event){ .data.ptr = plane });
}

static void unwatch_hangup(const struct client_plane *plane)
{
	epoll_ctl(plane->registry->hangup_epoll_fd, EPOLL_CTL_DEL, plane->connected.socket, NULL);
}

/* If the image cannot be loaded, the plane is still created, with FPX_STALE_HIDE. */
static void load_fallback_image(struct client_plane *plane, struct plane_admission *admission)
{
	struct error error;

	if (admission->stale_config.policy != FPX_STALE_FALLBACK)
		return;
	if (fallback_image_load(plane->output->backend, admission->rule.fallback_image,
	                        &plane->fallback_buffer, &error)) {
		log_line(LOG_ERR, FAULT_SOURCE_SETUP, "%s", error.message);
		admission->stale_config.policy = FPX_STALE_HIDE;
	} else {
		admission->stale_config.fallback = &plane->fallback_buffer->buffer;
	}
}

/* Ids are timestamps, so that an id from before a restart matches no plane after it. */
static uint64_t allocate_plane_id(struct client_registry *registry)
{
	registry->last_plane_id = max64(get_time_ns(), (int64_t)registry->last_plane_id + 1);
	return registry->last_plane_id;
}

static void init_status_page(struct client_plane *plane, const struct plane_create_request *request,
                             const struct plane_admission *admission)
{
	const struct status_page *related =
		admission->related_plane ? admission->related_plane->status.address : NULL;
	struct status_page *status = plane->status.address;

	if (request->order)
		status->order = min64((int64_t)(request->order & INT64_MAX), get_time_ns());
	else
		status->order = related ? related->order : (uint64_t)get_time_ns();
	status_page_set_rectangle(status, admission->rectangle);
	status->z = related && !request->z ? related->z : request->z;
	status->index = admission->index;
	status->is_confined = plane_rule_is_reservation(&admission->rule);
	status->is_never_stale = admission->is_never_stale;
	status->output_index = plane->output->index;
}

static void init_core_plane(struct client_plane *plane, const struct caller *caller,
                            const struct plane_create_request *request,
                            const struct plane_admission *admission)
{
	struct plane *core = &plane->connected.core;
	const struct client_plane *related = admission->related_plane;

	snprintf(core->config.name, sizeof(core->config.name), "%s", request->name);
	snprintf(core->config.leader_name, sizeof(core->config.leader_name), "%s", request->follow);
	core->config.status = plane->status.address;
	core->config.request = plane->request.address;
	core->config.id = allocate_plane_id(plane->registry);
	core->config.pid = caller->pid;
	core->config.owner_uid = caller->uid;
	core->config.index = admission->index;
	core->config.order = core->config.status->order;
	core->config.related_id = related ? related->connected.core.config.id : 0;
	core->config.clock_only = request->flags & FPX_PLANE_CLOCK_ONLY;
	core->config.direct_only =
		request->flags & FPX_PLANE_DIRECT_ONLY || admission->is_never_stale;
	core->config.accepts_keyboard = request->flags & FPX_PLANE_KEYBOARD;
	core->config.stale = admission->stale_config;
	if (plane_rule_is_reservation(&admission->rule))
		core->config.reserved_rect = admission->rectangle;
	if (plane->group && !plane->group->settings.is_loose)
		core->config.group_output = &plane->group->group.outputs[plane->output->index];
	plane_init(core, plane->storage, round64(output_read_state(plane->output).clock.period_ns),
	           config_get_caution(plane->registry->config, request->name));
	plane->connected.add_message.data = plane->connected.remove_message.data = core;
}

static bool is_active_image_plane(const struct client_plane *plane)
{
	return client_plane_is_active(plane) && client_plane_has_image(plane);
}

/* Input goes to the first output that has a keyboard plane. Its frame thread picks the plane. */
static void update_input_output(const struct client_registry *registry)
{
	const struct client_plane *plane;
	int input_index = MAX_OUTPUTS;

	TAILQ_FOREACH(plane, &registry->planes, link)
		if (plane->connected.core.config.accepts_keyboard && is_active_image_plane(plane))
			input_index = min64(input_index, plane->output->index);
	for (int i = 0; i < registry->outputs->output_count; i++) {
		struct output_page *page = registry->outputs->outputs[i]->page.address;

		page->has_input = i == input_index;
	}
}

static void set_state(struct client_plane *plane, enum client_plane_state state)
{
	plane->state = state;
	update_input_output(plane->registry);
}

static struct client_plane *allocate_plane(struct client_registry *registry,
                                           const struct plane_admission *admission)
{
	struct client_plane *plane = calloc(1, sizeof(*plane));

	if (!plane)
		return NULL;
	plane->registry = registry;
	plane->output = admission->output;
	memcpy(plane->name, admission->name, sizeof(plane->name));
	plane->has_reserved_index = admission->has_reserved_index;
	plane->fills_output = admission->fills_output;
	plane->is_never_stale = admission->is_never_stale;
	plane->override = NO_OVERRIDE;
	plane->connected.socket = plane->client_socket = plane->doorbell_fd = -1;
	plane->status.fd = plane->request.fd = -1;
	TAILQ_INSERT_TAIL(&registry->planes, plane, link);
	return plane;
}

/* Creates a plane in CLIENT_PLANE_CREATING. */
static int create_admitted_plane(struct client_registry *registry, const struct caller *caller,
                                 const struct plane_create_request *request,
                                 struct plane_admission *admission, struct client_plane **out_plane,
                                 struct error *error)
{
	struct client_plane *plane = allocate_plane(registry, admission);

	if (!plane)
		return error_set(error, -ENOMEM, "cannot create a plane: %s", strerror(ENOMEM));

	int result = create_transport(plane, request->flags & FPX_PLANE_CLOCK_ONLY)
	                     ? error_set_errno(error, "create a plane")
	                     : client_plane_join_group(plane, caller, request, error);
	if (result) {
		unwatch_hangup(plane);
		client_plane_free(plane);
		return result;
	}
	load_fallback_image(plane, admission);
	init_status_page(plane, request, admission);
	init_core_plane(plane, caller, request, admission);
	*out_plane = plane;
	return 0;
}

/* Gives the plane a record, which replaces `previous` if that is not NULL. */
static void save_plane(struct client_plane *plane, const struct plane_create_request *request,
                       struct saved_plane *previous)
{
	struct plane_config *config = &plane->connected.core.config;

	saved_plane_create(plane, request->flags);
	config->saved_layer = plane->saved ? &plane->saved->layer : NULL;
	config->is_restore = request->order;

	struct client_plane *held =
		previous ? saved_plane_stop_awaiting(plane->registry, previous) : NULL;
	if (held)
		held->is_superseded = config->is_restore && held->output == plane->output;
}

/* A restore needs a second index while its image is held. The library retries the request. */
static void free_index_for_restore(const struct client_registry *registry,
                                   const struct saved_plane *previous)
{
	struct client_plane *held =
		previous ? client_plane_find_by_record(registry, previous) : NULL;

	if (held)
		held_image_remove(held);
}

int client_plane_create(struct client_registry *registry, const struct caller *caller,
                        const struct plane_create_request *request, struct client_plane **out_plane,
                        struct error *error)
{
	struct client_plane *plane = client_plane_find_by_name(registry, request->name);
	struct plane_admission admission;

	/* A restarted client can ask for its name before the hangup of its old plane is handled. */
	if (plane && client_plane_has_hung_up(plane))
		client_plane_remove(plane, REMOVAL_CLIENT_EXITED);

	int result = validate_plane_request(registry, caller, request, &admission, error);
	if (result == -ENOSPC)
		free_index_for_restore(registry, admission.previous);
	if (!result)
		result =
			create_admitted_plane(registry, caller, request, &admission, &plane, error);
	if (result)
		return result;

	save_plane(plane, request, admission.previous);
	if (client_plane_has_image(plane) || *request->follow || plane->group) {
		set_state(plane, CLIENT_PLANE_SCHEDULED);
		message_queue_push(&plane->output->frame_thread.command_queue,
		                   &plane->connected.add_message, MESSAGE_ADD_PLANE);
	} else {
		set_state(plane, CLIENT_PLANE_UNSCHEDULED);
	}
	held_images_trim(registry, plane->output, caller->uid);
	listener_list_emit(&registry->plane_added, plane);
	*out_plane = plane;
	return 0;
}

int client_plane_create_held(struct client_registry *registry, const struct caller *owner,
                             const struct plane_create_request *request, struct saved_plane *saved,
                             struct client_plane **out_plane, struct error *error)
{
	struct plane_admission admission;
	int result = validate_saved_plane(registry, owner, request, saved, &admission, error);

	if (!result)
		result = create_admitted_plane(registry, owner, request, &admission, out_plane,
		                               error);
	if (result)
		return result;

	struct client_plane *plane = *out_plane;
	struct plane_config *config = &plane->connected.core.config;

	unwatch_hangup(plane);
	client_plane_close_sent_fds(plane);
	plane->state = CLIENT_PLANE_HELD;
	plane->saved = saved;
	saved->output_index = plane->output->index;
	config->saved_layer = &saved->layer;
	config->awaits_restore = saved->state == SAVED_PLANE_AWAITED;
	config->stale.exit_delay_ns = max64(saved->stale_deadline_ns - get_time_ns(), 0);
	config->stale.stall_timeout_ns = 0;
	return 0;
}

void client_plane_close_sent_fds(struct client_plane *plane)
{
	close_fd(&plane->client_socket);
	close_fd(&plane->status.fd);
	close_fd(&plane->request.fd);
	if (!client_plane_has_image(plane))
		close_fd(&plane->doorbell_fd);
}

static void hold_image(struct client_plane *plane)
{
	struct client_plane *other;

	/* The plane may not have replaced the image that it superseded. */
	TAILQ_FOREACH(other, &plane->registry->planes, link)
		if (other->is_superseded &&
		    !strcmp(other->connected.core.config.name, plane->connected.core.config.name))
			other->is_superseded = false;
	set_state(plane, CLIENT_PLANE_HELD);
	if (plane->saved)
		plane->saved->stale_deadline_ns = get_time_ns() + plane->saved->exit_delay_ns;
	saved_buffers_update(plane);
	saved_plane_set_state(plane->registry, plane->saved, SAVED_PLANE_HELD);
	held_images_trim(plane->registry, plane->output, client_plane_get_owner(plane));
}

void client_plane_remove(struct client_plane *plane, enum removal_reason reason)
{
	struct status_page *status = plane->status.address;
	bool was_scheduled = plane->state == CLIENT_PLANE_SCHEDULED;

	listener_list_emit(&plane->registry->plane_removing, plane);
	if (reason == REMOVAL_CLIENT_EXITED && client_plane_has_image(plane)) {
		hold_image(plane);
	} else {
		set_state(plane, CLIENT_PLANE_REMOVING);
		saved_plane_set_state(plane->registry, plane->saved, SAVED_PLANE_REMOVING);
	}
	unwatch_hangup(plane);
	/* A forked child of the client may still be polling the socket. */
	shutdown(plane->connected.socket, SHUT_RDWR);
	status->is_closed = true;
	client_plane_wake(plane);
	if (was_scheduled)
		message_queue_push(&plane->output->frame_thread.command_queue,
		                   &plane->connected.remove_message,
		                   reason == REMOVAL_DESTROYED ? MESSAGE_PLANE_DESTROYED
		                                               : MESSAGE_CLIENT_EXITED);
	else
		client_plane_free(plane);
}

void client_plane_free(struct client_plane *plane)
{
	struct output *output = plane->output;

	if (plane->saved && plane->saved->state != SAVED_PLANE_AWAITED)
		saved_plane_set_state(plane->registry, plane->saved, SAVED_PLANE_FREE);
	saved_buffers_remove(plane->registry, plane->saved, UINT64_MAX);
	for (int slot = 0; slot < MAX_BUFFERS; slot++)
		backend_destroy_buffer(output->backend, plane->buffers[slot]);
	backend_destroy_buffer(output->backend, plane->fallback_buffer);
	if (plane->doorbell_fd >= 0)
		frame_thread_unwatch_doorbell(&output->frame_thread, plane->doorbell_fd);
	close_fd(&plane->doorbell_fd);
	close_fd(&plane->client_socket);
	/* The socket's queue may hold fds from the client, whose release can block. */
	close_fd_async(plane->connected.socket);
	shared_memory_destroy(&plane->status);
	shared_memory_destroy(&plane->request);
	TAILQ_REMOVE(&plane->registry->planes, plane, link);
	client_plane_leave_group(plane);
	free(plane->storage);
	free(plane);
}
