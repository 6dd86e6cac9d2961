/*
 * pixman has fast paths for scaling and blending 8-bit ARGB, and is ten times slower otherwise.
 * So the sampled part of each layer is converted and rotated in scratch buffers before blending.
 * Those are charged to the daemon, so their size is limited whatever a client presents.
 */
#include "daemon/render/cpu/draw.h"

#include "daemon/buffer/sparse_copy.h"
#include "daemon/render/cpu/conversion.h"
#include "protocol/raster/blend.h"
#include "protocol/util/time_units.h"
#include "protocol/wire/formats.h"

#include <stdlib.h>

_Static_assert(OPAQUE == BLEND_ALPHA_OPAQUE, "layer_state.alpha is passed to blend_source.alpha");

#define FILTER_RADIUS 2                           /* source pixels */
#define MAX_SCRATCH_PIXELS ((int64_t)4096 * 2304) /* or the target's size, if that is larger */
#define TILE_SIDE 1024                            /* source pixels */

/* The result's `pixels` is NULL if allocation fails. */
static struct argb_image get_scratch_image(struct scratch_buffer *scratch, size_t width,
                                           size_t height)
{
	if (scratch->size < width * height * 4) {
		free(scratch->bytes);
		scratch->bytes = calloc(width * 4, height);
		scratch->size = scratch->bytes ? width * height * 4 : 0;
	}
	return (struct argb_image){ scratch->bytes, width * 4 };
}

/* Returns the source pixel under the center of destination pixel `index`. */
static int64_t map_pixel_center(int64_t index, int64_t source_length, int64_t destination_length)
{
	return (2 * index + 1) * source_length / (2 * destination_length);
}

/* Returns the part of the rotated source that is sampled to draw `box` of the target. */
static struct fpx_rect get_sampled_rect(const struct layer_state *layer, const pixman_box32_t *box)
{
	struct fpx_rect size = layer_get_rotated_size(layer);
	struct fpx_rect destination = layer->destination;
	int64_t radius = layer_is_scaled(layer) ? FILTER_RADIUS : 0;
	int64_t left = map_pixel_center(box->x1 - destination.x, size.width, destination.width);
	int64_t top = map_pixel_center(box->y1 - destination.y, size.height, destination.height);
	int64_t right =
		map_pixel_center(box->x2 - 1 - destination.x, size.width, destination.width);
	int64_t bottom =
		map_pixel_center(box->y2 - 1 - destination.y, size.height, destination.height);

	return rect_intersect(size, rect_from_edges(left - radius, top - radius, right + 1 + radius,
	                                            bottom + 1 + radius));
}

/* Converts a rectangle of the rotated source to the buffer's coordinates. */
static struct fpx_rect map_rect_to_buffer(const struct layer_state *layer, struct fpx_rect rect)
{
	struct fpx_rect size = layer_get_rotated_size(layer);

	rect = rect_rotate(rect, size.width, size.height, -layer->rotation % 4);
	rect.x += layer->source.x;
	rect.y += layer->source.y;
	return rect;
}

/* Returns the source rectangle as rotated ARGB. Only the pixels that `clip` samples are valid. */
static struct argb_image prepare_source(struct scratch_buffers *scratch,
                                        const struct layer_state *layer, pixman_region32_t *clip)
{
	const struct buffer *buffer = layer->buffer;
	struct fpx_rect size = layer_get_rotated_size(layer);
	bool needs_conversion = layer_needs_conversion(layer);
	struct argb_image argb = { buffer->pixels[0], buffer->views[0].stride };

	if (needs_conversion)
		argb = get_scratch_image(&scratch->converted, buffer->width, buffer->height);
	if (!argb.pixels)
		return argb;

	struct argb_image rotated = { get_pixel_address(argb, layer->source.x, layer->source.y),
		                      argb.stride };
	if (layer->rotation)
		rotated = get_scratch_image(&scratch->rotated, size.width, size.height);

	int count;
	const pixman_box32_t *boxes = pixman_region32_rectangles(clip, &count);
	for (int i = 0; i < count && rotated.pixels; i++) {
		struct fpx_rect sampled = get_sampled_rect(layer, &boxes[i]);
		struct fpx_rect source_rect = map_rect_to_buffer(layer, sampled);

		if (needs_conversion)
			convert_to_argb(layer, source_rect, argb);
		if (layer->rotation)
			copy_rotated((struct argb_image){ get_pixel_address(argb, source_rect.x,
			                                                    source_rect.y),
			                                  argb.stride },
			             source_rect.width, source_rect.height, layer->rotation,
			             (struct argb_image){
					     get_pixel_address(rotated, sampled.x, sampled.y),
					     rotated.stride });
	}
	return rotated;
}

static pixman_image_t *create_source_image(struct scratch_buffers *scratch,
                                           const struct layer_state *layer, pixman_region32_t *clip)
{
	if (!layer->buffer->pixels[0])
		return pixman_image_create_solid_fill(
			&(pixman_color_t){ 0x8080, 0x8080, 0x8080, 0xffff });

	struct fpx_rect size = layer_get_rotated_size(layer);
	struct argb_image source = prepare_source(scratch, layer, clip);

	if (!source.pixels)
		return NULL;

	/* The image covers only the source rectangle, so the filter cannot sample outside it. */
	return pixman_image_create_bits(
		layer_has_alpha_after_conversion(layer) ? PIXMAN_a8r8g8b8 : PIXMAN_x8r8g8b8,
		(int)size.width, (int)size.height, (void *)source.pixels, (int)source.stride);
}

