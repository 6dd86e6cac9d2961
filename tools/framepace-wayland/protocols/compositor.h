/*
 * wl_compositor, wl_region and wl_surface. wl_surface.commit moves the pending state to the cached
 * state. That becomes the current state immediately, or for a synchronized subsurface together
 * with its parent's. Extensions and higher layers observe surfaces through signals.
 */
#pragma once

#include "tools/framepace-wayland/protocols/surface_content.h"

struct surface;

struct surface_role {
	const char *name;
	/* Optional. Called after a commit is applied, if surface->role_object is set. */
	void (*commit)(struct surface *surface);
	/* Optional. Called before the surface is freed, if surface->role_object is set. */
	void (*destroy)(struct surface *surface);
};

struct surface_state {
	/* These four persist across commits. */
	struct buffer_viewport viewport;
	bool allows_tearing;
	pixman_region32_t opaque, input;

	bool has_attach;
	struct buffer *buffer;
	int32_t dx, dy;
	pixman_region32_t damage, buffer_damage;
	struct wl_list frame_callbacks, feedbacks;
};

/* An element of the z-ordered list of a surface and its direct subsurfaces. */
struct stack_entry {
	struct surface *surface;
	struct wl_list link, pending_link;
	int32_t x, y, pending_x, pending_y;
};

struct surface {
	struct wl_resource *resource;
	uint64_t id; /* never reused */
	/* current.damage and current.feedbacks accumulate until the next present. */
	struct surface_state pending, cached, current;
	bool has_cached;
	struct surface_content content;

	struct wl_signal attach_signal;          /* data: the struct buffer, which is not NULL */
	struct wl_signal invalid_content_signal; /* data: enum content_status */
	struct wl_signal destroy_signal;         /* data: the surface */

	const struct surface_role *role; /* permanent once set */
	void *role_object;               /* NULL after the role object is destroyed */

	struct surface *parent; /* NULL unless this is a subsurface */
	bool is_synchronized;
	struct stack_entry self_entry;   /* in this surface's stack */
	struct stack_entry parent_entry; /* in parent->stack */
	struct wl_list stack, pending_stack;

	/* Written by scene/scene.c. */
	struct wl_list scene_link;
	bool is_visible, has_entered_output;
	int32_t x, y; /* in plane coordinates */

	/* Written by frame/repaint.c. */
	uint64_t callback_token; /* the frame token at the last frame callback */
	bool has_pending_callback;
};

/* A pointer to a surface that is reset to NULL when the surface is destroyed. */
struct weak_surface {
	struct surface *surface;
	struct wl_listener surface_destroy;
};

struct surface_commit_event {
	struct surface *surface;
	bool has_attach;
};

int compositor_init(struct wl_display *display);

/* Notified after each applied commit of any surface, with a struct surface_commit_event. */
void compositor_add_commit_listener(struct wl_listener *listener);

/* Notified before any surface is freed, with the struct surface. */
void compositor_add_surface_destroy_listener(struct wl_listener *listener);

/* Reports a visible change that is not a commit to the repaint listeners. */
void compositor_schedule_repaint(void);
void compositor_add_repaint_listener(struct wl_listener *listener);

/* If the surface has another role or a role object, posts `error` and returns false. */
bool surface_set_role(struct surface *surface, const struct surface_role *role, void *object,
                      struct wl_resource *error_resource, uint32_t error);

/* Applies the cached state, unless the surface or one of its ancestors is synchronized. */
void surface_apply_if_desynchronized(struct surface *surface);
void surface_detach_from_parent(struct surface *surface);

/* `surface` may be NULL. */
void weak_surface_set(struct weak_surface *weak, struct surface *surface);

/* Returns NULL if weak->surface is NULL. */
struct wl_client *weak_surface_get_client(const struct weak_surface *weak);

/* Sends `discarded` to each wp_presentation_feedback in the list, and destroys it. */
void feedback_list_discard(struct wl_list *feedbacks);
