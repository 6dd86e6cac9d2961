#include "tools/framepace-wayland/protocols/linux_dmabuf.h"

#include "protocol/util/time_units.h"
#include "protocol/wire/formats.h"
#include "tools/framepace-wayland/util/quota.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <linux-dmabuf-unstable-v1-server.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FORMATS 64

struct params {
	struct fpx_dmabuf dmabuf;
	uint32_t plane_mask; /* bit i is set if dmabuf.views[i] was added */
	bool is_used;
};

/* The layout that zwp_linux_dmabuf_feedback_v1.format_table specifies. */
struct format_table_entry {
	uint32_t format, padding;
	uint64_t modifier;
};

static struct format_table_entry format_table[MAX_FORMATS];
static size_t format_count;
static dev_t render_device;
static struct wl_signal import_signal;

void linux_dmabuf_add_import_listener(struct wl_listener *listener)
{
	wl_signal_add(&import_signal, listener);
}

static void destroy_params(struct wl_resource *resource)
{
	struct params *params = wl_resource_get_user_data(resource);

	for (int i = 0; i < FPX_MAX_VIEWS; i++)
		if (params->plane_mask & 1u << i)
			dmabuf_close_plane(wl_resource_get_client(resource),
			                   &params->dmabuf.views[i]);
	free(params);
}

