/* Opens and closes a connection to the daemon. */
#include "client-lib/api/arguments.h"
#include "client-lib/api/plane.h"
#include "client-lib/restore/reconnect_thread.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_RECONNECT_TIMEOUT_NS (5 * SECOND)

int fpx_display_open(const struct fpx_display_options *user_options,
                     struct fpx_display **out_display)
{
	struct fpx_display_options options;
	int error = read_user_struct(&options, user_options);

	if (!out_display)
		return fail_null("display");
	*out_display = NULL;
	if (error)
		return error;

	struct fpx_display *display = calloc(1, sizeof(*display));
	if (!display)
		return fail_errno("open the display");
	pthread_mutex_init(&display->planes_lock, NULL);
	TAILQ_INIT(&display->planes);
	display->reconnect_timeout_ns = options.reconnect_timeout_ns > 0
	                                        ? options.reconnect_timeout_ns
	                                        : DEFAULT_RECONNECT_TIMEOUT_NS;
	if (options.bus_address && !(display->bus_address = strdup(options.bus_address)))
		error = fail_errno("open the display");
	if (!error)
		error = request_hello(display->bus_address);
	if (error)
		fpx_display_close(display);
	else
		*out_display = display;
	return error;
}

void fpx_display_close(struct fpx_display *display)
{
	if (!display)
		return;
	reconnect_thread_stop(display);
	for (struct fpx_plane *plane = TAILQ_FIRST(&display->planes), *next; plane; plane = next) {
		next = TAILQ_NEXT(plane, link);
		plane_close(plane, PLANE_CLOSE_AS_EXIT);
	}
	pthread_mutex_destroy(&display->planes_lock);
	free(display->bus_address);
	free(display);
}
