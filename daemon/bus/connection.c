#include "daemon/bus/connection.h"

#include "daemon/util/log.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#define MAX_MESSAGES_PER_DISPATCH 16 /* so that a busy bus cannot starve other events */
#define RECONNECT_DELAY_NS (SECOND / 2)

int bus_connect(struct bus *bus, struct error *error)
{
	const char *address = getenv("DBUS_SYSTEM_BUS_ADDRESS");
	const char *unique_name;
	int result = sd_bus_open_system(&bus->connection);

	/* Blocks until the bus has replied to Hello. */
	if (result >= 0)
		result = sd_bus_get_unique_name(bus->connection, &unique_name);
	if (result < 0)
		return error_set(error, result,
		                 "cannot connect to %s: %s; start D-Bus, or use framepace-run, "
		                 "which starts a private bus",
		                 address ? address : "the system bus", strerror(-result));
	return 0;
}

void bus_disconnect(struct bus *bus)
{
	destroy_event(&bus->io_event);
	bus->connection = sd_bus_close_unref(bus->connection);
	bus->cached_sender[0] = '\0';
}

void bus_schedule_reconnect(struct bus *bus)
{
	bus_disconnect(bus);
	schedule_event(bus->reconnect_timer, RECONNECT_DELAY_NS);
}

static void dispatch_messages(EVENT_ARGUMENTS)
{
	struct bus *bus = context;
	int result = 1;

	for (int i = 0; i < MAX_MESSAGES_PER_DISPATCH && result > 0; i++)
		result = sd_bus_process(bus->connection, NULL);
	if (sd_bus_is_open(bus->connection) > 0) {
		bus_update_watch(bus);
		return;
	}
	log_line(LOG_WARNING, FAULT_SOURCE_SETUP,
	         "lost the connection to the bus; frames continue while reconnecting");
	bus_schedule_reconnect(bus);
}

void bus_update_watch(struct bus *bus)
{
	if (!bus->io_event)
		return;

	int poll_mask = sd_bus_get_events(bus->connection);
	uint64_t deadline_us = 0;

	sd_bus_get_timeout(bus->connection, &deadline_us);
	event_del(bus->io_event);
	event_assign(bus->io_event, bus->events, event_get_fd(bus->io_event),
	             (poll_mask & POLLIN ? EV_READ : 0) | (poll_mask & POLLOUT ? EV_WRITE : 0),
	             dispatch_messages, bus);
	if (deadline_us == UINT64_MAX)
		event_add(bus->io_event, NULL);
	else
		schedule_event(bus->io_event,
		               max64((int64_t)deadline_us * MICROSECOND - get_time_ns(), 0));
}

int bus_start_dispatching(struct bus *bus, struct error *error)
{
	bus->io_event =
		event_new(bus->events, sd_bus_get_fd(bus->connection), 0, dispatch_messages, bus);
	if (!bus->io_event)
		return error_set(error, -ENOMEM, "cannot allocate the D-Bus connection's event");
	bus_update_watch(bus);
	return 0;
}
