/* wl_seat. */
#pragma once

#include "tools/framepace-wayland/util/base_plane.h"

#include <wayland-server-core.h>

int seat_init(struct wl_display *display, const struct base_plane *plane);
void seat_finish(void);

/* `mask` is a set of WL_SEAT_CAPABILITY_* bits. */
void seat_set_capabilities(uint32_t mask);

/* Updates the pointer, selection and keyboard focus. The scene must be up to date. */
void seat_update_focus(void);