#define POST_PARAMS_ERROR(resource, error, ...)                                                    \
	wl_resource_post_error(resource, ZWP_LINUX_BUFFER_PARAMS_V1_ERROR_##error, __VA_ARGS__)

static void handle_add(struct wl_client *client, struct wl_resource *resource, int32_t fd,
                       uint32_t index, uint32_t offset, uint32_t stride, uint32_t modifier_high,
                       uint32_t modifier_low)
{
	struct params *params = wl_resource_get_user_data(resource);
	uint64_t modifier = (uint64_t)modifier_high << 32 | modifier_low;

	if (params->is_used) {
		POST_PARAMS_ERROR(resource, ALREADY_USED,
		                  "params were already used to create a buffer");
	} else if (index >= FPX_MAX_VIEWS) {
		POST_PARAMS_ERROR(resource, PLANE_IDX, "plane_idx is %u; expected less than %d",
		                  index, FPX_MAX_VIEWS);
	} else if (params->plane_mask & 1u << index) {
		POST_PARAMS_ERROR(resource, PLANE_SET, "plane %u was already added", index);
	} else if (params->plane_mask && modifier != params->dmabuf.modifier) {
		POST_PARAMS_ERROR(resource, INVALID_FORMAT,
		                  "modifier 0x%" PRIx64
		                  " differs from the other planes' 0x%" PRIx64,
		                  modifier, params->dmabuf.modifier);
	} else if (quota_charge(client, QUOTA_DMABUF_FDS, 1)) {
		params->plane_mask |= 1u << index;
		params->dmabuf.modifier = modifier;
		params->dmabuf.views[index] = (struct fpx_view){ fd, offset, stride };
		return;
	}
	close(fd);
}

static bool consume_params(struct wl_resource *resource, int32_t width, int32_t height,
                           uint32_t format)
{
	struct params *params = wl_resource_get_user_data(resource);

	if (params->is_used) {
		POST_PARAMS_ERROR(resource, ALREADY_USED,
		                  "params were already used to create a buffer");
	} else if (!params->plane_mask || params->plane_mask & (params->plane_mask + 1)) {
		POST_PARAMS_ERROR(resource, INCOMPLETE,
		                  "a plane is missing; the mask of added planes is 0x%x",
		                  params->plane_mask);
	} else if (width < 1 || height < 1) {
		POST_PARAMS_ERROR(resource, INVALID_DIMENSIONS,
		                  "width %d and height %d must be positive", width, height);
	} else {
		params->is_used = true;
		params->dmabuf.size = sizeof(params->dmabuf);
		params->dmabuf.width = width;
		params->dmabuf.height = height;
		params->dmabuf.format = format;
		params->dmabuf.view_count = __builtin_popcount(params->plane_mask);
		return true;
	}
	return false;
}

/* An `id` of 0 means the `create` request, whose result is sent as an event. */
static void handle_create_immed(struct wl_client *client, struct wl_resource *resource, uint32_t id,
                                int32_t width, int32_t height, uint32_t fourcc, uint32_t flags)
{
	static const struct wl_buffer_interface implementation = {
		.destroy = resource_handle_destroy
	};
	static const struct resource_descriptor descriptor = { &wl_buffer_interface,
		                                               &implementation, NULL, 0 };
	struct params *params = wl_resource_get_user_data(resource);
	const struct format *format = format_find(fourcc);

	if (!consume_params(resource, width, height, fourcc))
		return;

	struct wl_resource *buffer_resource = resource_bind(client, &descriptor, 1, id);
	struct buffer *buffer = buffer_resource ? buffer_create(buffer_resource) : NULL;
	if (!buffer)
		return;
	buffer->width = width;
	buffer->height = height;
	buffer->is_opaque = format && !format->has_alpha;
	buffer->dmabuf = params->dmabuf;
	params->plane_mask = 0;

	struct dmabuf_import_event import = { buffer, -ENOTSUP };
	if (!flags)
		wl_signal_emit(&import_signal, &import);
	if (!import.error) {
		if (!id)
			zwp_linux_buffer_params_v1_send_created(resource, buffer_resource);
		return;
	}
	if (id)
		POST_PARAMS_ERROR(
			resource, INVALID_WL_BUFFER, "%s",
			flags ? "flags must be 0: y_invert and interlaced are not supported"
			      : fpx_last_error());
	else
		zwp_linux_buffer_params_v1_send_failed(resource);
	wl_resource_destroy(buffer_resource);
}

static void handle_create(struct wl_client *client, struct wl_resource *resource, int32_t width,
                          int32_t height, uint32_t format, uint32_t flags)
{
	handle_create_immed(client, resource, 0, width, height, format, flags);
}

static void create_params(struct wl_client *client, struct wl_resource *resource, uint32_t id)
{
	static const struct zwp_linux_buffer_params_v1_interface implementation = {
		.destroy = resource_handle_destroy,
		.add = handle_add,
		.create = handle_create,
		.create_immed = handle_create_immed
	};
	static const struct resource_descriptor descriptor = {
		&zwp_linux_buffer_params_v1_interface, &implementation, destroy_params,
		sizeof(struct params)
	};

	resource_create(resource, &descriptor, id);
}

static void get_default_feedback(struct wl_client *client, struct wl_resource *resource,
                                 uint32_t id)
{
	static const struct zwp_linux_dmabuf_feedback_v1_interface implementation = {
		resource_handle_destroy
	};
	static const struct resource_descriptor descriptor = {
		&zwp_linux_dmabuf_feedback_v1_interface, &implementation, NULL, 0
	};
	struct wl_resource *feedback = resource_create(resource, &descriptor, id);
	uint16_t index_values[MAX_FORMATS];
	struct wl_array indices = { .size = format_count * sizeof(index_values[0]),
		                    .data = index_values };
	struct wl_array device = { .size = sizeof(render_device), .data = &render_device };

	if (!feedback ||
	    !resource_send_memfd(feedback, zwp_linux_dmabuf_feedback_v1_send_format_table,
	                         format_table, format_count * sizeof(format_table[0])))
		return;
	for (size_t i = 0; i < format_count; i++)
		index_values[i] = i;
	zwp_linux_dmabuf_feedback_v1_send_main_device(feedback, &device);
	zwp_linux_dmabuf_feedback_v1_send_tranche_target_device(feedback, &device);
	zwp_linux_dmabuf_feedback_v1_send_tranche_flags(feedback, 0);
	zwp_linux_dmabuf_feedback_v1_send_tranche_formats(feedback, &indices);
	zwp_linux_dmabuf_feedback_v1_send_tranche_done(feedback);
	zwp_linux_dmabuf_feedback_v1_send_done(feedback);
}

static void get_surface_feedback(struct wl_client *client, struct wl_resource *resource,
                                 uint32_t id, struct wl_resource *surface)
{
	get_default_feedback(client, resource, id);
}

static void bind_dmabuf(struct wl_client *client, void *data, uint32_t version, uint32_t id)
{
	static const struct zwp_linux_dmabuf_v1_interface implementation = {
		resource_handle_destroy, create_params, get_default_feedback, get_surface_feedback
	};
	static const struct resource_descriptor descriptor = { &zwp_linux_dmabuf_v1_interface,
		                                               &implementation, NULL, 0 };
	struct wl_resource *resource = resource_bind(client, &descriptor, version, id);

	if (!resource || version >= ZWP_LINUX_DMABUF_V1_GET_DEFAULT_FEEDBACK_SINCE_VERSION)
		return;
	for (size_t i = 0; i < format_count; i++) {
		zwp_linux_dmabuf_v1_send_format(resource, format_table[i].format);
		if (version >= ZWP_LINUX_DMABUF_V1_MODIFIER_SINCE_VERSION)
			zwp_linux_dmabuf_v1_send_modifier(resource, format_table[i].format,
			                                  format_table[i].modifier >> 32,
			                                  format_table[i].modifier);
	}
}

static dev_t find_render_device(const char *node)
{
	glob_t matches = { 0 };
	struct stat status = { 0 };

	if (!node && glob("/dev/dri/renderD*", 0, NULL, &matches) == 0)
		node = matches.gl_pathv[0];
	if (node)
		stat(node, &status);
	globfree(&matches);
	return status.st_rdev;
}

int linux_dmabuf_init(struct wl_display *display, struct fpx_plane *plane, const char *render_node)
{
	struct fpx_format formats[MAX_FORMATS];

	format_count = clamp64(fpx_plane_get_formats(plane, formats, MAX_FORMATS), 0, MAX_FORMATS);
	for (size_t i = 0; i < format_count; i++)
		format_table[i] =
			(struct format_table_entry){ formats[i].format, 0, formats[i].modifier };
	render_device = find_render_device(render_node);
	wl_signal_init(&import_signal);
	/* Version 4 requires a main_device. */
	return global_create_with_bind(display, &zwp_linux_dmabuf_v1_interface,
	                               render_device ? 4 : 3, bind_dmabuf);
}
