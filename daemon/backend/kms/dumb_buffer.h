/* Allocates linear device memory for a buffer. */
#pragma once

#include "daemon/buffer/mapped_buffer.h"

/* Allocates and maps a dumb buffer for the daemon. On success, the caller closes *handle. */
int kms_create_dumb_buffer(int drm_fd, struct mapped_buffer *mapped, uint32_t *handle);

/*
 * Allocates a dma-buf for a client, and sets `is_map_deferred`. Needs no enabled output, and keeps
 * no GEM handle.
 */
int kms_allocate_dumb_buffer(int drm_fd, struct mapped_buffer *mapped);
