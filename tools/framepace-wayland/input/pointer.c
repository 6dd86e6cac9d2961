#include "tools/framepace-wayland/input/pointer.h"

#include "protocol/util/system_clock.h"
#include "tools/framepace-wayland/input/routing.h"
#include "tools/framepace-wayland/protocols/xdg_shell.h"
#include "tools/framepace-wayland/scene/cursor.h"

#include <math.h>

static struct wl_display *display;
static const struct base_plane *base_plane;

static struct pointer {
	struct wl_list resources;
	double x, y;
	bool is_active; /* there was a pointer event since the last pointer_deactivate() */
	int button_count;
	struct weak_surface focus;
	struct surface_point sent_point; /* the last position sent to the focus */
	uint32_t enter_serial;
} pointer;

#define for_each_focused_resource(resource)                                                        \
	for_each_client_resource(resource, &pointer.resources,                                     \
	                         weak_surface_get_client(&pointer.focus))

static void send_frame(struct wl_resource *resource)
{
	if (wl_resource_get_version(resource) >= WL_POINTER_FRAME_SINCE_VERSION)
		wl_pointer_send_frame(resource);
}

static void send_enter(struct wl_resource *resource)
{
	wl_pointer_send_enter(resource, pointer.enter_serial, pointer.focus.surface->resource,
	                      pointer.sent_point.x, pointer.sent_point.y);
	send_frame(resource);
}

static void set_focus(struct surface *surface)
{
	uint32_t serial = wl_display_next_serial(display);
	struct wl_resource *resource;

	for_each_focused_resource(resource)
	{
		wl_pointer_send_leave(resource, serial, pointer.focus.surface->resource);
		send_frame(resource);
	}
	weak_surface_set(&pointer.focus, surface);
	if (!surface)
		return;
	pointer.enter_serial = wl_display_next_serial(display);
	pointer.sent_point = routing_get_surface_point(base_plane, surface, pointer.x, pointer.y);
	for_each_focused_resource(resource) send_enter(resource);
}

/* While a button is down the focus stays (an implicit grab), unless over a grabbing popup. */
static struct surface *pick_focus(void)
{
	struct surface *grab_surface = pointer.focus.surface;
	struct surface *picked =
		pointer.is_active ? routing_pick_surface(base_plane, pointer.x, pointer.y) : NULL;

	if (!pointer.button_count ||
	    (grab_surface && picked && window_from_surface(picked)->has_grab))
		return picked;
	return grab_surface && grab_surface->is_visible ? grab_surface : NULL;
}

static void update_focus_and_cursor(int64_t time_ns)
{
	struct surface *surface = pick_focus();
	struct wl_resource *resource;

	if (surface != pointer.focus.surface)
		set_focus(surface);
	if (!surface)
		cursor_set_default_image();
	cursor_set_position(pointer.is_active && routing_is_topmost_at(pointer.x, pointer.y),
	                    (int32_t)floor(pointer.x) - base_plane->info.rectangle.x,
	                    (int32_t)floor(pointer.y) - base_plane->info.rectangle.y);

	struct surface_point point =
		surface ? routing_get_surface_point(base_plane, surface, pointer.x, pointer.y)
			: pointer.sent_point;
	if (point.x == pointer.sent_point.x && point.y == pointer.sent_point.y)
		return;
	pointer.sent_point = point;
	for_each_focused_resource(resource)
	{
		wl_pointer_send_motion(resource, routing_record_event(time_ns), point.x, point.y);
		send_frame(resource);
	}
}

void pointer_update_focus(void)
{
	update_focus_and_cursor(get_time_ns());
}

void pointer_notify_motion_absolute(int64_t time_ns, double x, double y)
{
	pointer.x = fmax(fmin(x, base_plane->info.output_width - 1), 0);
	pointer.y = fmax(fmin(y, base_plane->info.output_height - 1), 0);
	pointer.is_active = true;
	update_focus_and_cursor(time_ns);
}

void pointer_notify_motion(int64_t time_ns, double dx, double dy)
{
	pointer_notify_motion_absolute(time_ns, pointer.x + dx, pointer.y + dy);
}

/* Sends `leave` now, because the surface may be destroyed before pointer_update_focus(). */
static void handle_window_unmap(struct wl_listener *listener, void *surface)
{
	if (surface && surface == pointer.focus.surface)
		set_focus(NULL);
}

void pointer_deactivate(void)
{
	pointer.is_active = false;
}

void pointer_notify_button(int64_t time_ns, uint32_t button, bool pressed)
{
	struct wl_resource *resource;

	if (!pressed && !pointer.button_count)
		return;
	pointer_notify_motion(time_ns, 0, 0);
	if (pressed)
		xdg_shell_dismiss_other_grabs(pointer.focus.surface);
	pointer.button_count += pressed ? 1 : -1;

	uint32_t serial = wl_display_next_serial(display);
	for_each_focused_resource(resource)
	{
		wl_pointer_send_button(resource, serial, routing_record_event(time_ns), button,
		                       pressed);
		send_frame(resource);
	}
}

void pointer_notify_axis(int64_t time_ns, uint32_t source, uint32_t axis, double distance,
                         int discrete_steps)
{
	struct wl_resource *resource;

	pointer_notify_motion(time_ns, 0, 0);
	for_each_focused_resource(resource)
	{
		bool has_axis_details =
			wl_resource_get_version(resource) >= WL_POINTER_AXIS_SOURCE_SINCE_VERSION;

		if (has_axis_details)
			wl_pointer_send_axis_source(resource, source);
		if (has_axis_details && discrete_steps)
			wl_pointer_send_axis_discrete(resource, axis, discrete_steps);
		if (distance)
			wl_pointer_send_axis(resource, routing_record_event(time_ns), axis,
			                     wl_fixed_from_double(distance));
		else if (has_axis_details)
			wl_pointer_send_axis_stop(resource, routing_record_event(time_ns), axis);
		send_frame(resource);
	}
}

static void set_cursor(struct wl_client *client, struct wl_resource *resource, uint32_t serial,
                       struct wl_resource *surface, int32_t hotspot_x, int32_t hotspot_y)
{
	if (client == weak_surface_get_client(&pointer.focus))
		cursor_set_surface(resource, surface ? wl_resource_get_user_data(surface) : NULL,
		                   hotspot_x, hotspot_y);
}

void pointer_create(struct wl_client *client, struct wl_resource *seat, uint32_t id)
{
	static const struct wl_pointer_interface implementation = { set_cursor,
		                                                    resource_handle_destroy };
	static const struct resource_descriptor descriptor = { &wl_pointer_interface,
		                                               &implementation, resource_unlink,
		                                               0 };
	struct wl_resource *resource = resource_create(seat, &descriptor, id);

	if (!resource)
		return;
	wl_list_insert(&pointer.resources, wl_resource_get_link(resource));
	if (client == weak_surface_get_client(&pointer.focus))
		send_enter(resource);
}

void pointer_init(struct wl_display *wayland_display, const struct base_plane *plane)
{
	static struct wl_listener window_unmap = { .notify = handle_window_unmap };

	display = wayland_display;
	base_plane = plane;
	pointer = (struct pointer){ .x = plane->info.output_width / 2.0,
		                    .y = plane->info.output_height / 2.0 };
	wl_list_init(&pointer.resources);
	xdg_shell_add_unmap_listener(&window_unmap);
}
