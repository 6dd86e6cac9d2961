/* Runs an sd-bus connection in the libevent loop. */
#pragma once

#include "daemon/bus/internal.h"

int bus_connect(struct bus *bus, struct error *error);
int bus_start_dispatching(struct bus *bus, struct error *error);
void bus_disconnect(struct bus *bus);

/* Disconnects, and starts bus->reconnect_timer. */
void bus_schedule_reconnect(struct bus *bus);

/* Updates the poll mask and timeout. Required after sending a message outside a method call. */
void bus_update_watch(struct bus *bus);
