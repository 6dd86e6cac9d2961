/*
 * A Wayland server that is a client of the daemon. Requests only change state; after each batch of
 * requests, bridge_run() updates the scene, the focus and the repaint loop.
 *
 * The directories are layers, from lowest to highest: util/, protocols/, scene/, frame/, input/.
 * A layer reports to higher ones through wl_signal. Modules keep their state in static variables,
 * so a process can have only one open bridge at a time.
 */
#pragma once

#include "tools/framepace-wayland/util/base_plane.h"

#include <wayland-server-core.h>

struct bridge_options {
	const char *name;
	const char *render_node; /* NULL selects the first, if there is one */
	double rate_hz;          /* 0 selects the display's rate */
	struct fpx_plane_options plane;
};

enum bridge_state {
	BRIDGE_RUNNING,
	BRIDGE_STOPPED,
	BRIDGE_FAILED,
};

struct bridge {
	enum bridge_state state;
	struct base_plane plane;
	struct wl_display *display;
	struct wl_event_loop *loop;
	struct wl_event_source *tick_timer;
};

/* Prints a message on failure. Call bridge_close() whatever the result. */
int bridge_open(struct bridge *bridge, const struct bridge_options *options);
void bridge_close(struct bridge *bridge);

/* Serves clients until bridge_stop(), and returns 0, or until a fatal error, and returns -EIO. */
int bridge_run(struct bridge *bridge);
void bridge_stop(struct bridge *bridge);
