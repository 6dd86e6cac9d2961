#include "tools/framepace-wayland/scene/scene.h"

#include "protocol/util/time_units.h"
#include "tools/framepace-wayland/protocols/output.h"
#include "tools/framepace-wayland/protocols/xdg_shell.h"
#include "tools/framepace-wayland/scene/cursor.h"
#include "tools/framepace-wayland/util/list.h"
#include "tools/framepace-wayland/util/region.h"

#include <math.h>

static const struct base_plane *base_plane;
static struct wl_list surfaces;

static void handle_output_bind(struct wl_listener *listener, void *output)
{
	struct wl_client *client = wl_resource_get_client(output);
	struct surface *surface;

	wl_list_for_each(surface, &surfaces, scene_link)
		if (surface->has_entered_output &&
		    wl_resource_get_client(surface->resource) == client)
			wl_surface_send_enter(surface->resource, output);
}

void scene_init(const struct base_plane *plane)
{
	static struct wl_listener output_bind = { .notify = handle_output_bind };

	base_plane = plane;
	wl_list_init(&surfaces);
	output_add_bind_listener(&output_bind);
}

struct wl_list *scene_get_surfaces(void)
{
	return &surfaces;
}

/* Puts `surface` and its subsurfaces on top of the list. */
static void add_surface_tree(struct surface *surface, int32_t x, int32_t y)
{
	struct stack_entry *entry;

	if (!surface->content.buffer)
		return;
	surface->x = x;
	surface->y = y;
	surface->is_visible = true;
	wl_list_for_each(entry, &surface->stack, link) {
		if (entry->surface != surface) {
			add_surface_tree(entry->surface, x + entry->x, y + entry->y);
			continue;
		}
		wl_list_remove(&surface->scene_link);
		wl_list_insert(surfaces.prev, &surface->scene_link);
	}
}

/* The default geometry excludes subsurfaces, so that a subsurface cannot move the window. */
static pixman_box32_t get_effective_geometry(const struct window *window)
{
	const struct surface_content *content = &window->surface->content;

	if (window->geometry.x2 > window->geometry.x1)
		return window->geometry;
	return (pixman_box32_t){ 0, 0, content->width, content->height };
}

static void add_windows(void)
{
	pixman_box32_t bounds = base_plane_get_bounds(base_plane);
	struct window *window;

	wl_list_for_each(window, xdg_shell_get_windows(), link) {
		if (window->state != WINDOW_MAPPED)
			continue;

		pixman_box32_t geometry = get_effective_geometry(window);
		if (window->role == WINDOW_ROLE_POPUP) {
			window->x = clamp_coordinate(window->parent->x + window->placement.x1);
			window->y = clamp_coordinate(window->parent->y + window->placement.y1);
		} else if (!window->has_fixed_position) {
			window->x = max64(bounds.x2 - (geometry.x2 - geometry.x1), 0) / 2;
			window->y = max64(bounds.y2 - (geometry.y2 - geometry.y1), 0) / 2;
		}
		add_surface_tree(window->surface, window->x - geometry.x1, window->y - geometry.y1);
	}
}

static void add_cursor(void)
{
	int32_t x, y;
	struct surface *surface = cursor_get_surface(&x, &y);

	if (surface)
		add_surface_tree(surface, x, y);
}

static void update_surface_output(struct surface *surface)
{
	struct wl_resource *output;

	if (surface->has_entered_output == surface->is_visible)
		return;
	surface->has_entered_output = surface->is_visible;
	for_each_client_resource(output, output_get_resources(),
	                         wl_resource_get_client(surface->resource))
	{
		if (surface->is_visible)
			wl_surface_send_enter(surface->resource, output);
		else
			wl_surface_send_leave(surface->resource, output);
	}
}

void scene_update(void)
{
	struct surface *surface, *next;

	wl_list_for_each(surface, &surfaces, scene_link)
		surface->is_visible = false;
	add_windows();
	add_cursor();
	wl_list_for_each_safe(surface, next, &surfaces, scene_link) {
		update_surface_output(surface);
		if (!surface->is_visible)
			list_unlink(&surface->scene_link);
	}
}

struct surface *scene_pick_surface(double x, double y)
{
	struct surface *surface;

	wl_list_for_each_reverse(surface, &surfaces, scene_link) {
		int local_x = floor(x) - surface->x, local_y = floor(y) - surface->y;

		if (local_x >= 0 && local_y >= 0 && local_x < surface->content.width &&
		    local_y < surface->content.height && window_from_surface(surface) &&
		    pixman_region32_contains_point(&surface->current.input, local_x, local_y, NULL))
			return surface;
	}
	return NULL;
}
