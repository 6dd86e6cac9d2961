/* xdg-shell without window management: each toplevel fills the plane, and the newest is on top. */
#pragma once

#include "tools/framepace-wayland/protocols/compositor.h"
#include "tools/framepace-wayland/protocols/xdg_positioner.h"
#include "tools/framepace-wayland/util/base_plane.h"

enum window_role {
	WINDOW_ROLE_NONE,
	WINDOW_ROLE_TOPLEVEL,
	WINDOW_ROLE_POPUP,
};

enum window_state {
	WINDOW_UNCONFIGURED, /* awaits the initial commit */
	WINDOW_CONFIGURED,   /* awaits a buffer */
	WINDOW_MAPPED,
	WINDOW_DISMISSED, /* a popup that was sent popup_done; it has no parent */
};

/* An xdg_surface with its xdg_toplevel or xdg_popup. */
struct window {
	struct wl_resource *resource;
	struct wl_resource *wm_base;       /* NULL once destroyed */
	struct wl_resource *role_resource; /* its user data is this window, or NULL once inert */
	struct surface *surface;           /* NULL once destroyed */
	struct wl_listener surface_attach, surface_destroy;
	struct wl_signal configure_signal; /* emitted at the start of each configure sequence */
	struct wl_signal role_destroy_signal;
	struct wl_list link; /* in z-order, bottom first */
	struct window *parent;

	enum window_role role;
	enum window_state state;
	pixman_box32_t geometry, pending_geometry; /* in surface coordinates; empty if never set */
	int32_t x, y;                              /* of the geometry, in plane coordinates */

	/* Toplevels only */
	bool is_fullscreen, is_activated;
	bool has_fixed_position; /* the scene keeps x and y instead of centering the window */

	/* Popups only */
	struct positioner positioner;
	pixman_box32_t placement; /* relative to the parent's geometry */
	bool has_grab;
};

int xdg_shell_init(struct wl_display *display, const struct base_plane *plane);

/* Notified when a window is unmapped, with its struct surface, which may be NULL. */
void xdg_shell_add_unmap_listener(struct wl_listener *listener);

/* Returns the list of struct window, linked by `link`. */
struct wl_list *xdg_shell_get_windows(void);

/* Returns the topmost mapped toplevel or grabbing popup, or NULL. */
struct window *xdg_shell_get_focused_window(void);
void xdg_shell_configure_toplevels(void);

/* Activates the topmost mapped toplevel, and deactivates the others. */
void xdg_shell_update_activation(void);

/* Dismisses the grabbing popups of all clients but that of pressed_surface, which may be NULL. */
void xdg_shell_dismiss_other_grabs(struct surface *pressed_surface);

/* Pings the topmost toplevel's client. Returns false if there is none or a ping is pending. */
bool xdg_shell_send_ping(void);
bool xdg_shell_is_ping_pending(void);

/* Returns the window that a surface or subsurface belongs to, or NULL. */
struct window *window_from_surface(struct surface *surface);

/* Sends a configure sequence, unless the window is unconfigured or dismissed. */
void window_configure(struct window *window);
