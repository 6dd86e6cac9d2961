#include "daemon/backend/kms/commit.h"

#include "protocol/util/system_clock.h"

_Static_assert(MAX_REQUEST_VALUES >= MAX_KMS_PLANES * PLANE_PROPERTY_COUNT,
               "a flip must fit in a request");

/* The primary plane is blended over black, where premultiplied ARGB and XRGB give equal colors. */
static uint32_t select_framebuffer(const struct buffer *buffer, int plane_index)
{
	return plane_index == PRIMARY_PLANE && buffer->opaque_framebuffer
	               ? buffer->opaque_framebuffer
	               : buffer->framebuffer;
}

/* Sets the first N elements of `values` and returns N. KMS_NO_VALUE leaves a property unchanged. */
static int get_plane_values(const struct kms_crtc *crtc, int plane_index,
                            const struct layer_state *layer, uint64_t values[PLANE_PROPERTY_COUNT])
{
	const struct kms_plane *plane = &crtc->planes[plane_index];

	values[PLANE_FB_ID] = layer->buffer ? select_framebuffer(layer->buffer, plane_index) : 0;
	values[PLANE_CRTC_ID] = layer->buffer ? crtc->id : 0;
	if (!layer->buffer)
		return PLANE_CRTC_ID + 1;

	values[PLANE_SRC_X] = (uint64_t)layer->source.x << 16;
	values[PLANE_SRC_Y] = (uint64_t)layer->source.y << 16;
	values[PLANE_SRC_W] = (uint64_t)layer->source.width << 16;
	values[PLANE_SRC_H] = (uint64_t)layer->source.height << 16;
	values[PLANE_CRTC_X] = (uint64_t)(int64_t)layer->destination.x;
	values[PLANE_CRTC_Y] = (uint64_t)(int64_t)layer->destination.y;
	values[PLANE_CRTC_W] = layer->destination.width;
	values[PLANE_CRTC_H] = layer->destination.height;
	values[PLANE_ROTATION] = DRM_MODE_ROTATE_0 << layer->rotation;
	values[PLANE_ALPHA] = layer->alpha;
	values[PLANE_BLEND_MODE] = plane->premultiplied_blend_mode;
	values[PLANE_COLOR_ENCODING] = plane->color_encodings[layer->color_space];
	values[PLANE_COLOR_RANGE] = plane->color_ranges[layer->color_space];
	values[PLANE_SCALING_FILTER] =
		plane->scaling_filters[layer_is_scaled(layer) ? layer->filter : FPX_FILTER_LINEAR];
	values[PLANE_ZPOS] = plane->zpos;
	return PLANE_ZPOS + 1;
}

/* A CRTC_X or CRTC_Y of -1 is valid, although it equals KMS_NO_VALUE. */
static bool is_value_set(int property, uint64_t value)
{
	return value != KMS_NO_VALUE || property <= PLANE_CRTC_H;
}

static void add_plane_property(struct kms_request *request, const struct kms_plane *plane,
                               int property, uint64_t value)
{
	if (plane->property_ids[property])
		kms_request_add(request, plane->id, plane->property_ids[property], value);
}

static void add_changed_properties(struct kms_request *request, const struct kms_crtc *crtc,
                                   int plane_index, const struct layer_state *layer)
{
	const struct kms_plane *plane = &crtc->planes[plane_index];
	uint64_t values[PLANE_PROPERTY_COUNT];
	int count = get_plane_values(crtc, plane_index, layer, values);

	for (int i = 0; i < count; i++)
		if (is_value_set(i, values[i]) && (values[i] != plane->committed_values[i] ||
		                                   (i == PLANE_FB_ID && layer->buffer)))
			add_plane_property(request, plane, i, values[i]);
}

/*
 * Without IN_FENCE_FD, the commit waits for implicit fences that a client added after its present.
 * Unchanged planes need it too, because a driver may add them to any commit.
 */
static void disable_implicit_sync(struct kms_request *request, const struct kms_output *output,
                                  int plane_index)
{
	if (output->device.signalled_fence_fd >= 0)
		add_plane_property(request, &output->crtc.planes[plane_index], PLANE_IN_FENCE_FD,
		                   output->device.signalled_fence_fd);
}

