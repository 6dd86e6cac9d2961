/* wl_pointer. Positions are in logical output coordinates. */
#pragma once

#include "tools/framepace-wayland/util/base_plane.h"
#include "tools/framepace-wayland/util/resource.h"

void pointer_init(struct wl_display *display, const struct base_plane *plane);

/* The handler of wl_seat.get_pointer. */
void pointer_create(struct wl_client *client, struct wl_resource *seat, uint32_t id);

/* Updates the focus and the cursor from the scene. */
void pointer_update_focus(void);

/* Hides the cursor and ends hovering until the next pointer event. */
void pointer_deactivate(void);

void pointer_notify_motion_absolute(int64_t time_ns, double x, double y);
void pointer_notify_motion(int64_t time_ns, double dx, double dy);
void pointer_notify_button(int64_t time_ns, uint32_t button, bool pressed);
void pointer_notify_axis(int64_t time_ns, uint32_t source, uint32_t axis, double distance,
                         int discrete_steps);
