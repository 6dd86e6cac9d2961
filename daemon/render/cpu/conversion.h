/* Format conversion to 8-bit ARGB, and rotation, with libyuv. */
#pragma once

#include "daemon/types/scanout.h"

struct argb_image {
	uint8_t *pixels;
	size_t stride;
};

static inline uint8_t *get_pixel_address(struct argb_image image, int64_t x, int64_t y)
{
	return image.pixels + y * image.stride + x * 4;
}

bool layer_needs_conversion(const struct layer_state *layer);

/* Returns whether the fourth byte of a converted pixel is valid alpha. */
bool layer_has_alpha_after_conversion(const struct layer_state *layer);

/* Converts `rect` of the layer's buffer to the same coordinates in `destination`. */
void convert_to_argb(const struct layer_state *layer, struct fpx_rect rect,
                     struct argb_image destination);

/* Copies width x height pixels of `source`, rotated counter-clockwise. */
void copy_rotated(struct argb_image source, uint32_t width, uint32_t height, uint32_t rotation,
                  struct argb_image destination);
