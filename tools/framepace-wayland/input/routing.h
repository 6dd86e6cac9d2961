/*
 * Maps input positions to surfaces. Every bridge on an output reads every device, and delivers
 * only the events over its own planes. x and y are in logical output coordinates.
 */
#pragma once

#include "tools/framepace-wayland/protocols/compositor.h"
#include "tools/framepace-wayland/util/base_plane.h"

struct surface_point {
	wl_fixed_t x, y;
};

/* Returns whether one of this bridge's planes is the output's topmost plane at x, y. */
bool routing_is_topmost_at(double x, double y);

/* Returns the surface that receives input at x, y, or NULL. */
struct surface *routing_pick_surface(const struct base_plane *plane, double x, double y);
struct surface_point routing_get_surface_point(const struct base_plane *plane,
                                               const struct surface *surface, double x, double y);

/* Records a delivered event for the latency statistics, and returns its time in milliseconds. */
uint32_t routing_record_event(int64_t time_ns);
