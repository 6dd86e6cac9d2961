/* Helper functions for the examples. */
#pragma once

#include <err.h>
#include <framepace.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define BUFFER_COUNT 3

static inline void check_result(int result, const char *action)
{
	if (result < 0)
		errx(EXIT_FAILURE, "cannot %s: %s", action, fpx_last_error());
}

static inline struct fpx_plane *open_plane(const char *name, struct fpx_plane_info *info)
{
	struct fpx_display *display;
	struct fpx_plane *plane;

	*info = (struct fpx_plane_info){ .size = sizeof(*info) };
	check_result(fpx_display_open(NULL, &display), "open the display");
	check_result(fpx_plane_create(display, name, NULL, &plane), "create a plane");
	check_result(fpx_plane_get_info(plane, info), "get the plane's info");
	return plane;
}

/* Waits for ORIGIN, and returns a present that has the frame's token and a free buffer. */
static inline struct fpx_present_plane begin_frame(struct fpx_plane *plane, struct fpx_frame *frame)
{
	struct fpx_present_plane present = { .size = sizeof(present), .plane = plane };

	*frame = (struct fpx_frame){ .size = sizeof(*frame) };
	check_result(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, FPX_FOREVER, frame), "wait");
	check_result(fpx_buffer_acquire(plane, FPX_FOREVER, &present.buffer), "get a free buffer");
	present.token = frame->token;
	return present;
}

/* Returns the fractional second of frame->display_ns, from 0 to 1. */
static inline float get_animation_phase(const struct fpx_frame *frame)
{
	return (float)(frame->display_ns % 1000000000) / 1e9F;
}

static inline void print_result(struct fpx_plane *plane, uint64_t token)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };

	check_result(fpx_get_frame_statistics(plane, token, FPX_FOREVER, &result),
	             "read statistics");
	printf("last frame: %s, %s\n", fpx_frame_result_name(result.result),
	       fpx_placement_name(result.placement));
}
