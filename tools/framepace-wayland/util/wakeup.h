#pragma once

#include <wayland-server-core.h>

/* Makes wl_event_loop_dispatch() return when `fd` is readable. Returns NULL on failure. */
struct wl_event_source *wakeup_source_create(struct wl_event_loop *loop, int fd);
