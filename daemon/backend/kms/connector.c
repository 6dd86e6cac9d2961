#include "daemon/backend/kms/connector.h"

#include "daemon/backend/kms/properties.h"

#include <stdio.h>
#include <strings.h>

void kms_format_connector_name(const drmModeConnector *connector, uint32_t number,
                               char name[MAX_NAME_BYTES + 1])
{
	const char *type = drmModeGetConnectorTypeName(connector->connector_type);

	snprintf(name, MAX_NAME_BYTES + 1, "%s-%u", type ? type : "Unknown", number);
}

/* connector_type_id counts each type across all devices, in driver load order. */
uint32_t kms_find_connector(int fd, const drmModeRes *resources,
                            const struct kms_output_config *config)
{
	uint32_t type_counts[UINT8_MAX + 1] = { 0 };
	uint32_t connector_id = 0;

	for (int i = 0; i < resources->count_connectors && !connector_id; i++) {
		drmModeConnector *connector =
			drmModeGetConnectorCurrent(fd, resources->connectors[i]);
		char name[MAX_NAME_BYTES + 1];

		if (!connector)
			continue;
		kms_format_connector_name(
			connector,
			config->is_device_local_name
				? ++type_counts[(uint8_t)connector->connector_type]
				: connector->connector_type_id,
			name);
		if (!strcasecmp(name, config->connector))
			connector_id = connector->connector_id;
		drmModeFreeConnector(connector);
	}
	return connector_id;
}

int kms_select_crtc(int fd, const drmModeRes *resources, uint32_t connector_id,
                    const struct kms_object_set *excluded)
{
	drmModeConnector *connector = drmModeGetConnectorCurrent(fd, connector_id);
	uint32_t possible_crtcs = connector ? drmModeConnectorGetPossibleCrtcs(fd, connector) : 0;
	uint64_t current_crtc_id =
		kms_read_property(fd, connector_id, DRM_MODE_OBJECT_CONNECTOR, "CRTC_ID");
	int best_index = -1;
	int best_score = -1;

	drmModeFreeConnector(connector);
	for (int i = 0; i < resources->count_crtcs; i++) {
		uint32_t crtc_id = resources->crtcs[i];
		int score =
			crtc_id == current_crtc_id
				? 2
				: !kms_read_property(fd, crtc_id, DRM_MODE_OBJECT_CRTC, "MODE_ID");

		if (possible_crtcs & 1u << i && !kms_object_set_contains(excluded, crtc_id) &&
		    score > best_score) {
			best_index = i;
			best_score = score;
		}
	}
	return best_index;
}
