#include "tools/framepace-wayland/protocols/xdg_shell.h"

#include "tools/framepace-wayland/util/list.h"
#include "tools/framepace-wayland/util/region.h"

#include <stdlib.h>
#include <xdg-shell-server.h>

struct wm_base {
	bool is_ping_pending;
};

static struct wl_display *display;
static const struct base_plane *base_plane;
static struct wl_list windows;
static struct wl_signal unmap_signal;

void xdg_shell_add_unmap_listener(struct wl_listener *listener)
{
	wl_signal_add(&unmap_signal, listener);
}

struct wl_list *xdg_shell_get_windows(void)
{
	return &windows;
}

static void send_toplevel_configure(struct window *window)
{
	/*
	 * An unmapped window gets size 0x0, because mpv ignores a size in the initial configure.
	 * So does a dialog, which is a toplevel with a parent.
	 */
	bool fills_plane =
		window->is_fullscreen || (window->state == WINDOW_MAPPED && !window->parent);
	pixman_box32_t size =
		fills_plane ? base_plane_get_bounds(base_plane) : (pixman_box32_t){ 0 };
	uint32_t states[2];
	size_t count = 0;

	if (fills_plane)
		states[count++] = window->is_fullscreen ? XDG_TOPLEVEL_STATE_FULLSCREEN
		                                        : XDG_TOPLEVEL_STATE_MAXIMIZED;
	if (window->is_activated)
		states[count++] = XDG_TOPLEVEL_STATE_ACTIVATED;
	xdg_toplevel_send_configure(
		window->role_resource, size.x2, size.y2,
		&(struct wl_array){ .size = count * sizeof(states[0]), .data = states });
}

static void send_popup_configure(struct window *window)
{
	pixman_box32_t bounds = base_plane_get_bounds(base_plane), *box = &window->placement;
	int32_t x = window->parent->x, y = window->parent->y;

	*box = positioner_get_geometry(&window->positioner,
	                               (pixman_box32_t){ -x, -y, bounds.x2 - x, bounds.y2 - y });
	xdg_popup_send_configure(window->role_resource, box->x1, box->y1, box->x2 - box->x1,
	                         box->y2 - box->y1);
}

void window_configure(struct window *window)
{
	if (window->state != WINDOW_CONFIGURED && window->state != WINDOW_MAPPED)
		return;
	wl_signal_emit(&window->configure_signal, window);
	if (window->role == WINDOW_ROLE_TOPLEVEL)
		send_toplevel_configure(window);
	else
		send_popup_configure(window);
	xdg_surface_send_configure(window->resource, wl_display_next_serial(display));
}

void xdg_shell_configure_toplevels(void)
{
	struct window *window;

	wl_list_for_each(window, &windows, link)
		if (window->role == WINDOW_ROLE_TOPLEVEL)
			window_configure(window);
}

static bool is_mapped_toplevel(const struct window *window)
{
	return window->state == WINDOW_MAPPED && window->role == WINDOW_ROLE_TOPLEVEL;
}

static struct window *find_top_toplevel(void)
{
	struct window *window;

	wl_list_for_each_reverse(window, &windows, link)
		if (is_mapped_toplevel(window))
			return window;
	return NULL;
}

struct window *xdg_shell_get_focused_window(void)
{
	struct window *window;

	wl_list_for_each_reverse(window, &windows, link)
		if (is_mapped_toplevel(window) ||
		    (window->state == WINDOW_MAPPED && window->has_grab))
			return window;
	return NULL;
}

void xdg_shell_update_activation(void)
{
	struct window *top = find_top_toplevel(), *window;

	wl_list_for_each(window, &windows, link)
		if (is_mapped_toplevel(window) && window->is_activated != (window == top)) {
			window->is_activated = window == top;
			window_configure(window);
		}
}

static struct wm_base *find_top_wm_base(void)
{
	struct window *top = find_top_toplevel();

