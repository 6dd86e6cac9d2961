#include "tests/guest/programs/screen.h"

#include "tests/guest/programs/client.h"
#include "tests/support/reference.h"

#include <drm_fourcc.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

enum {
	MONITOR,
	WRITEBACK
}; /* vkms's connectors */

static int device_fd = -1;

static const char *get_required_variable(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		ck_abort_msg("%s is not set; run this through its script in tests/guest", name);
	return value;
}

static void duplicate_daemon_fd(void)
{
	int daemon = pidfd_open(strtol(get_required_variable("FRAMEPACE_DAEMON_PID"), NULL, 10), 0);
	struct stat node;
	struct stat file;

	assert_syscall(stat(get_required_variable("FRAMEPACE_TEST_DEVICE"), &node));
	for (int fd = 0; fd < 64 && device_fd < 0; fd++) {
		int copy = pidfd_getfd(daemon, fd, 0);

		if (!fstat(copy, &file) && file.st_rdev == node.st_rdev)
			device_fd = copy;
		else
			close(copy);
	}
	ck_assert_msg(device_fd >= 0, "the daemon does not have the device open");
	close(daemon);
}

bool device_is_vkms(void)
{
	if (device_fd < 0)
		duplicate_daemon_fd();

	drmVersion *version = drmGetVersion(device_fd);
	bool is_vkms = !strcmp(version->name, "vkms");

	drmFreeVersion(version);
	return is_vkms;
}

bool device_exports_dmabufs(void)
{
	uint64_t capabilities;

	if (device_fd < 0)
		duplicate_daemon_fd();
	assert_syscall(drmGetCap(device_fd, DRM_CAP_PRIME, &capabilities));
	return capabilities & DRM_PRIME_CAP_EXPORT;
}

/* Returns the property's id, or 0. */
static uint32_t find_property(uint32_t object, const char *name, uint64_t *value)
{
	drmModeObjectProperties *properties = drmModeObjectGetProperties(device_fd, object, 0);
	uint32_t id = 0;

	for (uint32_t i = 0; i < properties->count_props && !id; i++) {
		drmModePropertyRes *property = drmModeGetProperty(device_fd, properties->props[i]);

		id = strcmp(property->name, name) ? 0 : property->prop_id;
		*value = properties->prop_values[i];
		drmModeFreeProperty(property);
	}
	drmModeFreeObjectProperties(properties);
	return id;
}

static void add_property(drmModeAtomicReq *request, uint32_t object, const char *name,
                         uint64_t value)
{
	assert_syscall(drmModeAtomicAddProperty(
		request, object, find_property(object, name, &(uint64_t){ 0 }), value));
}

static uint32_t add_framebuffer(uint32_t width, uint32_t height, uint32_t format)
{
	uint32_t handles[4] = { 0 };
	uint32_t strides[4] = { 0 };
	uint32_t id;

	assert_syscall(drmModeCreateDumbBuffer(device_fd, width, height, 32, 0, handles, strides,
	                                       &(uint64_t){ 0 }));
	assert_syscall(drmModeAddFB2(device_fd, width, height, format, handles, strides,
	                             (uint32_t[4]){ 0 }, &id, 0));
	drmCloseBufferHandle(device_fd, handles[0]);
	return id;
}

/*
 * blend() in vkms_composer.c writes each row back at y_pos, the topmost plane's source row, and not
 * at y. If that plane is rotated the rows are misplaced, even outside the buffer. So this adds an
 * unrotated, transparent top plane: the cursor plane, which the daemon never uses.
 */
static void add_transparent_top_plane(drmModeAtomicReq *request, uint32_t crtc)
{
	const uint32_t side = 20;
	drmModePlaneRes *planes = drmModeGetPlaneResources(device_fd);
	uint32_t cursor = planes->planes[planes->count_planes - 1];
	uint64_t type = 0;

	find_property(cursor, "type", &type);
	ck_assert_uint_eq(type, DRM_PLANE_TYPE_CURSOR);
	add_property(request, cursor, "FB_ID", add_framebuffer(side, side, DRM_FORMAT_ARGB8888));
	add_property(request, cursor, "CRTC_ID", crtc);
	add_property(request, cursor, "SRC_W", side << 16);
	add_property(request, cursor, "SRC_H", side << 16);
	add_property(request, cursor, "CRTC_W", side);
	add_property(request, cursor, "CRTC_H", side);
	drmModeFreePlaneResources(planes);
}

