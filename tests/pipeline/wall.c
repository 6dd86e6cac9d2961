/*
 * wall LAYOUT PHASE HERTZ FRAMES: a pipeline with a pipe on each of three outputs, in one swap
 * group. Each frame has its number in its first pixel, and the last pipe is periodically late. With
 * 0 frames it runs until SIGTERM.
 */
#include "protocol/util/system_clock.h"

#include <err.h>
#include <framepace-pipeline.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PIPE_COUNT 3
#define LATE_FRAME_PERIOD 15

static volatile sig_atomic_t should_exit;
static int64_t interval_ns;

static void handle_sigterm(int signal_number)
{
	(void)signal_number;
	should_exit = 1;
}

static void exit_on_error(int64_t result)
{
	if (result < 0)
		errx(1, "%s", fpx_pipeline_last_error());
}

/*
 * The delay varies, so that the pacer cannot predict it and it ends between the outputs' vblanks.
 */
static int cull_with_delay(struct fpx_stage_call *call)
{
	if (call->pipe_index == PIPE_COUNT - 1 && call->number % LATE_FRAME_PERIOD == 0)
		sleep_until(call->frame->deadline_ns +
		            call->number / LATE_FRAME_PERIOD % 8 * interval_ns / 3);
	return 0;
}

static int draw_frame_number(struct fpx_stage_call *call)
{
	if (call->present->buffer)
		*(uint32_t *)fpx_buffer_pixels(call->present->buffer) = (uint32_t)call->number;
	return 0;
}

static void add_pipe(struct fpx_display *display, struct fpx_pipeline *pipeline, int index)
{
	char output[32];
	struct fpx_plane_options options = { sizeof(options), .output = output, .group = "wall" };
	struct fpx_channel_options channel_options = { sizeof(channel_options),
		                                       .cull = cull_with_delay,
		                                       .draw = draw_frame_number };
	struct fpx_plane *plane;
	struct fpx_pipe *pipe;

	snprintf(output, sizeof(output), "Virtual-%d", index + 1);
	if (fpx_plane_create(display, output, &options, &plane))
		errx(1, "%s", fpx_last_error());
	exit_on_error(fpx_pipeline_add_pipe(pipeline, plane, NULL, &pipe));
	exit_on_error(fpx_pipe_add_channel(pipe, &channel_options, NULL));
}

static uint32_t parse_phase(const char *name)
{
	for (uint32_t phase = 0; phase <= FPX_PHASE_LIMIT; phase++)
		if (!strcmp(name, fpx_phase_name(phase)))
			return phase | FPX_SPIN_DRAW;
	errx(2, "unknown phase: %s", name);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: wall LAYOUT PHASE HERTZ FRAMES");

	struct fpx_pipeline_options options = { sizeof(options), argv[1] };
	struct fpx_display_options display_options = { sizeof(display_options),
		                                       .reconnect_timeout_ns = 60 * SECOND };
	int64_t frame_count = strtol(argv[4], NULL, 10);
	struct fpx_pipeline *pipeline;
	struct fpx_display *display;

	signal(SIGTERM, handle_sigterm);
	if (fpx_display_open(&display_options, &display))
		errx(1, "%s", fpx_last_error());
	exit_on_error(fpx_pipeline_create(&options, &pipeline));
	for (int i = 0; i < PIPE_COUNT; i++)
		add_pipe(display, pipeline, i);
	exit_on_error(fpx_pipeline_set_phase(pipeline, parse_phase(argv[2])));
	interval_ns =
		(int64_t)(SECOND / fpx_pipeline_set_frame_rate(pipeline, strtod(argv[3], NULL)));
	exit_on_error(fpx_pipeline_start(pipeline));
	do
		exit_on_error(fpx_pipeline_frame(pipeline));
	while (!should_exit && fpx_pipeline_get_frame_count(pipeline) != frame_count);
	exit_on_error(fpx_pipeline_finish(pipeline));
	fpx_pipeline_destroy(pipeline);
	fpx_display_close(display);
	return 0;
}
