/*
 * fpx_buffer_acquire() returns any free buffer, but a Wayland client chooses the buffer to show.
 * A layer therefore keeps all its free buffers acquired, and tracks each in a slot.
 */
#include "tools/framepace-wayland/frame/layer.h"

#include "protocol/wire/damage.h"
#include "protocol/wire/formats.h"
#include "protocol/wire/limits.h"
#include "tools/framepace-wayland/protocols/linux_dmabuf.h"
#include "tools/framepace-wayland/util/region.h"
#include "tools/framepace-wayland/util/wakeup.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* One each for the frames on screen, committed and queued, and one to replace the queued frame. */
#define MAX_COMPOSITION_BUFFERS 4

/* A slot in use holds either an imported dma-buf or a composition buffer. */
struct slot {
	struct layer *layer;
	struct fpx_buffer *handle; /* NULL if the slot is unused */
	struct buffer *imported;
	struct wl_listener imported_destroy;
	pixman_image_t *image;    /* of a composition buffer */
	pixman_region32_t damage; /* since `image` was last drawn */
	bool is_busy;             /* not acquired: the daemon may be reading it */
	uint64_t sequence;        /* of the last present that used it */
};

struct layer {
	struct fpx_plane *plane;
	struct wl_event_source *wakeup;
	struct slot slots[MAX_BUFFERS];
	struct slot *prepared, *presented;
	bool has_acquire_timed_out;
	struct wl_array previous_nodes; /* the shm nodes of the last layer_prepare() */
	pixman_region32_t damage;       /* since the last present */
	struct fpx_rect damage_boxes[MAX_DAMAGE_BOXES];
};

static struct wl_event_loop *loop;
static const struct base_plane *base_plane;
static struct layer layers[MAX_LAYERS];
static int layer_count;

#define for_each_slot(slot, layer)                                                                 \
	for (struct slot * (slot) = (layer)->slots; (slot) < (layer)->slots + MAX_BUFFERS; (slot)++)

static int create_plane(struct layer *layer, int index)
{
	struct fpx_plane_options options = base_plane->options;
	char name[MAX_NAME_BYTES + 16];

	snprintf(name, sizeof(name), "%s.%d", base_plane->name, index);
	/* options.group is kept, so that the swap group waits for every layer's fence. */
	options.flags &= ~FPX_PLANE_KEYBOARD;
	return fpx_plane_create(base_plane->connection, name, &options, &layer->plane);
}

int layers_reserve(int count)
{
	while (layer_count < count) {
		struct layer *layer = &layers[layer_count];

		*layer = (struct layer){ .plane = base_plane->handle };
		if (layer_count && create_plane(layer, layer_count) < 0)
			return -EIO;
		layer->wakeup =
			wakeup_source_create(loop, fpx_plane_get_fd(layer->plane, FPX_POLL_RESULT));
		pixman_region32_init(&layer->damage);
		layer_count++;
		if (!layer->wakeup)
			return -EIO;
	}
	return 0;
}

int layers_get_count(void)
{
	return layer_count;
}

struct layer *layers_get_layer(int index)
{
	return &layers[index];
}

struct fpx_plane *layer_get_plane(const struct layer *layer)
{
	return layer->plane;
}

static void mark_slot_free(struct slot *slot)
{
	if (slot->is_busy)
		buffer_unlock(slot->imported);
	slot->is_busy = false;
}

static bool acquire_buffer(struct layer *layer)
{
	struct fpx_buffer *handle;
	int error = fpx_buffer_acquire(layer->plane, 0, &handle);

	layer->has_acquire_timed_out = error == -ETIMEDOUT;
	if (!error)
		mark_slot_free(&layer->slots[fpx_buffer_index(handle)]);
	return !error;
}

static bool has_replaced_buffer(struct layer *layer, uint64_t completed_sequence)
{
	for_each_slot(slot, layer)
		if (slot->is_busy && slot->sequence < completed_sequence)
			return true;
	return false;
}

