/* tearing-control-v1. */
#pragma once

#include <wayland-server-core.h>

int tearing_control_init(struct wl_display *display);
