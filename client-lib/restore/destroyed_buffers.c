#include "client-lib/restore/destroyed_buffers.h"

#include "client-lib/restore/display.h"
#include "client-lib/restore/saved_frames.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/transport/dmabuf.h"

#include <stdlib.h>
#include <sys/mman.h>

void buffer_free_handle(struct fpx_buffer *buffer)
{
	if (!buffer)
		return;
	if (buffer->pixels)
		munmap(buffer->pixels, buffer->mapped_bytes);
	dmabuf_close(&buffer->dmabuf);
	free(buffer);
}

struct fpx_buffer *destroyed_buffers_add(struct fpx_buffer *buffer)
{
	struct fpx_plane *plane = buffer->plane;
	struct fpx_buffer *previous = plane->destroyed_buffers[buffer->slot];

	if (!swapchain_is_slot_in_use(plane, buffer->slot))
		return buffer;
	swapchain_get_slot(plane, buffer->slot)->destroyed_serial = buffer->serial;
	plane->destroyed_buffers[buffer->slot] = buffer;
	return previous;
}

/* Returns true if the slot's handle is still needed. */
static bool collect_slot(struct fpx_plane *plane, uint32_t index)
{
	struct buffer_slot *slot = swapchain_get_slot(plane, index);

	plane_lock(plane);

	struct remote_plane remote = plane_get_remote(plane);
	struct fpx_buffer *buffer = plane->destroyed_buffers[index];
	bool is_in_slot = buffer && buffer->serial == slot->destroyed_serial;
	bool is_needed = is_in_slot && swapchain_is_slot_in_use(plane, index);
	bool should_request = slot->needs_destroy_request && !saved_frames_use_slot(plane, index);

	if (should_request)
		slot->needs_destroy_request = false;
	if (!is_needed)
		plane->destroyed_buffers[index] = NULL;
	plane_unlock(plane);
	if (should_request)
		request_destroy_buffer(remote, index);
	if (!is_needed)
		buffer_free_handle(buffer);
	return is_needed;
}

bool destroyed_buffers_collect(struct fpx_plane *plane)
{
	bool has_remaining = false;

	for (uint32_t index = 0; index < MAX_BUFFERS; index++)
		has_remaining |= collect_slot(plane, index);
	return has_remaining;
}
