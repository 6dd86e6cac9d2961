/* A backend output's mode, capabilities and commit costs. */
#pragma once

#include "daemon/types/buffer.h"
#include "protocol/util/rect.h"
#include "protocol/wire/limits.h"

#define COMPOSITION_BUFFER_COUNT 2

/* The measured or known costs of a commit. */
struct latch_costs {
	/* A commit must return at least this long before the vblank to flip at it. */
	int64_t hardware_latch_lead_ns;
	int64_t per_plane_ns; /* spent in the commit call */
	int64_t lateness_ns;  /* of the frame thread's wake-up */
};

struct deadline_calibration;

struct backend_info {
	char name[MAX_NAME_BYTES + 1];
	uint32_t width, height; /* in CRTC coordinates */
	uint32_t rotation;
	uint64_t hertz_numerator, hertz_denominator;
	int64_t blanking_ns;
	int64_t delay_ns; /* from a vblank until the monitor shows the frame */
	uint32_t time_source;
	bool is_enabled; /* false for the headless backend */
	bool exact;
	bool can_tear;
	struct deadline_calibration *deadline_calibration; /* NULL if the costs are known */

	/* An inherited framebuffer stays until this many planes have a frame, or this time. */
	int inherited_plane_count;
	int64_t inherited_until_ns;

	int plane_count;
	kms_plane_mask rotation_plane_masks[FPX_ROTATE_270 + 1];
	kms_plane_mask yuv_plane_masks[FPX_COLOR_BT2020_FULL + 1];
	kms_plane_mask scaling_plane_masks[FPX_FILTER_NEAREST + 1];
	kms_plane_mask alpha_plane_mask;

	struct buffer *background; /* black */
	struct buffer *composition_buffers[COMPOSITION_BUFFER_COUNT];
};

static inline double get_nominal_period_ns(const struct backend_info *info)
{
	return (double)SECOND * (double)info->hertz_denominator / (double)info->hertz_numerator;
}

static inline struct fpx_rect get_crtc_rect(const struct backend_info *info)
{
	return (struct fpx_rect){ 0, 0, info->width, info->height };
}

static inline struct fpx_rect get_logical_rect(const struct backend_info *info)
{
	return rect_rotate(get_crtc_rect(info), info->width, info->height, info->rotation);
}
