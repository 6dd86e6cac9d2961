#include "tools/framepace-wayland/input/seat.h"

#include "tools/framepace-wayland/input/keyboard.h"
#include "tools/framepace-wayland/input/pointer.h"
#include "tools/framepace-wayland/input/touch.h"
#include "tools/framepace-wayland/protocols/data_device.h"
#include "tools/framepace-wayland/protocols/xdg_shell.h"

static struct wl_list resources;
static uint32_t capabilities;

void seat_set_capabilities(uint32_t mask)
{
	struct wl_resource *resource;

	if (mask == capabilities)
		return;
	capabilities = mask;
	wl_resource_for_each(resource, &resources)
		wl_seat_send_capabilities(resource, capabilities);
	if (!(capabilities & WL_SEAT_CAPABILITY_POINTER))
		pointer_deactivate();
}

void seat_update_focus(void)
{
	struct window *window = xdg_shell_get_focused_window();

	pointer_update_focus();
	data_device_set_focus(window ? window->surface : NULL);
	keyboard_update_focus();
}

static void bind_seat(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
	static const struct wl_seat_interface implementation = { pointer_create, keyboard_create,
		                                                 touch_create,
		                                                 resource_handle_destroy };
	static const struct resource_descriptor descriptor = { &wl_seat_interface, &implementation,
		                                               resource_unlink, 0 };
	struct wl_resource *resource = resource_bind(client, &descriptor, version, id);

	if (!resource)
		return;
	wl_list_insert(&resources, wl_resource_get_link(resource));
	wl_seat_send_capabilities(resource, capabilities);
	if (version >= WL_SEAT_NAME_SINCE_VERSION)
		wl_seat_send_name(resource, "seat0");
}

int seat_init(struct wl_display *display, const struct base_plane *plane)
{
	wl_list_init(&resources);
	capabilities = 0;
	pointer_init(display, plane);
	touch_init(display, plane);
	keyboard_init(display, plane->handle);
	return global_create_with_bind(display, &wl_seat_interface, 7, bind_seat);
}

void seat_finish(void)
{
	keyboard_finish();
}