void kms_request_add_scanout(struct kms_request *request, const struct kms_output *output,
                             const struct scanout *scanout)
{
	for (int i = 0; i < output->base.info.plane_count; i++) {
		const struct buffer *buffer = scanout->planes[i].buffer;

		if (scanout->changed_mask & 1u << i)
			add_changed_properties(request, &output->crtc, i, &scanout->planes[i]);
		if (buffer && buffer->views[0].fd >= 0)
			disable_implicit_sync(request, output, i);
	}
}

void kms_record_committed_scanout(struct kms_output *output, const struct scanout *scanout)
{
	struct kms_crtc *crtc = &output->crtc;

	for (int i = 0; i < output->base.info.plane_count; i++)
		if (scanout->changed_mask & 1u << i)
			get_plane_values(crtc, i, &scanout->planes[i],
			                 crtc->planes[i].committed_values);
}

/* An async flip changes only the primary plane's FB_ID. Before Linux 6.8 it cannot be atomic. */
static int commit_async_flip(const struct kms_output *output, const struct scanout *scanout)
{
	const uint32_t flags = DRM_MODE_PAGE_FLIP_EVENT | DRM_MODE_PAGE_FLIP_ASYNC;
	uint32_t framebuffer =
		select_framebuffer(scanout->planes[PRIMARY_PLANE].buffer, PRIMARY_PLANE);
	struct kms_request request;

	if (!output->device.supports_atomic_async_flip)
		return drmModePageFlip(output->device.fd, output->crtc.id, framebuffer, flags,
		                       NULL);
	kms_request_init(&request);
	add_plane_property(&request, &output->crtc.planes[PRIMARY_PLANE], PLANE_FB_ID, framebuffer);
	return kms_request_commit(&request, output->device.fd, flags | DRM_MODE_ATOMIC_NONBLOCK);
}

static int commit_at_vblank(struct kms_output *output, const struct kms_request *request)
{
	bool is_blocking = output->base.uses_blocking_commit;
	int result = kms_request_commit(request, output->device.fd,
	                                DRM_MODE_PAGE_FLIP_EVENT |
	                                        (is_blocking ? 0 : DRM_MODE_ATOMIC_NONBLOCK));

	output->commit_return_ns = is_blocking ? get_time_ns() : 0;
	return result;
}

static int commit_repeat(struct kms_output *output)
{
	const struct kms_plane *planes = output->crtc.planes;
	struct kms_request request;

	kms_request_init(&request);
	add_plane_property(&request, &planes[PRIMARY_PLANE], PLANE_FB_ID,
	                   planes[PRIMARY_PLANE].committed_values[PLANE_FB_ID]);
	for (int i = 0; i < output->base.info.plane_count; i++)
		if (planes[i].committed_values[PLANE_FB_ID])
			disable_implicit_sync(&request, output, i);
	return commit_at_vblank(output, &request);
}

int kms_commit(struct backend_output *backend, const struct scanout *scanout, enum commit_kind kind)
{
	struct kms_output *output = kms_output_from_backend(backend);
	struct kms_request request;
	int result;

	if (kind == COMMIT_REPEAT)
		return commit_repeat(output);
	if (kind == COMMIT_TEARING) {
		result = commit_async_flip(output, scanout);
	} else {
		kms_request_init(&request);
		kms_request_add_scanout(&request, output, scanout);
		if (kind == COMMIT_TEST)
			return kms_request_commit(&request, output->device.fd,
			                          DRM_MODE_ATOMIC_TEST_ONLY);
		result = commit_at_vblank(output, &request);
	}
	if (!result)
		kms_record_committed_scanout(output, scanout);
	return result;
}

void kms_probe_scaling(struct kms_output *output)
{
	struct backend_info *info = &output->base.info;

	for (int i = 0; i < info->plane_count; i++) {
		struct scanout scanout = { .changed_mask = 1u << i };

		scanout.planes[i] = make_fullscreen_layer(info->background);
		scanout.planes[i].source.width = max64(info->width / 4 * 2, 1);
		scanout.planes[i].source.height = max64(info->height / 4 * 2, 1);
		if (kms_commit(&output->base, &scanout, COMMIT_TEST))
			continue;
		info->scaling_plane_masks[FPX_FILTER_LINEAR] |= scanout.changed_mask;
		if (output->crtc.planes[i].scaling_filters[FPX_FILTER_NEAREST] != KMS_NO_VALUE)
			info->scaling_plane_masks[FPX_FILTER_NEAREST] |= scanout.changed_mask;
	}
}
