/*
 * Each request opens its own bus connection. Requests are rare, an sd-bus connection is usable by
 * only one thread of one process, the bus allows each user 256 connections, and it may restart.
 */
#include "client-lib/transport/bus_requests.h"

#include "client-lib/transport/dmabuf.h"
#include "client-lib/transport/os.h"
#include "protocol/util/last_error.h"
#include "protocol/wire/bus.h"
#include "protocol/wire/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

struct method_call {
	sd_bus *bus;
	sd_bus_message *reply;
};

#define AUTO_CLOSED_CALL __attribute__((cleanup(close_call))) struct method_call

static void close_call(struct method_call *call)
{
	sd_bus_message_unref(call->reply);
	sd_bus_close_unref(call->bus);
}

static int connect_to_bus(const char *address, sd_bus **bus)
{
	if (!address)
		return sd_bus_open_system(bus);

	int result = sd_bus_new(bus);
	if (result >= 0)
		result = sd_bus_set_address(*bus, address);
	if (result >= 0)
		result = sd_bus_set_bus_client(*bus, true);
	return result < 0 ? result : sd_bus_start(*bus);
}

static int fail_no_daemon(const char *cause, const char *detail)
{
	return fail_with(
		-ECONNREFUSED,
		"framepaced is not running (%s%s); start it with \"systemctl start framepaced\", "
		"or run this program under framepace-run",
		cause, detail);
}

static int fail_with_bus_error(const sd_bus_error *error, int result)
{
	if (sd_bus_error_has_names(error, SD_BUS_ERROR_SERVICE_UNKNOWN,
	                           SD_BUS_ERROR_NAME_HAS_NO_OWNER))
		return fail_no_daemon("no process owns the bus name ", BUS_NAME);
	if (sd_bus_error_has_names(error, SD_BUS_ERROR_NO_REPLY, SD_BUS_ERROR_TIMEOUT))
		return fail_with(-EPIPE,
		                 "framepaced did not answer; see \"systemctl status framepaced\"");
	return fail_with(result, "%s", error->message ? error->message : strerror(-result));
}

static int store_reply(sd_bus_message *reply, void *context, sd_bus_error *unused)
{
	(void)unused;
	((struct method_call *)context)->reply = sd_bus_message_ref(reply);
	return 1;
}

/* Replaces sd_bus_call(), which fails with EINTR after the request may have been delivered. */
static int process_bus(sd_bus *bus)
{
	int result = sd_bus_process(bus, NULL);

	if (!result)
		result = sd_bus_wait(bus, UINT64_MAX);
	return result == -EINTR ? 0 : result;
}

/* A second call with the same `call` reuses its connection, and frees the first reply. */
static int call_method(const char *bus_address, struct method_call *call, const char *method,
                       const char *types, ...)
{
	__attribute__((cleanup(sd_bus_message_unrefp))) sd_bus_message *request = NULL;
	va_list arguments;
	int result = call->bus ? 0 : connect_to_bus(bus_address, &call->bus);

	call->reply = sd_bus_message_unref(call->reply);
	while (result >= 0 && sd_bus_is_ready(call->bus) <= 0)
		result = process_bus(call->bus);
	if (result == -EMFILE || result == -ENFILE || result == -ENOMEM)
		return fail_with(result, "cannot connect to the bus: %s", strerror(-result));
	if (result < 0)
		return fail_no_daemon("no bus: ", strerror(-result));

	va_start(arguments, types);
	result = sd_bus_message_new_method_call(call->bus, &request, BUS_NAME, BUS_ROOT,
	                                        BUS_CLIENT_INTERFACE, method);
	if (result >= 0)
		result = sd_bus_message_appendv(request, types, arguments);
	va_end(arguments);
	if (result == -EINVAL)
		return fail_with(result, "a plane, output or group name is not valid UTF-8");
	if (result < 0)
		return fail_with(result, "cannot build the %s request: %s", method,
		                 strerror(-result));

	result = sd_bus_call_async(call->bus, NULL, request, store_reply, call, 0);
	while (result >= 0 && !call->reply)
		result = process_bus(call->bus);
	if (result < 0)
		return fail_no_daemon("no bus: ", strerror(-result));
	result = -sd_bus_message_get_errno(call->reply);
	return result ? fail_with_bus_error(sd_bus_message_get_error(call->reply), result) : 0;
}

