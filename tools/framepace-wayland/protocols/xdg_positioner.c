#include "tools/framepace-wayland/protocols/xdg_positioner.h"

#include "protocol/util/time_units.h"
#include "tools/framepace-wayland/util/region.h"

#include <xdg-shell-server.h>

/* Indexed by anchor or gravity, whose enums have equal values. -1 is left or up. */
static const int directions[][2] = {
	[XDG_POSITIONER_ANCHOR_NONE] = { 0, 0 },
	[XDG_POSITIONER_ANCHOR_TOP] = { 0, -1 },
	[XDG_POSITIONER_ANCHOR_BOTTOM] = { 0, 1 },
	[XDG_POSITIONER_ANCHOR_LEFT] = { -1, 0 },
	[XDG_POSITIONER_ANCHOR_RIGHT] = { 1, 0 },
	[XDG_POSITIONER_ANCHOR_TOP_LEFT] = { -1, -1 },
	[XDG_POSITIONER_ANCHOR_BOTTOM_LEFT] = { -1, 1 },
	[XDG_POSITIONER_ANCHOR_TOP_RIGHT] = { 1, -1 },
	[XDG_POSITIONER_ANCHOR_BOTTOM_RIGHT] = { 1, 1 },
};

struct span {
	int32_t start, end;
};

/* A `sign` of -1 flips the anchor and the gravity. */
static struct span get_unconstrained_span(const struct positioner *rules, int axis, int sign)
{
	int anchor = sign * directions[rules->anchor][axis];
	int gravity = sign * directions[rules->gravity][axis];
	int32_t start = rules->anchor_start[axis] + rules->anchor_size[axis] * (anchor + 1) / 2 +
	                rules->offset[axis] - rules->size[axis] * (1 - gravity) / 2;

	return (struct span){ start, start + rules->size[axis] };
}

static bool is_span_inside(struct span span, struct span bounds)
{
	return span.start >= bounds.start && span.end <= bounds.end;
}

static struct span get_constrained_span(const struct positioner *rules, int axis,
                                        struct span bounds)
{
	uint32_t adjustment = rules->adjustment >> axis;
	struct span span = get_unconstrained_span(rules, axis, 1),
		    flipped = get_unconstrained_span(rules, axis, -1);

	if (is_span_inside(span, bounds))
		return span;
	if (adjustment & XDG_POSITIONER_CONSTRAINT_ADJUSTMENT_FLIP_X &&
	    is_span_inside(flipped, bounds))
		return flipped;
	if (adjustment & XDG_POSITIONER_CONSTRAINT_ADJUSTMENT_SLIDE_X) {
		span.start = max64(min64(span.start, bounds.end - rules->size[axis]), bounds.start);
		span.end = span.start + rules->size[axis];
	}

	struct span clipped = { max64(span.start, bounds.start), min64(span.end, bounds.end) };
	return adjustment & XDG_POSITIONER_CONSTRAINT_ADJUSTMENT_RESIZE_X &&
	                       clipped.start < clipped.end
	               ? clipped
	               : span;
}

pixman_box32_t positioner_get_geometry(const struct positioner *positioner, pixman_box32_t bounds)
{
	struct span x = get_constrained_span(positioner, 0, (struct span){ bounds.x1, bounds.x2 });
	struct span y = get_constrained_span(positioner, 1, (struct span){ bounds.y1, bounds.y2 });

	return (pixman_box32_t){ x.start, y.start, x.end, y.end };
}

/* Returns the positioner for the request to modify, or posts `requirement` and returns NULL. */
static struct positioner *validate_request(struct wl_resource *resource, bool valid,
                                           const char *requirement)
{
	if (valid)
		return wl_resource_get_user_data(resource);
	wl_resource_post_error(resource, XDG_POSITIONER_ERROR_INVALID_INPUT, "%s", requirement);
	return NULL;
}

static void set_pair(int32_t pair[2], int32_t x, int32_t y)
{
	pair[0] = clamp_coordinate(x);
	pair[1] = clamp_coordinate(y);
}

static void set_size(struct wl_client *client, struct wl_resource *resource, int32_t width,
                     int32_t height)
{
	struct positioner *positioner = validate_request(resource, width > 0 && height > 0,
	                                                 "width and height must be positive");

	if (positioner)
		set_pair(positioner->size, width, height);
}

static void set_anchor_rect(struct wl_client *client, struct wl_resource *resource, int32_t x,
                            int32_t y, int32_t width, int32_t height)
{
	struct positioner *positioner = validate_request(resource, width >= 0 && height >= 0,
	                                                 "width and height must not be negative");

	if (!positioner)
		return;
	set_pair(positioner->anchor_start, x, y);
	set_pair(positioner->anchor_size, width, height);
	positioner->has_anchor = true;
}

static void set_anchor(struct wl_client *client, struct wl_resource *resource, uint32_t anchor)
{
	struct positioner *positioner =
		validate_request(resource, anchor <= XDG_POSITIONER_ANCHOR_BOTTOM_RIGHT,
	                         "anchor is not an xdg_positioner.anchor value");

	if (positioner)
		positioner->anchor = anchor;
}

static void set_gravity(struct wl_client *client, struct wl_resource *resource, uint32_t gravity)
{
	struct positioner *positioner =
		validate_request(resource, gravity <= XDG_POSITIONER_GRAVITY_BOTTOM_RIGHT,
	                         "gravity is not an xdg_positioner.gravity value");

	if (positioner)
		positioner->gravity = gravity;
}

static void set_adjustment(struct wl_client *client, struct wl_resource *resource,
                           uint32_t adjustment)
{
	struct positioner *positioner = wl_resource_get_user_data(resource);

	positioner->adjustment = adjustment;
}

static void set_offset(struct wl_client *client, struct wl_resource *resource, int32_t x, int32_t y)
{
	struct positioner *positioner = wl_resource_get_user_data(resource);

	set_pair(positioner->offset, x, y);
}

/* The next three requests are ignored: a popup is not reconstrained when its parent changes. */
static void set_reactive(struct wl_client *client, struct wl_resource *resource)
{
}

static void set_parent_size(struct wl_client *client, struct wl_resource *resource, int32_t width,
                            int32_t height)
{
}

static void set_parent_configure(struct wl_client *client, struct wl_resource *resource,
                                 uint32_t serial)
{
}

void positioner_create(struct wl_client *client, struct wl_resource *wm_base, uint32_t id)
{
	static const struct xdg_positioner_interface implementation = {
		resource_handle_destroy,
		set_size,
		set_anchor_rect,
		set_anchor,
		set_gravity,
		set_adjustment,
		set_offset,
		set_reactive,
		set_parent_size,
		set_parent_configure,
	};
	static const struct resource_descriptor descriptor = { &xdg_positioner_interface,
		                                               &implementation, resource_free_data,
		                                               sizeof(struct positioner) };

	resource_create(wm_base, &descriptor, id);
}