static bool is_opaque(const struct layer_state *layer)
{
	const struct format *format = format_find(layer->buffer->format);

	return layer->alpha == OPAQUE && !(format && format->has_alpha);
}

static void draw_clip(struct scratch_buffers *scratch, pixman_image_t *target,
                      const struct layer_state *state, struct blend_layer *layer)
{
	struct fpx_rect size = layer_get_rotated_size(state);
	struct blend_source source = { .alpha = state->alpha };
	struct pixman_f_transform scale;

	if (layer_is_scaled(state)) {
		pixman_f_transform_init_scale(&scale, (double)size.width / state->destination.width,
		                              (double)size.height / state->destination.height);
		source.transform = &scale;
		source.filter = state->filter == FPX_FILTER_LINEAR ? BLEND_FILTER_BILINEAR
		                                                   : BLEND_FILTER_NEAREST;
	}

	source.image = create_source_image(scratch, state, &layer->clip);
	if (source.image) {
		blend_draw_layer(target, layer, &source);
		pixman_image_unref(source.image);
	}
}

static bool exceeds_scratch_limit(pixman_image_t *target, const struct layer_state *state)
{
	int64_t target_pixel_count =
		(int64_t)pixman_image_get_width(target) * pixman_image_get_height(target);

	return state->buffer->pixels[0] && (state->rotation || layer_needs_conversion(state)) &&
	       (int64_t)state->buffer->width * state->buffer->height >
	               max64(MAX_SCRATCH_PIXELS, target_pixel_count);
}

/* Each tile has its own scratch buffers, of which only the sampled part becomes resident. */
static void draw_clip_in_tiles(pixman_image_t *target, const struct layer_state *state,
                               struct blend_layer *layer)
{
	struct fpx_rect size = layer_get_rotated_size(state);
	pixman_box32_t extents = *pixman_region32_extents(&layer->clip);
	int width = (int)max64((int64_t)TILE_SIDE * state->destination.width / size.width, 1);
	int height = (int)max64((int64_t)TILE_SIDE * state->destination.height / size.height, 1);

	for (int y = extents.y1; y < extents.y2; y += height) {
		for (int x = extents.x1; x < extents.x2; x += width) {
			struct scratch_buffers scratch = { 0 };
			struct blend_layer tile = *layer;

			pixman_region32_init(&tile.clip);
			pixman_region32_intersect_rect(&tile.clip, &layer->clip, x, y, width,
			                               height);
			if (blend_layer_is_visible(&tile))
				draw_clip(&scratch, target, state, &tile);
			pixman_region32_fini(&tile.clip);
			scratch_buffers_finish(&scratch);
		}
	}
}

static void draw_readable_layer(struct scratch_buffers *scratch, pixman_image_t *target,
                                const struct layer_state *state, struct blend_layer *layer)
{
	if (exceeds_scratch_limit(target, state))
		draw_clip_in_tiles(target, state, layer);
	else
		draw_clip(scratch, target, state, layer);
}

static void draw_layer(struct scratch_buffers *scratch, pixman_image_t *target,
                       const struct layer_state *state, struct blend_layer *layer)
{
	uint32_t started_view_mask = buffer_begin_read(state->buffer);
	struct fpx_rect read_rect = map_rect_to_buffer(
		state, get_sampled_rect(state, pixman_region32_extents(&layer->clip)));
	uint32_t sparse_view_mask = buffer_find_sparse_views(state->buffer, read_rect);

	if (sparse_view_mask) {
		struct layer_state copied_state = *state;
		struct sparse_copy copy;

		copied_state.buffer = &copy.buffer;
		if (!sparse_copy_init(&copy, state->buffer, sparse_view_mask))
			draw_readable_layer(scratch, target, &copied_state, layer);
		sparse_copy_finish(&copy);
	} else {
		draw_readable_layer(scratch, target, state, layer);
	}
	buffer_end_read(state->buffer, started_view_mask);
}

void draw_region(struct scratch_buffers *scratch, pixman_image_t *target,
                 const struct render_layer *layers, int count, pixman_region32_t *region)
{
	struct blend_layer blend_layers[MAX_IMAGE_PLANES];

	for (int i = 0; i < count; i++)
		blend_layers[i] = (struct blend_layer){ .destination = layers[i].state.destination,
			                                .visible = layers[i].state.destination,
			                                .is_opaque = is_opaque(&layers[i].state) };
	blend_begin(target, region, blend_layers, count);
	for (int i = 0; i < count; i++)
		if (blend_layer_is_visible(&blend_layers[i]))
			draw_layer(scratch, target, &layers[i].state, &blend_layers[i]);
	blend_end(blend_layers, count);
}

void scratch_buffers_finish(struct scratch_buffers *scratch)
{
	free(scratch->converted.bytes);
	free(scratch->rotated.bytes);
}
