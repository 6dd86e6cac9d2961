#include "tools/framepace-wayland/protocols/compositor.h"

#include "tools/framepace-wayland/protocols/shm.h"
#include "tools/framepace-wayland/util/list.h"
#include "tools/framepace-wayland/util/quota.h"
#include "tools/framepace-wayland/util/region.h"

#include <presentation-time-server.h>
#include <stdlib.h>

#define MAX_REGION_RECTANGLES 4096

static struct wl_signal commit_signal, surface_destroy_signal, repaint_signal;

void compositor_add_commit_listener(struct wl_listener *listener)
{
	wl_signal_add(&commit_signal, listener);
}

void compositor_add_surface_destroy_listener(struct wl_listener *listener)
{
	wl_signal_add(&surface_destroy_signal, listener);
}

void compositor_add_repaint_listener(struct wl_listener *listener)
{
	wl_signal_add(&repaint_signal, listener);
}

void compositor_schedule_repaint(void)
{
	wl_signal_emit(&repaint_signal, NULL);
}

static void handle_weak_surface_destroy(struct wl_listener *listener, void *surface)
{
	struct weak_surface *weak = wl_container_of(listener, weak, surface_destroy);

	weak_surface_set(weak, NULL);
}

void weak_surface_set(struct weak_surface *weak, struct surface *surface)
{
	if (weak->surface)
		wl_list_remove(&weak->surface_destroy.link);
	weak->surface = surface;
	weak->surface_destroy.notify = handle_weak_surface_destroy;
	if (surface)
		wl_signal_add(&surface->destroy_signal, &weak->surface_destroy);
}

struct wl_client *weak_surface_get_client(const struct weak_surface *weak)
{
	return weak->surface ? wl_resource_get_client(weak->surface->resource) : NULL;
}

void feedback_list_discard(struct wl_list *feedbacks)
{
	struct wl_resource *feedback, *next;

	wl_resource_for_each_safe(feedback, next, feedbacks) {
		wp_presentation_feedback_send_discarded(feedback);
		wl_resource_destroy(feedback);
	}
}

static void set_infinite_region(pixman_region32_t *region)
{
	pixman_region32_reset(region,
	                      &(pixman_box32_t){ -MAX_SURFACE_COORDINATE, -MAX_SURFACE_COORDINATE,
	                                         MAX_SURFACE_COORDINATE, MAX_SURFACE_COORDINATE });
}

static void state_init(struct surface_state *state)
{
	state->viewport.scale = 1;
	pixman_region32_init(&state->opaque);
	pixman_region32_init(&state->input);
	pixman_region32_init(&state->damage);
	pixman_region32_init(&state->buffer_damage);
	set_infinite_region(&state->input);
	wl_list_init(&state->frame_callbacks);
	wl_list_init(&state->feedbacks);
}

static void state_finish(struct surface_state *state)
{
	struct wl_resource *callback, *next;

	wl_resource_for_each_safe(callback, next, &state->frame_callbacks)
		wl_resource_destroy(callback);
	feedback_list_discard(&state->feedbacks);
	buffer_unref(state->buffer);
	pixman_region32_fini(&state->opaque);
	pixman_region32_fini(&state->input);
	pixman_region32_fini(&state->damage);
	pixman_region32_fini(&state->buffer_damage);
}

/* `to` is a committed state, so to->buffer is locked. */
static void state_move(struct surface_state *to, struct surface_state *from)
{
	to->viewport = from->viewport;
	to->allows_tearing = from->allows_tearing;
	pixman_region32_copy(&to->opaque, &from->opaque);
	pixman_region32_copy(&to->input, &from->input);
	if (from->has_attach) {
		buffer_unlock(to->buffer);
		buffer_unref(to->buffer);
		feedback_list_discard(&to->feedbacks);
		to->buffer = from->buffer;
		to->has_attach = true;
	}
	to->dx = clamp_coordinate((int64_t)to->dx + from->dx);
	to->dy = clamp_coordinate((int64_t)to->dy + from->dy);
	damage_add_region(&to->damage, &from->damage);
	damage_add_region(&to->buffer_damage, &from->buffer_damage);
	list_append_all(&to->frame_callbacks, &from->frame_callbacks);
	list_append_all(&to->feedbacks, &from->feedbacks);

	from->has_attach = false;
	from->buffer = NULL;
	from->dx = from->dy = 0;
	pixman_region32_clear(&from->damage);
	pixman_region32_clear(&from->buffer_damage);
}

