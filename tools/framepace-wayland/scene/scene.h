/* The visible surfaces in z-order, with their positions in plane coordinates. */
#pragma once

#include "tools/framepace-wayland/protocols/compositor.h"
#include "tools/framepace-wayland/util/base_plane.h"

void scene_init(const struct base_plane *plane);

/* Rebuilds the surface list from the windows and the cursor, and sends wl_surface.enter/leave. */
void scene_update(void);

/* Returns the list of struct surface, bottom first, linked by scene_link. */
struct wl_list *scene_get_surfaces(void);

/* Returns the topmost surface whose input region contains x, y (plane coordinates), or NULL. */
struct surface *scene_pick_surface(double x, double y);
