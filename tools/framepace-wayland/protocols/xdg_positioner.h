/* xdg_positioner, the part of xdg-shell that computes the geometry of a popup. */
#pragma once

#include "tools/framepace-wayland/util/resource.h"

#include <pixman.h>

/* In each array, index 0 is the x axis and index 1 the y axis. */
struct positioner {
	int32_t size[2], offset[2];
	int32_t anchor_start[2], anchor_size[2];
	bool has_anchor;
	uint32_t anchor, gravity, adjustment;
};

/* The handler of xdg_wm_base.create_positioner. The new resource's user data is a positioner. */
void positioner_create(struct wl_client *client, struct wl_resource *wm_base, uint32_t id);

/* `bounds` and the result are relative to the parent's window geometry. */
pixman_box32_t positioner_get_geometry(const struct positioner *positioner, pixman_box32_t bounds);
