/* Partitions a device among its outputs: each lease has a connector, a CRTC and KMS planes. */
#pragma once

#include "daemon/backend/kms/object_set.h"
#include "daemon/backend/kms/output_config.h"

/* Lists the objects in those of `all_fds` that are leases of lessor_fd's device. */
int kms_list_leased_objects(int lessor_fd, const struct kms_fds *all_fds, int output_count,
                            struct kms_object_set *leased, struct error *error);

/* Returns the fd of a new lease for config->connector, or a negative errno. */
int kms_create_lease(int lessor_fd, const char *node, const struct kms_output_config *config,
                     struct error *error);
