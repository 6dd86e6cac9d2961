/*
 * wl_touch. A touch point stays with the surface where it went down. Positions are in logical
 * output coordinates, and an `id` is unique among all devices of the seat.
 */
#pragma once

#include "tools/framepace-wayland/util/base_plane.h"
#include "tools/framepace-wayland/util/resource.h"

void touch_init(struct wl_display *display, const struct base_plane *plane);

/* The handler of wl_seat.get_touch. */
void touch_create(struct wl_client *client, struct wl_resource *seat, uint32_t id);

void touch_notify_down(int64_t time_ns, int32_t id, double x, double y);
void touch_notify_motion(int64_t time_ns, int32_t id, double x, double y);
void touch_notify_up(int64_t time_ns, int32_t id);
void touch_notify_cancel(int32_t id);

/* Sends wl_touch.frame to each resource that has had an event since its last frame. */
void touch_notify_frame(void);
