/*
 * A flight simulator in three loops, all on the display's clock:
 *
 *     the flight model   240 Hz   a thread on a clock-only plane; writes a flux
 *     the view            60 Hz   APP, CULL and DRAW in three processes; lowers detail under stress
 *     the instruments     30 Hz   a thread with a plane of its own
 *
 *     cc -O2 -o flight *.c $(pkg-config --cflags --libs framepace-pipeline) -lm
 */
#include "flight.h"

#include <err.h>
#include <framepace-pipeline.h>
#include <getopt.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define MODEL_HERTZ 240
#define ARGB8888 0x34325241 /* as in drm_fourcc.h */

static const char *layout = "cull=process,draw=process";
static long frame_limit; /* 0 for no limit */
static bool is_replay;   /* fixed time steps and full detail, and a checksum of each frame */
static atomic_bool should_stop;

static struct fpx_display *display;
static struct fpx_plane_info screen = { .size = sizeof(screen) };
static struct fpx_flux *aircraft_flux, *draw_list_flux;

static void check_result(int result)
{
	if (result < 0)
		errx(1, "%s", fpx_last_error());
}

static void check_pipeline_result(int64_t result)
{
	if (result < 0)
		errx(1, "%s", fpx_pipeline_last_error());
}

static struct image get_buffer_image(struct fpx_buffer *buffer, int width, int height)
{
	return (struct image){ fpx_buffer_pixels(buffer), width, height,
		               (int)fpx_buffer_stride(buffer) / 4 };
}

/* ---- The flight model ---- */

static void *run_model(void *unused)
{
	struct fpx_plane_options options = { .size = sizeof(options),
		                             .flags = FPX_PLANE_CLOCK_ONLY };
	struct fpx_frame tick = { .size = sizeof(tick) };
	struct aircraft aircraft = get_initial_aircraft();
	struct fpx_plane *plane;

	check_result(fpx_plane_create(display, "flight-model", &options, &plane));

	double video_hertz = fpx_get_video_rate(plane);
	check_result(fpx_set_frame_interval(
		plane, 1e6 / video_hertz / fmax(round(MODEL_HERTZ / video_hertz), 1), 1));
	while (!should_stop) {
		check_result(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &tick));
		for (uint32_t step = 0; step <= tick.skipped; step++)
			aircraft_advance(&aircraft, (float)tick.interval_ns / 1e9F);
		aircraft.time_ns = tick.display_ns;
		check_pipeline_result(fpx_flux_write(aircraft_flux, &aircraft));
	}
	return unused;
}

/* ---- The view ---- */

/* APP: extrapolates the camera to the aircraft's position at the frame's display time. */
static int position_camera(struct fpx_stage_call *call)
{
	struct aircraft *camera = call->data;
	int error = fpx_flux_read(aircraft_flux, camera);

	aircraft_advance(camera,
	                 clamp((float)(call->time_stamp_ns - camera->time_ns) / 1e9F, 0, 0.25F));
	return error ? error : fpx_channel_pass_data(call->channel);
}

static struct fpx_rect get_render_area(const struct fpx_stage_call *call)
{
	return (struct fpx_rect){ 0, 0, ceil(screen.rectangle.width * call->resolution_scale),
		                  ceil(screen.rectangle.height * call->resolution_scale) };
}

/* CULL: the list is large and new each frame, so it goes to DRAW in a flux, with no copy. */
static int cull_view(struct fpx_stage_call *call)
{
	struct fpx_rect area = get_render_area(call);
	void *list;
	int error = fpx_flux_begin_write(draw_list_flux, &list);

	if (error)
		return error;
	scenery_cull(call->data, (int)area.width, (int)area.height, (float)(1 / call->stress),
	             list);
	return fpx_flux_end_write(draw_list_flux, list);
}

static void print_checksum(int64_t number, struct image image)
{
	uint32_t sum = 0;

	for (int y = 0; y < image.height; y++)
		for (int x = 0; x < image.width; x++)
			sum = sum * 31 + image.pixels[y * image.stride + x];
	printf("%lld %08x\n", (long long)number, sum);
}

/* DRAW: the display scales what was drawn up to the whole plane. */
static int draw_view(struct fpx_stage_call *call)
{
	struct fpx_rect area = call->present->source = get_render_area(call);
	struct image image =
		get_buffer_image(call->present->buffer, (int)area.width, (int)area.height);
	const void *list;
	int error = fpx_flux_begin_read(draw_list_flux, &list);

	if (error)
		return error;
	scenery_draw(call->data, list, image);
	if (is_replay)
		print_checksum(call->number, image);
	return fpx_flux_end_read(draw_list_flux, list);
}

static struct fpx_pipeline *start_view(void)
{
	struct aircraft aircraft = get_initial_aircraft();
	struct fpx_pipeline_options pipeline_options = { .size = sizeof(pipeline_options),
		                                         .layout = layout };
	struct fpx_flux_options flux_options = { .size = sizeof(flux_options),
		                                 .initial = &aircraft };
	struct fpx_channel_options view = { .size = sizeof(view),
		                            .app = position_camera,
		                            .cull = cull_view,
		                            .draw = draw_view,
		                            .data_size = sizeof(struct aircraft) };
	/* Stress lowers the level of detail first. Resolution drops only when load exceeds 1. */
	struct fpx_stress_filter filter = { .size = sizeof(filter),
		                            .share = 0.8,
		                            .max_stress = is_replay ? 1 : 8,
		                            .least_resolution_scale = is_replay ? 1 : 0.5 };
	struct fpx_pipeline *pipeline;
	struct fpx_channel *channel;
	struct fpx_plane *plane;
	struct fpx_pipe *pipe;