	return top && top->wm_base ? wl_resource_get_user_data(top->wm_base) : NULL;
}

bool xdg_shell_is_ping_pending(void)
{
	const struct wm_base *wm_base = find_top_wm_base();

	return wm_base && wm_base->is_ping_pending;
}

bool xdg_shell_send_ping(void)
{
	struct wm_base *wm_base = find_top_wm_base();

	if (!wm_base || wm_base->is_ping_pending)
		return false;
	wm_base->is_ping_pending = true;
	xdg_wm_base_send_ping(find_top_toplevel()->wm_base, wl_display_next_serial(display));
	return true;
}

static void dismiss_popup(struct window *window);

static void unmap_window(struct window *window)
{
	struct window *child;

	if (window->state == WINDOW_MAPPED)
		window->state = WINDOW_CONFIGURED;
	wl_signal_emit(&unmap_signal, window->surface);
	wl_list_for_each_reverse(child, &windows, link)
		if (child->parent == window && child->role == WINDOW_ROLE_TOPLEVEL)
			child->parent = NULL;
		else if (child->parent == window)
			dismiss_popup(child);
	compositor_schedule_repaint();
}

static void dismiss_popup(struct window *window)
{
	if (window->state == WINDOW_DISMISSED)
		return;
	window->state = WINDOW_DISMISSED;
	window->has_grab = false;
	window->parent = NULL;
	unmap_window(window);
	xdg_popup_send_popup_done(window->role_resource);
}

void xdg_shell_dismiss_other_grabs(struct surface *pressed_surface)
{
	struct wl_client *client =
		pressed_surface ? wl_resource_get_client(pressed_surface->resource) : NULL;
	struct window *window;

	wl_list_for_each_reverse(window, &windows, link)
		if (window->has_grab && wl_resource_get_client(window->resource) != client)
			dismiss_popup(window);
}

static void map_window(struct window *window)
{
	if (window->role == WINDOW_ROLE_POPUP && window->parent->state != WINDOW_MAPPED) {
		dismiss_popup(window);
		return;
	}
	if (window->role == WINDOW_ROLE_TOPLEVEL)
		xdg_shell_dismiss_other_grabs(NULL);
	window->state = WINDOW_MAPPED;
	wl_list_remove(&window->link);
	wl_list_insert(windows.prev, &window->link);
}

static void handle_surface_commit(struct surface *surface)
{
	struct window *window = surface->role_object;

	window->geometry = window->pending_geometry;
	if (window->state == WINDOW_DISMISSED)
		return;
	if (!surface->content.buffer && window->state == WINDOW_MAPPED) {
		unmap_window(window);
		window->state = WINDOW_UNCONFIGURED;
		return;
	}
	if (window->state == WINDOW_UNCONFIGURED) {
		window->state = WINDOW_CONFIGURED;
		window->is_activated = false;
		window_configure(window);
	}
	/* A buffer before ack_configure violates the protocol, but some clients send one. */
	if (surface->content.buffer && window->state != WINDOW_MAPPED)
		map_window(window);
}

static const struct surface_role surface_roles[] = {
	[WINDOW_ROLE_TOPLEVEL] = { .name = "xdg_toplevel", .commit = handle_surface_commit },
	[WINDOW_ROLE_POPUP] = { .name = "xdg_popup", .commit = handle_surface_commit },
};

static bool has_window_role(const struct surface *surface)
{
	return surface->role && surface->role->commit == handle_surface_commit;
}

struct window *window_from_surface(struct surface *surface)
{
	while (surface->parent)
		surface = surface->parent;
	return has_window_role(surface) ? surface->role_object : NULL;
}

