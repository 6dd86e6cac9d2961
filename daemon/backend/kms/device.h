/* An open KMS device, or a lease of one: its fds and its driver's capabilities. */
#pragma once

#include "protocol/util/error.h"

#include <stdbool.h>
#include <stdint.h>

struct kms_device {
	int fd;
	/* Never in the fd store, so the kernel removes its framebuffers when the daemon exits. */
	int transient_fd;
	int signalled_fence_fd; /* a sync_file, or -1 */
	char driver[32];
	bool supports_modifiers;
	bool supports_legacy_async_flip, supports_atomic_async_flip;
};

/* Checks that `fd` supports atomic KMS and dumb buffers, and makes it DRM master. */
int kms_acquire_master(int fd, const char *node, struct error *error);

/* Takes ownership of `fd`. Call kms_device_finish() even if this fails. */
int kms_device_init(struct kms_device *device, int fd, const char *node, struct error *error);
void kms_device_finish(struct kms_device *device);

/* These set transient_fd and signalled_fence_fd, which stay -1 on failure. */
void kms_device_open_transient_fd(struct kms_device *device, const char *node);
void kms_device_create_signalled_fence(struct kms_device *device);
