#include "daemon/backend/kms/plane.h"

#include "daemon/backend/kms/properties.h"
#include "protocol/wire/formats.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_DEVICE_PLANES 64

static const char *const property_names[PLANE_PROPERTY_COUNT] = {
	"FB_ID",
	"CRTC_ID",
	"SRC_X",
	"SRC_Y",
	"SRC_W",
	"SRC_H",
	"CRTC_X",
	"CRTC_Y",
	"CRTC_W",
	"CRTC_H",
	"rotation",
	"alpha",
	"pixel blend mode",
	"COLOR_ENCODING",
	"COLOR_RANGE",
	"SCALING_FILTER",
	"zpos",
	"IN_FENCE_FD",
};

struct candidate {
	drmModePlane *plane;
	struct kms_properties properties;
	bool is_primary;
	bool is_on_crtc;
	uint64_t min_zpos, max_zpos; /* both 0 if it has no zpos */
};

static void read_zpos(struct candidate *candidate)
{
	struct kms_property zpos = kms_properties_find(&candidate->properties, "zpos");

	if (!zpos.info)
		return;

	bool is_fixed = zpos.info->flags & DRM_MODE_PROP_IMMUTABLE || zpos.info->count_values < 2;
	candidate->min_zpos = is_fixed ? zpos.value : zpos.info->values[0];
	candidate->max_zpos = is_fixed ? zpos.value : zpos.info->values[1];
}

/* Sorts from bottom to top. Overlays without zpos are ordered by ID. */
static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	if (a->is_primary != b->is_primary)
		return a->is_primary ? -1 : 1;
	/* The kernel rejects moving a plane between CRTCs in one commit. */
	if (a->is_primary && a->is_on_crtc != b->is_on_crtc)
		return a->is_on_crtc ? -1 : 1;
	if (a->max_zpos != b->max_zpos && !a->is_primary)
		return a->max_zpos < b->max_zpos ? -1 : 1;
	return a->plane->plane_id < b->plane->plane_id ? -1 : 1;
}

static void free_candidate(struct candidate *candidate)
{
	kms_properties_free(&candidate->properties);
	drmModeFreePlane(candidate->plane);
}

/* Excludes cursor planes, which have driver-specific size limits and update timing. */
static int list_candidates(const struct kms_device *device, const struct kms_crtc *crtc,
                           struct candidate *candidates)
{
	drmModePlaneRes *resources = drmModeGetPlaneResources(device->fd);
	int count = 0;

	for (uint32_t i = 0; resources && i < resources->count_planes && count < MAX_DEVICE_PLANES;
	     i++) {
		struct candidate candidate = { .plane = drmModeGetPlane(device->fd,
			                                                resources->planes[i]) };

		kms_properties_read(&candidate.properties, device->fd, resources->planes[i],
		                    DRM_MODE_OBJECT_PLANE);

		uint64_t type = kms_properties_find(&candidate.properties, "type").value;
		candidate.is_primary = type == DRM_PLANE_TYPE_PRIMARY;
		candidate.is_on_crtc = candidate.plane && candidate.plane->crtc_id == crtc->id;
		read_zpos(&candidate);
		if (candidate.plane && candidate.plane->possible_crtcs & 1u << crtc->index &&
		    type != DRM_PLANE_TYPE_CURSOR)
			candidates[count++] = candidate;
		else
			free_candidate(&candidate);
	}
	drmModeFreePlaneResources(resources);
	qsort(candidates, count, sizeof(*candidates), compare_candidates);
	return count;
}

static int add_formats(const struct kms_device *device, struct backend_output *backend,
                       const struct candidate *candidate, kms_plane_mask plane_bit)
{
	uint64_t blob_id = kms_properties_find(&candidate->properties, "IN_FORMATS").value;
	drmModePropertyBlobRes *blob = blob_id != KMS_NO_VALUE && device->supports_modifiers
	                                       ? drmModeGetPropertyBlob(device->fd, blob_id)
	                                       : NULL;
	drmModeFormatModifierIterator iterator = { 0 };
	int result = 0;

	while (blob && !result && drmModeFormatModifierBlobIterNext(blob, &iterator))
		result = backend_add_format(backend, iterator.fmt, iterator.mod, plane_bit);
	for (uint32_t i = 0; !blob && !result && i < candidate->plane->count_formats; i++)
		result = backend_add_format(backend, candidate->plane->formats[i], MODIFIER_LINEAR,
		                            plane_bit);
	drmModeFreePropertyBlob(blob);
	return result;
}

