#include "daemon/backend/kms/backend.h"

#include "daemon/backend/kms/commit.h"
#include "daemon/backend/kms/dumb_buffer.h"
#include "daemon/backend/kms/framebuffer.h"
#include "daemon/backend/kms/inherited_state.h"
#include "daemon/backend/kms/lease.h"
#include "daemon/backend/kms/modeset.h"
#include "daemon/backend/kms/vblank.h"
#include "protocol/wire/formats.h"

#include <drm_fourcc.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int allocate_buffer(struct backend_output *backend, struct mapped_buffer *mapped,
                           bool is_shared)
{
	const struct kms_device *device = &kms_output_from_backend(backend)->device;

	if (!is_shared)
		return kms_allocate_framebuffer(device, mapped);
	/* If no plane supports the format, the CPU reads it, and device memory is slow. */
	if (!backend_get_format_plane_mask(backend, mapped->buffer.format, MODIFIER_LINEAR))
		return -EOPNOTSUPP;
	return kms_allocate_dumb_buffer(device->fd, mapped);
}

static void attach_buffer(struct backend_output *backend, struct mapped_buffer *mapped)
{
	struct buffer *buffer = &mapped->buffer;

	/* An implicit modifier is known only to the driver, so try any plane with the format. */
	if (buffer->modifier == DRM_FORMAT_MOD_INVALID)
		buffer->format_plane_mask =
			backend_get_format_plane_mask(backend, buffer->format, MODIFIER_LINEAR);
	if (!buffer->framebuffer && mapped->is_dmabuf && buffer->format_plane_mask)
		kms_import_framebuffer(&kms_output_from_backend(backend)->device, mapped);
	buffer->can_scan_out = buffer->framebuffer || buffer->opaque_framebuffer;
}

static void detach_buffer(struct backend_output *backend, struct mapped_buffer *mapped)
{
	kms_close_buffer_framebuffers(&kms_output_from_backend(backend)->device, mapped);
	mapped->buffer.can_scan_out = false;
}

/* drmModeRmFB disables the plane that shows the framebuffer, and does not require DRM master. */
static void blank_output(struct backend_output *backend, bool should_disable_crtc)
{
	struct kms_output *output = kms_output_from_backend(backend);
	const struct kms_device *device = &output->device;

	if (should_disable_crtc)
		drmModeSetCrtc(device->fd, output->crtc.id, 0, 0, 0, NULL, 0, NULL);
	for (int i = backend->info.plane_count - 1; i >= 0 && output->is_enabled; i--) {
		uint32_t framebuffer = output->crtc.planes[i].committed_values[PLANE_FB_ID];

		if (framebuffer && drmModeRmFB(device->fd, framebuffer))
			drmModeRmFB(device->transient_fd, framebuffer);
	}
	output->is_enabled = false;
}

static void destroy_output(struct backend_output *backend)
{
	struct kms_output *output = kms_output_from_backend(backend);

	blank_output(backend, false);
	kms_release_inherited_framebuffers(backend);
	free(output->inherited_framebuffers);
	backend_finish(backend);
	kms_device_finish(&output->device);
	free(output);
}

static const struct backend_output_impl kms_impl = {
	.commit = kms_commit,
	.read_flip = kms_read_flip,
	.sample_vblank = kms_sample_vblank,
	.allocate = allocate_buffer,
	.attach = attach_buffer,
	.detach = detach_buffer,
	.is_usable = kms_output_is_usable,
	.blank = blank_output,
	.check_mode = kms_output_check_mode,
	.release_inherited_framebuffers = kms_release_inherited_framebuffers,
	.destroy = destroy_output,
};

/* Does everything that precedes the modeset. */
static int init_output(struct kms_output *output, int fd, const char *node,
                       const struct kms_output_config *config, struct error *error)
{
	struct backend_output *backend = &output->base;
	int result = kms_device_init(&output->device, fd, node, error);

	backend->impl = &kms_impl;
	backend->event_fd = fd;
	snprintf(backend->driver, sizeof(backend->driver), "%s", output->device.driver);
	if (!result)
		result = kms_output_configure(output, node, config, error);
	if (!result)
		result = kms_find_planes(&output->device, &output->crtc, backend, error);
	if (result)
		return result;
	kms_adopt_inherited_state(output);
	kms_release_inherited_framebuffers(backend);
	backend->has_inherited_framebuffer =
		config->inherits_framebuffer && kms_is_mode_active(output);
	return backend_create_internal_buffers(backend, error);
}

static void finish_modeset(struct kms_output *output)
{
	output->is_enabled = true;
	kms_device_create_signalled_fence(&output->device);
	kms_start_clock(output);
	kms_probe_scaling(output);
}

int kms_backend_create_from_fd(int fd, const char *node, const struct kms_output_config *config,
                               struct backend_output **backend, struct error *error)
{
	struct kms_output *output = calloc(1, sizeof(*output));
	bool is_lease = config->all_fds;

	if (!output) {
		close(fd);
		return error_set(error, -ENOMEM, "cannot allocate an output for %s", node);
	}

	int result = init_output(output, fd, node, config, error);
	if (!result && !is_lease)
		result = kms_commit_modeset(fd, &output, 1, NULL, error);
	if (result) {
		destroy_output(&output->base);
		return result;
	}
	kms_device_open_transient_fd(&output->device, node);
	if (!is_lease)
		finish_modeset(output);
	*backend = &output->base;
	return 0;
}

int kms_commit_joint_modeset(struct backend_output *const *backends, int backend_count,
                             int lessor_fd, const struct kms_fds *all_fds, int output_count,
                             struct error *error)
{
	struct kms_output *outputs[MAX_OUTPUTS];
	struct kms_object_set leased;

	for (int i = 0; i < backend_count; i++)
		outputs[i] = kms_output_from_backend(backends[i]);

	int result = kms_list_leased_objects(lessor_fd, all_fds, output_count, &leased, error);
	if (!result)
		result = kms_commit_modeset(lessor_fd, outputs, backend_count, &leased, error);
	for (int i = 0; i < backend_count && !result; i++) {
		finish_modeset(outputs[i]);
		outputs[i]->software_clock.vblank_ns = outputs[0]->software_clock.vblank_ns;
	}
	return result;
}
