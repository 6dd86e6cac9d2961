/* Airspeed, attitude and altitude. Each dial has a radius of 1, and y points up. */
#include "flight.h"

#define FACE 0xff15181d
#define BEZEL 0xff3b424c
#define WHITE 0xfff2f2ee
#define AMBER 0xffffb52e
#define SKY 0xff3d8fd6
#define EARTH 0xff8a5a30

struct dial {
	uint32_t *center;
	int stride;
	float radius; /* in pixels */
};

static struct point polar_to_point(float turns, float length)
{
	return (struct point){ sinf(turns * 2 * PI) * length, cosf(turns * 2 * PI) * length };
}

/* Draws a line with round caps. If `a` equals `b`, the result is a disc. */
static void draw_line(struct dial dial, struct point a, struct point b, float thickness,
                      uint32_t color)
{
	struct point direction = { b.x - a.x, b.y - a.y };
	float extent = thickness * dial.radius + 1;
	float length_squared = direction.x * direction.x + direction.y * direction.y + 1e-9F;
	int right = (int)(fmaxf(a.x, b.x) * dial.radius + extent);
	int top = (int)(fmaxf(a.y, b.y) * dial.radius + extent);
	int left = (int)(fminf(a.x, b.x) * dial.radius - extent);

	for (int y = (int)(fminf(a.y, b.y) * dial.radius - extent); y <= top; y++) {
		for (int x = left; x <= right; x++) {
			float dx = (float)x / dial.radius - a.x, dy = (float)y / dial.radius - a.y;
			float projection =
				clamp((dx * direction.x + dy * direction.y) / length_squared, 0, 1);
			uint32_t *pixel = dial.center + x - y * dial.stride;

			dx -= projection * direction.x;
			dy -= projection * direction.y;
			*pixel = mix_colors(*pixel, color,
			                    (thickness - sqrtf(dx * dx + dy * dy)) * dial.radius +
			                            0.5F);
		}
	}
}

static void draw_disc(struct dial dial, float radius, uint32_t color)
{
	draw_line(dial, (struct point){ 0 }, (struct point){ 0 }, radius, color);
}

static void draw_radial_line(struct dial dial, float turns, float from, float to, float thickness,
                             uint32_t color)
{
	draw_line(dial, polar_to_point(turns, from), polar_to_point(turns, to), thickness, color);
}

static void draw_scale(struct dial dial, int mark_count)
{
	draw_disc(dial, 0.93F, FACE);
	for (int i = 0; i < mark_count; i++)
		draw_radial_line(dial, (float)i / 50, i % 5 ? 0.8F : 0.7F, 0.87F,
		                 i % 5 ? 0.008F : 0.016F, WHITE);
}

static void draw_airspeed(struct dial dial, float speed)
{
	draw_scale(dial, 41);
	for (int i = 15; i < 40; i++)
		draw_line(dial, polar_to_point((float)i / 50, 0.61F),
		          polar_to_point((float)(i + 1) / 50, 0.61F), 0.022F,
		          i < 33 ? 0xff3fbf63 : AMBER);
	draw_radial_line(dial, speed / 250, -0.15F, 0.76F, 0.026F, WHITE);
	draw_disc(dial, 0.08F, BEZEL);
}

static void draw_altimeter(struct dial dial, float altitude)
{
	draw_scale(dial, 50);
	draw_radial_line(dial, altitude / 3048, 0, 0.45F, 0.045F, AMBER);
	draw_radial_line(dial, altitude / 304.8F, -0.15F, 0.76F, 0.026F, WHITE);
	draw_disc(dial, 0.08F, BEZEL);
}

static void draw_attitude(struct dial dial, float pitch, float roll)
{
	const float units_per_radian = 1.4F, turns = -roll / (2 * PI);
	struct point up = polar_to_point(turns, 1);
	int extent = (int)dial.radius;

	for (int y = -extent; y <= extent; y++) {
		for (int x = -extent; x <= extent; x++) {
			float horizon_distance = (float)x * up.x + (float)y * up.y +
			                         pitch * units_per_radian * dial.radius;
			uint32_t *pixel = dial.center + x - y * dial.stride;

			*pixel = mix_colors(*pixel,
			                    mix_colors(WHITE, horizon_distance > 0 ? SKY : EARTH,
			                               fabsf(horizon_distance) - 0.5F),
			                    0.93F * dial.radius - sqrtf((float)(x * x + y * y)));
		}
	}
	for (int degrees = -20; degrees <= 20; degrees += 5) {
		float pitch_offset = ((float)degrees * PI / 180 - pitch) * units_per_radian;
		struct point half = polar_to_point(turns + 0.25F, degrees % 10 ? 0.08F : 0.2F);

		if (fabsf(pitch_offset) < 0.6F)
			draw_line(dial,
			          (struct point){ up.x * pitch_offset - half.x,
			                          up.y * pitch_offset - half.y },
			          (struct point){ up.x * pitch_offset + half.x,
			                          up.y * pitch_offset + half.y },
			          0.008F, WHITE);
	}
	for (int i = -4; i <= 4; i++)
		draw_radial_line(dial, turns + (float)i / 24, i % 2 ? 0.82F : 0.76F, 0.9F, 0.012F,
		                 WHITE);
	draw_radial_line(dial, 0, 0.62F, 0.72F, 0.025F, AMBER);
	draw_radial_line(dial, 0.25F, 0.2F, 0.58F, 0.028F, AMBER);
	draw_radial_line(dial, 0.75F, 0.2F, 0.58F, 0.028F, AMBER);
	draw_disc(dial, 0.04F, AMBER);
}

void instruments_draw(const struct aircraft *aircraft, struct image image)
{
	struct dial dials[3];

	for (int y = 0; y < image.height; y++)
		for (int x = 0; x < image.width; x++)
			image.pixels[y * image.stride + x] = 0;
	for (int i = 0; i < 3; i++) {
		dials[i] = (struct dial){ image.pixels + image.height / 2 * image.stride +
			                          image.width * (2 * i + 1) / 6,
			                  image.stride, (float)image.height * 0.46F - 2 };
		draw_disc(dials[i], 1, BEZEL);
	}
	draw_airspeed(dials[0], aircraft->speed);
	draw_attitude(dials[1], aircraft->pitch, aircraft->roll);
	draw_altimeter(dials[2], aircraft->altitude);
}