static bool is_effectively_synchronized(const struct surface *surface)
{
	for (; surface->parent; surface = surface->parent)
		if (surface->is_synchronized)
			return true;
	return false;
}

static void apply_subsurface_order(struct surface *parent)
{
	struct stack_entry *entry;

	wl_list_for_each(entry, &parent->pending_stack, pending_link) {
		wl_list_remove(&entry->link);
		wl_list_insert(parent->stack.prev, &entry->link);
		entry->x = entry->pending_x;
		entry->y = entry->pending_y;
	}
}

void surface_detach_from_parent(struct surface *surface)
{
	list_unlink(&surface->parent_entry.link);
	list_unlink(&surface->parent_entry.pending_link);
	surface->parent = NULL;
	compositor_schedule_repaint();
}

static void update_content(struct surface *surface)
{
	const struct surface_state *state = &surface->current;
	enum content_status status =
		surface_content_init(&surface->content, state->buffer, &state->viewport);

	if (status == CONTENT_SMALLER_THAN_SCALE)
		wl_resource_post_error(surface->resource, WL_SURFACE_ERROR_INVALID_SIZE,
		                       "buffer size %dx%d is smaller than buffer scale %d",
		                       state->buffer->width, state->buffer->height,
		                       state->viewport.scale);
	else if (status != CONTENT_VALID)
		wl_signal_emit(&surface->invalid_content_signal, &status);
}

/*
 * Merges current.buffer_damage into current.damage, in surface coordinates. If the content is
 * resampled, each box grows by the 1 buffer pixel that the bilinear filter reaches.
 */
static void convert_damage(struct surface *surface)
{
	struct surface_state *state = &surface->current;
	struct pixman_f_transform to_buffer = surface_content_get_matrix(&surface->content),
				  to_surface;
	int filter_radius = surface_content_is_resampled(&surface->content), count;
	pixman_box32_t *boxes = pixman_region32_rectangles(&state->damage, &count);

	for (int i = 0; filter_radius && i < count; i++)
		damage_add_box(&state->buffer_damage, box_transform(&to_buffer, boxes[i]));
	pixman_f_transform_invert(&to_surface, &to_buffer);
	boxes = pixman_region32_rectangles(&state->buffer_damage, &count);
	for (int i = 0; i < count; i++) {
		pixman_box32_t box = { boxes[i].x1 - filter_radius, boxes[i].y1 - filter_radius,
			               boxes[i].x2 + filter_radius, boxes[i].y2 + filter_radius };

		damage_add_box(&state->damage, box_transform(&to_surface, box));
	}
	pixman_region32_clear(&state->buffer_damage);
	pixman_region32_intersect_rect(&state->damage, &state->damage, 0, 0, surface->content.width,
	                               surface->content.height);
}

static void apply_cached(struct surface *surface)
{
	struct surface_content previous = surface->content;
	struct surface_commit_event event = { surface, surface->cached.has_attach };
	struct stack_entry *entry;

	surface->has_cached = false;
	state_move(&surface->current, &surface->cached);
	update_content(surface);
	if (surface->content.buffer) {
		if (!surface_content_has_same_geometry(&previous, &surface->content))
			set_infinite_region(&surface->current.damage);
		convert_damage(surface);
	}
	apply_subsurface_order(surface);
	wl_list_for_each(entry, &surface->stack, link)
		if (entry->surface != surface && entry->surface->has_cached)
			apply_cached(entry->surface);
	if (surface->role_object && surface->role->commit)
		surface->role->commit(surface);
	surface->current.dx = surface->current.dy = 0;
	wl_signal_emit(&commit_signal, &event);
}

void surface_apply_if_desynchronized(struct surface *surface)
{
	if (surface->has_cached && !is_effectively_synchronized(surface))
		apply_cached(surface);
}

static void handle_commit(struct wl_client *client, struct wl_resource *resource)
{
	struct surface *surface = wl_resource_get_user_data(resource);

	buffer_lock(surface->pending.buffer);
	state_move(&surface->cached, &surface->pending);
	surface->has_cached = true;
	surface_apply_if_desynchronized(surface);
}

static struct surface_state *get_pending_state(struct wl_resource *resource)
{
	return &((struct surface *)wl_resource_get_user_data(resource))->pending;
}

