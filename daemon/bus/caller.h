/*
 * The caller's credentials. Only those that the bus read from the caller's socket are used, because
 * a lookup in /proc would race with PID reuse.
 */
#pragma once

#include "daemon/bus/internal.h"

/* A caller whose credentials are unavailable has INVALID_UID and no permissions. */
const struct caller *bus_get_caller(struct bus *bus, sd_bus_message *call);

/* Sets `bus_error` and returns -EACCES unless the caller is root or the daemon's own user. */
int bus_require_administrator(struct bus *bus, sd_bus_message *call, const char *action,
                              sd_bus_error *bus_error);

/* For property getters, which do not receive the call. */
static inline const struct caller *bus_get_current_caller(struct bus *bus)
{
	return bus_get_caller(bus, sd_bus_get_current_message(bus->connection));
}
