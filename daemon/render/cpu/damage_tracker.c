#include "daemon/render/cpu/damage_tracker.h"

#include "protocol/raster/box_batch.h"
#include "protocol/timing/refresh_clock.h"

/* Above this count, iterating over a region costs more than drawing its bounding box. */
#define MAX_REGION_BOXES 1024

/* Maps `box` from buffer to target coordinates, enlarged by the scaling or chroma filter. */
static struct fpx_rect map_damage_to_target(const struct layer_state *layer, struct fpx_rect box)
{
	const struct fpx_rect *source = &layer->source;
	const struct fpx_rect *destination = &layer->destination;
	struct fpx_rect size = layer_get_rotated_size(layer);
	int filter_radius = layer_is_scaled(layer) || layer->buffer->view_count > 1 ? 2 : 0;

	box.x -= source->x;
	box.y -= source->y;
	box = rect_rotate(box, source->width, source->height, layer->rotation);

	double scale_x = (double)destination->width / size.width;
	double scale_y = (double)destination->height / size.height;
	return rect_intersect(
		*destination,
		rect_from_edges(
			destination->x + floor64((box.x - filter_radius) * scale_x),
			destination->y + floor64((box.y - filter_radius) * scale_y),
			destination->x +
				ceil64((double)(rect_get_right(box) + filter_radius) * scale_x),
			destination->y +
				ceil64((double)(rect_get_bottom(box) + filter_radius) * scale_y)));
}

/* Searches from *start_index, so a layer that has moved down in z-order is treated as new. */
static struct drawn_layer *find_drawn_layer(struct damage_tracker *tracker,
                                            const struct render_layer *layer, int *start_index)
{
	for (int i = *start_index; i < tracker->layer_count; i++) {
		if (tracker->layers[i].plane_id == layer->plane_id) {
			*start_index = i + 1;
			return &tracker->layers[i];
		}
	}
	return NULL;
}

static pixman_bool_t union_with_limit(pixman_region32_t *result, const pixman_region32_t *damage,
                                      const pixman_region32_t *added_region)
{
	pixman_bool_t is_successful = pixman_region32_union(result, damage, added_region);

	if (pixman_region32_n_rects(result) > MAX_REGION_BOXES) {
		pixman_box32_t bounds = *pixman_region32_extents(result);

		pixman_region32_reset(result, &bounds);
	}
	return is_successful;
}

static void add_layer_damage(struct damage_tracker *tracker, const struct render_layer *layers,
                             int layer_count, pixman_region32_t *damage)
{
	struct box_batch batch = { damage, .operation = union_with_limit };
	int start_index = 0;

	for (const struct render_layer *layer = layers; layer < layers + layer_count; layer++) {
		struct drawn_layer *previous = find_drawn_layer(tracker, layer, &start_index);
		bool has_same_layout =
			previous && layer_has_same_layout(&previous->state, &layer->state);

		if (has_same_layout)
			previous->is_retained = true;
		if (!has_same_layout || layer->damage.is_full)
			box_batch_add(&batch, layer->state.destination);
		else
			for (uint32_t i = 0; i < layer->damage.count; i++)
				box_batch_add(&batch, map_damage_to_target(&layer->state,
				                                           layer->damage.boxes[i]));
	}
	for (int i = 0; i < tracker->layer_count; i++)
		if (!tracker->layers[i].is_retained)
			box_batch_add(&batch, tracker->layers[i].state.destination);
	box_batch_flush(&batch);
}

static void save_layers(struct damage_tracker *tracker, const struct render_layer *layers,
                        int layer_count)
{
	tracker->layer_count = layer_count;
	for (int i = 0; i < layer_count; i++) {
		struct drawn_layer *drawn = &tracker->layers[i];
		const struct buffer *buffer = layers[i].state.buffer;

		*drawn = (struct drawn_layer){
			.plane_id = layers[i].plane_id,
			.state = layers[i].state,
			.buffer = { .format = buffer->format,
			            .views[0].stride = buffer->views[0].stride,
			            .pixels[0] = buffer->pixels[0],
			            .can_scan_out = buffer->can_scan_out },
		};
		drawn->state.buffer = &drawn->buffer;
	}
}

void damage_tracker_update(struct damage_tracker *tracker, const struct render_layer *layers,
                           int layer_count, pixman_region32_t *damage)
{
	add_layer_damage(tracker, layers, layer_count, damage);
	save_layers(tracker, layers, layer_count);
}
