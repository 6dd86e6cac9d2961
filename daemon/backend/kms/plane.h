/* A CRTC's KMS planes: their properties, z-order and capabilities. */
#pragma once

#include "daemon/backend/interface.h"
#include "daemon/backend/kms/device.h"

enum plane_property {
	PLANE_FB_ID,
	PLANE_CRTC_ID,
	PLANE_SRC_X,
	PLANE_SRC_Y,
	PLANE_SRC_W,
	PLANE_SRC_H,
	PLANE_CRTC_X,
	PLANE_CRTC_Y,
	PLANE_CRTC_W,
	PLANE_CRTC_H,
	PLANE_ROTATION,
	PLANE_ALPHA,
	PLANE_BLEND_MODE,
	PLANE_COLOR_ENCODING,
	PLANE_COLOR_RANGE,
	PLANE_SCALING_FILTER,
	PLANE_ZPOS,
	PLANE_IN_FENCE_FD,
	PLANE_PROPERTY_COUNT,
};

struct kms_plane {
	uint32_t id;
	uint32_t property_ids[PLANE_PROPERTY_COUNT]; /* 0 if absent or immutable */
	uint64_t committed_values[PLANE_PROPERTY_COUNT];
	uint64_t zpos;

	/* The driver's values for enum properties, or KMS_NO_VALUE if it has none. */
	uint64_t premultiplied_blend_mode;
	uint64_t scaling_filters[FPX_FILTER_NEAREST + 1];
	uint64_t color_encodings[FPX_COLOR_BT2020_FULL + 1],
		color_ranges[FPX_COLOR_BT2020_FULL + 1];
};

struct kms_crtc {
	uint32_t id;
	int index;                               /* in drmModeRes.crtcs */
	struct kms_plane planes[MAX_KMS_PLANES]; /* from bottom to top */
};

/* Fills in crtc->planes, and the backend's plane count, formats and plane masks except scaling. */
int kms_find_planes(const struct kms_device *device, struct kms_crtc *crtc,
                    struct backend_output *backend, struct error *error);
