/* D-Bus values as JSON, so that a property needs no code of its own to be shown. */
#pragma once

#include <jansson.h>
#include <systemd/sd-bus.h>

/*
 * Reads the message's next value. Dictionaries keyed by strings or paths become objects, and other
 * arrays and structures become arrays. NULL if there is no next value, or it cannot be read.
 */
json_t *bus_read_json(sd_bus_message *message);
