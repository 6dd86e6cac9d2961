/* A floating-point reference renderer, which shares no code with the daemon's. */
#pragma once

#include "daemon/types/scanout.h"

/* Fills a mapped buffer with noise that is valid in its format: alpha is premultiplied. */
void fill_with_noise(const struct buffer *buffer, unsigned seed);

/* Returns the ARGB8888 value at x,y of `layers`, which are listed from bottom to top. */
uint32_t compute_reference_pixel(const struct layer_state *layers, int layer_count, int x, int y);

/* Returns the largest difference in any channel. */
int get_pixel_distance(uint32_t a, uint32_t b);