static int fail_bad_reply(const char *method)
{
	return fail_with(-EBADMSG, "the reply of framepaced to %s has an unexpected signature",
	                 method);
}

int request_hello(const char *bus_address)
{
	AUTO_CLOSED_CALL call = { 0 };

	return call_method(bus_address, &call, "Hello", "u", PROTOCOL_VERSION);
}

static const char *get_string_or_empty(const char *text)
{
	return text ? text : "";
}

int request_create_plane(const char *bus_address, const char *name,
                         const struct fpx_plane_options *options, uint64_t order,
                         struct plane_fds *out_fds)
{
	AUTO_CLOSED_CALL call = { 0 };
	const struct fpx_rect *rect = &options->rectangle;
	int *fds = out_fds->fds;
	int error = call_method(bus_address, &call, "CreatePlane", "ussu(iiuu)issuuutsu",
	                        PROTOCOL_VERSION, name, get_string_or_empty(options->output),
	                        options->flags, rect->x, rect->y, rect->width, rect->height,
	                        options->z, get_string_or_empty(options->follow),
	                        get_string_or_empty(options->take_over), options->when_stale,
	                        options->exit_delay_ms, options->stall_timeout_ms, order,
	                        get_string_or_empty(options->group),
	                        (uint32_t)min64((int64_t)options->group_deadline_ms, INT32_MAX));

	if (error)
		return error;
	if (sd_bus_message_read(call.reply, "thhhhh", &out_fds->plane_id, &fds[0], &fds[1], &fds[2],
	                        &fds[3], &fds[4]) < 0)
		return fail_bad_reply("CreatePlane");
	for (int i = 0; i < PLANE_FD_COUNT; i++)
		if ((fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, 3)) < 0)
			error = fail_errno("duplicate the plane's fds");
	if (error)
		plane_fds_close(out_fds);
	return error;
}

int request_restore_override(struct remote_plane plane, const struct schedule_override *override)
{
	AUTO_CLOSED_CALL call = { 0 };

	return call_method(plane.bus_address, &call, "RestoreOverride", "t(uuuuuu)", plane.id,
	                   override->length_us, override->period, override->offset_us,
	                   override->phase, override->caution, override->caution_serial);
}

int request_destroy_plane(struct remote_plane plane)
{
	AUTO_CLOSED_CALL call = { 0 };

	return call_method(plane.bus_address, &call, "DestroyPlane", "t", plane.id);
}

int request_get_formats(struct remote_plane plane, struct fpx_format *formats, size_t capacity)
{
	AUTO_CLOSED_CALL call = { 0 };
	struct fpx_format format;
	size_t format_count = 0;
	int error = call_method(plane.bus_address, &call, "GetFormats", "t", plane.id);

	if (error)
		return error;
	sd_bus_message_enter_container(call.reply, 'a', "(uut)");
	for (; sd_bus_message_read(call.reply, "(uut)", &format.format, &format.direct,
	                           &format.modifier) > 0;
	     format_count++)
		if (format_count < capacity)
			formats[format_count] = format;
	return (int)format_count;
}

/*
 * A GEM driver allocates all of a buffer's pages at its first mmap() or fault, and the kernel
 * charges them to the caller's cgroup. So the daemon maps a dma-buf only after this process has.
 */
static int attach_dmabuf(struct remote_plane plane, struct method_call *call, uint32_t slot, int fd,
                         size_t size)
{
	volatile uint8_t *pixels = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (pixels == MAP_FAILED)
		return fail_errno("map the buffer");
	pixels[0] = 0;

	int error = call_method(plane.bus_address, call, "AttachBuffer", "tu", plane.id, slot);
	munmap((void *)pixels, size);
	return error;
}