static void read_enum_values(struct kms_plane *plane, const struct kms_properties *properties)
{
	static const char *const encodings[] = { "ITU-R BT.601 YCbCr", "ITU-R BT.709 YCbCr",
		                                 "ITU-R BT.2020 YCbCr" };
	static const char *const ranges[] = { "YCbCr limited range", "YCbCr full range" };
	static const char *const filters[] = { "Default", "Nearest Neighbor" };

	for (int color_space = 0; color_space <= FPX_COLOR_BT2020_FULL; color_space++) {
		/* The color spaces alternate between limited and full range. */
		int index = (color_space ? color_space : FPX_COLOR_BT709_LIMITED) -
		            FPX_COLOR_BT601_LIMITED;

		plane->color_encodings[color_space] = kms_properties_find_enum(
			properties, "COLOR_ENCODING", encodings[index / 2]);
		plane->color_ranges[color_space] =
			kms_properties_find_enum(properties, "COLOR_RANGE", ranges[index % 2]);
	}
	for (int filter = 0; filter <= FPX_FILTER_NEAREST; filter++)
		plane->scaling_filters[filter] =
			kms_properties_find_enum(properties, "SCALING_FILTER", filters[filter]);
	plane->premultiplied_blend_mode =
		kms_properties_find_enum(properties, "pixel blend mode", "Pre-multiplied");
}

static void add_capabilities(struct backend_info *info, const struct kms_plane *plane,
                             const struct kms_properties *properties, kms_plane_mask plane_bit)
{
	static const char *const rotations[] = { "rotate-0", "rotate-90", "rotate-180",
		                                 "rotate-270" };

	for (int rotation = 0; rotation <= FPX_ROTATE_270; rotation++)
		if (kms_properties_find_enum(properties, "rotation", rotations[rotation]) !=
		    KMS_NO_VALUE)
			info->rotation_plane_masks[rotation] |= plane_bit;
	for (int color_space = 0; color_space <= FPX_COLOR_BT2020_FULL; color_space++)
		if (plane->color_encodings[color_space] != KMS_NO_VALUE &&
		    plane->color_ranges[color_space] != KMS_NO_VALUE)
			info->yuv_plane_masks[color_space] |= plane_bit;
	if (plane->property_ids[PLANE_ALPHA])
		info->alpha_plane_mask |= plane_bit;
}

static void init_plane(struct kms_plane *plane, const struct candidate *candidate, uint64_t zpos)
{
	plane->id = candidate->plane->plane_id;
	plane->zpos = zpos;
	for (int i = 0; i < PLANE_PROPERTY_COUNT; i++) {
		struct kms_property property =
			kms_properties_find(&candidate->properties, property_names[i]);

		if (property.info && !(property.info->flags & DRM_MODE_PROP_IMMUTABLE))
			plane->property_ids[i] = property.info->prop_id;
		plane->committed_values[i] = property.value;
	}
	read_enum_values(plane, &candidate->properties);
}

int kms_find_planes(const struct kms_device *device, struct kms_crtc *crtc,
                    struct backend_output *backend, struct error *error)
{
	struct candidate candidates[MAX_DEVICE_PLANES];
	struct backend_info *info = &backend->info;
	int count = list_candidates(device, crtc, candidates);
	uint64_t next_zpos = 0;
	int result = 0;

	for (int i = 0; i < count; i++) {
		const struct candidate *candidate = &candidates[i];
		bool has_zpos = kms_properties_find(&candidate->properties, "zpos").info;
		uint64_t zpos = candidate->min_zpos > next_zpos ? candidate->min_zpos : next_zpos;

		/* Uses one primary plane, then each overlay that can stack above the last. */
		if (!result && candidate->is_primary == !info->plane_count &&
		    info->plane_count < MAX_KMS_PLANES &&
		    (!has_zpos || zpos <= candidate->max_zpos)) {
			struct kms_plane *plane = &crtc->planes[info->plane_count];
			kms_plane_mask plane_bit = 1u << info->plane_count++;

			init_plane(plane, candidate, zpos);
			add_capabilities(info, plane, &candidate->properties, plane_bit);
			result = add_formats(device, backend, candidate, plane_bit);
			next_zpos = zpos + 1;
		}
		free_candidate(&candidates[i]);
	}
	if (result)
		return error_set(error, result, "cannot allocate the format list of %s",
		                 info->name);
	if (!(backend_get_format_plane_mask(backend, FORMAT_XRGB8888, MODIFIER_LINEAR) &
	      1u << PRIMARY_PLANE))
		return error_set(error, -EOPNOTSUPP,
		                 "%s has no primary plane for XRGB8888; choose another device",
		                 info->name);
	return 0;
}
