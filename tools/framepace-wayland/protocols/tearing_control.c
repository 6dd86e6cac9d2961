#include "tools/framepace-wayland/protocols/tearing_control.h"

#include "tools/framepace-wayland/protocols/compositor.h"

#include <tearing-control-v1-server.h>

struct tearing_control {
	struct surface *surface; /* NULL once the surface is destroyed */
	struct wl_listener surface_destroy;
};

static void handle_surface_destroy(struct wl_listener *listener, void *surface)
{
	struct tearing_control *control = wl_container_of(listener, control, surface_destroy);

	wl_list_remove(&listener->link);
	control->surface = NULL;
}

static void set_hint(struct wl_client *client, struct wl_resource *resource, uint32_t hint)
{
	struct tearing_control *control = wl_resource_get_user_data(resource);

	if (control->surface)
		control->surface->pending.allows_tearing =
			hint == WP_TEARING_CONTROL_V1_PRESENTATION_HINT_ASYNC;
}

static void destroy_control(struct wl_resource *resource)
{
	struct tearing_control *control = wl_resource_get_user_data(resource);

	if (control->surface) {
		control->surface->pending.allows_tearing = false;
		wl_list_remove(&control->surface_destroy.link);
	}
	resource_free_data(resource);
}

static void get_control(struct wl_client *client, struct wl_resource *manager, uint32_t id,
                        struct wl_resource *surface_resource)
{
	static const struct wp_tearing_control_v1_interface implementation = {
		set_hint, resource_handle_destroy
	};
	static const struct resource_descriptor descriptor = { &wp_tearing_control_v1_interface,
		                                               &implementation, destroy_control,
		                                               sizeof(struct tearing_control) };
	struct surface *surface = wl_resource_get_user_data(surface_resource);

	if (wl_signal_get(&surface->destroy_signal, handle_surface_destroy)) {
		wl_resource_post_error(manager,
		                       WP_TEARING_CONTROL_MANAGER_V1_ERROR_TEARING_CONTROL_EXISTS,
		                       "the surface already has a wp_tearing_control_v1");
		return;
	}

	struct wl_resource *resource = resource_create(manager, &descriptor, id);
	if (!resource)
		return;

	struct tearing_control *control = wl_resource_get_user_data(resource);
	control->surface = surface;
	control->surface_destroy.notify = handle_surface_destroy;
	wl_signal_add(&surface->destroy_signal, &control->surface_destroy);
}

int tearing_control_init(struct wl_display *display)
{
	static const struct wp_tearing_control_manager_v1_interface implementation = {
		resource_handle_destroy, get_control
	};
	static const struct resource_descriptor descriptor = {
		&wp_tearing_control_manager_v1_interface, &implementation, NULL, 0
	};

	return global_create(display, &descriptor, 1);
}
