/* Floods the private daemon with each kind of enum flood in turn, until it is killed. */
#include "tests/live/guards_programs/flood.h"

#include <stdio.h>
#include <stdlib.h>

#define MESSAGES_PER_BATCH 100

int main(void)
{
	struct fpx_plane_options options = { sizeof(options), .rectangle = { 0, 0, 32, 32 } };
	struct fpx_plane *planes[FLOOD_COUNT];
	struct fpx_display *display;
	struct fpx_buffer *buffer;
	int error = getenv("FRAMEPACE_DAEMON_PID") ? fpx_display_open(NULL, &display) : -1;

	for (int i = 0; i < FLOOD_COUNT && !error; i++)
		if (!(error = fpx_plane_create(display, (char[]){ 'a' + i, 0 }, &options,
		                               &planes[i])))
			error = fpx_buffer_create(planes[i], NULL, &buffer);
	if (error) {
		fprintf(stderr, "flooder: run this under framepace-run. %s\n", fpx_last_error());
		return EXIT_FAILURE;
	}
	for (;;)
		for (int i = 0; i < FLOOD_COUNT; i++)
			for (int remaining = i == FLOOD_REQUESTS ? 1 : MESSAGES_PER_BATCH;
			     remaining > 0; remaining--)
				send_flood_message(planes[i], i);
}
