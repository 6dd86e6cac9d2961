/* Creates a KMS backend on an open device, and implements struct backend_output_impl for it. */
#pragma once

#include "daemon/backend/interface.h"
#include "daemon/backend/kms/output_config.h"

/* Takes ownership of `fd`, even on failure. `node` is the device's path. */
int kms_backend_create_from_fd(int fd, const char *node, const struct kms_output_config *config,
                               struct backend_output **backend, struct error *error);

/*
 * Enables `backends`, which use leases of lessor_fd, in one commit, and disables every object that
 * no element of all_fds has leased. On failure they stay disabled.
 */
int kms_commit_joint_modeset(struct backend_output *const *backends, int backend_count,
                             int lessor_fd, const struct kms_fds *all_fds, int output_count,
                             struct error *error);