/* Acquires only when a release is due, because the pacer counts a failed acquire as a stall. */
void layers_reclaim_buffers(uint64_t completed_sequence)
{
	for (struct layer *layer = layers; layer < layers + layer_count; layer++)
		while ((layer->has_acquire_timed_out ||
		        has_replaced_buffer(layer, completed_sequence)) &&
		       acquire_buffer(layer))
			continue;
}

static struct slot *add_slot(struct layer *layer, struct fpx_buffer *handle)
{
	struct slot *slot = &layer->slots[fpx_buffer_index(handle)];

	*slot = (struct slot){ .layer = layer, .handle = handle, .is_busy = true };
	pixman_region32_init(&slot->damage);
	while (slot->is_busy && acquire_buffer(layer))
		continue;
	return slot;
}

static void remove_slot(struct layer *layer, struct slot *slot)
{
	if (layer->presented == slot)
		layer->presented = NULL;
	if (slot->imported)
		wl_list_remove(&slot->imported_destroy.link);
	if (slot->image)
		pixman_image_unref(slot->image);
	pixman_region32_fini(&slot->damage);
	fpx_buffer_destroy(slot->handle);
	*slot = (struct slot){ 0 };
}

static void handle_imported_destroy(struct wl_listener *listener, void *buffer)
{
	struct slot *slot = wl_container_of(listener, slot, imported_destroy);

	remove_slot(slot->layer, slot);
}

/* A client may have more than MAX_BUFFERS dma-bufs. An evicted one is imported again on use. */
static void evict_import_if_full(struct layer *layer)
{
	struct slot *oldest = NULL;

	for_each_slot(slot, layer) {
		if (!slot->handle)
			return;
		if (slot->imported && !slot->is_busy &&
		    (!oldest || slot->sequence < oldest->sequence))
			oldest = slot;
	}
	if (oldest)
		remove_slot(layer, oldest);
}

static int ensure_import(struct layer *layer, struct buffer *buffer, struct slot **out_slot)
{
	struct fpx_buffer *handle;

	for_each_slot(slot, layer)
		if (slot->imported == buffer) {
			*out_slot = slot;
			return 0;
		}
	evict_import_if_full(layer);

	int error = fpx_buffer_import(layer->plane, &buffer->dmabuf, &handle);
	if (error)
		return error;
	*out_slot = add_slot(layer, handle);
	(*out_slot)->imported = buffer;
	(*out_slot)->imported_destroy.notify = handle_imported_destroy;
	wl_signal_add(&buffer->destroy_signal, &(*out_slot)->imported_destroy);
	return 0;
}

static void handle_dmabuf_import(struct wl_listener *listener, void *data)
{
	struct dmabuf_import_event *event = data;
	struct slot *slot;

	event->error = ensure_import(&layers[0], event->buffer, &slot);
}

static int create_composition_buffer(struct layer *layer, struct slot **out_slot)
{
	pixman_box32_t bounds = base_plane_get_bounds(base_plane);
	bool is_bottom = layer == layers;
	struct fpx_buffer_options options = { .size = sizeof(options),
		                              .width = bounds.x2,
		                              .height = bounds.y2,
		                              .format = is_bottom ? FORMAT_XRGB8888
		                                                  : FORMAT_ARGB8888 };
	struct fpx_buffer *handle;

	evict_import_if_full(layer);

	int error = fpx_buffer_create(layer->plane, &options, &handle);
	if (error)
		return error;

	struct slot *slot = *out_slot = add_slot(layer, handle);
	slot->image = pixman_image_create_bits(is_bottom ? PIXMAN_x8r8g8b8 : PIXMAN_a8r8g8b8,
	                                       bounds.x2, bounds.y2, fpx_buffer_pixels(handle),
	                                       fpx_buffer_stride(handle));
	pixman_region32_reset(&slot->damage, &bounds);
	return slot->image ? 0 : -ENOMEM;
}

/* Selects the most recently presented free buffer, which has the least damage to redraw. */
static int acquire_composition_buffer(struct layer *layer, struct slot **out_slot)
{
	int count = 0;

	*out_slot = NULL;
	for_each_slot(slot, layer) {
		count += slot->image != NULL;
		if (slot->image && !slot->is_busy &&
		    (!*out_slot || slot->sequence > (*out_slot)->sequence))
			*out_slot = slot;
	}
	if (*out_slot)
		return 0;
	return count < MAX_COMPOSITION_BUFFERS ? create_composition_buffer(layer, out_slot)
	                                       : -EAGAIN;
}

