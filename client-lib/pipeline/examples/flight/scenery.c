/* The out-the-window view: a quadtree of flat-shaded terrain, drawn back to front. */
#include "flight.h"

#define FOCAL_LENGTH 0.75F /* in image widths */
#define CAMERA_TILT 0.1F
#define NEAR_DISTANCE 20.0F
#define FAR_DISTANCE 16000.0F
#define ROOT_CELLS 256
#define HAZE 0xe9d9c6
#define SKY 0x8db7dd
#define ZENITH 0x2f62ad

struct vector {
	float x, y, z;
};

struct view {
	const struct aircraft *camera;
	struct vector right, up, forward; /* x is east, y is north, z is up */
	float width, height;
	float split_distance; /* a node is split if it is nearer than this many side lengths */
	struct draw_list *list;
};

static float dot_product(struct vector a, struct vector b)
{
	return a.x * b.x + a.y * b.y + a.z * b.z;
}

static struct vector weighted_sum(struct vector a, float weight_a, struct vector b, float weight_b)
{
	return (struct vector){ a.x * weight_a + b.x * weight_b, a.y * weight_a + b.y * weight_b,
		                a.z * weight_a + b.z * weight_b };
}

static struct view make_view(const struct aircraft *camera, int width, int height)
{
	float pitch = camera->pitch - CAMERA_TILT;
	struct vector level = { sinf(camera->heading), cosf(camera->heading), 0 };
	struct vector wing = { level.y, -level.x, 0 }, zenith = { 0, 0, 1 };
	struct vector up = weighted_sum(zenith, cosf(pitch), level, -sinf(pitch));

	return (struct view){
		.camera = camera,
		.right = weighted_sum(wing, cosf(camera->roll), up, -sinf(camera->roll)),
		.up = weighted_sum(up, cosf(camera->roll), wing, sinf(camera->roll)),
		.forward = weighted_sum(level, cosf(pitch), zenith, sinf(pitch)),
		.width = (float)width,
		.height = (float)height,
	};
}

/*
 * Returns a vertex relative to the camera. Its height is morphed toward that of the next coarser
 * level of detail, which avoids cracks and popping.
 */
static struct vector get_vertex(const struct view *view, int east, int north, int side)
{
	struct vector vertex = { (float)(east * (double)CELL_SIZE_METERS - view->camera->east),
		                 (float)(north * (double)CELL_SIZE_METERS - view->camera->north),
		                 0 };
	int odd_east = east & side, odd_north = north & side;
	float fine = terrain_get_height(east, north);
	float coarse = (terrain_get_height(east - odd_east, north - odd_north) +
	                terrain_get_height(east + odd_east, north + odd_north)) /
	               2;
	float distance_in_sides =
		sqrtf(dot_product(vertex, vertex)) / CELL_SIZE_METERS / (float)side;

	vertex.z = fine +
	           (coarse - fine) * clamp((distance_in_sides - view->split_distance - 1.5F) /
	                                           (view->split_distance - 1.5F),
	                                   0, 1) -
	           view->camera->altitude;
	return vertex;
}

static uint32_t get_terrain_color(const struct view *view, struct vector center,
                                  struct vector normal)
{
	const struct vector sun = { -0.72F, 0.3F, 0.62F };
	float height = center.z + view->camera->altitude,
	      length = sqrtf(dot_product(normal, normal));
	float steepness = 1 - normal.z / length,
	      distance = sqrtf(dot_product(center, center)) / FAR_DISTANCE;
	uint32_t land = mix_colors(0x8fb257, 0x3d7040, height / 350);

	land = mix_colors(0xd9c98f, land, height / 14);
	land = mix_colors(land, 0x8d8074, fmaxf(steepness * 6 - 0.9F, (height - 330) / 260));
	land = mix_colors(land, 0xffffff, (height - 560 - steepness * 400) / 70);
	land = mix_colors(mix_colors(0x16233f, land, 0.35F), land,
	                  dot_product(normal, sun) / length * 1.15F);
	return mix_colors(height < 0.5F ? 0x286b94 : land, mix_colors(SKY, HAZE, distance * 1.1F),
	                  distance * (1.3F - 0.3F * distance) * 1.05F);
}

/* The vertices are counterclockwise, seen from above. */
static void add_triangle(const struct view *view, struct vector a, struct vector b, struct vector c)
{
	struct vector vertices[] = { a, b, c }, u = weighted_sum(b, 1, a, -1),
		      v = weighted_sum(c, 1, a, -1);
	struct vector normal = { u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z,
		                 u.x * v.y - u.y * v.x };
	struct triangle triangle;

	if (dot_product(normal, a) >= 0 || view->list->count == MAX_TRIANGLES)
		return;
	for (int i = 0; i < 3; i++) {
		float depth = dot_product(vertices[i], view->forward);

		if (depth < NEAR_DISTANCE)
			return;

		float scale = FOCAL_LENGTH * view->width / depth;
		triangle.vertices[i].x =
			view->width / 2 + dot_product(vertices[i], view->right) * scale;
		triangle.vertices[i].y =
			view->height / 2 - dot_product(vertices[i], view->up) * scale;
	}
	triangle.color = get_terrain_color(
		view, weighted_sum(a, 1, weighted_sum(u, 1, v, 1), 1.0F / 3), normal);
	view->list->triangles[view->list->count++] = triangle;
}