/* Creates the xdg_toplevel or xdg_popup. On failure, posts an error and returns false. */
static bool create_role(struct window *window, enum window_role role,
                        const struct resource_descriptor *descriptor, uint32_t id)
{
	if (window->role_resource || !window->surface || !window->wm_base) {
		wl_resource_post_error(window->resource, XDG_SURFACE_ERROR_ALREADY_CONSTRUCTED,
		                       "the xdg_surface already has a role object, or its "
		                       "wl_surface or xdg_wm_base was destroyed");
		return false;
	}
	window->role_resource = resource_create(window->resource, descriptor, id);
	if (!window->role_resource)
		return false;
	wl_resource_set_user_data(window->role_resource, window);
	if (!surface_set_role(window->surface, &surface_roles[role], window, window->wm_base,
	                      XDG_WM_BASE_ERROR_ROLE))
		return false;
	window->role = role;
	list_unlink(&window->surface_attach.link);
	return true;
}

static void destroy_role(struct wl_resource *role_resource)
{
	struct window *window = role_resource ? wl_resource_get_user_data(role_resource) : NULL;

	if (!window)
		return;
	unmap_window(window);
	wl_resource_set_user_data(role_resource, NULL);
	wl_signal_emit(&window->role_destroy_signal, window);
	if (window->surface && window->surface->role_object == window)
		window->surface->role_object = NULL;
	window->role_resource = NULL;
	window->role = WINDOW_ROLE_NONE;
	window->state = WINDOW_UNCONFIGURED;
	window->parent = NULL;
	window->has_grab = window->is_fullscreen = false;
}

/* The protocol requires a configure event in reply, even though the state does not change. */
static void handle_state_request(struct wl_client *client, struct wl_resource *resource)
{
	struct window *window = wl_resource_get_user_data(resource);

	if (window)
		window_configure(window);
}

/* Returns the child of `ancestor` in the parent chain that starts at `window`, or NULL. */
static struct window *find_child_in_chain(struct window *window, const struct window *ancestor)
{
	while (window && window->parent != ancestor)
		window = window->parent;
	return window;
}

static void set_parent(struct wl_client *client, struct wl_resource *resource,
                       struct wl_resource *parent_resource)
{
	struct window *window = wl_resource_get_user_data(resource);
	struct window *parent = parent_resource ? wl_resource_get_user_data(parent_resource) : NULL;

	if (!window || window->parent == parent)
		return;

	struct window *child = find_child_in_chain(parent, window);
	if (parent == window || (child && window->state == WINDOW_MAPPED)) {
		wl_resource_post_error(resource, XDG_TOPLEVEL_ERROR_INVALID_PARENT,
		                       "the parent is the toplevel itself or a descendant of it");
		return;
	}
	/* In xdg-shell an unmapped toplevel has no children, so this cycle is not an error. */
	if (child)
		child->parent = NULL;
	window->parent = parent;
	window_configure(window);
}

static void update_fullscreen(struct window *window, bool fullscreen)
{
	if (!window)
		return;
	window->is_fullscreen = fullscreen;
	window_configure(window);
}

static void set_fullscreen(struct wl_client *client, struct wl_resource *resource,
                           struct wl_resource *output)
{
	update_fullscreen(wl_resource_get_user_data(resource), true);
}

static void unset_fullscreen(struct wl_client *client, struct wl_resource *resource)
{
	update_fullscreen(wl_resource_get_user_data(resource), false);
}

static void ignore_request(struct wl_client *client, struct wl_resource *resource)
{
}

static void ignore_text(struct wl_client *client, struct wl_resource *resource, const char *text)
{
}

static void ignore_size(struct wl_client *client, struct wl_resource *resource, int32_t width,
                        int32_t height)
{
}

static void ignore_menu(struct wl_client *client, struct wl_resource *resource,
                        struct wl_resource *seat, uint32_t serial, int32_t x, int32_t y)
{
}

static void ignore_move(struct wl_client *client, struct wl_resource *resource,
                        struct wl_resource *seat, uint32_t serial)
{
}

static void ignore_resize(struct wl_client *client, struct wl_resource *resource,
                          struct wl_resource *seat, uint32_t serial, uint32_t edges)
{
}

