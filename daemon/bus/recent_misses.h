/* The RecentMisses property, which merges the miss rings of all outputs. */
#pragma once

#include "daemon/bus/internal.h"

int bus_get_recent_misses(PROPERTY_ARGUMENTS);
