/*
 * For each line of input, presents until a frame reaches the screen, then prints "shown". The
 * optional argument is the reconnect timeout in seconds.
 */
#include <framepace.h>
#include <stdio.h>
#include <stdlib.h>

static int present_until_shown(struct fpx_plane *plane)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };
	struct fpx_present_plane entry = { .size = sizeof(entry), .plane = plane };
	struct fpx_frame frame = { .size = sizeof(frame) };

	while (!result.flip_ns) {
		if (fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &frame) ||
		    fpx_buffer_acquire(plane, FPX_FOREVER, &entry.buffer))
			return -1;
		entry.token = frame.token;
		if (fpx_present(&entry, 1, NULL) ||
		    fpx_get_frame_statistics(plane, frame.token, FPX_FOREVER, &result))
			return -1;
	}
	puts("shown");
	return fflush(stdout);
}

int main(int argc, char **argv)
{
	/* An emulated machine can be slow to restart the daemon. */
	int64_t timeout_seconds = argc > 1 ? strtol(argv[1], NULL, 10) : 120;
	struct fpx_display_options options = { sizeof(options), NULL,
		                               timeout_seconds * 1000000000 };
	struct fpx_display *display;
	struct fpx_plane *plane;
	struct fpx_buffer *buffer;
	int failed = fpx_display_open(&options, &display) ||
	             fpx_plane_create(display, "client", NULL, &plane) ||
	             fpx_buffer_create(plane, NULL, &buffer) ||
	             fpx_buffer_create(plane, NULL, &buffer);

	while (!failed && getchar() != EOF)
		failed = present_until_shown(plane);
	if (failed)
		fprintf(stderr, "client: %s\n", fpx_last_error());
	return failed != 0;
}
