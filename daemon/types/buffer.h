/* An image as the scheduler, the backends and the renderer see it. */
#pragma once

#include "daemon/types/kms_plane_mask.h"
#include "protocol/include/framepace-types.h"

#include <stdbool.h>

struct buffer {
	uint32_t width, height;
	uint32_t format;
	uint64_t modifier;
	uint32_t view_count;
	struct fpx_view views[FPX_MAX_VIEWS];
	uint8_t *pixels[FPX_MAX_VIEWS]; /* NULL if the renderer cannot read the buffer */

	bool can_scan_out;
	kms_plane_mask format_plane_mask;
	uint32_t framebuffer, opaque_framebuffer; /* the backend's handles */

	/* Only the frame thread accesses these. */
	uint32_t ref_count;
	bool removed;
};
