#include "daemon/client/buffers.h"

#include "daemon/client/quotas.h"
#include "daemon/client/saved_buffers.h"
#include "protocol/wire/formats.h"

#include <errno.h>
#include <inttypes.h>

static int find_free_slot(const struct client_plane *plane, uint64_t slot_mask, struct error *error)
{
	if (plane->connected.core.config.clock_only)
		return error_set(error, -EINVAL,
		                 "the plane \"%s\" is clock-only, so it has no buffers",
		                 client_plane_get_name(plane));
	for (int slot = 0; slot < MAX_BUFFERS; slot++)
		if (!plane->buffers[slot] && slot_mask >> slot & 1)
			return slot;
	for (int slot = 0; slot < MAX_BUFFERS; slot++)
		if (plane->buffers[slot] && plane->buffers[slot]->is_destroying)
			return error_set(error, -EBUSY,
			                 "the plane \"%s\" has its limit of %d buffers until a "
			                 "destroyed one leaves the screen; present another",
			                 client_plane_get_name(plane), MAX_BUFFERS);
	return error_set(error, -ENOSPC,
	                 "the plane \"%s\" has its limit of %d buffers; destroy one first",
	                 client_plane_get_name(plane), MAX_BUFFERS);
}

static int check_buffer_is_usable(const struct client_plane *plane, const struct buffer *buffer,
                                  struct error *error)
{
	const struct backend_output *backend = plane->output->backend;

	if (client_plane_may_be_composited(plane)) {
		if (buffer->pixels[0])
			return 0;
		return error_set(
			error, -EINVAL,
			"a plane that may be composed needs a linear, mappable buffer in a format "
			"from fpx_plane_get_formats(); for format %#x with modifier %#" PRIx64
			", create the plane with FPX_PLANE_DIRECT_ONLY",
			buffer->format, buffer->modifier);
	}
	if (!backend->info.is_enabled || (buffer->can_scan_out && buffer->format_plane_mask))
		return 0;
	return error_set(error, -EINVAL,
	                 "%s cannot scan out this buffer (format %#x, modifier %#" PRIx64
	                 "), and the plane may not be composed; see fpx_plane_get_formats()",
	                 backend->info.name, buffer->format, buffer->modifier);
}

static int check_quota(const struct client_plane *plane, uint64_t bytes, struct error *error)
{
	return quota_check_buffer(plane->registry, client_plane_get_owner(plane), bytes, error);
}

static void publish_buffer(struct client_plane *plane, struct mapped_buffer *buffer)
{
	struct plane *core = &plane->connected.core;

	core->shared.buffers[buffer->slot] = &buffer->buffer;
	core->shared.buffer_count++;
	saved_buffers_update(plane);
}

/*
 * Takes `buffer`, even on failure. One with `is_map_deferred` uses its slot and quota, but the
 * frame thread cannot see it until client_buffer_attach().
 */
static int install_buffer(struct client_plane *plane, int slot, struct mapped_buffer *buffer,
                          struct error *error)
{
	int result =
		buffer->is_map_deferred ? 0 : check_buffer_is_usable(plane, &buffer->buffer, error);

	if (!result)
		result = check_quota(plane, buffer->bytes, error);
	if (result) {
		backend_destroy_buffer(plane->output->backend, buffer);
		return result;
	}
	buffer->slot = slot;
	buffer->message.data = &plane->connected.core;
	plane->buffers[slot] = buffer;
	if (!buffer->is_map_deferred)
		publish_buffer(plane, buffer);
	return 0;
}

int client_buffer_create(struct client_plane *plane, uint64_t slot_mask,
                         struct buffer_attributes attributes, struct mapped_buffer **out_buffer,
                         struct error *error)
{
	int slot = find_free_slot(plane, slot_mask, error);
	int result = slot < 0 ? slot : buffer_check_attributes(&attributes, error);

	attributes.remove_on_exit = plane->is_never_stale;
	/* Checks the minimum size before allocating. install_buffer() checks the actual size. */
	if (!result)
		result = check_quota(plane,
		                     (uint64_t)format_get_row_bytes(format_find(attributes.format),
		                                                    attributes.width) *
		                             attributes.height,
		                     error);
	if (!result)
		result = backend_reserve_buffer(plane->output->backend, &attributes, true,
		                                out_buffer, error);
	return result ? result : install_buffer(plane, slot, *out_buffer, error);
}

int client_buffer_import(struct client_plane *plane, uint64_t slot_mask,
                         const struct fpx_dmabuf *dmabuf, struct mapped_buffer **out_buffer,
                         struct error *error)
{
	int slot = find_free_slot(plane, slot_mask, error);
	int result = slot < 0 ? slot : check_quota(plane, 0, error);

	if (!result)
		result = backend_import_buffer(plane->output->backend, dmabuf,
		                               plane->is_never_stale, out_buffer, error);
	return result ? result : install_buffer(plane, slot, *out_buffer, error);
}

static struct mapped_buffer *find_buffer(const struct client_plane *plane, uint32_t slot,
                                         struct error *error)
{
	struct mapped_buffer *buffer = slot < MAX_BUFFERS ? plane->buffers[slot] : NULL;

	if (buffer && !buffer->is_destroying)
		return buffer;
	error_format(error, "the plane \"%s\" has no buffer %u", client_plane_get_name(plane),
	             slot);
	return NULL;
}

/* The listeners remove the buffer from the fd store and free it. */
static void release_unpublished_buffer(struct client_plane *plane, struct mapped_buffer *buffer)
{
	listener_list_emit(&plane->output->manager->buffer_released, &buffer->message);
}

int client_buffer_attach(struct client_plane *plane, uint32_t slot, struct error *error)
{
	struct mapped_buffer *buffer = find_buffer(plane, slot, error);

	if (!buffer)
		return -ENOENT;
	if (!buffer->is_map_deferred)
		return 0;

	int result = backend_map_deferred_buffer(plane->output->backend, buffer, error);
	if (!result)
		result = check_buffer_is_usable(plane, &buffer->buffer, error);
	if (result)
		release_unpublished_buffer(plane, buffer);
	else
		publish_buffer(plane, buffer);
	return result;
}

int client_buffer_remove(struct client_plane *plane, uint32_t slot, struct error *error)
{
	struct mapped_buffer *buffer = find_buffer(plane, slot, error);

	if (!buffer)
		return -ENOENT;
	if (buffer->is_map_deferred) {
		release_unpublished_buffer(plane, buffer);
		return 0;
	}
	buffer->is_destroying = true;
	plane->connected.core.shared.buffer_count--;
	message_queue_push(&plane->output->frame_thread.command_queue, &buffer->message,
	                   MESSAGE_REMOVE_BUFFER);
	return 0;
}

void client_buffer_free(struct client_plane *plane, struct mapped_buffer *buffer)
{
	plane->buffers[buffer->slot] = NULL;
	backend_destroy_buffer(plane->output->backend, buffer);
}

static void move_buffer(struct mapped_buffer *buffer, struct backend_output *from,
                        struct backend_output *to)
{
	if (!buffer)
		return;
	from->impl->detach(from, buffer);
	backend_attach_buffer(to, buffer);
}

void client_plane_move_buffers(struct client_plane *plane, struct backend_output *previous_backend)
{
	move_buffer(plane->fallback_buffer, previous_backend, plane->output->backend);
	for (int slot = 0; slot < MAX_BUFFERS; slot++)
		move_buffer(plane->buffers[slot], previous_backend, plane->output->backend);
}
