/* KMS state that a boot splash or the previous daemon process left on the device. */
#pragma once

#include "daemon/backend/kms/output.h"

/*
 * Framebuffers, GEM handles and events belong to the open file, which may come from the fd store.
 * Lists its framebuffers in output->inherited_framebuffers, and discards its handles and events.
 */
void kms_adopt_inherited_state(struct kms_output *output);

/* Returns whether the CRTC already scans out a framebuffer to the connector in output->mode. */
bool kms_is_mode_active(const struct kms_output *output);

/* Implements release_inherited_framebuffers() of struct backend_output_impl. */
bool kms_release_inherited_framebuffers(struct backend_output *backend);