	check_result(fpx_plane_create(display, "flight-view", NULL, &plane));
	check_result(fpx_plane_get_info(plane, &screen));
	check_result(fpx_set_frame_rate(plane, 60));
	check_pipeline_result(fpx_pipeline_create(&pipeline_options, &pipeline));
	check_pipeline_result(fpx_pipeline_set_phase(pipeline, FPX_PHASE_PACED));
	check_pipeline_result(fpx_pipeline_add_pipe(pipeline, plane, NULL, &pipe));
	check_pipeline_result(fpx_pipe_add_channel(pipe, &view, &channel));
	check_pipeline_result(fpx_channel_set_stress_filter(channel, &filter));
	check_pipeline_result(
		fpx_flux_create(pipeline, sizeof(aircraft), &flux_options, &aircraft_flux));
	check_pipeline_result(
		fpx_flux_create(pipeline, sizeof(struct draw_list), NULL, &draw_list_flux));
	check_pipeline_result(fpx_pipeline_start(pipeline));
	return pipeline;
}

/* ---- The instruments ---- */

static void *run_instruments(void *unused)
{
	uint32_t side = fmin(screen.rectangle.height, screen.rectangle.width) / 4;
	struct fpx_plane_options options = {
		.size = sizeof(options),
		.rectangle = { (int32_t)(screen.rectangle.width - 3 * side) / 2,
		               (int32_t)(screen.rectangle.height - side - side / 16), 3 * side,
		               side },
	};
	struct fpx_buffer_options buffer_options = { .size = sizeof(buffer_options),
		                                     .format = ARGB8888 };
	struct fpx_present_plane present = { .size = sizeof(present) };
	struct fpx_frame frame = { .size = sizeof(frame) };
	struct aircraft aircraft;

	check_result(fpx_plane_create(display, "flight-instruments", &options, &present.plane));
	check_result(fpx_set_frame_rate(present.plane, 30));
	for (int i = 0; i < 3; i++)
		check_result(fpx_buffer_create(present.plane, &buffer_options, &present.buffer));
	while (!should_stop) {
		check_result(
			fpx_wait_frame_event(present.plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &frame));
		check_result(fpx_buffer_acquire(present.plane, FPX_FOREVER, &present.buffer));
		check_pipeline_result(fpx_flux_read(aircraft_flux, &aircraft));
		instruments_draw(&aircraft,
		                 get_buffer_image(present.buffer, 3 * (int)side, (int)side));
		present.token = frame.token;
		check_result(fpx_present(&present, 1, NULL));
	}
	return unused;
}

/* ---- Main loop ---- */

static void run_realtime(struct fpx_pipeline *view)
{
	pthread_t model, instruments;

	if (pthread_create(&model, NULL, run_model, NULL) ||
	    pthread_create(&instruments, NULL, run_instruments, NULL))
		errx(1, "cannot start a thread");
	while (!frame_limit || fpx_pipeline_get_frame_count(view) < frame_limit)
		check_pipeline_result(fpx_pipeline_frame(view));
	should_stop = true;
	pthread_join(model, NULL);
	pthread_join(instruments, NULL);
}

static void run_replay(struct fpx_pipeline *view)
{
	struct aircraft aircraft = get_initial_aircraft();

	while (!frame_limit || fpx_pipeline_get_frame_count(view) < frame_limit) {
		for (int tick = 0; tick < MODEL_HERTZ / 60; tick++)
			aircraft_advance(&aircraft, 1.0F / MODEL_HERTZ);
		check_pipeline_result(fpx_flux_write(aircraft_flux, &aircraft));
		check_pipeline_result(fpx_pipeline_set_time_stamp(view, aircraft.time_ns));
		check_pipeline_result(fpx_pipeline_frame(view));
	}
}

static void parse_options(int argc, char **argv)
{
	static const struct option long_options[] = { { "layout", required_argument, NULL, 'l' },
		                                      { "frames", required_argument, NULL, 'f' },
		                                      { "replay", no_argument, NULL, 'r' },
		                                      { 0 } };
	bool is_valid = true;
	char *end;

	for (int option; (option = getopt_long(argc, argv, "", long_options, NULL)) != -1;) {
		if (option == 'l')
			layout = optarg;
		else if (option == 'r')
			is_replay = true;
		else if (option != 'f' || (frame_limit = strtol(optarg, &end, 10)) < 1 || *end)
			is_valid = false;
	}
	if (!is_valid || optind < argc)
		errx(2, "the options are --layout STAGE=MODE,... --frames COUNT and --replay");
}

int main(int argc, char **argv)
{
	parse_options(argc, argv);
	terrain_generate();
	check_result(fpx_display_open(NULL, &display));

	/* The stage processes are forked here, before this program starts any thread. */
	struct fpx_pipeline *view = start_view();

	(is_replay ? run_replay : run_realtime)(view);
	check_pipeline_result(fpx_pipeline_finish(view));
	fpx_pipeline_destroy(view);
	fpx_display_close(display);
	return 0;
}
