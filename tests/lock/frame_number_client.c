/*
 * frame_number_client NAME WORK_US LATE_PERCENT: a member of the group "dome" that writes each
 * frame's number into its first pixel. SIGUSR1 starts and ends a measurement; at SIGTERM it prints
 * the median latency.
 */
#include "protocol/util/system_clock.h"
#include "tools/common/histogram.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LATE_WORK_NS (25 * MILLISECOND)
#define RESULT_LAG 16 /* frames */

static struct histogram latencies;
static atomic_bool is_measuring;

static void toggle_measuring(int signal_number)
{
	(void)signal_number;
	is_measuring = !is_measuring;
}

static void exit_on_error(int result)
{
	if (result >= 0)
		return;
	print_error("%s", fpx_last_error());
	exit(EXIT_FAILURE);
}

static void record_latency(struct fpx_plane *plane, uint64_t token)
{
	struct fpx_frame_statistics statistics = { .size = sizeof(statistics) };

	if (fpx_get_frame_statistics(plane, token, 0, &statistics) == 0 && statistics.flip_ns)
		histogram_add(&latencies, statistics.flip_ns - statistics.origin_ns);
}

static void show_frame(struct fpx_plane *plane, int64_t work_ns)
{
	struct fpx_frame frame = { .size = sizeof(frame) };
	struct fpx_present_plane present = { .size = sizeof(present), .plane = plane };

	exit_on_error(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, FPX_FOREVER, &frame));
	exit_on_error(fpx_buffer_acquire(plane, FPX_FOREVER, &present.buffer));
	*(uint32_t *)fpx_buffer_pixels(present.buffer) = (uint32_t)frame.frame_number;
	sleep_until(get_time_ns() + work_ns);
	present.token = frame.token;
	exit_on_error(fpx_present(&present, 1, NULL));
	if (is_measuring)
		record_latency(plane, frame.token - RESULT_LAG);
}

int main(int argc, char **argv)
{
	struct fpx_plane_options options = { .size = sizeof(options),
		                             .flags = FPX_PLANE_GROUP_OPEN,
		                             .group = "dome" };
	struct fpx_display *display;
	struct fpx_plane *plane;
	struct fpx_buffer *buffer;

	if (argc != 4)
		exit_with_usage_error("give NAME, WORK_US and LATE_PERCENT");

	int64_t work_ns = parse_integer("work", argv[2], 0, 100000) * MICROSECOND;
	int64_t late_percent = parse_integer("late", argv[3], 0, 100);

	catch_stop_signals();
	signal(SIGUSR1, toggle_measuring);
	srandom(get_time_ns());
	exit_on_error(fpx_display_open(NULL, &display));
	exit_on_error(fpx_plane_create(display, argv[1], &options, &plane));
	for (int i = 0; i < 4; i++)
		exit_on_error(fpx_buffer_create(plane, NULL, &buffer));
	/* Otherwise the pacer would learn to start early enough for the late frames. */
	if (late_percent)
		exit_on_error(fpx_set_frame_interval(plane, FPX_INTERVAL_DISPLAY, 1));
	while (!stop_requested)
		show_frame(plane, random() % 100 < late_percent ? LATE_WORK_NS : work_ns);
	if (latencies.count)
		printf("%d\n", (int)(histogram_get_percentile_ns(&latencies, 50) / MICROSECOND));
	fpx_display_close(display);
	return finish_output(EXIT_SUCCESS);
}
