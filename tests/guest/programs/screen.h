/*
 * Captures the pixels that the device scans out. This requires DRM master, so it duplicates the
 * test daemon's fd. On vkms it uses writeback; other drivers have one plane, whose framebuffer it
 * reads.
 */
#pragma once

#include "daemon/types/scanout.h"

struct capture {
	uint32_t width, height;
	const uint32_t *pixels; /* XRGB8888 */
};

bool device_is_vkms(void);

/* Linux 6.1's bochs exports no dma-buf, so every plane on it is composited. */
bool device_exports_dmabufs(void);

/* The daemon must not commit during the call. */
struct capture capture_screen(void);

/* Compares `screen` with `layers`, listed from bottom to top and blended over black. */
void expect_pixels(struct capture screen, const struct layer_state *layers, int layer_count,
                   int tolerance);
