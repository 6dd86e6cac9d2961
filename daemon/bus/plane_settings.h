/* The properties of a plane that root and its owner may write. */
#pragma once

#include "daemon/bus/internal.h"

int bus_set_plane_property(PROPERTY_ARGUMENTS);
int bus_reset_schedule(sd_bus_message *call, void *context, sd_bus_error *bus_error);