static void get_toplevel(struct wl_client *client, struct wl_resource *xdg_surface, uint32_t id)
{
	static const struct xdg_toplevel_interface implementation = {
		.destroy = resource_handle_destroy,
		.set_parent = set_parent,
		.set_title = ignore_text,
		.set_app_id = ignore_text,
		.show_window_menu = ignore_menu,
		.move = ignore_move,
		.resize = ignore_resize,
		.set_max_size = ignore_size,
		.set_min_size = ignore_size,
		.set_maximized = handle_state_request,
		.unset_maximized = handle_state_request,
		.set_fullscreen = set_fullscreen,
		.unset_fullscreen = unset_fullscreen,
		.set_minimized = ignore_request,
	};
	static const struct resource_descriptor descriptor = { &xdg_toplevel_interface,
		                                               &implementation, destroy_role, 0 };

	create_role(wl_resource_get_user_data(xdg_surface), WINDOW_ROLE_TOPLEVEL, &descriptor, id);
}

static void handle_grab(struct wl_client *client, struct wl_resource *resource,
                        struct wl_resource *seat, uint32_t serial)
{
	struct window *window = wl_resource_get_user_data(resource);

	if (window && window->state == WINDOW_MAPPED)
		wl_resource_post_error(resource, XDG_POPUP_ERROR_INVALID_GRAB,
		                       "a popup must grab before it is mapped");
	else if (window)
		window->has_grab = window->state != WINDOW_DISMISSED;
}

static bool set_positioner(struct window *window, struct wl_resource *positioner_resource)
{
	const struct positioner *positioner = wl_resource_get_user_data(positioner_resource);

	if (positioner->size[0] && positioner->has_anchor) {
		window->positioner = *positioner;
		return true;
	}
	wl_resource_post_error(window->wm_base ? window->wm_base : positioner_resource,
	                       XDG_WM_BASE_ERROR_INVALID_POSITIONER,
	                       "a positioner needs a size and an anchor rectangle");
	return false;
}

static void handle_reposition(struct wl_client *client, struct wl_resource *resource,
                              struct wl_resource *positioner, uint32_t token)
{
	struct window *window = wl_resource_get_user_data(resource);

	if (!window || window->state == WINDOW_DISMISSED || !set_positioner(window, positioner))
		return;
	xdg_popup_send_repositioned(resource, token);
	window_configure(window);
}

static void get_popup(struct wl_client *client, struct wl_resource *xdg_surface, uint32_t id,
                      struct wl_resource *parent_resource, struct wl_resource *positioner)
{
	static const struct xdg_popup_interface implementation = { resource_handle_destroy,
		                                                   handle_grab, handle_reposition };
	static const struct resource_descriptor descriptor = { &xdg_popup_interface,
		                                               &implementation, destroy_role, 0 };
	struct window *window = wl_resource_get_user_data(xdg_surface);
	struct window *parent = parent_resource ? wl_resource_get_user_data(parent_resource) : NULL;
	/* `parent` must already have a role, so the parent chain cannot form a cycle. */
	bool has_parent = parent && parent->role != WINDOW_ROLE_NONE;

	if (!create_role(window, WINDOW_ROLE_POPUP, &descriptor, id))
		return;
	if (has_parent && set_positioner(window, positioner)) {
		window->parent = parent;
		return;
	}
	dismiss_popup(window);
	if (!has_parent)
		wl_resource_post_error(window->wm_base, XDG_WM_BASE_ERROR_INVALID_POPUP_PARENT,
		                       "a popup's parent must be a toplevel or another popup");
}

/* Registered only until the window first gets a role. */
static void handle_surface_attach(struct wl_listener *listener, void *buffer)
{
	struct window *window = wl_container_of(listener, window, surface_attach);

	wl_resource_post_error(window->resource, XDG_SURFACE_ERROR_UNCONFIGURED_BUFFER,
	                       "a buffer was attached before get_toplevel or get_popup");
}

