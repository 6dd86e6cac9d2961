#include "tests/guest/programs/memory.h"

#include "tests/guest/programs/client.h"

#include <drm_fourcc.h>
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

/* Debian installs no header for these two interfaces. */
struct vgem_fence_attach {
	uint32_t handle, flags, fence, padding;
};
struct vgem_fence_signal {
	uint32_t fence, flags;
};
struct sw_sync_fence {
	uint32_t point;
	char name[32];
	int32_t fd;
};
struct sw_sync_deadline {
	uint64_t deadline_ns;
	uint32_t padding;
	int32_t fd;
};
#define VGEM_FENCE_WRITE 1
#define VGEM_FENCE_ATTACH DRM_IOWR(DRM_COMMAND_BASE + 1, struct vgem_fence_attach)
#define VGEM_FENCE_SIGNAL DRM_IOW(DRM_COMMAND_BASE + 2, struct vgem_fence_signal)
#define SW_SYNC_CREATE_FENCE _IOWR('W', 0, struct sw_sync_fence)
#define SW_SYNC_ADVANCE _IOW('W', 1, uint32_t)
#define SW_SYNC_GET_DEADLINE _IOWR('W', 2, struct sw_sync_deadline)

#define PAGE_BYTES 4096
#define VIEW_OFFSET 256

static int open_node(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	ck_assert_msg(fd >= 0, "%s: %m", path);
	return fd;
}

static int allocate_from_vgem(struct external_image *image, size_t size)
{
	uint32_t stride;
	uint64_t bytes;
	int fd;

	image->vgem = open_node("/dev/dri/card0");
	assert_syscall(drmModeCreateDumbBuffer(image->vgem, PAGE_BYTES / 4, size / PAGE_BYTES, 32,
	                                       0, &image->vgem_handle, &stride, &bytes));
	assert_syscall(drmPrimeHandleToFD(image->vgem, image->vgem_handle, DRM_RDWR, &fd));
	return fd;
}

static int allocate_memory(struct external_image *image, enum source source, size_t size)
{
	if (source == SOURCE_VGEM)
		return allocate_from_vgem(image, size);
	if (source == SOURCE_HEAP) {
		struct dma_heap_allocation_data request = { .len = size, .fd_flags = O_RDWR };

		assert_syscall(
			ioctl(open_node("/dev/dma_heap/system"), DMA_HEAP_IOCTL_ALLOC, &request));
		return request.fd;
	}

	int fd = memfd_create("pixels", MFD_ALLOW_SEALING);
	assert_syscall(ftruncate(fd, size));
	assert_syscall(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
	if (source == SOURCE_UDMABUF)
		assert_syscall(fd = ioctl(open_node("/dev/udmabuf"), UDMABUF_CREATE,
		                          &(struct udmabuf_create){ .memfd = fd, .size = size }));
	return fd;
}

struct external_image create_external_image(enum source source, uint32_t width, uint32_t height,
                                            uint32_t format)
{
	uint32_t view_count = format == DRM_FORMAT_NV12 ? 2 : 1;
	uint32_t stride = width * 4 + 64;
	size_t size = (VIEW_OFFSET + stride * height + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
	struct external_image image = {
		.dmabuf = { sizeof(image.dmabuf), width, height, format, .view_count = view_count },
		.mapped = { width, height, format, .view_count = view_count },
	};

	for (uint32_t view = 0; view < view_count; view++) {
		int fd = allocate_memory(&image, source, size);
		uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		/* vkms adds a framebuffer's offset twice: to its mapping, and in pixel_offset(). */
		uint32_t offset = source == SOURCE_MEMFD || view_count > 1 ? VIEW_OFFSET : 0;

		ck_assert_ptr_ne(bytes, MAP_FAILED);
		image.dmabuf.views[view] = (struct fpx_view){ fd, offset, stride };
		image.mapped.views[view] = image.dmabuf.views[view];
		image.mapped.pixels[view] = bytes + offset;
	}
	return image;
}

uint32_t vgem_begin_writing(const struct external_image *image)
{
	struct vgem_fence_attach attach = { .handle = image->vgem_handle,
		                            .flags = VGEM_FENCE_WRITE };

	assert_syscall(ioctl(image->vgem, VGEM_FENCE_ATTACH, &attach));
	return attach.fence;
}

void vgem_end_writing(const struct external_image *image, uint32_t fence)
{
	assert_syscall(
		ioctl(image->vgem, VGEM_FENCE_SIGNAL, &(struct vgem_fence_signal){ fence, 0 }));
}

int timeline_open(void)
{
	return open_node("/sys/kernel/debug/sync/sw_sync");
}

int timeline_create_fence(int timeline, uint32_t point)
{
	struct sw_sync_fence fence = { .point = point };

	assert_syscall(ioctl(timeline, SW_SYNC_CREATE_FENCE, &fence));
	return fence.fd;
}

void timeline_advance(int timeline)
{
	assert_syscall(ioctl(timeline, SW_SYNC_ADVANCE, &(uint32_t){ 1 }));
}

int64_t timeline_get_deadline_hint(int timeline, int fence)
{
	struct sw_sync_deadline hint = { .fd = fence };

	assert_syscall(ioctl(timeline, SW_SYNC_GET_DEADLINE, &hint));
	return (int64_t)hint.deadline_ns;
}

struct buffer get_buffer_mapping(struct fpx_buffer *buffer)
{
	struct fpx_dmabuf dmabuf = { .size = sizeof(dmabuf) };

	assert_success(fpx_buffer_describe(buffer, &dmabuf));

	struct buffer mapped = { dmabuf.width, dmabuf.height, dmabuf.format,
		                 .view_count = dmabuf.view_count };
	for (uint32_t view = 0; view < dmabuf.view_count; view++) {
		mapped.views[view] = dmabuf.views[view];
		mapped.pixels[view] =
			(uint8_t *)fpx_buffer_pixels(buffer) + dmabuf.views[view].offset;
	}
	return mapped;
}
