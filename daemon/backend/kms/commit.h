/* Converts a struct scanout to plane properties and commits it. Nothing here allocates. */
#pragma once

#include "daemon/backend/kms/output.h"
#include "daemon/backend/kms/request.h"

/* Adds the properties that differ from committed_values. */
void kms_request_add_scanout(struct kms_request *request, const struct kms_output *output,
                             const struct scanout *scanout);

/* Updates committed_values, after the kernel has accepted a request for `scanout`. */
void kms_record_committed_scanout(struct kms_output *output, const struct scanout *scanout);

/* Implements commit() of struct backend_output_impl. */
int kms_commit(struct backend_output *backend, const struct scanout *scanout,
               enum commit_kind kind);

/* Sets info.scaling_plane_masks with test commits, because no KMS property reports scaling. */
void kms_probe_scaling(struct kms_output *output);
