/* Selects the device and connector of a KMS output. */
#pragma once

#include "daemon/backend/kms/fds.h"
#include "daemon/types/backend_settings.h"

struct kms_output_config {
	const char *device;        /* empty selects the first device with a connected connector */
	const char *connector;     /* empty selects the first connected connector */
	bool is_device_local_name; /* the number in `connector` counts this device's connectors */
	const char *name;          /* if not NULL, replaces the connector's name as the output's */
	bool forced_on;            /* enables the connector even if it is disconnected */
	bool inherits_framebuffer; /* keeps the screen contents if the CRTC has the requested mode
	                            */
	/*
	 * Every output's fds, or NULL if there is one output. If set, the backend uses a lease, and
	 * is disabled until kms_commit_joint_modeset().
	 */
	const struct kms_fds *all_fds;
	int output_count;
	/* Called with the output's name once the connector is selected. */
	void (*get_settings)(const void *context, const char *connector,
	                     struct backend_settings *settings);
	const void *context;
};
