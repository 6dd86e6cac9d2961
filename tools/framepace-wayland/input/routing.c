#include "tools/framepace-wayland/input/routing.h"

#include "protocol/util/time_units.h"
#include "tools/framepace-wayland/frame/layer.h"
#include "tools/framepace-wayland/frame/repaint.h"
#include "tools/framepace-wayland/scene/scene.h"

#include <math.h>

bool routing_is_topmost_at(double x, double y)
{
	return layers_are_topmost_at(floor(x), floor(y));
}

struct surface *routing_pick_surface(const struct base_plane *plane, double x, double y)
{
	const struct fpx_rect *rect = &plane->info.rectangle;

	return routing_is_topmost_at(x, y) ? scene_pick_surface(x - rect->x, y - rect->y) : NULL;
}

struct surface_point routing_get_surface_point(const struct base_plane *plane,
                                               const struct surface *surface, double x, double y)
{
	const struct fpx_rect *rect = &plane->info.rectangle;

	return (struct surface_point){ wl_fixed_from_double(x - rect->x - surface->x),
		                       wl_fixed_from_double(y - rect->y - surface->y) };
}

uint32_t routing_record_event(int64_t time_ns)
{
	repaint_record_input(time_ns);
	return time_ns / MILLISECOND;
}
