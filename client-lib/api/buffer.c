/* Creates, imports, describes and destroys buffers. The frame path is in acquire.c. */
#include "client-lib/api/arguments.h"
#include "client-lib/restore/destroyed_buffers.h"
#include "client-lib/restore/reconnect_thread.h"
#include "client-lib/restore/restore.h"
#include "client-lib/restore/saved_frames.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/transport/dmabuf.h"
#include "client-lib/transport/os.h"
#include "protocol/wire/formats.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIN_BUSY_RETRY_US 1000
#define MAX_BUSY_RETRY_US 1000000

static int map_pixels(struct fpx_buffer *buffer)
{
	volatile uint8_t *pixels = mmap(NULL, buffer->mapped_bytes, PROT_READ | PROT_WRITE,
	                                MAP_SHARED | MAP_POPULATE, buffer->dmabuf.views[0].fd, 0);

	if (pixels == MAP_FAILED)
		return fail_errno("map the buffer");
	/* Device memory ignores MAP_POPULATE, and the pacer would count the faults as work. */
	for (size_t offset = 0; offset < buffer->mapped_bytes; offset += (size_t)getpagesize())
		pixels[offset] = 0;
	buffer->pixels = (void *)pixels;
	return 0;
}

/* Sets buffer->slot. Imports the buffer if it has views; otherwise allocates and maps it. */
static int send_buffer_request(struct fpx_buffer *buffer, struct remote_plane remote,
                               uint64_t slot_mask)
{
	if (buffer->dmabuf.view_count)
		return request_import_buffer(remote, slot_mask, &buffer->dmabuf, &buffer->slot);
	buffer->slot = NO_BUFFER;

	int error = request_create_buffer(remote, slot_mask, &buffer->dmabuf, &buffer->slot,
	                                  &buffer->mapped_bytes);

	if (!error)
		error = map_pixels(buffer);
	if (error && buffer->slot != NO_BUFFER) {
		request_destroy_buffer(remote, buffer->slot);
		dmabuf_close(&buffer->dmabuf);
	}
	return error;
}

/* Empties the slot and tells the daemon. Drops the plane's lock during the request. */
static void destroy_slot(struct fpx_plane *plane, uint32_t index)
{
	struct buffer_slot *slot = swapchain_get_slot(plane, index);
	struct remote_plane remote = plane_get_remote(plane);

	slot->serial = 0;
	/* If an import is in progress, the reconnect thread destroys the result. */
	if (slot->registration == BUFFER_NEEDS_IMPORT)
		return;
	slot->needs_destroy_request = saved_frames_use_slot(plane, index);
	if (slot->needs_destroy_request)
		return;
	plane_unlock(plane);
	request_destroy_buffer(remote, index);
	plane_lock(plane);
}

/* Destroys the buffers of processes that have exited, unless this process inherited them. */
static bool destroy_orphaned_buffers(struct fpx_plane *plane)
{
	bool has_destroyed = false;

	plane_lock(plane);
	for (uint32_t index = 0; index < MAX_BUFFERS; index++) {
		struct buffer_slot slot = *swapchain_get_slot(plane, index);

		if (!slot.serial ||
		    (plane->buffers[index] && !buffer_is_stale(plane->buffers[index])))
			continue;
		plane_unlock(plane);

		bool has_exited = os_has_process_exited(slot.creator_pid);

		plane_lock(plane);
		if (has_exited && slot.serial == swapchain_get_slot(plane, index)->serial) {
			destroy_slot(plane, index);
			has_destroyed = true;
		}
	}
	plane_unlock(plane);
	return has_destroyed;
}

/* Adds the buffer to the daemon's plane and to the swapchain. A restart repeats the request. */
static int register_buffer(struct fpx_buffer *buffer)
{
	struct fpx_plane *plane = buffer->plane;
	useconds_t retry_us = MIN_BUSY_RETRY_US;
	bool has_destroyed_buffers = false;
	int error;

	while (!(error = plane_wait_for_reconnection(plane))) {
		plane_lock(plane);

		struct remote_plane remote = plane_get_remote(plane);
		/* The daemon does not know of the slots whose buffers still need an import. */
		uint64_t slot_mask = swapchain_get_empty_slot_mask(plane);

		plane_unlock(plane);
		error = send_buffer_request(buffer, remote, slot_mask);

		bool has_hung_up = error && os_has_socket_hung_up(&plane->connection);

		plane_lock(plane);

		bool has_restarted = remote.id != plane->state->reconnection.plane_id;

		if (!error && !has_restarted)
			swapchain_add_buffer(buffer);
		plane_unlock(plane);
		if ((error == -ENOSPC || error == -EDQUOT) && destroy_orphaned_buffers(plane))
			error = -EBUSY;
		/* A destroyed buffer keeps its slot and quota until the daemon has released it. */
		has_destroyed_buffers |= error == -EBUSY;
		if ((error == -EBUSY || (error == -EDQUOT && has_destroyed_buffers)) &&
		    retry_us < MAX_BUSY_RETRY_US) {
			usleep(retry_us);
			retry_us *= 2;
		} else if (!has_restarted && !has_hung_up) {
			break;
		}
	}
	return error;
}

