/*
 * A client whose planes are all composed, since a memfd is not memory that a device can scan out.
 *
 *     composition-probe tiles PLANES     changes that many small planes each frame, until killed
 *     composition-probe CASE FRAMES      changes one full-screen plane, and prints the cost as JSON
 *
 * A CASE is the side of a changed square, or whole, portrait, scaled, nv12 or direct.
 */
#include "protocol/wire/bus.h"
#include "protocol/wire/formats.h"
#include "tools/bench/measurement.h"

#include <fcntl.h>
#include <framepace.h>
#include <sys/mman.h>
#include <systemd/sd-bus.h>

#define MAX_PLANES 64
#define SMALL_SIDE 64
#define WARM_UP_FRAMES 3

static struct fpx_display *display;

static void exit_on_error(int result)
{
	if (result < 0)
		errx(1, "%s", fpx_last_error());
}

static struct fpx_plane *add_plane(const char *name, struct fpx_rect rectangle)
{
	struct fpx_plane_options options = { .size = sizeof(options), .rectangle = rectangle };
	struct fpx_plane *plane;

	exit_on_error(fpx_plane_create(display, name, &options, &plane));
	return plane;
}

/* Translucent grey, in any format. */
static void add_memfd(struct fpx_plane *plane, uint32_t width, uint32_t height, uint32_t format)
{
	int fd = memfd_create("pixels", MFD_ALLOW_SEALING);
	size_t size = (size_t)width * height * 4;
	void *bytes = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);
	struct fpx_dmabuf dmabuf = { sizeof(dmabuf),  width,
		                     height,          format,
		                     .view_count = 1, .views[0] = { fd, 0, width * 4 } };
	struct fpx_buffer *buffer;

	if (bytes == MAP_FAILED || ftruncate(fd, size) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		err(1, "cannot allocate pixels");
	memset(bytes, 0x80, size);
	if (format == FORMAT_NV12) {
		dmabuf.view_count = 2;
		dmabuf.views[0].stride = width;
		dmabuf.views[1] = (struct fpx_view){ fd, width * height, width };
	}
	exit_on_error(fpx_buffer_import(plane, &dmabuf, &buffer));
}

static void run_frame(struct fpx_present_plane *parts, int count)
{
	struct fpx_frame frame = { .size = sizeof(frame) };

	exit_on_error(fpx_wait_frame_event(parts->plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &frame));
	parts->token = frame.token;
	for (struct fpx_present_plane *part = parts; part < parts + count; part++) {
		part->size = sizeof(*part);
		if (!part->buffer)
			exit_on_error(fpx_buffer_acquire(part->plane, FPX_FOREVER, &part->buffer));
	}
	exit_on_error(fpx_present(parts, count, NULL));
}

static void run_tiles(int count)
{
	struct fpx_present_plane parts[MAX_PLANES] = { 0 };

	for (int i = 0; i < count; i++) {
		char name[32];

		snprintf(name, sizeof(name), "tiles-%d", i);
		parts[i].plane = add_plane(name, (struct fpx_rect){ i % 8 * 60, 200 + i / 8 * 30,
		                                                    SMALL_SIDE, SMALL_SIDE });
		add_memfd(parts[i].plane, SMALL_SIDE, SMALL_SIDE, FORMAT_ARGB8888);
	}
	for (;;)
		run_frame(parts, count);
}

static int64_t read_output(const char *output, const char *property, char type)
{
	sd_bus *bus = NULL;
	char *path = NULL;
	int64_t value = 0;

	if (sd_bus_open_system(&bus) < 0 ||
	    sd_bus_path_encode(BUS_OUTPUT_PREFIX, output, &path) < 0 ||
	    sd_bus_get_property_trivial(bus, BUS_NAME, path, BUS_OUTPUT_INTERFACE, property, NULL,
	                                type, &value) < 0)
		errx(1, "cannot read the output's %s.", property);
	free(path);
	sd_bus_close_unref(bus);
	return value;
}

static void set_up_case(const char *name, struct fpx_present_plane *part, struct fpx_rect screen)
{
	static struct fpx_rect square = { 100, 20, 0, 0 };
	struct fpx_buffer *buffer;

	if (!strcmp(name, "direct")) {
		exit_on_error(fpx_buffer_create(part->plane, NULL, &buffer));
	} else if (!strcmp(name, "portrait")) {
		add_memfd(part->plane, screen.height, screen.width, FORMAT_XRGB8888);
		part->rotation = FPX_ROTATE_90;
	} else if (!strcmp(name, "scaled")) {
		add_memfd(part->plane, screen.width * 2 / 3, screen.height * 2 / 3,
		          FORMAT_XRGB8888);
	} else if (!strcmp(name, "nv12")) {
		add_memfd(part->plane, screen.width, screen.height, FORMAT_NV12);
	} else {
		add_memfd(part->plane, screen.width, screen.height, FORMAT_XRGB8888);
		part->damage = &square;
		part->damage_count = strcmp(name, "whole") != 0;
		if (part->damage_count)
			square.width = square.height = parse_number(name, "a side", 1, 1024);
	}
}

/* One frame at a time, so that each is composed exactly once. */
static const char *run_frames(struct fpx_present_plane *part, int frames)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };

	while (frames--) {
		run_frame(part, 1);
		exit_on_error(
			fpx_get_frame_statistics(part->plane, part->token, FPX_FOREVER, &result));
	}
	return fpx_placement_name(result.placement);
}

static void measure_frames(const char *name, int frames)
{
	struct fpx_present_plane part = { .plane = add_plane(name, (struct fpx_rect){ 0 }) };
	struct fpx_plane_info info = { .size = sizeof(info) };

	exit_on_error(fpx_plane_get_info(part.plane, &info));
	set_up_case(name, &part, info.rectangle);
	run_frames(&part, WARM_UP_FRAMES);

	int64_t before = read_output(info.output, "ComposedPixels", 't');
	const char *placement = run_frames(&part, frames);
	json_int_t pixels = (read_output(info.output, "ComposedPixels", 't') - before) / frames;

	json_dumpf(json_pack("{ss ss sI sI}", "name", name, "placement", placement, "pixels",
	                     pixels, "us",
	                     (json_int_t)read_output(info.output, "CompositionUSec", 'x')),
	           stdout, JSON_COMPACT);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "give 'tiles PLANES', or a case and a number of frames.");
	exit_on_error(fpx_display_open(NULL, &display));
	if (!strcmp(argv[1], "tiles"))
		run_tiles(parse_number(argv[2], "PLANES", 1, MAX_PLANES));
	else
		measure_frames(argv[1], parse_number(argv[2], "FRAMES", 1, 100000));
	return 0;
}
