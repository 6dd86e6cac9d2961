/* The repaint loop, which decides when to send frame callbacks and when to present the scene. */
#pragma once

#include "tools/framepace-wayland/util/base_plane.h"

#include <wayland-server-core.h>

int repaint_init(struct wl_display *display, const struct base_plane *plane);
void repaint_finish(void);

/* Records the time of an input event, to be reported as input_ns of the next present. */
void repaint_record_input(int64_t time_ns);

/*
 * Reports frame results, presents and sends frame callbacks if each is due, and arms the next
 * wakeup. The scene must be up to date. An error is fatal, and has been printed.
 */
int repaint_dispatch(void);