static void handle_attach(struct wl_client *client, struct wl_resource *resource,
                          struct wl_resource *buffer_resource, int32_t x, int32_t y)
{
	struct surface *surface = wl_resource_get_user_data(resource);
	struct surface_state *pending = &surface->pending;
	struct buffer *buffer = buffer_resource ? buffer_from_resource(buffer_resource) : NULL;

	if (buffer_resource && !buffer)
		buffer = shm_create_buffer(buffer_resource);
	if (buffer)
		wl_signal_emit(&surface->attach_signal, buffer);
	buffer_ref(buffer);
	buffer_unref(pending->buffer);
	pending->buffer = buffer;
	pending->has_attach = true;
	pending->dx = x;
	pending->dy = y;
}

static void handle_damage(struct wl_client *client, struct wl_resource *resource, int32_t x,
                          int32_t y, int32_t width, int32_t height)
{
	damage_add_box(&get_pending_state(resource)->damage, box_from_request(x, y, width, height));
}

static void handle_damage_buffer(struct wl_client *client, struct wl_resource *resource, int32_t x,
                                 int32_t y, int32_t width, int32_t height)
{
	damage_add_box(&get_pending_state(resource)->buffer_damage,
	               box_from_request(x, y, width, height));
}

static void handle_frame(struct wl_client *client, struct wl_resource *resource, uint32_t id)
{
	static const struct resource_descriptor descriptor = { &wl_callback_interface, NULL,
		                                               resource_unlink, 0 };
	struct wl_resource *callback = resource_bind(client, &descriptor, 1, id);

	if (!callback)
		return;
	wl_resource_set_user_data(callback, wl_resource_get_user_data(resource));
	wl_list_insert(get_pending_state(resource)->frame_callbacks.prev,
	               wl_resource_get_link(callback));
}

static void set_opaque_region(struct wl_client *client, struct wl_resource *resource,
                              struct wl_resource *region)
{
	if (region)
		pixman_region32_copy(&get_pending_state(resource)->opaque,
		                     wl_resource_get_user_data(region));
	else
		pixman_region32_clear(&get_pending_state(resource)->opaque);
}

static void set_input_region(struct wl_client *client, struct wl_resource *resource,
                             struct wl_resource *region)
{
	if (region)
		pixman_region32_copy(&get_pending_state(resource)->input,
		                     wl_resource_get_user_data(region));
	else
		set_infinite_region(&get_pending_state(resource)->input);
}

static void set_buffer_transform(struct wl_client *client, struct wl_resource *resource,
                                 int32_t transform)
{
	if (transform < 0 || transform > WL_OUTPUT_TRANSFORM_FLIPPED_270)
		wl_resource_post_error(resource, WL_SURFACE_ERROR_INVALID_TRANSFORM,
		                       "buffer transform %d is not a wl_output.transform value",
		                       transform);
	else
		get_pending_state(resource)->viewport.transform = transform;
}

static void set_buffer_scale(struct wl_client *client, struct wl_resource *resource, int32_t scale)
{
	if (scale < 1)
		wl_resource_post_error(resource, WL_SURFACE_ERROR_INVALID_SCALE,
		                       "buffer scale is %d; expected at least 1", scale);
	else
		get_pending_state(resource)->viewport.scale = scale;
}

bool surface_set_role(struct surface *surface, const struct surface_role *role, void *object,
                      struct wl_resource *error_resource, uint32_t error)
{
	if (surface->role_object || (surface->role && surface->role != role)) {
		wl_resource_post_error(error_resource, error, "the surface already has the role %s",
		                       surface->role->name);
		return false;
	}
	surface->role = role;
	surface->role_object = object;
	return true;
}

static void destroy_surface(struct wl_resource *resource)
{
	struct surface *surface = wl_resource_get_user_data(resource);
	struct stack_entry *entry, *next;

	wl_signal_emit_mutable(&surface->destroy_signal, surface);
	if (surface->role_object && surface->role->destroy)
		surface->role->destroy(surface);
	wl_list_for_each_safe(entry, next, &surface->pending_stack, pending_link)
		if (entry->surface != surface)
			surface_detach_from_parent(entry->surface);
	wl_signal_emit(&surface_destroy_signal, surface);
	wl_list_remove(&surface->scene_link);

	buffer_unlock(surface->cached.buffer);
	buffer_unlock(surface->current.buffer);
	state_finish(&surface->pending);
	state_finish(&surface->cached);
	state_finish(&surface->current);
	quota_release(wl_resource_get_client(resource), QUOTA_SURFACES, 1);
	free(surface);
}

