/* org.framepace.Scheduler1.Client: the methods that libframepace calls. */
#include "daemon/bus/caller.h"
#include "daemon/bus/objects.h"
#include "daemon/client/buffers.h"
#include "daemon/client/planes.h"
#include "daemon/util/log.h"
#include "protocol/util/system_clock.h"
#include "protocol/wire/formats.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define BURST_NS (4 * SECOND)
#define AUTO_UNREF __attribute__((cleanup(sd_bus_message_unrefp)))

/* Adds a request to the user's leaky bucket, whose capacity is BURST_NS. */
static int charge_request(struct bus *bus, const struct caller *caller, struct error *error)
{
	uint64_t limit = bus->clients->config->quotas.requests_per_second;
	struct request_rate *rate = &bus->rates[0];
	int64_t now_ns = get_time_ns();

	for (int i = 1; i < MAX_RATE_LIMITED_USERS && rate->uid != caller->uid; i++)
		if (bus->rates[i].uid == caller->uid || bus->rates[i].empty_ns < rate->empty_ns)
			rate = &bus->rates[i];
	if (rate->uid != caller->uid || rate->empty_ns < now_ns)
		*rate = (struct request_rate){ caller->uid, now_ns };
	if (rate->empty_ns - now_ns < BURST_NS) {
		rate->empty_ns += SECOND / (int64_t)limit;
		return 0;
	}
	error_format(error,
	             "user %u makes over %" PRIu64
	             " requests a second; slow down, or raise requests-per-second under "
	             "[quotas] in framepaced.conf",
	             caller->uid, limit);
	log_line(LOG_WARNING, FAULT_SOURCE_CLIENT, "%s", error->message);
	return -EAGAIN;
}

static int authorize_client(struct bus *bus, sd_bus_message *call, struct error *error)
{
	const struct caller *caller = bus_get_caller(bus, call);
	uint32_t protocol = 0;

	sd_bus_message_read(call, "u", &protocol);
	if (protocol != PROTOCOL_VERSION) {
		error_format(error,
		             "the library of process %d has protocol version %u and the daemon has "
		             "%d; restart the older one",
		             caller->pid, protocol, PROTOCOL_VERSION);
		log_line(LOG_WARNING, FAULT_SOURCE_CLIENT, "%s", error->message);
		return -EPROTO;
	}
	if (!caller->may_create_planes)
		return error_set(error, -EACCES,
		                 "user %u is not in the group " CLIENT_GROUP "; add it with "
		                 "\"usermod -aG " CLIENT_GROUP " USER\" and log in again",
		                 caller->uid);
	return charge_request(bus, caller, error);
}

static int handle_hello(sd_bus_message *call, void *bus, sd_bus_error *bus_error)
{
	struct error error;
	int result = authorize_client(bus, call, &error);

	return result ? bus_set_error(bus_error, result, &error)
	              : sd_bus_reply_method_return(call, "");
}

static int create_plane(sd_bus_message *call, void *context, sd_bus_error *bus_error)
{
	struct bus *bus = context;
	struct client_plane *plane = NULL;
	struct plane_create_request request;
	struct fpx_rect *rectangle = &request.rectangle;
	struct error error;
	int result = authorize_client(bus, call, &error);
	struct caller caller = *bus_get_caller(bus, call);

	if (!result &&
	    sd_bus_message_read(call, "ssu(iiuu)issuuutsu", &request.name, &request.output,
	                        &request.flags, &rectangle->x, &rectangle->y, &rectangle->width,
	                        &rectangle->height, &request.z, &request.follow, &request.take_over,
	                        &request.when_stale, &request.exit_delay_ms,
	                        &request.stall_timeout_ms, &request.order, &request.group,
	                        &request.group_deadline_ms) < 0)
		return -EBADMSG;
	if (!result)
		result = client_plane_create(bus->clients, &caller, &request, &plane, &error);
	if (result) {
		log_line(LOG_INFO, FAULT_SOURCE_CLIENT, "refused a plane for process %d: %s",
		         caller.pid, error.message);
		return bus_set_error(bus_error, result, &error);
	}
	/* If the reply is lost, client_socket is closed, and the hangup removes the plane. */
	result = sd_bus_reply_method_return(
		call, "thhhhh", plane->connected.core.config.id, plane->client_socket,
		plane->doorbell_fd, plane->output->page.fd, plane->status.fd, plane->request.fd);
	client_plane_close_sent_fds(plane);
	return result;
}

/* Rejecting a Destroy method would leak its object. AttachBuffer acts once for each CreateBuffer.
 */
static bool is_rate_limited(sd_bus_message *call)
{
	const char *method = sd_bus_message_get_member(call);

	return strncmp(method, "Destroy", strlen("Destroy")) != 0 &&
	       strcmp(method, "AttachBuffer") != 0;
}

