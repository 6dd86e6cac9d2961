/* Creates KMS framebuffers for dumb buffers and dma-bufs. No GEM handle outlives a call. */
#pragma once

#include "daemon/backend/kms/device.h"
#include "daemon/buffer/mapped_buffer.h"

/* Allocates a dumb buffer with no dma-buf. Its framebuffer IDs are 0 if drmModeAddFB2 fails. */
int kms_allocate_framebuffer(const struct kms_device *device, struct mapped_buffer *mapped);

/* Sets the framebuffer ID of a dma-buf, or leaves it 0 if the device rejects the dma-buf. */
void kms_import_framebuffer(const struct kms_device *device, struct mapped_buffer *mapped);

void kms_close_buffer_framebuffers(const struct kms_device *device, struct mapped_buffer *mapped);

/* Closes the framebuffer *id unless it is 0, and sets it to 0. */
void kms_close_framebuffer(int fd, uint32_t *id);
