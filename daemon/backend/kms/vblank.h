/* Vblank timestamps from the driver, or from a software clock if the driver has no vblank. */
#pragma once

#include "daemon/backend/kms/output.h"

/* After the modeset, selects the clock source and sets the base.info fields that use it. */
void kms_start_clock(struct kms_output *output);

/* These implement read_flip() and sample_vblank() of struct backend_output_impl. */
bool kms_read_flip(struct backend_output *backend, struct vblank_timestamp *timestamp);
int kms_sample_vblank(struct backend_output *backend, struct vblank_timestamp *timestamp);
