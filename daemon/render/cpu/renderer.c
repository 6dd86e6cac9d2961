/*
 * The CPU renderer. Blending reads its destination, so for uncached targets the layers are drawn
 * into a shadow image in cached memory, and each target receives a copy of its stale region.
 */
#include "daemon/render/interface.h"

#include "daemon/render/cpu/damage_tracker.h"
#include "daemon/render/cpu/draw.h"
#include "protocol/wire/formats.h"

#include <stdlib.h>

struct render_target {
	const struct buffer *buffer;
	pixman_image_t *image;
	pixman_region32_t stale_region; /* damaged since this target was last drawn */
};

struct renderer {
	int width, height;
	pixman_image_t *shadow; /* NULL for TARGET_MEMORY_CACHED */
	struct scratch_buffers scratch;
	struct damage_tracker damage_tracker;
	int target_count;
	struct render_target targets[];
};

static bool init_target(struct render_target *target, const struct buffer *buffer)
{
	target->buffer = buffer;
	target->image = pixman_image_create_bits(
		buffer->format == FORMAT_ARGB8888 ? PIXMAN_a8r8g8b8 : PIXMAN_x8r8g8b8,
		(int)buffer->width, (int)buffer->height, (void *)buffer->pixels[0],
		(int)buffer->views[0].stride);
	pixman_region32_init(&target->stale_region);
	return target->image;
}

struct renderer *renderer_create(struct buffer *const *targets, int target_count,
                                 enum target_memory memory)
{
	struct renderer *renderer =
		calloc(1, sizeof(*renderer) + target_count * sizeof(renderer->targets[0]));
	bool is_complete = true;

	if (!renderer)
		return NULL;
	renderer->width = (int)targets[0]->width;
	renderer->height = (int)targets[0]->height;
	renderer->target_count = target_count;
	if (memory == TARGET_MEMORY_UNCACHED) {
		renderer->shadow = pixman_image_create_bits(PIXMAN_a8r8g8b8, renderer->width,
		                                            renderer->height, NULL, 0);
		is_complete = renderer->shadow;
	}
	for (int i = 0; i < target_count; i++)
		is_complete &= init_target(&renderer->targets[i], targets[i]);
	if (is_complete)
		return renderer;
	renderer_destroy(renderer);
	return NULL;
}

void renderer_destroy(struct renderer *renderer)
{
	for (int i = 0; i < renderer->target_count; i++) {
		if (renderer->targets[i].image)
			pixman_image_unref(renderer->targets[i].image);
		pixman_region32_fini(&renderer->targets[i].stale_region);
	}
	if (renderer->shadow)
		pixman_image_unref(renderer->shadow);
	scratch_buffers_finish(&renderer->scratch);
	free(renderer);
}

static uint64_t get_region_area(pixman_region32_t *region)
{
	int box_count;
	const pixman_box32_t *boxes = pixman_region32_rectangles(region, &box_count);
	uint64_t area = 0;

	for (int i = 0; i < box_count; i++)
		area += (uint64_t)(boxes[i].x2 - boxes[i].x1) * (boxes[i].y2 - boxes[i].y1);
	return area;
}

static void update_target(struct renderer *renderer, struct render_target *target,
                          const struct render_layer *layers, int layer_count)
{
	if (renderer->shadow) {
		pixman_image_set_clip_region32(target->image, &target->stale_region);
		pixman_image_composite32(PIXMAN_OP_SRC, renderer->shadow, NULL, target->image, 0, 0,
		                         0, 0, 0, 0, renderer->width, renderer->height);
	} else {
		draw_region(&renderer->scratch, target->image, layers, layer_count,
		            &target->stale_region);
	}
	pixman_region32_clear(&target->stale_region);
}

uint64_t renderer_draw_layers(struct renderer *renderer, const struct buffer *target,
                              const struct render_layer *layers, int layer_count)
{
	pixman_region32_t damage;

	pixman_region32_init(&damage);
	damage_tracker_update(&renderer->damage_tracker, layers, layer_count, &damage);
	pixman_region32_intersect_rect(&damage, &damage, 0, 0, renderer->width, renderer->height);
	if (renderer->shadow)
		draw_region(&renderer->scratch, renderer->shadow, layers, layer_count, &damage);
	for (int i = 0; i < renderer->target_count; i++) {
		struct render_target *entry = &renderer->targets[i];

		pixman_region32_union(&entry->stale_region, &entry->stale_region, &damage);
		if (entry->buffer == target)
			update_target(renderer, entry, layers, layer_count);
	}

	uint64_t area = get_region_area(&damage);
	pixman_region32_fini(&damage);
	return area;
}
