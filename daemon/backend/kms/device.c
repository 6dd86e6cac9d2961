#include "daemon/backend/kms/device.h"

#include "daemon/util/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <stdio.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#ifndef DRM_CAP_ATOMIC_ASYNC_PAGE_FLIP
#define DRM_CAP_ATOMIC_ASYNC_PAGE_FLIP 0x15
#endif

static bool has_capability(int fd, uint64_t capability)
{
	uint64_t value = 0;

	return !drmGetCap(fd, capability, &value) && value;
}

int kms_acquire_master(int fd, const char *node, struct error *error)
{
	drmVersion *version = drmGetVersion(fd);
	int result = 0;

	if (!version)
		result = error_set(error, -ENOTTY,
		                   "%s is not a DRM device; name one of /dev/dri/card*", node);
	else if (!drmIsKMS(fd) || drmSetClientCap(fd, DRM_CLIENT_CAP_ATOMIC, 1) ||
	         !has_capability(fd, DRM_CAP_DUMB_BUFFER))
		result =
			error_set(error, -EOPNOTSUPP,
		                  "%s (%s) cannot drive a display with atomic KMS; name another of "
		                  "/dev/dri/card*",
		                  node, version->name);
	else if (!drmIsMaster(fd) && drmSetMaster(fd))
		result = error_set(
			error, -EBUSY,
			"another program is the DRM master of %s; stop the desktop, boot splash "
			"or framepaced that holds it, or use --virtual",
			node);
	drmFreeVersion(version);
	return result;
}

int kms_device_init(struct kms_device *device, int fd, const char *node, struct error *error)
{
	drmVersion *version = drmGetVersion(fd);

	*device = (struct kms_device){
		.fd = fd,
		.transient_fd = -1,
		.signalled_fence_fd = -1,
		.supports_modifiers = has_capability(fd, DRM_CAP_ADDFB2_MODIFIERS),
		.supports_legacy_async_flip = has_capability(fd, DRM_CAP_ASYNC_PAGE_FLIP),
		.supports_atomic_async_flip = has_capability(fd, DRM_CAP_ATOMIC_ASYNC_PAGE_FLIP),
	};
	snprintf(device->driver, sizeof(device->driver), "%s", version ? version->name : "");
	drmFreeVersion(version);
	return kms_acquire_master(fd, node, error);
}

void kms_device_finish(struct kms_device *device)
{
	close_fd(&device->transient_fd);
	close_fd(&device->signalled_fence_fd);
	close_fd(&device->fd);
}

void kms_device_open_transient_fd(struct kms_device *device, const char *node)
{
	device->transient_fd = open(node, O_RDWR | O_CLOEXEC | O_NOCTTY);
}

/* DMA_BUF_IOCTL_EXPORT_SYNC_FILE on an idle dma-buf returns a signalled fence. */
void kms_device_create_signalled_fence(struct kms_device *device)
{
	struct dma_buf_export_sync_file export = { .flags = DMA_BUF_SYNC_READ, .fd = -1 };
	uint32_t handle;
	uint32_t stride;
	uint64_t size;
	int dmabuf_fd = -1;

	if (drmModeCreateDumbBuffer(device->fd, 32, 32, 32, 0, &handle, &stride, &size))
		return;
	if (!drmPrimeHandleToFD(device->fd, handle, DRM_CLOEXEC, &dmabuf_fd))
		drmIoctl(dmabuf_fd, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &export);
	close_fd(&dmabuf_fd);
	drmCloseBufferHandle(device->fd, handle);
	device->signalled_fence_fd = export.fd;
}