static void create_surface(struct wl_client *client, struct wl_resource *compositor, uint32_t id)
{
	static const struct wl_surface_interface implementation = {
		.destroy = resource_handle_destroy,
		.attach = handle_attach,
		.damage = handle_damage,
		.frame = handle_frame,
		.set_opaque_region = set_opaque_region,
		.set_input_region = set_input_region,
		.commit = handle_commit,
		.set_buffer_transform = set_buffer_transform,
		.set_buffer_scale = set_buffer_scale,
		.damage_buffer = handle_damage_buffer,
	};
	static const struct resource_descriptor descriptor = { &wl_surface_interface,
		                                               &implementation, destroy_surface,
		                                               sizeof(struct surface) };
	static uint64_t last_id;
	struct wl_resource *resource;

	if (!quota_charge(client, QUOTA_SURFACES, 1) ||
	    !(resource = resource_create(compositor, &descriptor, id)))
		return;

	struct surface *surface = wl_resource_get_user_data(resource);
	surface->resource = resource;
	surface->id = ++last_id;
	surface->self_entry.surface = surface->parent_entry.surface = surface;
	state_init(&surface->pending);
	state_init(&surface->cached);
	state_init(&surface->current);
	wl_signal_init(&surface->attach_signal);
	wl_signal_init(&surface->invalid_content_signal);
	wl_signal_init(&surface->destroy_signal);
	wl_list_init(&surface->scene_link);
	wl_list_init(&surface->parent_entry.link);
	wl_list_init(&surface->parent_entry.pending_link);
	wl_list_init(&surface->stack);
	wl_list_init(&surface->pending_stack);
	wl_list_insert(&surface->stack, &surface->self_entry.link);
	wl_list_insert(&surface->pending_stack, &surface->self_entry.pending_link);
}

static void update_region(struct wl_resource *resource, pixman_box32_t box, bool is_union)
{
	pixman_region32_t *region = wl_resource_get_user_data(resource), operand;

	if (box.x1 >= box.x2 || box.y1 >= box.y2)
		return;
	pixman_region32_init_with_extents(&operand, &box);
	if (is_union)
		pixman_region32_union(region, region, &operand);
	else
		pixman_region32_subtract(region, region, &operand);
	pixman_region32_fini(&operand);
	if (pixman_region32_n_rects(region) > MAX_REGION_RECTANGLES)
		quota_post_error(wl_resource_get_client(resource), MAX_REGION_RECTANGLES,
		                 "rectangles in a region");
}

static void handle_region_add(struct wl_client *client, struct wl_resource *resource, int32_t x,
                              int32_t y, int32_t width, int32_t height)
{
	update_region(resource, box_from_request(x, y, width, height), true);
}

static void handle_region_subtract(struct wl_client *client, struct wl_resource *resource,
                                   int32_t x, int32_t y, int32_t width, int32_t height)
{
	update_region(resource, box_from_request(x, y, width, height), false);
}

static void destroy_region(struct wl_resource *resource)
{
	pixman_region32_fini(wl_resource_get_user_data(resource));
	resource_free_data(resource);
}

static void create_region(struct wl_client *client, struct wl_resource *compositor, uint32_t id)
{
	static const struct wl_region_interface implementation = { resource_handle_destroy,
		                                                   handle_region_add,
		                                                   handle_region_subtract };
	static const struct resource_descriptor descriptor = { &wl_region_interface,
		                                               &implementation, destroy_region,
		                                               sizeof(pixman_region32_t) };
	struct wl_resource *resource = resource_bind(client, &descriptor, 1, id);

	if (resource)
		pixman_region32_init(wl_resource_get_user_data(resource));
}

int compositor_init(struct wl_display *display)
{
	static const struct wl_compositor_interface implementation = { create_surface,
		                                                       create_region };
	static const struct resource_descriptor descriptor = { &wl_compositor_interface,
		                                               &implementation, NULL, 0 };

	wl_signal_init(&commit_signal);
	wl_signal_init(&surface_destroy_signal);
	wl_signal_init(&repaint_signal);
	return global_create(display, &descriptor, 4);
}
