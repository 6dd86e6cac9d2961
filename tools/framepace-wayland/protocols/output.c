#include "tools/framepace-wayland/protocols/output.h"

#include "tools/framepace-wayland/util/resource.h"

#include <math.h>

static const struct base_plane *base_plane;
static struct wl_signal bind_signal;
static struct wl_list resources;

struct wl_list *output_get_resources(void)
{
	return &resources;
}

void output_add_bind_listener(struct wl_listener *listener)
{
	wl_signal_add(&bind_signal, listener);
}

static void send_mode(struct wl_resource *resource)
{
	const struct fpx_plane_info *info = &base_plane->info;
	double rate_hz = (double)info->nominal_numerator / (double)info->nominal_denominator;

	wl_output_send_mode(resource, WL_OUTPUT_MODE_CURRENT | WL_OUTPUT_MODE_PREFERRED,
	                    info->rectangle.width, info->rectangle.height, lround(rate_hz * 1000));
	if (wl_resource_get_version(resource) >= WL_OUTPUT_DONE_SINCE_VERSION)
		wl_output_send_done(resource);
}

void output_broadcast_mode(void)
{
	struct wl_resource *resource;

	wl_resource_for_each(resource, &resources)
		send_mode(resource);
}

static void bind_output(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
	static const struct wl_output_interface implementation = { resource_handle_destroy };
	static const struct resource_descriptor descriptor = { &wl_output_interface,
		                                               &implementation, resource_unlink,
		                                               0 };
	struct wl_resource *resource = resource_bind(client, &descriptor, version, id);

	if (!resource)
		return;
	wl_list_insert(&resources, wl_resource_get_link(resource));
	wl_output_send_geometry(resource, 0, 0, 0, 0, WL_OUTPUT_SUBPIXEL_UNKNOWN, "framepace",
	                        base_plane->info.output, WL_OUTPUT_TRANSFORM_NORMAL);
	if (version >= WL_OUTPUT_SCALE_SINCE_VERSION)
		wl_output_send_scale(resource, 1);
	if (version >= WL_OUTPUT_NAME_SINCE_VERSION)
		wl_output_send_name(resource, base_plane->info.output);
	send_mode(resource);
	wl_signal_emit(&bind_signal, resource);
}

int output_init(struct wl_display *display, const struct base_plane *plane)
{
	base_plane = plane;
	wl_list_init(&resources);
	wl_signal_init(&bind_signal);
	return global_create_with_bind(display, &wl_output_interface, 4, bind_output);
}
