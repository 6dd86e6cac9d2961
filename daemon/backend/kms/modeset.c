#include "daemon/backend/kms/modeset.h"

#include "daemon/backend/kms/color.h"
#include "daemon/backend/kms/commit.h"

#include <errno.h>
#include <string.h>
#include <xf86drm.h>

_Static_assert(MAX_DEVICE_OBJECTS >= 2 + MAX_KMS_PLANES, "an output's objects must fit in a set");

struct modeset_blobs {
	uint32_t mode_id, gamma_id;
};

/* If the property `name` is nonzero, sets it and the optional `dependent_name` to 0. */
static void disable_object(struct kms_request *request, int fd, uint32_t object_id,
                           uint32_t object_type, const char *name, const char *dependent_name)
{
	struct kms_properties properties;

	kms_properties_read(&properties, fd, object_id, object_type);
	if (kms_properties_find(&properties, name).value != 0) {
		kms_request_add_named(request, &properties, name, 0);
		if (dependent_name)
			kms_request_add_named(request, &properties, dependent_name, 0);
	}
	kms_properties_free(&properties);
}

/* Writeback connectors are hidden by default, but one bound to a CRTC can fail a modeset. */
static drmModeRes *get_resources_with_writeback(int fd)
{
	drmSetClientCap(fd, DRM_CLIENT_CAP_WRITEBACK_CONNECTORS, 1);

	drmModeRes *resources = drmModeGetResources(fd);
	drmSetClientCap(fd, DRM_CLIENT_CAP_WRITEBACK_CONNECTORS, 0);
	return resources;
}

/* If `fd` is a lease, this affects only the objects in that lease. */
static void disable_objects_except(struct kms_request *request, int fd,
                                   const struct kms_object_set *used)
{
	drmModeRes *resources = get_resources_with_writeback(fd);
	drmModePlaneRes *planes = drmModeGetPlaneResources(fd);

	for (int i = 0; resources && i < resources->count_connectors; i++)
		if (!kms_object_set_contains(used, resources->connectors[i]))
			disable_object(request, fd, resources->connectors[i],
			               DRM_MODE_OBJECT_CONNECTOR, "CRTC_ID", NULL);
	for (int i = 0; resources && i < resources->count_crtcs; i++)
		if (!kms_object_set_contains(used, resources->crtcs[i]))
			disable_object(request, fd, resources->crtcs[i], DRM_MODE_OBJECT_CRTC,
			               "MODE_ID", "ACTIVE");
	for (uint32_t i = 0; planes && i < planes->count_planes; i++)
		if (!kms_object_set_contains(used, planes->planes[i]))
			disable_object(request, fd, planes->planes[i], DRM_MODE_OBJECT_PLANE,
			               "CRTC_ID", "FB_ID");
	drmModeFreePlaneResources(planes);
	drmModeFreeResources(resources);
}

static void disable_unused_objects(struct kms_request *request, const struct kms_output *output)
{
	struct kms_object_set used = { .count = 2,
		                       .ids = { output->connector_id, output->crtc.id } };

	for (int i = 0; i < output->base.info.plane_count; i++)
		kms_object_set_add(&used, output->crtc.planes[i].id);
	disable_objects_except(request, output->device.fd, &used);
}

static void add_crtc_and_connector(struct kms_request *request, struct kms_output *output,
                                   struct modeset_blobs blobs)
{
	struct kms_properties crtc;
	struct kms_properties connector;

	kms_properties_read(&crtc, output->device.fd, output->crtc.id, DRM_MODE_OBJECT_CRTC);
	kms_properties_read(&connector, output->device.fd, output->connector_id,
	                    DRM_MODE_OBJECT_CONNECTOR);
	kms_request_add_named(request, &crtc, "MODE_ID", blobs.mode_id);
	kms_request_add_named(request, &crtc, "ACTIVE", 1);
	/* The scheduler requires a constant refresh period. */
	kms_request_add_named(request, &crtc, "VRR_ENABLED", 0);
	kms_request_add_named(request, &connector, "CRTC_ID", output->crtc.id);
	kms_request_add_enum(request, &connector, "link-status", "Good");
	kms_request_add_color(request, output, &crtc, &connector, blobs.gamma_id);
	kms_properties_free(&connector);
	kms_properties_free(&crtc);
}

static struct scanout make_initial_scanout(const struct backend_output *backend)
{
	const struct backend_info *info = &backend->info;

	return (struct scanout){
		.changed_mask =
			backend->has_inherited_framebuffer ? 0 : (1u << info->plane_count) - 1,
		.planes[PRIMARY_PLANE] = make_fullscreen_layer(info->background),
	};
}

static int add_output(struct kms_request *request, struct kms_output *output,
                      struct modeset_blobs *blobs)
{
	struct scanout scanout = make_initial_scanout(&output->base);
	int result = drmModeCreatePropertyBlob(output->device.fd, &output->mode,
	                                       sizeof(output->mode), &blobs->mode_id);

	if (result)
		return result;
	blobs->gamma_id = kms_create_gamma_blob(output);
	disable_unused_objects(request, output);
	add_crtc_and_connector(request, output, *blobs);
	kms_request_add_scanout(request, output, &scanout);
	return 0;
}

static void destroy_blobs(int fd, struct modeset_blobs blobs)
{
	if (blobs.mode_id)
		drmModeDestroyPropertyBlob(fd, blobs.mode_id);
	if (blobs.gamma_id)
		drmModeDestroyPropertyBlob(fd, blobs.gamma_id);
}

int kms_commit_modeset(int fd, struct kms_output *const *outputs, int output_count,
                       const struct kms_object_set *leased, struct error *error)
{
	const struct kms_output *first = outputs[0];
	struct modeset_blobs blobs[MAX_OUTPUTS] = { 0 };
	struct kms_request request;
	int result = 0;

	kms_request_init(&request);
	if (leased)
		disable_objects_except(&request, fd, leased);
	for (int i = 0; i < output_count && !result; i++)
		result = add_output(&request, outputs[i], &blobs[i]);
	/* The kernel performs a full modeset only if the mode differs from the current one. */
	if (!result)
		result = kms_request_commit(&request, fd, DRM_MODE_ATOMIC_ALLOW_MODESET);
	for (int i = 0; i < output_count; i++) {
		struct scanout scanout = make_initial_scanout(&outputs[i]->base);

		destroy_blobs(outputs[i]->device.fd, blobs[i]);
		if (!result)
			kms_record_committed_scanout(outputs[i], &scanout);
	}
	if (request.has_overflowed)
		return error_set(
			error, -EINVAL,
			"the modeset of %s exceeds the limit of %d objects or %d properties",
			first->base.info.name, MAX_REQUEST_OBJECTS, MAX_REQUEST_VALUES);
	if (result)
		return error_set(
			error, -EINVAL,
			"the %s driver refused the mode %ux%u@%.5g on %s (%s); try another mode",
			first->device.driver, first->mode.hdisplay, first->mode.vdisplay,
			ratio_to_double(mode_get_refresh_rate(&first->mode)), first->base.info.name,
			strerror(-result));
	return 0;
}
