/* One connector, the CRTC that drives it, and their mode. */
#pragma once

#include "daemon/backend/kms/output_config.h"
#include "daemon/backend/kms/plane.h"
#include "protocol/util/macros.h"

struct kms_output {
	struct backend_output base;
	struct kms_device device; /* each output has its own: the master fd or a lease */
	uint32_t connector_id;
	struct kms_crtc crtc;
	drmModeModeInfo mode;
	struct backend_settings settings;
	bool is_forced_on;
	bool is_enabled; /* from the modeset until the output is blanked */

	/* Framebuffers that existed on device.fd before this output was created. */
	uint32_t *inherited_framebuffers;
	int inherited_framebuffer_count;

	/* After the modeset, only the frame thread uses these. */
	bool has_hardware_vblank;
	struct refresh_clock software_clock;
	int64_t commit_return_ns; /* when the last commit returned, or 0 if it was nonblocking */
	int late_return_count;    /* consecutive blocking commits that returned late */
};

static inline struct kms_output *kms_output_from_backend(struct backend_output *backend)
{
	return container_of(backend, struct kms_output, base);
}

/* Selects the connector, the CRTC and the mode. Commits nothing. */
int kms_output_configure(struct kms_output *output, const char *node,
                         const struct kms_output_config *config, struct error *error);

/* These implement is_usable() and check_mode() of struct backend_output_impl. */
bool kms_output_is_usable(struct backend_output *backend);
int kms_output_check_mode(struct backend_output *backend, const struct mode_request *request,
                          struct error *error);
