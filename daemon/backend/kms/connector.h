/* Finds a connector by name, and selects a CRTC for it. */
#pragma once

#include "daemon/backend/kms/object_set.h"
#include "daemon/backend/kms/output_config.h"
#include "protocol/wire/limits.h"

/* Formats TYPE-NUMBER, such as HDMI-A-1. */
void kms_format_connector_name(const drmModeConnector *connector, uint32_t number,
                               char name[MAX_NAME_BYTES + 1]);

/* Returns the ID of config->connector, or 0. Does not probe. */
uint32_t kms_find_connector(int fd, const drmModeRes *resources,
                            const struct kms_output_config *config);

/*
 * Returns the index of a compatible CRTC that is not in `excluded`, or -1. Prefers the connector's
 * current CRTC, because changing it blanks the screen, and then a disabled one.
 */
int kms_select_crtc(int fd, const drmModeRes *resources, uint32_t connector_id,
                    const struct kms_object_set *excluded);