int request_create_buffer(struct remote_plane plane, uint64_t slot_mask, struct fpx_dmabuf *dmabuf,
                          uint32_t *slot, size_t *byte_count)
{
	AUTO_CLOSED_CALL call = { 0 };
	struct fpx_view view;
	uint64_t size;
	int error = call_method(plane.bus_address, &call, "CreateBuffer", "ttuuu", plane.id,
	                        slot_mask, dmabuf->width, dmabuf->height, dmabuf->format);

	if (error)
		return error;
	if (sd_bus_message_read(call.reply, "ut", slot, &size) < 0 ||
	    sd_bus_message_enter_container(call.reply, 'a', "(huu)") < 0)
		return fail_bad_reply("CreateBuffer");
	*byte_count = size;
	while (!error && dmabuf->view_count < FPX_MAX_VIEWS &&
	       sd_bus_message_read(call.reply, "(huu)", &view.fd, &view.offset, &view.stride) > 0)
		error = dmabuf_add_view(dmabuf, view);
	if (error || !dmabuf->view_count || !os_is_dmabuf(dmabuf->views[0].fd))
		return error;
	return attach_dmabuf(plane, &call, *slot, dmabuf->views[0].fd, size);
}

/* Maps a range for the side effect of allocating its pages in this process's cgroup. */
static void map_and_unmap(int fd, size_t offset, size_t size, int flags)
{
	size_t page_offset = offset % (size_t)getpagesize();
	void *address = mmap(NULL, page_offset + size, PROT_READ, MAP_SHARED | flags, fd,
	                     (off_t)(offset - page_offset));

	if (address != MAP_FAILED)
		munmap(address, page_offset + size);
}

/* Precedes the daemon's mmap(). Reads nothing, because a CPU fault can move a buffer in VRAM. */
static void populate_dmabuf_views(const struct fpx_dmabuf *dmabuf)
{
	for (uint32_t i = 0; i < dmabuf->view_count; i++)
		if (os_is_dmabuf(dmabuf->views[i].fd))
			map_and_unmap(dmabuf->views[i].fd, 0, 1, 0);
}

/* Follows the daemon's validation of the sizes. The daemon has to copy a view that has holes. */
static void populate_memfd_views(const struct fpx_dmabuf *dmabuf)
{
	for (uint32_t i = 0; i < dmabuf->view_count; i++) {
		const struct fpx_view *view = &dmabuf->views[i];

		if (!os_is_dmabuf(view->fd))
			map_and_unmap(view->fd, view->offset,
			              (size_t)view->stride *
			                      format_get_row_count(i, dmabuf->height),
			              MAP_POPULATE);
	}
}

int request_import_buffer(struct remote_plane plane, uint64_t slot_mask,
                          const struct fpx_dmabuf *dmabuf, uint32_t *slot)
{
	AUTO_CLOSED_CALL call = { 0 };
	const struct fpx_view *views = dmabuf->views;

	populate_dmabuf_views(dmabuf);

	/* sd-bus reads only the first view_count array elements from the arguments. */
	int error = call_method(plane.bus_address, &call, "ImportBuffer", "ttuuuta(huu)", plane.id,
	                        slot_mask, dmabuf->width, dmabuf->height, dmabuf->format,
	                        dmabuf->modifier, dmabuf->view_count, views[0].fd, views[0].offset,
	                        views[0].stride, views[1].fd, views[1].offset, views[1].stride,
	                        views[2].fd, views[2].offset, views[2].stride, views[3].fd,
	                        views[3].offset, views[3].stride);

	if (error)
		return error;
	populate_memfd_views(dmabuf);
	return sd_bus_message_read(call.reply, "u", slot) < 0 ? fail_bad_reply("ImportBuffer") : 0;
}

int request_destroy_buffer(struct remote_plane plane, uint32_t slot)
{
	AUTO_CLOSED_CALL call = { 0 };

	return call_method(plane.bus_address, &call, "DestroyBuffer", "tu", plane.id, slot);
}
