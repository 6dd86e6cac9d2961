/*
 * The connection to the daemon and the bridge's lowest plane, whose rectangle Wayland clients see
 * as the output. "Plane coordinates" are relative to the top left corner of that rectangle.
 */
#pragma once

#include <framepace.h>
#include <pixman.h>
#include <stdbool.h>

struct base_plane {
	const char *name;
	struct fpx_plane_options options;
	struct fpx_display *connection;
	struct fpx_plane *handle;
	struct fpx_plane_info info; /* as of the last base_plane_update_info() */
};

/*
 * A rate_hz of 0 selects the display's rate. Prints a message on failure. Call base_plane_close()
 * whatever the result.
 */
int base_plane_open(struct base_plane *plane, const char *name,
                    const struct fpx_plane_options *options, double rate_hz);
void base_plane_close(struct base_plane *plane);

/* Returns 1 if the rectangle or refresh rate changed, 0 if not, or a negative errno. */
int base_plane_update_info(struct base_plane *plane);

static inline pixman_box32_t base_plane_get_bounds(const struct base_plane *plane)
{
	return (pixman_box32_t){ 0, 0, plane->info.rectangle.width, plane->info.rectangle.height };
}

static inline bool base_plane_is_in_strict_group(const struct base_plane *plane)
{
	return plane->options.group && !(plane->options.flags & FPX_PLANE_GROUP_LOOSE);
}