static void handle_surface_destroy(struct wl_listener *listener, void *surface)
{
	struct window *window = wl_container_of(listener, window, surface_destroy);

	destroy_role(window->role_resource);
	list_unlink(&listener->link);
	list_unlink(&window->surface_attach.link);
	window->surface = NULL;
}

static void destroy_window(struct wl_resource *resource)
{
	struct window *window = wl_resource_get_user_data(resource);

	handle_surface_destroy(&window->surface_destroy, NULL);
	unmap_window(window);
	wl_list_remove(&window->link);
	free(window);
}

static void set_window_geometry(struct wl_client *client, struct wl_resource *resource, int32_t x,
                                int32_t y, int32_t width, int32_t height)
{
	struct window *window = wl_resource_get_user_data(resource);

	if (width < 1 || height < 1)
		wl_resource_post_error(resource, XDG_SURFACE_ERROR_INVALID_SIZE,
		                       "window geometry width %d and height %d must be positive",
		                       width, height);
	else
		window->pending_geometry = box_from_request(x, y, width, height);
}

/* Serials are not tracked: each buffer is shown at the size that it has. */
static void ack_configure(struct wl_client *client, struct wl_resource *resource, uint32_t serial)
{
}

static void get_xdg_surface(struct wl_client *client, struct wl_resource *wm_base, uint32_t id,
                            struct wl_resource *surface_resource)
{
	static const struct xdg_surface_interface implementation = {
		resource_handle_destroy, get_toplevel, get_popup, set_window_geometry, ack_configure
	};
	static const struct resource_descriptor descriptor = { &xdg_surface_interface,
		                                               &implementation, destroy_window,
		                                               sizeof(struct window) };
	struct surface *surface = wl_resource_get_user_data(surface_resource);
	struct wl_resource *resource;

	if ((surface->role && !has_window_role(surface)) ||
	    wl_signal_get(&surface->destroy_signal, handle_surface_destroy)) {
		wl_resource_post_error(wm_base, XDG_WM_BASE_ERROR_ROLE,
		                       "the surface already has a role or an xdg_surface");
	} else if (surface->pending.buffer || surface->current.buffer) {
		wl_resource_post_error(wm_base, XDG_WM_BASE_ERROR_INVALID_SURFACE_STATE,
		                       "the surface already has a buffer");
	} else if ((resource = resource_create(wm_base, &descriptor, id))) {
		struct window *window = wl_resource_get_user_data(resource);

		window->resource = resource;
		window->wm_base = wm_base;
		window->surface = surface;
		wl_signal_init(&window->configure_signal);
		wl_signal_init(&window->role_destroy_signal);
		window->surface_attach.notify = handle_surface_attach;
		wl_signal_add(&surface->attach_signal, &window->surface_attach);
		window->surface_destroy.notify = handle_surface_destroy;
		wl_signal_add(&surface->destroy_signal, &window->surface_destroy);
		wl_list_insert(windows.prev, &window->link);
	}
}

static void handle_pong(struct wl_client *client, struct wl_resource *resource, uint32_t serial)
{
	((struct wm_base *)wl_resource_get_user_data(resource))->is_ping_pending = false;
}

static void destroy_wm_base(struct wl_resource *resource)
{
	struct window *window;

	wl_list_for_each(window, &windows, link)
		if (window->wm_base == resource)
			window->wm_base = NULL;
	resource_free_data(resource);
}

int xdg_shell_init(struct wl_display *wayland_display, const struct base_plane *plane)
{
	static const struct xdg_wm_base_interface implementation = { resource_handle_destroy,
		                                                     positioner_create,
		                                                     get_xdg_surface, handle_pong };
	static const struct resource_descriptor descriptor = { &xdg_wm_base_interface,
		                                               &implementation, destroy_wm_base,
		                                               sizeof(struct wm_base) };

	display = wayland_display;
	base_plane = plane;
	wl_list_init(&windows);
	wl_signal_init(&unmap_signal);
	return global_create(display, &descriptor, 3);
}
