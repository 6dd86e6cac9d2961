/*
 * Each saved image gets a plane in CLIENT_PLANE_HELD. That includes the image of a client that was
 * connected, because it may have exited or stopped since. If it restores its plane instead, the
 * new plane replaces the held one.
 */
#include "daemon/client/restore.h"

#include "daemon/client/buffers.h"
#include "daemon/client/planes.h"
#include "daemon/client/saved_buffers.h"
#include "daemon/client/saved_planes.h"
#include "daemon/util/log.h"

#include <errno.h>
#include <unistd.h>

static struct shown_layer read_layer(const struct saved_plane *saved)
{
	struct shown_layer layer = { .order = saved->order, .z = saved->z };

	if (saved->layer.latch.sequence)
		seqcount_latch_read(&saved->layer.latch, &layer);
	return layer;
}

/* The client counts as exited after the restart hold, or as stalled if that comes first. */
static int64_t get_awaited_deadline(const struct client_registry *registry,
                                    const struct saved_plane *saved)
{
	int64_t delay_ns =
		max64(saved->exit_delay_ns, registry->config->restart_hold_ms * MILLISECOND);

	if (saved->stall_timeout_ns)
		delay_ns = min64(delay_ns, saved->stall_timeout_ns);
	return get_time_ns() + delay_ns;
}

/* Returns false if the record has no client buffer that the stale policy still shows. */
static bool find_shown_buffer(const struct client_registry *registry,
                              const struct saved_plane *saved, struct fpx_dmabuf *dmabuf)
{
	struct shown_layer layer = read_layer(saved);

	return layer.content == LAYER_CLIENT_BUFFER &&
	       (saved->stale_policy == FPX_STALE_HOLD ||
	        get_time_ns() < saved->stale_deadline_ns) &&
	       saved_buffer_get_dmabuf(registry, saved, layer.slot, dmabuf);
}

static bool has_image(const struct client_registry *registry, const struct saved_plane *saved)
{
	struct fpx_dmabuf dmabuf;

	return saved->state > SAVED_PLANE_REMOVING && (saved->stale_policy == FPX_STALE_FALLBACK ||
	                                               find_shown_buffer(registry, saved, &dmabuf));
}

void restore_plane_records(struct client_registry *registry)
{
	for_each_saved_plane(saved, registry) {
		if (saved->state == SAVED_PLANE_CONNECTED || saved->state == SAVED_PLANE_AWAITED) {
			saved->stale_deadline_ns = get_awaited_deadline(registry, saved);
			saved->state = SAVED_PLANE_AWAITED;
		} else if (saved->state != SAVED_PLANE_FREE && !has_image(registry, saved)) {
			saved_buffers_remove(registry, saved, UINT64_MAX);
			saved_plane_set_state(registry, saved, SAVED_PLANE_FREE);
		}
		if (read_layer(saved).content == LAYER_FALLBACK)
			saved->stale_deadline_ns = 0;
	}
}

static void import_shown_buffer(struct client_plane *plane, const struct shown_layer *layer)
{
	struct plane_config *config = &plane->connected.core.config;
	struct mapped_buffer *buffer;
	struct fpx_dmabuf dmabuf;
	struct error error;

	if (!find_shown_buffer(plane->registry, plane->saved, &dmabuf) ||
	    (!rect_is_empty(config->reserved_rect) &&
	     !rect_contains(config->reserved_rect, layer->destination)))
		return;
	if (client_buffer_import(plane, UINT64_C(1) << layer->slot, &dmabuf, &buffer, &error)) {
		log_line(LOG_WARNING, FAULT_SOURCE_SETUP, "cannot restore the image of \"%s\": %s",
		         config->name, error.message);
		return;
	}
	config->initial_layer = *layer;
	plane->saved_slot_mask = UINT64_C(1) << layer->slot;
}

/* Returns NULL if the current configuration does not admit the plane. */
static struct client_plane *restore_image(struct client_registry *registry,
                                          struct saved_plane *saved)
{
	const struct output_manager *outputs = registry->outputs;
	struct shown_layer layer = read_layer(saved);
	struct caller owner = { saved->uid, saved->pid,
		                .is_administrator = is_administrator_uid(saved->uid) };
	struct plane_create_request request = {
		.name = saved->name,
		.output = saved->output_name,
		.follow = "",
		.take_over = "",
		.group = "",
		.flags = saved->flags & (FPX_PLANE_DIRECT_ONLY | FPX_PLANE_NEVER_STALE),
		.rectangle = saved->rectangle,
		.z = layer.z,
		.when_stale = saved->stale_policy,
		.order = layer.order,
	};
	struct client_plane *plane;
	struct error error;

	/* An output's name can change with its monitor. */
	if (!output_find(outputs, request.output) && saved->output_index < outputs->output_count)
		request.output = output_get_name(outputs->outputs[saved->output_index]);
	if (client_plane_create_held(registry, &owner, &request, saved, &plane, &error)) {
		log_line(LOG_WARNING, FAULT_SOURCE_SETUP, "cannot restore the image of \"%s\": %s",
		         saved->name, error.message);
		return NULL;
	}
	if (layer.content == LAYER_FALLBACK)
		plane->connected.core.config.initial_layer = layer;
	else
		import_shown_buffer(plane, &layer);
	return plane;
}

/* Returns the record with the lowest id above `previous_id`, or NULL. */
static struct saved_plane *find_next_record(const struct client_registry *registry,
                                            uint64_t previous_id)
{
	struct saved_plane *next = NULL;

	for_each_saved_plane(saved, registry)
		if (saved->state != SAVED_PLANE_FREE && saved->id > previous_id &&
		    (!next || saved->id < next->id))
			next = saved;
	return next;
}

static void handle_restart_hold_timer(EVENT_ARGUMENTS)
{
	struct client_registry *registry = context;

	for_each_awaited_plane(saved, registry)
		saved_plane_stop_awaiting(registry, saved);
	destroy_event(&registry->restart_hold_timer);
}

int restore_held_images(struct client_registry *registry, struct error *error)
{
	/* In creation order, because a plane replaces the older held images of its name. */
	for (struct saved_plane *saved = find_next_record(registry, 0); saved;
	     saved = find_next_record(registry, saved->id)) {
		struct client_plane *plane =
			has_image(registry, saved) ? restore_image(registry, saved) : NULL;

		saved_buffers_remove(registry, saved, plane ? ~plane->saved_slot_mask : UINT64_MAX);
		if (plane)
			message_queue_push(&plane->output->frame_thread.command_queue,
			                   &plane->connected.add_message, MESSAGE_ADD_ORPHAN);
		else if (saved->state == SAVED_PLANE_HELD)
			saved_plane_set_state(registry, saved, SAVED_PLANE_FREE);
	}
	saved_buffers_release_inherited(registry);

	registry->restart_hold_timer =
		evtimer_new(registry->outputs->events, handle_restart_hold_timer, registry);
	if (!registry->restart_hold_timer)
		return error_set(error, -ENOMEM, "cannot allocate the timer of the restart hold");
	schedule_event(registry->restart_hold_timer,
	               registry->config->restart_hold_ms * MILLISECOND);
	return 0;
}
