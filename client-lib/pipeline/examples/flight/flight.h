/* The parts of the simulator that do not use framepace. Units are meters, seconds and radians. */
#pragma once

#include <math.h>
#include <stdint.h>

#define PI 3.14159265F
#define CELL_SIZE_METERS 80.0F

struct aircraft {
	int64_t time_ns;
	double seconds_flown;
	double east, north;
	float altitude, heading, pitch, roll, speed;
};

struct image {
	uint32_t *pixels;
	int width, height;
	int stride; /* in pixels */
};

struct point {
	float x, y;
};

struct triangle {
	struct point vertices[3];
	uint32_t color;
};

#define MAX_TRIANGLES 32768

/* The output of CULL: the visible terrain, sorted back to front. */
struct draw_list {
	int count;
	struct triangle triangles[MAX_TRIANGLES];
};

/* model.c */
void terrain_generate(void);
float terrain_get_height(int east_cell, int north_cell);
struct aircraft get_initial_aircraft(void);
void aircraft_advance(struct aircraft *aircraft, float seconds);

/* scenery.c */
void scenery_cull(const struct aircraft *camera, int width, int height, float detail,
                  struct draw_list *list);
void scenery_draw(const struct aircraft *camera, const struct draw_list *list, struct image image);

/* instruments.c: three dials side by side, with premultiplied alpha around them. */
void instruments_draw(const struct aircraft *aircraft, struct image image);

static inline float clamp(float value, float min, float max)
{
	return value < min ? min : value > max ? max : value;
}

/* Interpolates linearly between two 32-bit colors. `amount` is clamped to the range 0 to 1. */
static inline uint32_t mix_colors(uint32_t from, uint32_t to, float amount)
{
	uint32_t to_weight = (uint32_t)(clamp(amount, 0, 1) * 256), from_weight = 256 - to_weight;
	uint32_t even_bytes = (from & 0xff00ff) * from_weight + (to & 0xff00ff) * to_weight;
	uint32_t odd_bytes =
		(from >> 8 & 0xff00ff) * from_weight + (to >> 8 & 0xff00ff) * to_weight;

	return (even_bytes >> 8 & 0xff00ff) | (odd_bytes & 0xff00ff00);
}
