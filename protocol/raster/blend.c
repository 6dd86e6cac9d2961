#include "protocol/raster/blend.h"

#include "protocol/raster/box_batch.h"

/* Sets each layer's clip, from top to bottom, and subtracts the opaque layers from `uncovered`. */
static void clip_layers(pixman_region32_t *uncovered, struct blend_layer *layers,
                        size_t layer_count)
{
	struct box_batch occluders = { uncovered, .operation = pixman_region32_subtract };

	for (size_t i = layer_count; i-- > 0;) {
		struct blend_layer *layer = &layers[i];
		struct fpx_rect visible = layer->visible;

		if (box_batch_intersects(&occluders, visible))
			box_batch_flush(&occluders);
		pixman_region32_init(&layer->clip);
		if (!rect_is_empty(visible))
			pixman_region32_intersect_rect(&layer->clip, uncovered, visible.x,
			                               visible.y, visible.width, visible.height);
		if (layer->is_opaque && blend_layer_is_visible(layer))
			box_batch_add(&occluders, visible);
	}
	box_batch_flush(&occluders);
}

static void clear_region(pixman_image_t *target, pixman_region32_t *region)
{
	int box_count;
	const pixman_box32_t *boxes = pixman_region32_rectangles(region, &box_count);

	pixman_image_set_clip_region32(target, NULL);
	pixman_image_fill_boxes(PIXMAN_OP_SRC, target, &(pixman_color_t){ 0 }, box_count, boxes);
}

void blend_begin(pixman_image_t *target, pixman_region32_t *region, struct blend_layer *layers,
                 size_t layer_count)
{
	pixman_region32_t uncovered;

	pixman_region32_init(&uncovered);
	pixman_region32_copy(&uncovered, region);
	clip_layers(&uncovered, layers, layer_count);
	clear_region(target, &uncovered);
	pixman_region32_fini(&uncovered);
}

static bool configure_sampling(const struct blend_source *source)
{
	bool is_bilinear = source->filter == BLEND_FILTER_BILINEAR;
	bool is_resampled = source->filter != BLEND_FILTER_NONE;
	pixman_transform_t transform;

	if (source->transform &&
	    !pixman_transform_from_pixman_f_transform(&transform, source->transform))
		return false;
	pixman_image_set_transform(source->image, source->transform ? &transform : NULL);
	pixman_image_set_filter(source->image,
	                        is_bilinear ? PIXMAN_FILTER_BILINEAR : PIXMAN_FILTER_NEAREST, NULL,
	                        0);
	pixman_image_set_repeat(source->image,
	                        is_resampled ? PIXMAN_REPEAT_PAD : PIXMAN_REPEAT_NONE);
	return true;
}

void blend_draw_layer(pixman_image_t *target, struct blend_layer *layer,
                      const struct blend_source *source)
{
	const struct fpx_rect *destination = &layer->destination;
	pixman_image_t *mask = NULL;

	if (!configure_sampling(source))
		return;
	if (source->alpha != BLEND_ALPHA_OPAQUE)
		mask = pixman_image_create_solid_fill(&(pixman_color_t){ .alpha = source->alpha });
	pixman_image_set_clip_region32(target, &layer->clip);
	pixman_image_composite32(layer->is_opaque ? PIXMAN_OP_SRC : PIXMAN_OP_OVER, source->image,
	                         mask, target, 0, 0, 0, 0, destination->x, destination->y,
	                         (int)destination->width, (int)destination->height);
	if (mask)
		pixman_image_unref(mask);
}

void blend_end(struct blend_layer *layers, size_t layer_count)
{
	for (size_t i = 0; i < layer_count; i++)
		pixman_region32_fini(&layers[i].clip);
}
