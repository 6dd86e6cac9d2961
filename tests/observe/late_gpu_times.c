/* A client that gives each frame's GPU times several frames later, as timer queries require. */
#include <err.h>
#include <framepace.h>

#define FRAME_COUNT 40
#define LAG_FRAMES 6
#define GPU_TIME_NS 1250000

static void exit_on_error(int result)
{
	if (result < 0)
		errx(1, "%s", fpx_last_error());
}

int main(void)
{
	struct fpx_plane_options options = { sizeof(options), .rectangle = { 0, 0, 8, 8 } };
	struct fpx_present_plane part = { .size = sizeof(part) };
	struct fpx_frame frame = { .size = sizeof(frame) };
	struct fpx_display *display;

	exit_on_error(fpx_display_open(NULL, &display));
	exit_on_error(fpx_plane_create(display, "late-gpu", &options, &part.plane));
	for (int i = 0; i < 3; i++)
		exit_on_error(fpx_buffer_create(part.plane, NULL, &part.buffer));
	for (int i = 0; i < FRAME_COUNT + LAG_FRAMES; i++) {
		exit_on_error(
			fpx_wait_frame_event(part.plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &frame));
		if (i >= LAG_FRAMES)
			exit_on_error(fpx_set_gpu_times(part.plane, frame.token - LAG_FRAMES,
			                                frame.origin_ns,
			                                frame.origin_ns + GPU_TIME_NS));
		exit_on_error(fpx_buffer_acquire(part.plane, FPX_FOREVER, &part.buffer));
		part.token = frame.token;
		exit_on_error(fpx_present(&part, 1, NULL));
	}
	fpx_display_close(display);
	return 0;
}
