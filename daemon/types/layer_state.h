/* How one buffer is shown: its crop, position, rotation and blending. */
#pragma once

#include "daemon/types/backend_info.h"
#include "protocol/wire/pages.h"

struct layer_state {
	struct buffer *buffer; /* NULL shows nothing */
	struct fpx_rect source, destination;
	uint32_t rotation, filter, color_space, alpha;
};

static inline struct layer_state make_fullscreen_layer(struct buffer *buffer)
{
	struct fpx_rect bounds = { 0, 0, buffer->width, buffer->height };

	return (struct layer_state){
		.buffer = buffer, .source = bounds, .destination = bounds, .alpha = OPAQUE
	};
}

/* Converts from logical coordinates to CRTC coordinates. */
static inline struct layer_state transform_layer_to_crtc(struct layer_state layer,
                                                         const struct backend_info *info)
{
	struct fpx_rect logical = get_logical_rect(info);

	layer.destination =
		rect_rotate(layer.destination, logical.width, logical.height, info->rotation);
	layer.rotation = (layer.rotation + info->rotation) % 4;
	return layer;
}

/* Returns the size of the source rectangle after rotation, as a rectangle at 0,0. */
static inline struct fpx_rect layer_get_rotated_size(const struct layer_state *layer)
{
	struct fpx_rect rotated = rect_rotate(layer->source, 0, 0, layer->rotation);

	return (struct fpx_rect){ 0, 0, rotated.width, rotated.height };
}

static inline bool layer_is_scaled(const struct layer_state *layer)
{
	struct fpx_rect rotated = layer_get_rotated_size(layer);

	return rotated.width != layer->destination.width ||
	       rotated.height != layer->destination.height;
}

/* Returns whether a test commit of `a` is also valid for `b`. */
static inline bool layer_has_same_layout(const struct layer_state *a, const struct layer_state *b)
{
	const struct buffer *x = a->buffer;
	const struct buffer *y = b->buffer;

	if (!x || !y)
		return x == y;
	return x->format == y->format && x->modifier == y->modifier &&
	       x->views[0].stride == y->views[0].stride && x->can_scan_out == y->can_scan_out &&
	       !x->pixels[0] == !y->pixels[0] && rect_equal(a->source, b->source) &&
	       rect_equal(a->destination, b->destination) && a->rotation == b->rotation &&
	       a->filter == b->filter && a->color_space == b->color_space && a->alpha == b->alpha;
}
