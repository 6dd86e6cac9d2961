/*
 * A fake KMS device below the real libdrm, for features that no driver in the guest has. It
 * replaces ioctl(), and rejects the requests that Linux rejects. It has one connector and one CRTC.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#define FAKE_WIDTH 320
#define FAKE_HEIGHT 200
#define FAKE_CRTC 1
#define FAKE_CONNECTOR 2
#define FAKE_MAX_IDS 512

struct fake_property {
	uint64_t object;
	const char *name;
	uint64_t flags;
	uint64_t value;
	uint64_t range[2];
	struct drm_mode_property_enum enums[4];
};

struct fake_commit {
	uint32_t flags;
	int count;
	const struct fake_property *properties[FAKE_MAX_IDS];
};

struct fake_kernel {
	bool supports_modifiers;
	bool supports_legacy_async_flip, supports_atomic_async_flip;
	int injected_errno; /* fails every commit, ADDFB2 and dma-buf sync, unless it is 0 */
	uint32_t gamma_size;

	int ioctl_count;
	int open_handle_count, invalid_close_count, open_framebuffer_count;
	int sync_start_count, sync_end_count; /* of successful DMA_BUF_IOCTL_SYNC calls */
	struct drm_mode_fb_cmd2 framebuffers[FAKE_MAX_IDS];
	struct fake_commit last_atomic;
	struct drm_mode_crtc_page_flip last_legacy_flip;
	uint32_t sequence; /* advances with each flip, at 50 Hz */
};

extern struct fake_kernel fake;

/* Returns the device's fd. */
int fake_open(void);

/* A new plane has the standard properties, and supports XRGB8888, ARGB8888 and NV12. */
uint32_t fake_add_plane(uint64_t type);
void fake_add_property(struct fake_property property);
uint32_t fake_add_blob(const void *data, uint32_t size);

uint64_t fake_get_value(uint32_t object, const char *name);
void fake_set_value(uint32_t object, const char *name, uint64_t value);
bool fake_was_committed(uint32_t object, const char *name);

int fake_create_dmabuf(size_t size);
