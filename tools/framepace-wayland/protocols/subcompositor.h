/* wl_subcompositor and wl_subsurface. */
#pragma once

#include <wayland-server-core.h>

int subcompositor_init(struct wl_display *display);
