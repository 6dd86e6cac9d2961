/*
 * Blends a stack of layers into a pixman image, and draws no pixel that an opaque layer occludes.
 *
 * The caller lists the layers from bottom to top and calls blend_begin(). For each layer that
 * blend_layer_is_visible(), in the same order, it opens the source image, calls blend_draw_layer()
 * and closes the image, so only one source is open at a time. It then calls blend_end().
 */
#pragma once

#include "protocol/util/rect.h"

#include <pixman.h>
#include <stddef.h>

#define BLEND_ALPHA_OPAQUE 0xffff

/* All rectangles are in target coordinates. */
struct blend_layer {
	struct fpx_rect destination; /* may extend beyond the target */
	struct fpx_rect visible;     /* the part of `destination` to draw */
	/*
	 * The layer is copied instead of blended, and occludes the layers below. Setting this for a
	 * translucent bottom layer gives the same pixels without reading the target.
	 */
	bool is_opaque;
	pixman_region32_t clip; /* the pixels to draw; valid from blend_begin() to blend_end() */
};

enum blend_filter {
	BLEND_FILTER_NONE, /* the transform maps pixel centers to pixel centers */
	/* These two clamp coordinates to the edge of the source image. */
	BLEND_FILTER_NEAREST,
	BLEND_FILTER_BILINEAR,
};

struct blend_source {
	pixman_image_t *image; /* premultiplied; its transform, filter and repeat are overwritten */
	/* From coordinates relative to `destination` to image coordinates. NULL is the identity. */
	const struct pixman_f_transform *transform;
	enum blend_filter filter;
	uint16_t alpha; /* multiplies the image; from 0 to BLEND_ALPHA_OPAQUE */
};

/*
 * Computes each layer's clip within `region`, and clears the part of `region` that no opaque layer
 * covers to transparent black. `region` must lie within `target`.
 */
void blend_begin(pixman_image_t *target, pixman_region32_t *region, struct blend_layer *layers,
                 size_t layer_count);

static inline bool blend_layer_is_visible(struct blend_layer *layer)
{
	return pixman_region32_not_empty(&layer->clip);
}

/* Draws nothing if the transform exceeds the range of pixman's 16.16 fixed-point format. */
void blend_draw_layer(pixman_image_t *target, struct blend_layer *layer,
                      const struct blend_source *source);

/* Frees the clips. */
void blend_end(struct blend_layer *layers, size_t layer_count);