/* Reads the plane id, the first argument. */
static struct client_plane *read_plane_argument(struct bus *bus, sd_bus_message *call,
                                                sd_bus_error *bus_error)
{
	const struct caller *caller = bus_get_caller(bus, call);
	struct error error;
	uint64_t id = 0;

	sd_bus_message_read(call, "t", &id);

	struct client_plane *plane = client_plane_find_by_id(bus->clients, id);
	if (!plane)
		sd_bus_error_set_errnof(bus_error, EPIPE, "the daemon no longer has this plane");
	else if (!caller_may_change(caller, plane))
		sd_bus_error_set_errnof(bus_error, EACCES, "this plane belongs to another user");
	else if (is_rate_limited(call) && charge_request(bus, caller, &error))
		bus_set_error(bus_error, EAGAIN, &error);
	return sd_bus_error_is_set(bus_error) ? NULL : plane;
}

static int destroy_plane(sd_bus_message *call, void *bus, sd_bus_error *bus_error)
{
	struct client_plane *plane = read_plane_argument(bus, call, bus_error);

	if (!plane)
		return -sd_bus_error_get_errno(bus_error);
	client_plane_remove(plane, REMOVAL_DESTROYED);
	return sd_bus_reply_method_return(call, "");
}

/* The owner may set the same values through the plane's properties, so this grants nothing. */
static int restore_override(sd_bus_message *call, void *bus, sd_bus_error *bus_error)
{
	struct client_plane *plane = read_plane_argument(bus, call, bus_error);
	struct schedule_override override;

	if (!plane)
		return -sd_bus_error_get_errno(bus_error);
	if (sd_bus_message_read(call, "(uuuuuu)", &override.length_us, &override.period,
	                        &override.offset_us, &override.phase, &override.caution,
	                        &override.caution_serial) < 0)
		return -EBADMSG;
	client_plane_set_override(plane, &override);
	return sd_bus_reply_method_return(call, "");
}

static int append_formats(sd_bus_message *reply, const struct client_plane *plane)
{
	const struct backend_output *backend = plane->output->backend;
	int result = 0;

	if (client_plane_may_be_composited(plane)) {
		for (size_t i = 0; i < known_format_count && result >= 0; i++) {
			uint32_t format = known_formats[i].fourcc;

			result = sd_bus_message_append(
				reply, "(uut)", format,
				backend_get_format_plane_mask(backend, format, MODIFIER_LINEAR) !=
					0,
				(uint64_t)MODIFIER_LINEAR);
		}
		return result;
	}
	for (size_t i = 0; i < backend->format_count && result >= 0; i++)
		if (backend->formats[i].planes)
			result = sd_bus_message_append(reply, "(uut)", backend->formats[i].format,
			                               1, backend->formats[i].modifier);
	return result;
}

static int get_formats(sd_bus_message *call, void *bus, sd_bus_error *bus_error)
{
	AUTO_UNREF sd_bus_message *reply = NULL;
	const struct client_plane *plane = read_plane_argument(bus, call, bus_error);

	if (!plane)
		return -sd_bus_error_get_errno(bus_error);
	if (sd_bus_message_new_method_return(call, &reply) < 0 ||
	    sd_bus_message_open_container(reply, 'a', "(uut)") < 0 ||
	    append_formats(reply, plane) < 0 || sd_bus_message_close_container(reply) < 0)
		return -ENOMEM;
	return sd_bus_send(NULL, reply, NULL);
}

static int create_buffer(sd_bus_message *call, void *bus, sd_bus_error *bus_error)
{
	struct client_plane *plane = read_plane_argument(bus, call, bus_error);
	struct mapped_buffer *buffer = NULL;
	struct buffer_attributes attributes = { 0 };
	uint64_t slot_mask = 0;
	struct error error;

	if (!plane)
		return -sd_bus_error_get_errno(bus_error);
	if (sd_bus_message_read(call, "tuuu", &slot_mask, &attributes.width, &attributes.height,
	                        &attributes.format) < 0)
		return -EBADMSG;

	int result = client_buffer_create(plane, slot_mask, attributes, &buffer, &error);
	if (result)
		return bus_set_error(bus_error, result, &error);

	/* An allocated buffer has at most two dma-buf planes, which share one fd. */
	const struct fpx_view *views = buffer->buffer.views;
	return sd_bus_reply_method_return(call, "uta(huu)", buffer->slot, buffer->bytes,
	                                  buffer->buffer.view_count, views[0].fd, views[0].offset,
	                                  views[0].stride, views[0].fd, views[1].offset,
	                                  views[1].stride);
}

