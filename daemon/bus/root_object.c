/* /org/framepace/Scheduler1 */
#include "daemon/bus/caller.h"
#include "daemon/bus/objects.h"
#include "daemon/bus/recent_misses.h"
#include "daemon/bus/reload_request.h"
#include "daemon/client/held_images.h"

static int get_version(PROPERTY_ARGUMENTS)
{
	return sd_bus_message_append(reply, "s", FRAMEPACE_VERSION);
}

static int get_output_names(PROPERTY_ARGUMENTS)
{
	const struct output_manager *manager = ((struct bus *)context)->outputs;
	const char *names[MAX_OUTPUTS + 1] = { 0 };

	for (int i = 0; i < manager->output_count; i++)
		names[i] = output_get_name(manager->outputs[i]);
	return sd_bus_message_append_strv(reply, (char **)names);
}

static int get_plane_names(PROPERTY_ARGUMENTS)
{
	const struct client_plane *plane;
	int result = sd_bus_message_open_container(reply, 'a', "s");

	TAILQ_FOREACH(plane, &((struct bus *)context)->clients->planes, link)
		if (client_plane_is_active(plane) && result >= 0)
			result = sd_bus_message_append(reply, "s", client_plane_get_name(plane));
	return result < 0 ? result : sd_bus_message_close_container(reply);
}

static int get_held_images(PROPERTY_ARGUMENTS)
{
	const struct client_plane *plane;
	int result = sd_bus_message_open_container(reply, 'a', "a{sv}");

	TAILQ_FOREACH(plane, &((struct bus *)context)->clients->planes, link)
		if (client_plane_is_held(plane) && result >= 0)
			result = sd_bus_message_append(
				reply, "a{sv}", 4, "Name", "s", client_plane_get_name(plane),
				"Output", "s", output_get_name(plane->output), "OwnerUid", "u",
				client_plane_get_owner(plane), "WhenStale", "s",
				stale_policy_names[plane->connected.core.config.stale.policy]);
	return result < 0 ? result : sd_bus_message_close_container(reply);
}

static int remove_held_image(sd_bus_message *call, void *context, sd_bus_error *bus_error)
{
	struct bus *bus = context;
	const char *name;
	struct error error;

	if (sd_bus_message_read(call, "s", &name) < 0)
		return -EBADMSG;

	int result =
		held_images_remove_by_name(bus->clients, bus_get_caller(bus, call), name, &error);
	return result ? bus_set_error(bus_error, result, &error)
	              : sd_bus_reply_method_return(call, "");
}

static int reload_config(sd_bus_message *call, void *context, sd_bus_error *bus_error)
{
	struct bus *bus = context;
	struct reload_request request = { 0 };
	int result = bus_require_administrator(bus, call, "reload the configuration", bus_error);

	if (result)
		return result;
	listener_list_emit(&bus->reload_requested, &request);
	return request.result ? bus_set_error(bus_error, request.result, &request.error)
	                      : sd_bus_reply_method_return(call, "");
}

static const sd_bus_vtable vtable[] = {
	SD_BUS_VTABLE_START(0),
	SD_BUS_PROPERTY("Version", "s", get_version, 0, SD_BUS_VTABLE_PROPERTY_CONST),
	SD_BUS_PROPERTY("Outputs", "as", get_output_names, 0, 0),
	SD_BUS_PROPERTY("Planes", "as", get_plane_names, 0,
	                SD_BUS_VTABLE_PROPERTY_EMITS_INVALIDATION),
	SD_BUS_PROPERTY("RecentMisses", "a(xstssxxxxx)", bus_get_recent_misses, 0, 0),
	SD_BUS_METHOD("Reload", "", "", reload_config, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_PROPERTY("HeldImages", "aa{sv}", get_held_images, 0, 0),
	SD_BUS_METHOD_WITH_ARGS("RemoveHeldImage", SD_BUS_ARGS("s", name), SD_BUS_NO_RESULT,
	                        remove_held_image, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_VTABLE_END,
};

int bus_add_root_object(struct bus *bus)
{
	int result = sd_bus_add_object_manager(bus->connection, NULL, BUS_ROOT);

	return result < 0 ? result
	                  : sd_bus_add_object_vtable(bus->connection, NULL, BUS_ROOT, BUS_NAME,
	                                             vtable, bus);
}
