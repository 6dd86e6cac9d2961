/*
 * The CRC that vkms computes for every refresh, independently of the daemon.
 *
 * Its sequence numbers equal those of flip events. vkms_crtc_atomic_flush() installs the new
 * state and arms the event for the next count under one lock. vkms_vblank_simulate() takes that
 * lock, advances the count, sends the event, and has that same state checksummed under that count.
 */
#pragma once

#include <framepace.h>

/* The log can be open only once, and runs until the process ends. */
void crc_log_start(void);

/* Waits for the refresh `sequence`, and returns its CRC. */
uint32_t wait_for_crc(uint32_t sequence);

/* These compute vkms's CRC of XRGB8888 pixels, and of a screen filled with `color`. */
uint32_t compute_pixels_crc(const uint32_t *pixels, size_t count);
uint32_t compute_color_crc(const struct fpx_plane_info *output, uint32_t color);