static int read_dmabuf(sd_bus_message *call, struct fpx_dmabuf *dmabuf)
{
	struct fpx_view view;
	int result = sd_bus_message_read(call, "uuut", &dmabuf->width, &dmabuf->height,
	                                 &dmabuf->format, &dmabuf->modifier);

	if (result < 0 || sd_bus_message_enter_container(call, 'a', "(huu)") < 0)
		return -EBADMSG;
	while ((result = sd_bus_message_read(call, "(huu)", &view.fd, &view.offset, &view.stride)) >
	       0) {
		if (dmabuf->view_count == FPX_MAX_VIEWS)
			return -EBADMSG;
		dmabuf->views[dmabuf->view_count++] = view;
	}
	return result < 0 || !dmabuf->view_count ? -EBADMSG : 0;
}

static int import_buffer(sd_bus_message *call, void *bus, sd_bus_error *bus_error)
{
	struct client_plane *plane = read_plane_argument(bus, call, bus_error);
	struct mapped_buffer *buffer = NULL;
	struct fpx_dmabuf dmabuf = { 0 };
	uint64_t slot_mask = 0;
	struct error error;

	if (!plane)
		return -sd_bus_error_get_errno(bus_error);
	if (sd_bus_message_read(call, "t", &slot_mask) < 0 || read_dmabuf(call, &dmabuf))
		return -EBADMSG;

	int result = client_buffer_import(plane, slot_mask, &dmabuf, &buffer, &error);
	return result ? bus_set_error(bus_error, result, &error)
	              : sd_bus_reply_method_return(call, "u", buffer->slot);
}

static int handle_slot_request(sd_bus_message *call, struct bus *bus, sd_bus_error *bus_error,
                               int (*operation)(struct client_plane *, uint32_t, struct error *))
{
	struct client_plane *plane = read_plane_argument(bus, call, bus_error);
	uint32_t slot = NO_BUFFER;
	struct error error;

	if (!plane)
		return -sd_bus_error_get_errno(bus_error);
	sd_bus_message_read(call, "u", &slot);

	int result = operation(plane, slot, &error);
	return result ? bus_set_error(bus_error, result, &error)
	              : sd_bus_reply_method_return(call, "");
}

static int attach_buffer(sd_bus_message *call, void *bus, sd_bus_error *bus_error)
{
	return handle_slot_request(call, bus, bus_error, client_buffer_attach);
}

static int destroy_buffer(sd_bus_message *call, void *bus, sd_bus_error *bus_error)
{
	return handle_slot_request(call, bus, bus_error, client_buffer_remove);
}

/* Each method checks the credentials of its caller. */
static const sd_bus_vtable vtable[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_METHOD_WITH_ARGS("Hello", SD_BUS_ARGS("u", protocol), SD_BUS_NO_RESULT, handle_hello,
	                        SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("CreatePlane",
	                        SD_BUS_ARGS("u", protocol, "s", name, "s", output, "u", flags,
	                                    "(iiuu)", rectangle, "i", z, "s", follow, "s",
	                                    take_over, "u", when_stale, "u", exit_delay_ms, "u",
	                                    stall_timeout_ms, "t", order, "s", group, "u",
	                                    group_deadline_ms),
	                        SD_BUS_RESULT("t", plane, "h", socket, "h", doorbell, "h",
	                                      output_page, "h", status_page, "h", request_page),
	                        create_plane, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("DestroyPlane", SD_BUS_ARGS("t", plane), SD_BUS_NO_RESULT,
	                        destroy_plane, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("RestoreOverride", SD_BUS_ARGS("t", plane, "(uuuuuu)", override),
	                        SD_BUS_NO_RESULT, restore_override, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("GetFormats", SD_BUS_ARGS("t", plane),
	                        SD_BUS_RESULT("a(uut)", formats), get_formats,
	                        SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS(
		"CreateBuffer",
		SD_BUS_ARGS("t", plane, "t", slots, "u", width, "u", height, "u", format),
		SD_BUS_RESULT("u", slot, "t", bytes, "a(huu)", views), create_buffer,
		SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("AttachBuffer", SD_BUS_ARGS("t", plane, "u", slot),
	                        SD_BUS_NO_RESULT, attach_buffer, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("ImportBuffer",
	                        SD_BUS_ARGS("t", plane, "t", slots, "u", width, "u", height, "u",
	                                    format, "t", modifier, "a(huu)", views),
	                        SD_BUS_RESULT("u", slot), import_buffer,
	                        SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("DestroyBuffer", SD_BUS_ARGS("t", plane, "u", slot),
	                        SD_BUS_NO_RESULT, destroy_buffer, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_VTABLE_END,
};

int bus_add_client_interface(struct bus *bus)
{
	return sd_bus_add_object_vtable(bus->connection, NULL, BUS_ROOT, BUS_CLIENT_INTERFACE,
	                                vtable, bus);
}