/* `dmabuf` has no views if the daemon is to allocate the memory. */
static int create_buffer(struct fpx_plane *plane, const struct fpx_dmabuf *dmabuf,
                         struct fpx_buffer **out_buffer)
{
	int error = plane_check_has_image(plane, "buffers");

	if (error)
		return error;
	if (dmabuf->color_space > FPX_COLOR_BT2020_FULL)
		return fail_with(
			-EINVAL,
			"color_space is %u; expected FPX_COLOR_DEFAULT to FPX_COLOR_BT2020_FULL",
			dmabuf->color_space);

	struct fpx_buffer *buffer = calloc(1, sizeof(*buffer));
	if (!buffer)
		return fail_errno("create a buffer");
	buffer->plane = plane;
	buffer->creator_pid = getpid();
	error = dmabuf_duplicate(&buffer->dmabuf, dmabuf);
	buffer->has_implicit_fences =
		buffer->dmabuf.view_count && os_is_dmabuf(buffer->dmabuf.views[0].fd);
	/* A forked child needs its own thread, to import this buffer after a restart. */
	if (error || (error = reconnect_thread_start(plane->display)) ||
	    (error = register_buffer(buffer)))
		buffer_free_handle(buffer);
	else
		*out_buffer = buffer;
	return error;
}

int fpx_buffer_create(struct fpx_plane *plane, const struct fpx_buffer_options *user_options,
                      struct fpx_buffer **out_buffer)
{
	struct fpx_buffer_options options;
	int error = read_user_struct(&options, user_options);

	if (!plane || !out_buffer)
		return fail_null(plane ? "buffer" : "plane");
	*out_buffer = NULL;

	struct fpx_rect plane_rect = status_page_get_rectangle(plane->connection.status);
	struct fpx_dmabuf dmabuf = {
		.width = options.width ? options.width : plane_rect.width,
		.height = options.height ? options.height : plane_rect.height,
		.format = options.format ? options.format : FORMAT_XRGB8888,
		.color_space = options.color_space,
	};
	return error ? error : create_buffer(plane, &dmabuf, out_buffer);
}

int fpx_buffer_import(struct fpx_plane *plane, const struct fpx_dmabuf *user_dmabuf,
                      struct fpx_buffer **out_buffer)
{
	struct fpx_dmabuf dmabuf;
	int error = read_user_struct(&dmabuf, user_dmabuf);

	if (!plane)
		return fail_null("plane");
	if (!user_dmabuf || !out_buffer)
		return fail_null(user_dmabuf ? "buffer" : "dmabuf");
	*out_buffer = NULL;
	if (error)
		return error;
	if (!dmabuf.view_count || dmabuf.view_count > FPX_MAX_VIEWS)
		return fail_with(-EINVAL, "invalid view_count: a dma-buf has 1 to %d views, not %u",
		                 FPX_MAX_VIEWS, dmabuf.view_count);
	return create_buffer(plane, &dmabuf, out_buffer);
}

int fpx_buffer_describe(struct fpx_buffer *buffer, struct fpx_dmabuf *dmabuf)
{
	if (!buffer || !dmabuf)
		return fail_null(buffer ? "dmabuf" : "buffer");
	if (check_user_struct(dmabuf))
		return -EINVAL;

	bool is_dmabuf = os_is_dmabuf(buffer->dmabuf.views[0].fd);

	/* The caller may give the fds to a GPU, whose writes a present must wait for. */
	plane_lock(buffer->plane);
	buffer->has_implicit_fences = is_dmabuf;
	plane_unlock(buffer->plane);
	write_user_struct(dmabuf, &buffer->dmabuf);
	return 0;
}

void fpx_buffer_destroy(struct fpx_buffer *buffer)
{
	if (!buffer)
		return;

	struct fpx_plane *plane = buffer->plane;

	plane_lock(plane);
	if (plane->buffers[buffer->slot] == buffer)
		plane->buffers[buffer->slot] = NULL;

	bool is_creator = buffer->creator_pid == getpid() && !buffer_is_stale(buffer);
	struct fpx_buffer *unused = buffer;

	if (is_creator) {
		uint32_t slot = buffer->slot;

		unused = destroyed_buffers_add(buffer);
		destroy_slot(plane, slot);
	}
	plane_unlock(plane);
	if (unused != buffer)
		reconnect_thread_wake(plane->display);
	buffer_free_handle(unused);
}

void *fpx_buffer_pixels(struct fpx_buffer *buffer)
{
	return buffer ? buffer->pixels : NULL;
}

uint32_t fpx_buffer_width(struct fpx_buffer *buffer)
{
	return buffer ? buffer->dmabuf.width : 0;
}

uint32_t fpx_buffer_height(struct fpx_buffer *buffer)
{
	return buffer ? buffer->dmabuf.height : 0;
}

uint32_t fpx_buffer_stride(struct fpx_buffer *buffer)
{
	return buffer ? buffer->dmabuf.views[0].stride : 0;
}

uint32_t fpx_buffer_index(struct fpx_buffer *buffer)
{
	return buffer ? buffer->slot : 0;
}
