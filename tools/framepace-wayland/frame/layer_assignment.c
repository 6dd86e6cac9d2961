#include "tools/framepace-wayland/frame/layer_assignment.h"

#include "protocol/util/time_units.h"
#include "tools/common/tool.h"
#include "tools/framepace-wayland/scene/cursor.h"
#include "tools/framepace-wayland/scene/scene.h"
#include "tools/framepace-wayland/util/list.h"
#include "tools/framepace-wayland/util/region.h"

#include <errno.h>

static const struct base_plane *base_plane;
static struct wl_array nodes; /* of struct paint_node, bottom first; reused by each repaint */
static int previous_visible_count;

static size_t get_node_count(void)
{
	return nodes.size / sizeof(struct paint_node);
}

/* Appends a node, and removes the earlier nodes that it fully occludes. */
static int add_node(struct surface *surface, const struct surface_content *content, int32_t x,
                    int32_t y)
{
	pixman_box32_t bounds = base_plane_get_bounds(base_plane),
		       surface_box = { 0, 0, content->width, content->height };
	struct paint_node node = {
		.surface = surface,
		.id = surface ? surface->id : 0,
		.content = *content,
		.box = { x, y, x + surface_box.x2, y + surface_box.y2 },
		.visible_box = { max64(x, 0), max64(y, 0), min64(x + surface_box.x2, bounds.x2),
		                 min64(y + surface_box.y2, bounds.y2) },
		.is_opaque = content->buffer->is_opaque ||
		             (surface &&
		              pixman_region32_contains_rectangle(&surface->current.opaque,
		                                                 &surface_box) == PIXMAN_REGION_IN),
	};
	struct paint_node *list = nodes.data;
	size_t kept_count = 0;

	if (node.visible_box.x1 >= node.visible_box.x2 ||
	    node.visible_box.y1 >= node.visible_box.y2)
		return 0;
	for (size_t i = 0; i < get_node_count(); i++)
		if (!node.is_opaque || !box_contains(node.visible_box, list[i].visible_box))
			list[kept_count++] = list[i];
	nodes.size = kept_count * sizeof(node);

	struct paint_node *added = wl_array_add(&nodes, sizeof(node));
	if (!added)
		return -ENOMEM;
	*added = node;
	return 0;
}

static int build_node_list(void)
{
	struct surface *surface;
	int32_t x, y;
	const struct surface_content *arrow = cursor_get_default_image(&x, &y);

	nodes.size = 0;
	wl_list_for_each(surface, scene_get_surfaces(), scene_link)
		if (add_node(surface, &surface->content, surface->x, surface->y) < 0)
			return -ENOMEM;
	return arrow && get_node_count() ? add_node(NULL, arrow, x, y) : 0;
}

static bool is_dmabuf_node(const struct paint_node *node)
{
	return buffer_is_dmabuf(node->content.buffer);
}

/* Returns the layer count. Layer 0 must fill the plane, so it may be black with no nodes. */
static int split_into_layers(size_t offsets[MAX_LAYERS + 1])
{
	static bool has_warned;
	const struct paint_node *list = nodes.data;
	int layer_count = 0;
	size_t i = 0;

	if (get_node_count() && is_dmabuf_node(list) &&
	    !box_contains(list->visible_box, base_plane_get_bounds(base_plane)))
		offsets[layer_count++] = 0;
	for (; i < get_node_count(); i++) {
		if (i && !is_dmabuf_node(&list[i]) && !is_dmabuf_node(&list[i - 1]))
			continue;
		if (layer_count == MAX_LAYERS)
			break;
		offsets[layer_count++] = i;
	}
	if (i < get_node_count() && !has_warned) {
		print_error("the clients' dma-bufs need more than %d planes; the topmost surfaces "
		            "are not shown",
		            MAX_LAYERS);
		has_warned = true;
	}
	for (int layer = layer_count; layer <= MAX_LAYERS; layer++)
		offsets[layer] = i;
	return layer_count;
}

int layer_assignment_prepare(struct layer_assignment *assignment)
{
	int error = build_node_list();
	const struct paint_node *list = nodes.data;
	const size_t *offsets = assignment->node_offsets;

	assignment->visible_count = split_into_layers(assignment->node_offsets);
	assignment->count = max64(max64(assignment->visible_count, previous_visible_count), 1);
	/* A strict group waits for a frame from every layer, including hidden ones. */
	if (base_plane_is_in_strict_group(base_plane))
		assignment->count = max64(assignment->count, layers_get_count());
	assignment->allows_tearing =
		get_node_count() && list->surface && list->surface->current.allows_tearing;
	if (!error)
		error = layers_reserve(assignment->count);
	for (int i = 0; i < assignment->count && !error; i++) {
		size_t count = offsets[i + 1] - offsets[i];

		error = layer_prepare(layers_get_layer(i), count ? list + offsets[i] : NULL, count,
		                      i >= assignment->visible_count, &assignment->presents[i]);
	}
	return error;
}

void layer_assignment_apply(const struct layer_assignment *assignment, uint64_t sequence,
                            struct layer_frame *frames)
{
	const struct paint_node *list = nodes.data;
	const size_t *offsets = assignment->node_offsets;
	struct surface *surface;

	previous_visible_count = assignment->visible_count;
	for (int i = 0; i < assignment->count; i++) {
		frames[i].token = assignment->presents[i].token;
		frames[i].is_dmabuf =
			offsets[i] < offsets[i + 1] && is_dmabuf_node(&list[offsets[i]]);
		wl_list_init(&frames[i].feedbacks);
		for (size_t index = offsets[i]; index < offsets[i + 1]; index++)
			if (list[index].surface)
				list_append_all(&frames[i].feedbacks,
				                &list[index].surface->current.feedbacks);
		layer_mark_presented(layers_get_layer(i), sequence);
	}
	wl_list_for_each(surface, scene_get_surfaces(), scene_link) {
		pixman_region32_clear(&surface->current.damage);
		feedback_list_discard(&surface->current.feedbacks);
	}
}

void layer_assignment_init(const struct base_plane *plane)
{
	base_plane = plane;
	previous_visible_count = 0;
}

void layer_assignment_finish(void)
{
	wl_array_release(&nodes);
	wl_array_init(&nodes);
}
