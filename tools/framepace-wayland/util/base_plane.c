#include "tools/framepace-wayland/util/base_plane.h"

#include "protocol/util/rect.h"
#include "tools/common/tool.h"

#include <errno.h>

/* This is only a warning, because the output may get a larger mode later. */
static void warn_if_off_screen(const struct fpx_plane_info *info)
{
	struct fpx_rect screen = { 0, 0, info->output_width, info->output_height };

	if (rect_is_empty(rect_intersect(screen, info->rectangle)))
		print_error("the plane's rectangle lies outside %s, which is %ux%u", info->output,
		            screen.width, screen.height);
}

int base_plane_open(struct base_plane *plane, const char *name,
                    const struct fpx_plane_options *options, double rate_hz)
{
	*plane = (struct base_plane){ .name = name,
		                      .options = *options,
		                      .info.size = sizeof(plane->info) };

	int error = fpx_display_open(NULL, &plane->connection);
	if (!error)
		error = fpx_plane_create(plane->connection, name, options, &plane->handle);
	if (!error && rate_hz)
		error = fpx_set_frame_rate(plane->handle, rate_hz);
	if (error >= 0)
		error = fpx_plane_get_info(plane->handle, &plane->info);
	if (error < 0) {
		print_error("%s", fpx_last_error());
		return error;
	}
	warn_if_off_screen(&plane->info);
	return 0;
}

void base_plane_close(struct base_plane *plane)
{
	fpx_display_close(plane->connection);
}

int base_plane_update_info(struct base_plane *plane)
{
	struct fpx_plane_info previous = plane->info;

	/* Polling for any event returns -EPIPE once the library has stopped reconnecting. */
	if (fpx_wait_frame_event(plane->handle, FPX_EVENT_FLIP, 0, NULL) == -EPIPE)
		return -EPIPE;

	int error = fpx_plane_get_info(plane->handle, &plane->info);
	if (error < 0)
		return error;
	return !rect_equal(previous.rectangle, plane->info.rectangle) ||
	       previous.nominal_numerator != plane->info.nominal_numerator ||
	       previous.nominal_denominator != plane->info.nominal_denominator;
}
