/* An output's first commit: sets its mode, and disables what the previous master left enabled. */
#pragma once

#include "daemon/backend/kms/object_set.h"
#include "daemon/backend/kms/output.h"

/*
 * Enables `outputs` in one commit on `fd`. If they are leases, `fd` is the lessor, and every object
 * that is not in `leased` is disabled. Otherwise `leased` is NULL.
 */
int kms_commit_modeset(int fd, struct kms_output *const *outputs, int output_count,
                       const struct kms_object_set *leased, struct error *error);