static void add_square(const struct view *view, int east, int north, int side)
{
	float half = (float)side * CELL_SIZE_METERS / 2;
	struct vector center = {
		(float)(east * (double)CELL_SIZE_METERS - view->camera->east) + half,
		(float)(north * (double)CELL_SIZE_METERS - view->camera->north) + half,
		-view->camera->altitude / 2
	};
	float distance = hypotf(fmaxf(fabsf(center.x) - half, 0), fmaxf(fabsf(center.y) - half, 0));
	float outside = fabsf(dot_product(center, view->right)) -
	                dot_product(center, view->forward) / FOCAL_LENGTH / 2;

	if (distance > FAR_DISTANCE || outside > 2 * half + view->camera->altitude)
		return;
	if (side > 1 && distance < view->split_distance * 2 * half) {
		int farthest_child = (center.x > 0) | (center.y > 0) << 1;

		for (int i = 0; i < 4; i++)
			add_square(view, east + ((farthest_child ^ i) & 1) * side / 2,
			           north + ((farthest_child ^ i) >> 1) * side / 2, side / 2);
		return;
	}

	struct vector first = get_vertex(view, east, north, side);
	struct vector last = get_vertex(view, east + side, north + side, side);

	add_triangle(view, first, get_vertex(view, east + side, north, side), last);
	add_triangle(view, first, last, get_vertex(view, east, north + side, side));
}

void scenery_cull(const struct aircraft *camera, int width, int height, float detail,
                  struct draw_list *list)
{
	static const int back_to_front[] = { -1, 1, 0 };
	struct view view = make_view(camera, width, height);
	int east = (int)floor(camera->east / CELL_SIZE_METERS / ROOT_CELLS);
	int north = (int)floor(camera->north / CELL_SIZE_METERS / ROOT_CELLS);

	view.split_distance = 3 + 25 * detail;
	view.list = list;
	list->count = 0;
	for (int i = 0; i < 9; i++)
		add_square(&view, (east + back_to_front[i % 3]) * ROOT_CELLS,
		           (north + back_to_front[i / 3]) * ROOT_CELLS, ROOT_CELLS);
}

static void draw_sky(const struct view *view, struct image image)
{
	float per_pixel = 1 / (FOCAL_LENGTH * view->width);
	uint32_t shades[512];

	for (int i = 0; i < 512; i++)
		shades[i] = mix_colors(mix_colors(HAZE, SKY, (float)i / 130), ZENITH,
		                       (float)(i - 80) / 430);
	for (int y = 0; y < image.height; y++) {
		float left = view->forward.z + (view->up.z * (view->height / 2 - (float)y) -
		                                view->right.z * view->width / 2) *
		                                       per_pixel;
		int shade = (int)(left * 1024 * 65536),
		    step = (int)(view->right.z * per_pixel * 1024 * 65536);
		uint32_t *row = image.pixels + y * image.stride;

		for (int x = 0; x < image.width; x++, shade += step)
			row[x] = shades[shade < 0 ? 0 : shade >> 16 > 511 ? 511 : shade >> 16];
	}
}

/* Returns the first pixel whose center is not less than `position`, clamped from 0 to `count`. */
static int get_first_pixel(float position, int count)
{
	return count - (int)clamp((float)count + 0.5F - position, 0, (float)count);
}

static void draw_triangle(const struct triangle *triangle, struct image image)
{
	const struct point *vertices = triangle->vertices;
	int top = get_first_pixel(fminf(fminf(vertices[0].y, vertices[1].y), vertices[2].y),
	                          image.height);
	int end = get_first_pixel(fmaxf(fmaxf(vertices[0].y, vertices[1].y), vertices[2].y),
	                          image.height);

	for (int y = top; y < end; y++) {
		float center = (float)y + 0.5F, left = INFINITY, right = -INFINITY;
		uint32_t *row = image.pixels + y * image.stride, color = triangle->color;

		for (int i = 0; i < 3; i++) {
			struct point a = vertices[i], b = vertices[(i + 1) % 3];

			if ((a.y <= center) != (b.y <= center)) {
				float x = a.x + (center - a.y) * (b.x - a.x) / (b.y - a.y);

				left = x < left ? x : left;
				right = x > right ? x : right;
			}
		}
		/*
		 * Widens the span by 0.1 pixel, so that rounding leaves no gap between triangles.
		 */
		for (int x = get_first_pixel(left - 0.1F, image.width),
		         end_x = get_first_pixel(right + 0.1F, image.width);
		     x < end_x; x++)
			row[x] = color;
	}
}

void scenery_draw(const struct aircraft *camera, const struct draw_list *list, struct image image)
{
	struct view view = make_view(camera, image.width, image.height);

	draw_sky(&view, image);
	for (int i = 0; i < list->count; i++)
		draw_triangle(&list->triangles[i], image);
}
