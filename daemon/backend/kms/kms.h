/* The KMS backend: drives one connector with atomic commits. Other modules include this header. */
#pragma once

#include "daemon/backend/kms/backend.h"
#include "daemon/backend/kms/dumb_buffer.h"

/*
 * Finds the device and connector that `config` selects, trying the device in `fds` first, and
 * updates `fds`. Returns -ENODEV if the device or the monitor is absent.
 */
int kms_backend_create(const struct kms_output_config *config, struct kms_fds *fds,
                       struct backend_output **backend, struct error *error);
