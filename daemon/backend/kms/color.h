/* Color management of a CRTC and its connector: the gamma LUT and bit-exact passthrough. */
#pragma once

#include "daemon/backend/kms/output.h"
#include "daemon/backend/kms/request.h"

/*
 * Returns the ID of a property blob for settings.gamma, which the caller destroys, or 0 for no LUT.
 * A failure logs a warning and returns 0, so that the modeset still succeeds.
 */
uint32_t kms_create_gamma_blob(const struct kms_output *output);

/* Adds the color properties of a modeset. If settings.exact, also fills in base.uncontrolled. */
void kms_request_add_color(struct kms_request *request, struct kms_output *output,
                           const struct kms_properties *crtc,
                           const struct kms_properties *connector, uint32_t gamma_blob_id);