static void remove_wrong_size_buffers(struct layer *layer)
{
	for_each_slot(slot, layer)
		if (slot->image &&
		    (fpx_buffer_width(slot->handle) != base_plane->info.rectangle.width ||
		     fpx_buffer_height(slot->handle) != base_plane->info.rectangle.height))
			remove_slot(layer, slot);
}

static bool is_same_placement(const struct paint_node *a, const struct paint_node *b)
{
	return a->id == b->id && a->is_opaque == b->is_opaque &&
	       !memcmp(&a->box, &b->box, sizeof(a->box));
}

static void compute_damage(const struct layer *layer, const struct paint_node *nodes, size_t count,
                           pixman_region32_t *damage)
{
	const struct paint_node *previous = layer->previous_nodes.data;
	size_t previous_count = layer->previous_nodes.size / sizeof(*previous);

	for (size_t i = 0; i < count || i < previous_count; i++) {
		if (i >= count || i >= previous_count ||
		    !is_same_placement(&nodes[i], &previous[i])) {
			if (i < count)
				damage_add_box(damage, nodes[i].visible_box);
			if (i < previous_count)
				damage_add_box(damage, previous[i].visible_box);
		} else if (nodes[i].surface) {
			pixman_region32_t *surface_damage = &nodes[i].surface->current.damage;

			pixman_region32_translate(surface_damage, nodes[i].box.x1, nodes[i].box.y1);
			damage_add_region(damage, surface_damage);
			pixman_region32_translate(surface_damage, -nodes[i].box.x1,
			                          -nodes[i].box.y1);
		}
	}
	pixman_region32_intersect_rect(damage, damage, 0, 0, base_plane->info.rectangle.width,
	                               base_plane->info.rectangle.height);
}

static int accumulate_damage(struct layer *layer, const struct paint_node *nodes, size_t count)
{
	struct wl_array previous_nodes = { .size = count * sizeof(*nodes), .data = (void *)nodes };
	pixman_region32_t damage;

	pixman_region32_init(&damage);
	compute_damage(layer, nodes, count, &damage);
	damage_add_region(&layer->damage, &damage);
	for_each_slot(slot, layer)
		if (slot->image)
			damage_add_region(&slot->damage, &damage);
	pixman_region32_fini(&damage);
	if (!count)
		layer->previous_nodes.size = 0;
	return count && wl_array_copy(&layer->previous_nodes, &previous_nodes) < 0 ? -ENOMEM : 0;
}

static struct fpx_rect translate_to_output(struct fpx_rect rect)
{
	rect.x += base_plane->info.rectangle.x;
	rect.y += base_plane->info.rectangle.y;
	return rect;
}

static void fill_present_damage(struct layer *layer, struct fpx_present_plane *present)
{
	struct damage damage = { 0 };
	int count;
	pixman_box32_t *boxes = pixman_region32_rectangles(&layer->damage, &count);

	if (!layer->presented || !layer->presented->image)
		return;
	for (int i = 0; i < count; i++)
		damage_add(&damage, rect_from_box(boxes[i]));
	memcpy(layer->damage_boxes, damage.boxes, sizeof(damage.boxes));
	present->damage = layer->damage_boxes;
	/* A damage_count of 0 means full damage, so no damage is sent as one empty box. */
	present->damage_count = max64(damage.count, 1);
}

static int prepare_composition(struct layer *layer, const struct paint_node *nodes, size_t count,
                               struct fpx_present_plane *present)
{
	struct slot *slot = layer->presented;

