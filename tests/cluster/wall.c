/*
 * A video wall on two outputs: one wide buffer, cropped for each, in one present. Each half of a
 * frame has the frame's token in its first pixel, and its own index in that pixel's unused byte.
 */
#include <err.h>
#include <errno.h>
#include <framepace.h>

#define OUTPUTS 2
#define SIDE 64
#define BUFFERS 4
#define FRAMES 120

static struct fpx_plane *planes[OUTPUTS];
static struct fpx_buffer *imported_buffers[BUFFERS];

static void check_result(int result)
{
	if (result < 0)
		errx(1, "%s", fpx_last_error());
}

static void create_wall(struct fpx_display *display)
{
	static const char *const outputs[] = { "Virtual-1", "Virtual-2" };
	struct fpx_buffer_options buffer_options = { sizeof(buffer_options),
		                                     .width = OUTPUTS * SIDE };
	struct fpx_dmabuf dmabuf = { .size = sizeof(dmabuf) };
	struct fpx_buffer *buffer;

	for (int i = 0; i < OUTPUTS; i++) {
		struct fpx_plane_options options = { sizeof(options), .output = outputs[i],
			                             .group = "wall" };

		check_result(fpx_plane_create(display, outputs[i], &options, &planes[i]));
	}
	for (int i = 0; i < BUFFERS; i++) {
		check_result(fpx_buffer_create(planes[0], &buffer_options, &buffer));
		check_result(fpx_buffer_describe(buffer, &dmabuf));
		check_result(fpx_buffer_import(planes[1], &dmabuf,
		                               &imported_buffers[fpx_buffer_index(buffer)]));
	}
}

static void check_rejections(struct fpx_display *display)
{
	struct fpx_plane_options options = { sizeof(options), FPX_PLANE_GROUP_LOOSE, "Virtual-2",
		                             .group = "wall" };
	struct fpx_present_plane entries[] = { { sizeof(entries[0]), .plane = planes[0] },
		                               { .size = sizeof(entries[0]) } };

	if (fpx_plane_create(display, "loose", &options, &entries[1].plane) != -EINVAL)
		errx(1, "a loose member joined a strict group");
	options.group = NULL;
	check_result(fpx_plane_create(display, "outsider", &options, &entries[1].plane));
	if (fpx_present(entries, 2, NULL) != -EXDEV)
		errx(1, "a present spanned outputs with no group");
}

static void show_frame(void)
{
	struct fpx_frame frame = { .size = sizeof(frame) };
	struct fpx_present_plane entries[OUTPUTS];
	struct fpx_buffer *buffer;

	check_result(fpx_wait_frame_event(planes[0], FPX_EVENT_ORIGIN, FPX_FOREVER, &frame));
	check_result(fpx_buffer_acquire(planes[0], FPX_FOREVER, &buffer));
	check_result(fpx_buffer_claim(imported_buffers[fpx_buffer_index(buffer)], FPX_FOREVER));
	for (int i = 0; i < OUTPUTS; i++) {
		((uint32_t *)fpx_buffer_pixels(buffer))[i * SIDE] =
			(uint32_t)(i << 24 | frame.token);
		entries[i] = (struct fpx_present_plane){
			sizeof(entries[i]), .plane = planes[i], .token = i ? 0 : frame.token,
			.buffer = i ? imported_buffers[fpx_buffer_index(buffer)] : buffer,
			.source = { i * SIDE, 0, SIDE, SIDE }
		};
	}
	check_result(fpx_present(entries, OUTPUTS, NULL));
}

int main(void)
{
	struct fpx_frame_statistics halves[OUTPUTS];
	struct fpx_display *display;

	check_result(fpx_display_open(NULL, &display));
	create_wall(display);
	check_rejections(display);
	for (int i = 0; i < FRAMES; i++)
		show_frame();
	for (uint64_t token = 1; token <= FRAMES; token++) {
		for (int i = 0; i < OUTPUTS; i++) {
			halves[i].size = sizeof(halves[i]);
			check_result(fpx_get_frame_statistics(planes[i], token, FPX_FOREVER,
			                                      &halves[i]));
		}
		if (halves[0].frame_number != halves[1].frame_number)
			errx(1, "the halves of a frame have different numbers");
	}
	fpx_display_close(display);
	return 0;
}
