/* Reads input devices through libinput, and passes their events to the seat. */
#pragma once

#include "tools/framepace-wayland/util/base_plane.h"

#include <stddef.h>
#include <wayland-server-core.h>

#define MAX_INPUT_DEVICES 16

/* With neither `seat` nor `paths`, the default is seat0, or no device on a virtual output. */
struct input_device_options {
	const char *seat;
	const char *paths[MAX_INPUT_DEVICES];
	size_t path_count;
};

/* Prints a message on failure. Call devices_close() whatever the result. */
int devices_open(struct wl_event_loop *loop, const struct base_plane *plane,
                 const struct input_device_options *options);
void devices_close(void);
