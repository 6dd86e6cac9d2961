#include "tools/framepace-wayland/util/region.h"

#include "protocol/util/time_units.h"

#include <math.h>

#define MAX_DAMAGE_RECTANGLES 64

int32_t clamp_coordinate(int64_t coordinate)
{
	return clamp64(coordinate, -MAX_SURFACE_COORDINATE, MAX_SURFACE_COORDINATE);
}

pixman_box32_t box_from_request(int32_t x, int32_t y, int32_t width, int32_t height)
{
	return (pixman_box32_t){ clamp_coordinate(x), clamp_coordinate(y),
		                 clamp_coordinate((int64_t)x + width),
		                 clamp_coordinate((int64_t)y + height) };
}

static int32_t clamp_real_coordinate(double coordinate)
{
	return fmax(fmin(coordinate, MAX_SURFACE_COORDINATE), -MAX_SURFACE_COORDINATE);
}

pixman_box32_t box_transform(const struct pixman_f_transform *matrix, pixman_box32_t box)
{
	/* Less than the 1/256 pixel resolution of wl_fixed_t, and more than any rounding error. */
	const double epsilon = 1e-4;
	struct pixman_f_vector a = { { box.x1, box.y1, 1 } }, b = { { box.x2, box.y2, 1 } };

	pixman_f_transform_point_3d(matrix, &a);
	pixman_f_transform_point_3d(matrix, &b);
	return (pixman_box32_t){ clamp_real_coordinate(floor(fmin(a.v[0], b.v[0]) + epsilon)),
		                 clamp_real_coordinate(floor(fmin(a.v[1], b.v[1]) + epsilon)),
		                 clamp_real_coordinate(ceil(fmax(a.v[0], b.v[0]) - epsilon)),
		                 clamp_real_coordinate(ceil(fmax(a.v[1], b.v[1]) - epsilon)) };
}

void damage_add_region(pixman_region32_t *damage, pixman_region32_t *addition)
{
	pixman_region32_union(damage, damage, addition);
	if (pixman_region32_n_rects(damage) > MAX_DAMAGE_RECTANGLES) {
		pixman_box32_t bounds = *pixman_region32_extents(damage);

		pixman_region32_reset(damage, &bounds);
	}
}

void damage_add_box(pixman_region32_t *damage, pixman_box32_t box)
{
	pixman_region32_t addition;

	if (box.x1 >= box.x2 || box.y1 >= box.y2)
		return;
	pixman_region32_init_with_extents(&addition, &box);
	damage_add_region(damage, &addition);
	pixman_region32_fini(&addition);
}
