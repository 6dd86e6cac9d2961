#include "tools/framepace-wayland/input/touch.h"

#include "protocol/util/system_clock.h"
#include "tools/framepace-wayland/input/pointer.h"
#include "tools/framepace-wayland/input/routing.h"
#include "tools/framepace-wayland/protocols/xdg_shell.h"

#define MAX_TOUCH_POINTS 64

static struct touch_point {
	struct surface *surface;
	struct wl_listener surface_destroy;
} touch_points[MAX_TOUCH_POINTS];

static struct wl_display *display;
static const struct base_plane *base_plane;

/* A resource's user data is not NULL while a wl_touch.frame event is pending for it. */
static struct wl_list resources;

void touch_init(struct wl_display *wayland_display, const struct base_plane *plane)
{
	display = wayland_display;
	base_plane = plane;
	wl_list_init(&resources);
}

static struct touch_point *find_touch_point(int32_t id)
{
	return id >= 0 && id < MAX_TOUCH_POINTS && touch_points[id].surface ? &touch_points[id]
	                                                                    : NULL;
}

static struct wl_client *get_client(const struct touch_point *touch_point)
{
	return wl_resource_get_client(touch_point->surface->resource);
}

static struct wl_resource *mark_frame_pending(struct wl_resource *resource)
{
	wl_resource_set_user_data(resource, resource);
	return resource;
}

static void release_touch_point(struct touch_point *touch_point)
{
	wl_list_remove(&touch_point->surface_destroy.link);
	touch_point->surface = NULL;
}

static void handle_surface_destroy(struct wl_listener *listener, void *surface)
{
	struct touch_point *touch_point = wl_container_of(listener, touch_point, surface_destroy);

	touch_notify_up(get_time_ns(), touch_point - touch_points);
	touch_notify_frame();
}

void touch_notify_down(int64_t time_ns, int32_t id, double x, double y)
{
	struct surface *surface = routing_pick_surface(base_plane, x, y);
	struct wl_resource *resource;

	touch_notify_up(time_ns, id);
	pointer_deactivate();
	xdg_shell_dismiss_other_grabs(surface);
	if (!surface || id < 0 || id >= MAX_TOUCH_POINTS)
		return;

	struct touch_point *touch_point = &touch_points[id];
	struct surface_point point = routing_get_surface_point(base_plane, surface, x, y);
	uint32_t serial = wl_display_next_serial(display);

	touch_point->surface = surface;
	touch_point->surface_destroy.notify = handle_surface_destroy;
	wl_signal_add(&surface->destroy_signal, &touch_point->surface_destroy);
	for_each_client_resource(resource, &resources, get_client(touch_point)) wl_touch_send_down(
		mark_frame_pending(resource), serial, routing_record_event(time_ns),
		surface->resource, id, point.x, point.y);
}

void touch_notify_motion(int64_t time_ns, int32_t id, double x, double y)
{
	struct touch_point *touch_point = find_touch_point(id);
	struct wl_resource *resource;

	if (!touch_point)
		return;

	struct surface_point point =
		routing_get_surface_point(base_plane, touch_point->surface, x, y);
	for_each_client_resource(resource, &resources, get_client(touch_point))
		wl_touch_send_motion(mark_frame_pending(resource), routing_record_event(time_ns),
	                             id, point.x, point.y);
}

void touch_notify_up(int64_t time_ns, int32_t id)
{
	struct touch_point *touch_point = find_touch_point(id);
	struct wl_resource *resource;

	if (!touch_point)
		return;

	uint32_t serial = wl_display_next_serial(display);
	for_each_client_resource(resource, &resources, get_client(touch_point)) wl_touch_send_up(
		mark_frame_pending(resource), serial, routing_record_event(time_ns), id);
	release_touch_point(touch_point);
}

/* wl_touch.cancel applies to all of a client's touch points. */
void touch_notify_cancel(int32_t id)
{
	struct wl_client *client = find_touch_point(id) ? get_client(&touch_points[id]) : NULL;
	struct wl_resource *resource;

	for_each_client_resource(resource, &resources, client) wl_touch_send_cancel(resource);
	for (struct touch_point *touch_point = touch_points;
	     touch_point < touch_points + MAX_TOUCH_POINTS; touch_point++)
		if (touch_point->surface && get_client(touch_point) == client)
			release_touch_point(touch_point);
}

void touch_notify_frame(void)
{
	struct wl_resource *resource;

	wl_resource_for_each(resource, &resources) {
		if (wl_resource_get_user_data(resource))
			wl_touch_send_frame(resource);
		wl_resource_set_user_data(resource, NULL);
	}
}

void touch_create(struct wl_client *client, struct wl_resource *seat, uint32_t id)
{
	static const struct wl_touch_interface implementation = { resource_handle_destroy };
	static const struct resource_descriptor descriptor = { &wl_touch_interface, &implementation,
		                                               resource_unlink, 0 };
	struct wl_resource *resource = resource_create(seat, &descriptor, id);

	if (resource)
		wl_list_insert(&resources, wl_resource_get_link(resource));
}
