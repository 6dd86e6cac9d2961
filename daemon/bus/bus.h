/* The D-Bus service. If the connection is lost, frames continue and the daemon reconnects. */
#pragma once

#include "daemon/bus/reload_request.h"
#include "daemon/client/registry.h"

struct bus;

/* Connects and exports the objects. Call bus_destroy() on `*out_bus` even on failure. */
int bus_create(struct event_base *events, struct client_registry *clients, struct bus **out_bus,
               struct error *error);
void bus_destroy(struct bus *bus);

void bus_add_reload_listener(struct bus *bus, struct listener *listener, listener_callback *notify);

/* Requests BUS_NAME and starts to serve calls. */
int bus_acquire_name(struct bus *bus, struct error *error);
