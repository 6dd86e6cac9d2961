#include "tools/framepace-wayland/protocols/xdg_decoration.h"

#include "tools/framepace-wayland/protocols/xdg_shell.h"

#include <xdg-decoration-unstable-v1-server.h>

struct decoration {
	struct wl_resource *resource;
	struct window *window; /* NULL once the xdg_toplevel is destroyed */
	struct wl_listener configure, role_destroy;
};

static void handle_configure(struct wl_listener *listener, void *window)
{
	struct decoration *decoration = wl_container_of(listener, decoration, configure);

	zxdg_toplevel_decoration_v1_send_configure(decoration->resource,
	                                           ZXDG_TOPLEVEL_DECORATION_V1_MODE_SERVER_SIDE);
}

static void detach_decoration(struct decoration *decoration)
{
	wl_list_remove(&decoration->configure.link);
	wl_list_remove(&decoration->role_destroy.link);
	decoration->window = NULL;
}

static void handle_role_destroy(struct wl_listener *listener, void *window)
{
	struct decoration *decoration = wl_container_of(listener, decoration, role_destroy);

	detach_decoration(decoration);
}

static void unset_mode(struct wl_client *client, struct wl_resource *resource)
{
	struct decoration *decoration = wl_resource_get_user_data(resource);

	if (decoration->window)
		window_configure(decoration->window);
}

static void set_mode(struct wl_client *client, struct wl_resource *resource, uint32_t mode)
{
	unset_mode(client, resource);
}

static void destroy_decoration(struct wl_resource *resource)
{
	struct decoration *decoration = wl_resource_get_user_data(resource);

	if (decoration->window)
		detach_decoration(decoration);
	resource_free_data(resource);
}

static void get_decoration(struct wl_client *client, struct wl_resource *manager, uint32_t id,
                           struct wl_resource *toplevel)
{
	static const struct zxdg_toplevel_decoration_v1_interface implementation = {
		resource_handle_destroy, set_mode, unset_mode
	};
	static const struct resource_descriptor descriptor = {
		&zxdg_toplevel_decoration_v1_interface, &implementation, destroy_decoration,
		sizeof(struct decoration)
	};
	struct window *window = wl_resource_get_user_data(toplevel);
	struct wl_resource *resource = resource_create(manager, &descriptor, id);

	if (!resource || !window)
		return;
	if (wl_signal_get(&window->configure_signal, handle_configure)) {
		wl_resource_post_error(resource,
		                       ZXDG_TOPLEVEL_DECORATION_V1_ERROR_ALREADY_CONSTRUCTED,
		                       "the toplevel already has a decoration object");
		return;
	}

	struct decoration *decoration = wl_resource_get_user_data(resource);
	decoration->resource = resource;
	decoration->window = window;
	decoration->configure.notify = handle_configure;
	decoration->role_destroy.notify = handle_role_destroy;
	wl_signal_add(&window->configure_signal, &decoration->configure);
	wl_signal_add(&window->role_destroy_signal, &decoration->role_destroy);
	window_configure(window);
}

int xdg_decoration_init(struct wl_display *display)
{
	static const struct zxdg_decoration_manager_v1_interface implementation = {
		resource_handle_destroy, get_decoration
	};
	static const struct resource_descriptor descriptor = {
		&zxdg_decoration_manager_v1_interface, &implementation, NULL, 0
	};

	return global_create(display, &descriptor, 1);
}
