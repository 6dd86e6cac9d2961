#include "daemon/backend/kms/inherited_state.h"

#include "daemon/backend/kms/framebuffer.h"
#include "daemon/backend/kms/properties.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#define PENDING_FLIP_TIMEOUT_MS 50
#define MAX_LEAKED_HANDLES 16 /* by a process that was killed while it created a framebuffer */

bool kms_is_mode_active(const struct kms_output *output)
{
	const uint64_t *primary_values = output->crtc.planes[PRIMARY_PLANE].committed_values;
	int fd = output->device.fd;
	uint32_t crtc_id = output->crtc.id;
	drmModeCrtc *crtc = drmModeGetCrtc(fd, crtc_id);
	bool has_mode = crtc && crtc->mode_valid && mode_timings_equal(&crtc->mode, &output->mode);

	drmModeFreeCrtc(crtc);
	return has_mode && primary_values[PLANE_FB_ID] &&
	       primary_values[PLANE_CRTC_ID] == crtc_id &&
	       kms_read_property(fd, crtc_id, DRM_MODE_OBJECT_CRTC, "ACTIVE") == 1 &&
	       kms_read_property(fd, output->connector_id, DRM_MODE_OBJECT_CONNECTOR, "CRTC_ID") ==
	               crtc_id;
}

/* Waits up to timeout_ms for the first event. */
static void discard_events(int fd, int timeout_ms)
{
	struct pollfd source = { fd, POLLIN, 0 };
	char events[1024];

	while (poll(&source, 1, timeout_ms) == 1 && read(fd, events, sizeof(events)) > 0)
		timeout_ms = 0;
}

void kms_adopt_inherited_state(struct kms_output *output)
{
	int fd = output->device.fd;
	drmModeRes *resources = drmModeGetResources(fd);
	int count = resources ? resources->count_fbs : 0;

	output->inherited_framebuffers = count ? calloc(count, sizeof(uint32_t)) : NULL;
	if (output->inherited_framebuffers) {
		output->inherited_framebuffer_count = count;
		memcpy(output->inherited_framebuffers, resources->fbs, count * sizeof(uint32_t));
	}
	drmModeFreeResources(resources);
	for (uint32_t handle = 1; count && handle <= MAX_LEAKED_HANDLES; handle++)
		drmCloseBufferHandle(fd, handle);
	discard_events(fd, count ? PENDING_FLIP_TIMEOUT_MS : 0);
}

bool kms_release_inherited_framebuffers(struct backend_output *backend)
{
	struct kms_output *output = kms_output_from_backend(backend);
	uint32_t *framebuffers = output->inherited_framebuffers;
	uint32_t visible_framebuffers[MAX_KMS_PLANES] = { 0 };
	int remaining_count = 0;

	/* Queries the kernel, because the frame thread may be writing committed_values. */
	for (int i = 0; i < backend->info.plane_count && output->inherited_framebuffer_count; i++) {
		drmModePlane *plane = drmModeGetPlane(output->device.fd, output->crtc.planes[i].id);

		visible_framebuffers[i] = plane ? plane->fb_id : 0;
		drmModeFreePlane(plane);
	}
	for (int i = 0; i < output->inherited_framebuffer_count; i++) {
		bool is_visible = false;

		for (int plane = 0; plane < MAX_KMS_PLANES; plane++)
			is_visible |= visible_framebuffers[plane] == framebuffers[i];
		if (is_visible)
			framebuffers[remaining_count++] = framebuffers[i];
		else
			kms_close_framebuffer(output->device.fd, &framebuffers[i]);
	}
	output->inherited_framebuffer_count = remaining_count;
	return remaining_count;
}
