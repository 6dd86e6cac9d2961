/* viewporter. */
#pragma once

#include <wayland-server-core.h>

int viewporter_init(struct wl_display *display);