	if (!slot || !slot->image || pixman_region32_not_empty(&slot->damage)) {
		int error = acquire_composition_buffer(layer, &slot);

		if (!error)
			error = renderer_draw_nodes(slot->image, &slot->damage, nodes, count);
		if (error)
			return error;
		pixman_region32_clear(&slot->damage);
	}
	layer->prepared = slot;
	present->source = rect_from_box(layer == layers ? base_plane_get_bounds(base_plane)
	                                                : nodes[0].visible_box);
	for (size_t i = 0; i < count; i++)
		present->source = rect_union(present->source, rect_from_box(nodes[i].visible_box));
	present->destination = translate_to_output(present->source);
	fill_present_damage(layer, present);
	return 0;
}

static int prepare_dmabuf(struct layer *layer, const struct paint_node *node,
                          struct fpx_present_plane *present)
{
	struct buffer *buffer = node->content.buffer;
	struct pixman_f_transform matrix = surface_content_get_matrix(&node->content);
	pixman_box32_t local_box = { node->visible_box.x1 - node->box.x1,
		                     node->visible_box.y1 - node->box.y1,
		                     node->visible_box.x2 - node->box.x1,
		                     node->visible_box.y2 - node->box.y1 };
	int error = ensure_import(layer, buffer, &layer->prepared);

	if (error)
		return error;
	if (layer->prepared->is_busy && layer->prepared != layer->presented)
		return -EAGAIN;
	present->source = rect_intersect(rect_from_box(box_transform(&matrix, local_box)),
	                                 (struct fpx_rect){ 0, 0, buffer->width, buffer->height });
	present->destination = translate_to_output(rect_from_box(node->visible_box));
	/* Inverts the rotation of the buffer transform. A plane cannot invert its reflection. */
	present->rotation = -node->content.transform & FPX_ROTATE_270;
	return 0;
}

int layer_prepare(struct layer *layer, const struct paint_node *nodes, size_t count, bool hidden,
                  struct fpx_present_plane *present)
{
	bool is_dmabuf = count && buffer_is_dmabuf(nodes[0].content.buffer);
	int error = accumulate_damage(layer, nodes, is_dmabuf ? 0 : count);

	*present = (struct fpx_present_plane){ .size = sizeof(*present), .plane = layer->plane };
	layer->prepared = NULL;
	remove_wrong_size_buffers(layer);
	if (error || hidden)
		return error;
	error = is_dmabuf ? prepare_dmabuf(layer, nodes, present)
	                  : prepare_composition(layer, nodes, count, present);
	if (!error)
		present->buffer = layer->prepared->handle;
	return error;
}

void layer_mark_presented(struct layer *layer, uint64_t sequence)
{
	struct slot *slot = layer->presented = layer->prepared;

	pixman_region32_clear(&layer->damage);
	if (!slot)
		return;
	if (!slot->is_busy)
		buffer_lock(slot->imported);
	slot->is_busy = true;
	slot->sequence = sequence;
}

bool layers_are_topmost_at(int32_t x, int32_t y)
{
	for (int i = 0; i < layer_count; i++)
		if (fpx_plane_is_topmost_at(layers[i].plane, x, y) > 0)
			return true;
	return false;
}

bool layers_keep_alive(void)
{
	bool has_discarded_frame = false;

	for (struct layer *layer = layers; layer < layers + layer_count; layer++)
		has_discarded_frame |= fpx_keep_alive(layer->plane) > 0 && layer->presented;
	return has_discarded_frame;
}

int layers_init(struct wl_event_loop *event_loop, const struct base_plane *plane)
{
	static struct wl_listener dmabuf_import = { .notify = handle_dmabuf_import };

	loop = event_loop;
	base_plane = plane;
	linux_dmabuf_add_import_listener(&dmabuf_import);
	return layers_reserve(1);
}

/* base_plane_close() frees the planes and their buffers, with the connection. */
void layers_finish(void)
{
	for (; layer_count; layer_count--) {
		struct layer *layer = &layers[layer_count - 1];

		for_each_slot(slot, layer) {
			if (slot->image)
				pixman_image_unref(slot->image);
			if (slot->handle)
				pixman_region32_fini(&slot->damage);
		}
		if (layer->wakeup)
			wl_event_source_remove(layer->wakeup);
		wl_array_release(&layer->previous_nodes);
		pixman_region32_fini(&layer->damage);
	}
}
