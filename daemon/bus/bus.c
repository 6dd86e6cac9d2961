#include "daemon/bus/bus.h"

#include "daemon/bus/connection.h"
#include "daemon/bus/objects.h"
#include "daemon/bus/public_statistics.h"
#include "daemon/util/log.h"

#include <stdlib.h>
#include <string.h>

static int connect_and_export(struct bus *bus, struct error *error)
{
	int result = bus_connect(bus, error);

	if (result)
		return result;
	if ((result = bus_add_root_object(bus)) < 0 ||
	    (result = bus_add_client_interface(bus)) < 0 ||
	    (result = bus_add_output_objects(bus)) < 0 || (result = bus_add_plane_objects(bus)) < 0)
		return error_set(error, result, "cannot export the D-Bus objects: %s",
		                 strerror(-result));
	return 0;
}

int bus_acquire_name(struct bus *bus, struct error *error)
{
	int result = sd_bus_request_name(bus->connection, BUS_NAME, 0);

	if (result == -EEXIST)
		return error_set(
			error, result,
			"another framepaced is on this bus; stop it, or use framepace-run");
	if (result < 0)
		return error_set(
			error, result,
			"cannot own the bus name " BUS_NAME
			": %s; install the bus policy and start the service, or use framepace-run",
			strerror(-result));
	return bus_start_dispatching(bus, error);
}

static void handle_reconnect_timer(EVENT_ARGUMENTS)
{
	struct bus *bus = context;
	struct error ignored_error;

	if (connect_and_export(bus, &ignored_error) || bus_acquire_name(bus, &ignored_error))
		bus_schedule_reconnect(bus);
	else
		log_line(LOG_NOTICE, FAULT_SOURCE_NONE, "reconnected to the bus");
}

/* `emit` is sd_bus_emit_object_added() or sd_bus_emit_object_removed(). */
static void emit_plane_signals(struct bus *bus, const struct client_plane *plane,
                               int (*emit)(sd_bus *connection, const char *path))
{
	char *path = NULL;

	if (!bus->connection ||
	    sd_bus_path_encode(BUS_PLANE_PREFIX, client_plane_get_name(plane), &path) < 0)
		return;
	emit(bus->connection, path);
	sd_bus_emit_properties_changed(bus->connection, BUS_ROOT, BUS_NAME, "Planes", NULL);
	free(path);
	bus_update_watch(bus);
}

static void handle_plane_added(struct listener *listener, void *plane)
{
	emit_plane_signals(container_of(listener, struct bus, plane_added_listener), plane,
	                   sd_bus_emit_object_added);
}

static void handle_plane_removing(struct listener *listener, void *plane)
{
	struct bus *bus = container_of(listener, struct bus, plane_removing_listener);

	emit_plane_signals(bus, plane, sd_bus_emit_object_removed);
	public_statistics_remove_plane(bus->public_statistics, plane);
}

int bus_create(struct event_base *events, struct client_registry *clients, struct bus **out_bus,
               struct error *error)
{
	struct bus *bus = *out_bus = calloc(1, sizeof(*bus));

	if (!bus || !(bus->public_statistics = public_statistics_create()) ||
	    !(bus->reconnect_timer = evtimer_new(events, handle_reconnect_timer, bus)))
		return error_set(error, -ENOMEM, "cannot allocate the D-Bus service");
	bus->events = events;
	bus->clients = clients;
	bus->outputs = clients->outputs;
	listener_add(&clients->plane_added, &bus->plane_added_listener, handle_plane_added);
	listener_add(&clients->plane_removing, &bus->plane_removing_listener,
	             handle_plane_removing);
	return connect_and_export(bus, error);
}

void bus_add_reload_listener(struct bus *bus, struct listener *listener, listener_callback *notify)
{
	listener_add(&bus->reload_requested, listener, notify);
}

void bus_destroy(struct bus *bus)
{
	if (!bus)
		return;
	bus_disconnect(bus);
	listener_remove(&bus->plane_added_listener);
	listener_remove(&bus->plane_removing_listener);
	destroy_event(&bus->reconnect_timer);
	public_statistics_destroy(bus->public_statistics);
	free(bus);
}
