/*
 * A Wayland client that writes each frame callback's timestamp to the first pixel, and is late on
 * one frame in $LATE_EVERY. From OVERLAY_START_FRAME it adds a dma-buf, on a second plane.
 */
#include "protocol/util/system_clock.h"
#include "tests/support/suite.h"
#include "tests/wayland/client.h"

#include <stdlib.h>

#define IMAGE_SIZE 64
#define FRAME_COUNT 100
#define OVERLAY_START_FRAME 30
#define OVERLAY_END_FRAME 50
#define LATE_WORK_NS (25 * MILLISECOND)

static void handle_done(void *data, struct wl_callback *callback, uint32_t time_ms)
{
	*(int64_t *)data = time_ms;
	wl_callback_destroy(callback);
}

static uint32_t commit_and_wait_for_callback(struct client *client)
{
	static const struct wl_callback_listener listener = { handle_done };
	int64_t time_ms = -1;

	wl_callback_add_listener(wl_surface_frame(client->surface), &listener, &time_ms);
	wl_surface_commit(client->surface);
	while (time_ms < 0)
		client_dispatch(client);
	return time_ms;
}

START_TEST(draw_frames)
{
	const char *late_every_text = getenv("LATE_EVERY");
	long late_every = late_every_text ? strtol(late_every_text, NULL, 10) : 0;
	struct client *client = client_connect(NULL);
	struct image *images[] = {
		create_shm_image(client, IMAGE_SIZE, IMAGE_SIZE, WL_SHM_FORMAT_XRGB8888, 0),
		create_shm_image(client, IMAGE_SIZE, IMAGE_SIZE, WL_SHM_FORMAT_XRGB8888, 0)
	};
	struct image *overlay_image = create_dmabuf_image(client, 8, 8, RED);
	struct wl_surface *overlay = NULL;

	attach_image(client->surface, images[0]);
	for (int frame = 1; frame <= FRAME_COUNT; frame++) {
		struct image *image = images[frame % 2];

		image->pixels[0] = commit_and_wait_for_callback(client) & WHITE;
		attach_image(client->surface, image);
		if (frame == OVERLAY_START_FRAME)
			overlay = add_subsurface(client, overlay_image, 16, 16);
		if (frame == OVERLAY_END_FRAME)
			wl_surface_destroy(overlay);
		if (late_every && frame % late_every == 0)
			sleep_until(get_time_ns() + LATE_WORK_NS);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, draw_frames);
}
