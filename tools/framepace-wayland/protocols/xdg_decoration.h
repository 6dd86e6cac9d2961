/* xdg-decoration. The mode is always server-side, so that clients draw no title bar. */
#pragma once

#include <wayland-server-core.h>

int xdg_decoration_init(struct wl_display *display);
