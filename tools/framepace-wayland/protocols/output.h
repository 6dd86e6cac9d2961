/* wl_output. Clients see the base plane as an output with scale 1 and no transform. */
#pragma once

#include "tools/framepace-wayland/util/base_plane.h"

#include <wayland-server-core.h>

int output_init(struct wl_display *display, const struct base_plane *plane);

/* Notified with each new wl_output resource, after its initial events. */
void output_add_bind_listener(struct wl_listener *listener);
struct wl_list *output_get_resources(void);

/* Sends the base plane's size and refresh rate to every client. */
void output_broadcast_mode(void);
