#include "daemon/backend/kms/output.h"

#include "daemon/backend/kms/connector.h"
#include "daemon/backend/kms/properties.h"

#include <errno.h>
#include <stdio.h>

/*
 * Returns the first connected connector that `config` selects, and writes its name to
 * base.info.name. Probes only selected connectors, because a probe can cause flicker. A lease
 * contains one connector.
 */
static drmModeConnector *probe_connectors(struct kms_output *output, const drmModeRes *resources,
                                          const struct kms_output_config *config,
                                          struct error *error)
{
	int fd = output->device.fd;
	bool selects_any = !*config->connector || config->all_fds;
	uint32_t named_id = selects_any ? 0 : kms_find_connector(fd, resources, config);
	char *name = output->base.info.name;

	for (int i = 0; i < resources->count_connectors; i++) {
		uint32_t id = resources->connectors[i];
		bool is_selected = selects_any || id == named_id;
		drmModeConnector *connector = is_selected ? drmModeGetConnector(fd, id)
		                                          : drmModeGetConnectorCurrent(fd, id);

		if (!connector)
			continue;

		bool is_connected = connector->connection != DRM_MODE_DISCONNECTED &&
		                    (connector->count_modes || !is_selected);

		kms_format_connector_name(connector, connector->connector_type_id, name);
		if (is_selected && (is_connected || config->forced_on))
			return connector;
		error_append(error, "%s %s is %s", i ? "," : ":", name,
		             is_connected ? "connected" : "disconnected");
		drmModeFreeConnector(connector);
	}
	return NULL;
}

static bool select_crtc(struct kms_output *output, const drmModeRes *resources)
{
	struct kms_crtc *crtc = &output->crtc;

	crtc->index = kms_select_crtc(output->device.fd, resources, output->connector_id,
	                              &(struct kms_object_set){ 0 });
	crtc->id = crtc->index < 0 ? 0 : resources->crtcs[crtc->index];
	return crtc->id;
}

static int select_mode(struct kms_output *output, const drmModeConnector *connector,
                       const struct kms_output_config *config, struct error *error)
{
	struct backend_info *info = &output->base.info;

	if (config->name)
		snprintf(info->name, sizeof(info->name), "%s", config->name);
	output->is_forced_on = config->forced_on;
	config->get_settings(config->context, info->name, &output->settings);

	int result = mode_choose(&output->settings.mode, connector->modes, connector->count_modes,
	                         &output->mode, error);
	if (result && !connector->count_modes)
		return error_set(error, -ENODEV,
		                 "%s has no monitor to offer a mode; to force it on, give custom "
		                 "timings as its mode",
		                 info->name);
	if (result)
		return result;

	struct backend_settings resolved = output->settings;
	resolved.mode = mode_request_from_timings(&output->mode);
	backend_info_apply_settings(info, &resolved);
	info->is_enabled = true;
	return 0;
}

int kms_output_configure(struct kms_output *output, const char *node,
                         const struct kms_output_config *config, struct error *error)
{
	drmModeRes *resources = drmModeGetResources(output->device.fd);

	if (!resources)
		return error_set_errno(error, "get the KMS resources");

	int result = error_set(error, -ENODEV, "no monitor is connected to %s%s%s",
	                       config->connector, *config->connector ? " of " : "", node);
	drmModeConnector *connector = probe_connectors(output, resources, config, error);
	if (connector) {
		output->connector_id = connector->connector_id;
		result = select_crtc(output, resources)
		                 ? select_mode(output, connector, config, error)
		                 : error_set(error, -ENODEV, "no CRTC of %s can drive %s", node,
		                             output->base.info.name);
	}
	drmModeFreeConnector(connector);
	drmModeFreeResources(resources);
	return result;
}

/* A monitor in standby may list no preferred mode; the current mode is then kept. */
static bool needs_mode_change(const struct kms_output *output, const drmModeConnector *connector)
{
	const struct mode_request *request = &output->settings.mode;
	struct error ignored_error;
	drmModeModeInfo mode;

	return !mode_choose(request, connector->modes, connector->count_modes, &mode,
	                    &ignored_error) &&
	       (request->width || mode.type & DRM_MODE_TYPE_PREFERRED) &&
	       !mode_timings_equal(&mode, &output->mode);
}

bool kms_output_is_usable(struct backend_output *backend)
{
	struct kms_output *output = kms_output_from_backend(backend);
	drmModeConnector *connector = drmModeGetConnector(output->device.fd, output->connector_id);
	bool is_connected = connector && (output->is_forced_on ||
	                                  (connector->connection != DRM_MODE_DISCONNECTED &&
	                                   !needs_mode_change(output, connector)));

	drmModeFreeConnector(connector);
	return is_connected &&
	       kms_read_property(output->device.fd, output->connector_id, DRM_MODE_OBJECT_CONNECTOR,
	                         "link-status") != DRM_MODE_LINK_STATUS_BAD;
}

int kms_output_check_mode(struct backend_output *backend, const struct mode_request *request,
                          struct error *error)
{
	struct kms_output *output = kms_output_from_backend(backend);
	drmModeConnector *connector =
		drmModeGetConnectorCurrent(output->device.fd, output->connector_id);
	drmModeModeInfo mode;
	int result = connector ? mode_choose(request, connector->modes, connector->count_modes,
	                                     &mode, error)
	                       : 0;

	drmModeFreeConnector(connector);
	return result;
}
