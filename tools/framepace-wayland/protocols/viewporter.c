#include "tools/framepace-wayland/protocols/viewporter.h"

#include "protocol/util/rect.h"
#include "tools/framepace-wayland/protocols/compositor.h"
#include "tools/framepace-wayland/util/quota.h"

#include <viewporter-server.h>

struct viewport {
	struct wl_resource *resource;
	struct surface *surface; /* NULL once the surface is destroyed */
	struct wl_listener invalid_content, surface_destroy;
};

static void handle_invalid_content(struct wl_listener *listener, void *data)
{
	struct viewport *viewport = wl_container_of(listener, viewport, invalid_content);
	const enum content_status *status = data;

	if (*status == CONTENT_SOURCE_OUT_OF_BUFFER)
		wl_resource_post_error(viewport->resource, WP_VIEWPORT_ERROR_OUT_OF_BUFFER,
		                       "the source rectangle extends outside the buffer");
	else
		wl_resource_post_error(
			viewport->resource, WP_VIEWPORT_ERROR_BAD_SIZE,
			"the source size must be an integer if no destination is set");
}

static void detach_viewport(struct viewport *viewport)
{
	wl_list_remove(&viewport->invalid_content.link);
	wl_list_remove(&viewport->surface_destroy.link);
	viewport->surface = NULL;
}

static void handle_surface_destroy(struct wl_listener *listener, void *surface)
{
	struct viewport *viewport = wl_container_of(listener, viewport, surface_destroy);

	detach_viewport(viewport);
}

/* Returns the pending state for the request to modify, or posts an error and returns NULL. */
static struct buffer_viewport *validate_request(struct wl_resource *resource, bool valid)
{
	const struct viewport *viewport = wl_resource_get_user_data(resource);
	struct surface *surface = viewport->surface;

	if (!surface)
		wl_resource_post_error(resource, WP_VIEWPORT_ERROR_NO_SURFACE,
		                       "the viewport's wl_surface was destroyed");
	else if (!valid)
		wl_resource_post_error(resource, WP_VIEWPORT_ERROR_BAD_VALUE,
		                       "width and height must be positive and x and y not "
		                       "negative, or all must be -1");
	return surface && valid ? &surface->pending.viewport : NULL;
}

static void set_source(struct wl_client *client, struct wl_resource *resource, wl_fixed_t x,
                       wl_fixed_t y, wl_fixed_t width, wl_fixed_t height)
{
	struct source_box box = { wl_fixed_to_double(x), wl_fixed_to_double(y),
		                  wl_fixed_to_double(width), wl_fixed_to_double(height) };
	bool unset = box.x == -1 && box.y == -1 && box.width == -1 && box.height == -1;
	struct buffer_viewport *pending =
		validate_request(resource, unset || (x >= 0 && y >= 0 && width > 0 && height > 0));

	if (pending)
		pending->source = unset ? (struct source_box){ 0 } : box;
}

static void set_destination(struct wl_client *client, struct wl_resource *resource, int32_t width,
                            int32_t height)
{
	bool unset = width == -1 && height == -1;
	struct buffer_viewport *pending =
		validate_request(resource, unset || (width > 0 && height > 0));

	if (width > MAX_BUFFER_SIDE || height > MAX_BUFFER_SIDE) {
		quota_post_error(client, MAX_BUFFER_SIDE, "pixels on a surface's side");
	} else if (pending) {
		pending->width = unset ? 0 : width;
		pending->height = unset ? 0 : height;
	}
}

static void destroy_viewport(struct wl_resource *resource)
{
	struct viewport *viewport = wl_resource_get_user_data(resource);

	if (viewport->surface) {
		struct buffer_viewport *pending = &viewport->surface->pending.viewport;

		pending->source = (struct source_box){ 0 };
		pending->width = pending->height = 0;
		detach_viewport(viewport);
	}
	resource_free_data(resource);
}

static void get_viewport(struct wl_client *client, struct wl_resource *viewporter, uint32_t id,
                         struct wl_resource *surface_resource)
{
	static const struct wp_viewport_interface implementation = { resource_handle_destroy,
		                                                     set_source, set_destination };
	static const struct resource_descriptor descriptor = { &wp_viewport_interface,
		                                               &implementation, destroy_viewport,
		                                               sizeof(struct viewport) };
	struct surface *surface = wl_resource_get_user_data(surface_resource);

	if (wl_signal_get(&surface->destroy_signal, handle_surface_destroy)) {
		wl_resource_post_error(viewporter, WP_VIEWPORTER_ERROR_VIEWPORT_EXISTS,
		                       "the surface already has a wp_viewport");
		return;
	}

	struct wl_resource *resource = resource_create(viewporter, &descriptor, id);
	if (!resource)
		return;

	struct viewport *viewport = wl_resource_get_user_data(resource);
	viewport->resource = resource;
	viewport->surface = surface;
	viewport->invalid_content.notify = handle_invalid_content;
	viewport->surface_destroy.notify = handle_surface_destroy;
	wl_signal_add(&surface->invalid_content_signal, &viewport->invalid_content);
	wl_signal_add(&surface->destroy_signal, &viewport->surface_destroy);
}

int viewporter_init(struct wl_display *display)
{
	static const struct wp_viewporter_interface implementation = { resource_handle_destroy,
		                                                       get_viewport };
	static const struct resource_descriptor descriptor = { &wp_viewporter_interface,
		                                               &implementation, NULL, 0 };

	return global_create(display, &descriptor, 1);
}
