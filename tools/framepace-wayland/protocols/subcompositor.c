/* The user data of a wl_subsurface is its struct surface, or NULL once that is destroyed. */
#include "tools/framepace-wayland/protocols/subcompositor.h"

#include "tools/framepace-wayland/protocols/compositor.h"
#include "tools/framepace-wayland/util/region.h"

static void destroy_role(struct surface *surface)
{
	wl_resource_set_user_data(surface->role_object, NULL);
	surface->role_object = NULL;
	surface_detach_from_parent(surface);
}

static void destroy_subsurface(struct wl_resource *resource)
{
	struct surface *surface = wl_resource_get_user_data(resource);

	if (surface)
		destroy_role(surface);
}

static void set_position(struct wl_client *client, struct wl_resource *resource, int32_t x,
                         int32_t y)
{
	struct surface *surface = wl_resource_get_user_data(resource);

	if (!surface)
		return;
	surface->parent_entry.pending_x = clamp_coordinate(x);
	surface->parent_entry.pending_y = clamp_coordinate(y);
}

static void restack_subsurface(struct wl_resource *resource, struct wl_resource *surface_resource,
                               bool above)
{
	struct surface *surface = wl_resource_get_user_data(resource);
	struct surface *reference = wl_resource_get_user_data(surface_resource);

	if (!surface || !surface->parent)
		return;
	if (reference == surface ||
	    (reference != surface->parent && reference->parent != surface->parent)) {
		wl_resource_post_error(
			resource, WL_SUBSURFACE_ERROR_BAD_SURFACE,
			"the reference surface must be the subsurface's parent or a sibling");
		return;
	}

	struct stack_entry *reference_entry =
		reference == surface->parent ? &reference->self_entry : &reference->parent_entry;
	wl_list_remove(&surface->parent_entry.pending_link);
	wl_list_insert(above ? &reference_entry->pending_link : reference_entry->pending_link.prev,
	               &surface->parent_entry.pending_link);
}

static void place_above(struct wl_client *client, struct wl_resource *resource,
                        struct wl_resource *sibling)
{
	restack_subsurface(resource, sibling, true);
}

static void place_below(struct wl_client *client, struct wl_resource *resource,
                        struct wl_resource *sibling)
{
	restack_subsurface(resource, sibling, false);
}

static void set_synchronized(struct surface *surface, bool synchronized)
{
	if (!surface)
		return;
	surface->is_synchronized = synchronized;
	surface_apply_if_desynchronized(surface);
}

static void set_sync(struct wl_client *client, struct wl_resource *resource)
{
	set_synchronized(wl_resource_get_user_data(resource), true);
}

static void set_desync(struct wl_client *client, struct wl_resource *resource)
{
	set_synchronized(wl_resource_get_user_data(resource), false);
}

static void get_subsurface(struct wl_client *client, struct wl_resource *subcompositor, uint32_t id,
                           struct wl_resource *surface_resource,
                           struct wl_resource *parent_resource)
{
	static const struct wl_subsurface_interface implementation = { resource_handle_destroy,
		                                                       set_position,
		                                                       place_above,
		                                                       place_below,
		                                                       set_sync,
		                                                       set_desync };
	static const struct resource_descriptor descriptor = { &wl_subsurface_interface,
		                                               &implementation, destroy_subsurface,
		                                               0 };
	static const struct surface_role role = { .name = "wl_subsurface",
		                                  .destroy = destroy_role };
	struct surface *surface = wl_resource_get_user_data(surface_resource);
	struct surface *parent = wl_resource_get_user_data(parent_resource);
	const struct surface *ancestor = parent;

	while (ancestor != surface && ancestor->parent)
		ancestor = ancestor->parent;
	if (ancestor == surface) {
		wl_resource_post_error(subcompositor, WL_SUBCOMPOSITOR_ERROR_BAD_SURFACE,
		                       "a surface cannot be its own ancestor");
		return;
	}

	struct wl_resource *resource = resource_create(subcompositor, &descriptor, id);
	if (!resource || !surface_set_role(surface, &role, resource, subcompositor,
	                                   WL_SUBCOMPOSITOR_ERROR_BAD_SURFACE))
		return;
	wl_resource_set_user_data(resource, surface);
	surface->parent = parent;
	surface->is_synchronized = true;
	surface->parent_entry.pending_x = surface->parent_entry.pending_y = 0;
	wl_list_insert(parent->pending_stack.prev, &surface->parent_entry.pending_link);
}

int subcompositor_init(struct wl_display *display)
{
	static const struct wl_subcompositor_interface implementation = { resource_handle_destroy,
		                                                          get_subsurface };
	static const struct resource_descriptor descriptor = { &wl_subcompositor_interface,
		                                               &implementation, NULL, 0 };

	return global_create(display, &descriptor, 1);
}
