/* The DRM file descriptors that an output keeps open. */
#pragma once

#include <stdbool.h>

/*
 * They outlive the output's backends, so the daemon stays DRM master while the output is disabled.
 *
 * A single output uses the master fd. With several outputs, each uses a DRM lease, so that the
 * kernel partitions the KMS planes and sends each flip event to that output's frame thread.
 */
struct kms_fds {
	int fd;
	int lessor_fd;    /* the master fd if `fd` is a lease, otherwise -1 */
	bool has_changed; /* set when either fd is opened or closed */
};

void kms_fds_close(struct kms_fds *fds);

/* Returns whether both fds are open and have the same device number. */
bool kms_is_same_device(int fd, int other_fd);