/* vkms does not declare its two encoders to be clones, so the CRTC drives one at a time. */
static void commit_with_connector(drmModeAtomicReq *request, const drmModeRes *resources,
                                  int connector_index)
{
	for (int i = 0; i < resources->count_connectors; i++)
		add_property(request, resources->connectors[i], "CRTC_ID",
		             i == connector_index ? resources->crtcs[0] : 0);
	assert_syscall(
		drmModeAtomicCommit(device_fd, request, DRM_MODE_ATOMIC_ALLOW_MODESET, NULL));
	drmModeAtomicFree(request);
}

static uint32_t capture_writeback(const drmModeCrtc *crtc)
{
	assert_syscall(drmSetClientCap(device_fd, DRM_CLIENT_CAP_WRITEBACK_CONNECTORS, 1));

	drmModeRes *resources = drmModeGetResources(device_fd);
	uint32_t connector = resources->connectors[WRITEBACK];
	uint32_t framebuffer =
		add_framebuffer(crtc->mode.hdisplay, crtc->mode.vdisplay, DRM_FORMAT_XRGB8888);
	drmModeAtomicReq *request = drmModeAtomicAlloc();
	struct pollfd out_fence = { -1, POLLIN, 0 };

	commit_with_connector(drmModeAtomicAlloc(), resources, WRITEBACK);
	add_transparent_top_plane(request, crtc->crtc_id);
	add_property(request, connector, "WRITEBACK_FB_ID", framebuffer);
	add_property(request, connector, "WRITEBACK_OUT_FENCE_PTR", (uintptr_t)&out_fence.fd);
	commit_with_connector(request, resources, WRITEBACK);
	ck_assert_int_eq(poll(&out_fence, 1, 10000), 1);
	close(out_fence.fd);
	commit_with_connector(drmModeAtomicAlloc(), resources, MONITOR);
	drmModeFreeResources(resources);
	assert_syscall(drmSetClientCap(device_fd, DRM_CLIENT_CAP_WRITEBACK_CONNECTORS, 0));
	return framebuffer;
}

static void read_framebuffer(uint32_t id, const drmModeCrtc *crtc, struct capture *screen)
{
	drmModeFB2 *framebuffer = drmModeGetFB2(device_fd, id);
	uint64_t offset;

	ck_assert_ptr_nonnull(framebuffer);
	assert_syscall(drmModeMapDumbBuffer(device_fd, framebuffer->handles[0], &offset));

	size_t stride = framebuffer->pitches[0];
	size_t size = framebuffer->offsets[0] + stride * framebuffer->height;
	uint32_t *words = mmap(NULL, size, PROT_READ, MAP_SHARED, device_fd, (off_t)offset);
	size_t origin_index = (framebuffer->offsets[0] + crtc->y * stride) / 4 + crtc->x;
	uint32_t *pixels = calloc(screen->width * 4, screen->height);

	ck_assert_ptr_ne(words, MAP_FAILED);
	ck_assert_ptr_nonnull(screen->pixels = pixels);
	for (size_t y = 0; y < screen->height; y++)
		for (size_t x = 0; x < screen->width; x++)
			pixels[y * screen->width + x] =
				words[origin_index + y * stride / 4 + x] | 0xff000000;
	munmap(words, size);
	drmCloseBufferHandle(device_fd, framebuffer->handles[0]);
	drmModeFreeFB2(framebuffer);
}

struct capture capture_screen(void)
{
	bool has_writeback = device_is_vkms();
	drmModeRes *resources = drmModeGetResources(device_fd);
	drmModeCrtc *crtc = drmModeGetCrtc(device_fd, resources->crtcs[0]);
	struct capture screen = { crtc->mode.hdisplay, crtc->mode.vdisplay, NULL };

	if (has_writeback)
		read_framebuffer(capture_writeback(crtc), &(drmModeCrtc){ 0 }, &screen);
	else
		read_framebuffer(crtc->buffer_id, crtc, &screen);
	drmModeFreeCrtc(crtc);
	drmModeFreeResources(resources);
	return screen;
}

void expect_pixels(struct capture screen, const struct layer_state *layers, int count,
                   int tolerance)
{
	for (uint32_t y = 0; y < screen.height; y++) {
		for (uint32_t x = 0; x < screen.width; x++) {
			uint32_t expected =
				compute_reference_pixel(layers, count, x, y) | 0xff000000;
			uint32_t actual = screen.pixels[y * screen.width + x] | 0xff000000;

			if (get_pixel_distance(actual, expected) > tolerance)
				ck_abort_msg("%u,%u is %08x, not %08x", x, y, actual, expected);
		}
	}
}
