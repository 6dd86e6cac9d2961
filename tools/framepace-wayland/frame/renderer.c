#include "tools/framepace-wayland/frame/renderer.h"

#include "protocol/raster/blend.h"
#include "tools/framepace-wayland/util/region.h"

#include <errno.h>
#include <stdlib.h>

static void draw_content(pixman_image_t *target, struct blend_layer *layer,
                         const struct surface_content *content)
{
	struct pixman_f_transform transform = surface_content_get_matrix(content);
	struct blend_source source = {
		.image = buffer_begin_access(content->buffer),
		.transform = &transform,
		.filter = surface_content_is_resampled(content) ? BLEND_FILTER_BILINEAR
		                                                : BLEND_FILTER_NONE,
		.alpha = BLEND_ALPHA_OPAQUE,
	};

	if (!source.image)
		return;
	blend_draw_layer(target, layer, &source);
	buffer_end_access(content->buffer, source.image);
}

int renderer_draw_nodes(pixman_image_t *target, pixman_region32_t *region,
                        const struct paint_node *nodes, size_t node_count)
{
	struct blend_layer *layers = node_count ? calloc(node_count, sizeof(*layers)) : NULL;

	if (node_count && !layers)
		return -ENOMEM;
	for (size_t i = 0; i < node_count; i++) {
		layers[i].destination = rect_from_box(nodes[i].box);
		layers[i].visible = rect_from_box(nodes[i].visible_box);
		/* The bottom node is copied, because reads of `target` may be uncached. */
		layers[i].is_opaque = i == 0 || nodes[i].is_opaque;
	}
	blend_begin(target, region, layers, node_count);
	for (size_t i = 0; i < node_count; i++)
		if (blend_layer_is_visible(&layers[i]))
			draw_content(target, &layers[i], &nodes[i].content);
	blend_end(layers, node_count);
	free(layers);
	return 0;
}
