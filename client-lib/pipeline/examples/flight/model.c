/* A tiling height map, and an autopilot that flies over it. */
#include "flight.h"

#define MAP_CELLS 256
#define GRAVITY 9.81F
#define CLEARANCE 330.0F

static float heights[MAP_CELLS][MAP_CELLS];

static float hash_lattice_point(unsigned east, unsigned north, unsigned step)
{
	uint32_t hash = east % MAP_CELLS * 374761393U + north % MAP_CELLS * 668265263U + step * 97U;

	hash = (hash ^ hash >> 13) * 1274126177U;
	return (float)((hash ^ hash >> 16) & 0xffff) / 0xffff;
}

static float interpolate_smooth(float from, float to, float amount)
{
	return from + (to - from) * amount * amount * (3 - 2 * amount);
}

static float sample_noise(unsigned east, unsigned north, unsigned step)
{
	unsigned x = east - east % step, y = north - north % step;
	float east_fraction = (float)(east - x) / (float)step;

	return interpolate_smooth(
		interpolate_smooth(hash_lattice_point(x, y, step),
	                           hash_lattice_point(x + step, y, step), east_fraction),
		interpolate_smooth(hash_lattice_point(x, y + step, step),
	                           hash_lattice_point(x + step, y + step, step), east_fraction),
		(float)(north - y) / (float)step);
}

void terrain_generate(void)
{
	for (unsigned cell = 0; cell < MAP_CELLS * MAP_CELLS; cell++) {
		unsigned east = cell % MAP_CELLS, north = cell / MAP_CELLS;
		float level = 0;

		for (unsigned step = 32; step; step /= 2)
			level += sample_noise(east, north, step) * (float)step / 63;
		heights[north][east] = fmaxf(1750 * level * level - 470, 0);
	}
}

float terrain_get_height(int east_cell, int north_cell)
{
	return heights[(unsigned)north_cell % MAP_CELLS][(unsigned)east_cell % MAP_CELLS];
}

/* Returns the altitude that clears the next 40 cells by CLEARANCE, at a climb gradient of 1/8. */
static float get_safe_altitude(const struct aircraft *aircraft)
{
	float max_height = 0;

	for (int ahead = 0; ahead < 40; ahead++) {
		double east =
			aircraft->east / CELL_SIZE_METERS + ahead * (double)sinf(aircraft->heading);
		double north = aircraft->north / CELL_SIZE_METERS +
		               ahead * (double)cosf(aircraft->heading);

		max_height = fmaxf(max_height,
		                   terrain_get_height((int)lround(east), (int)lround(north)) -
		                           (float)ahead * CELL_SIZE_METERS / 8);
	}
	return max_height + CLEARANCE;
}

struct aircraft get_initial_aircraft(void)
{
	struct aircraft aircraft = { .east = 1350, .north = 8050, .heading = 0.6F, .speed = 140 };

	aircraft.altitude = get_safe_altitude(&aircraft) + 200;
	return aircraft;
}

void aircraft_advance(struct aircraft *aircraft, float seconds)
{
	float target_roll = 0.35F * (float)sin(aircraft->seconds_flown / 3);
	float target_pitch =
		clamp((get_safe_altitude(aircraft) - aircraft->altitude) / 700, -0.08F, 0.35F);
	float distance = aircraft->speed * seconds;

	aircraft->roll += (target_roll - aircraft->roll) * seconds;
	aircraft->pitch += (target_pitch - aircraft->pitch) * seconds;
	aircraft->speed +=
		((140 - aircraft->speed) / 8 - GRAVITY * sinf(aircraft->pitch)) * seconds;
	aircraft->heading += GRAVITY * tanf(aircraft->roll) / aircraft->speed * seconds;
	aircraft->east += distance * cosf(aircraft->pitch) * sinf(aircraft->heading);
	aircraft->north += distance * cosf(aircraft->pitch) * cosf(aircraft->heading);
	aircraft->altitude += distance * sinf(aircraft->pitch);
	aircraft->seconds_flown += seconds;
	aircraft->time_ns += (int64_t)(seconds * 1e9);
}
