/*
 * Reads input just before ORIGIN, shows white while a key or button is down, and prints the
 * time from each change to its flip. Escape ends it. Usage: evdev /dev/input/event0
 */
#include "example.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/input.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define INPUT_LEAD_US 500

struct key_state {
	bool is_down, escape_pressed;
	int64_t changed_ns; /* time of the oldest change not yet presented, or 0 */
};

static void read_keys(int device_fd, struct key_state *keys)
{
	struct input_event event;

	while (read(device_fd, &event, sizeof(event)) == sizeof(event)) {
		bool is_autorepeat = event.value == 2;

		if (event.type != EV_KEY || is_autorepeat)
			continue;
		keys->is_down = event.value;
		keys->escape_pressed |= event.code == KEY_ESC;
		if (!keys->changed_ns)
			keys->changed_ns = event.input_event_sec * INT64_C(1000000000) +
			                   event.input_event_usec * 1000;
	}
	if (errno != EAGAIN)
		err(EXIT_FAILURE, "cannot read input");
}

/* Prints the available results from `token` on, without waiting. Returns the next token to read. */
static uint64_t print_latencies(struct fpx_plane *plane, uint64_t token)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };

	for (; fpx_get_frame_statistics(plane, token, 0, &result) >= 0; token++)
		if (result.input_ns && result.flip_ns)
			printf("input to flip: %" PRId64 " us\n",
			       (result.flip_ns - result.input_ns) / 1000);
	return token;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "expected one argument: an input device, such as /dev/input/event0");

	/* Event timestamps use CLOCK_REALTIME by default. */
	int device_fd = open(argv[1], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (device_fd < 0 || ioctl(device_fd, EVIOCSCLOCKID, &(int){ CLOCK_MONOTONIC }))
		err(EXIT_FAILURE, "cannot use %s as an input device", argv[1]);

	struct fpx_plane_info info;
	struct fpx_plane *plane = open_plane("evdev", &info);
	struct fpx_buffer *buffer;
	struct fpx_frame frame;
	struct key_state keys = { 0 };
	uint64_t next_result_token = 0;

	for (int i = 0; i < BUFFER_COUNT; i++)
		check_result(fpx_buffer_create(plane, NULL, &buffer), "create a buffer");
	check_result(fpx_schedule_frame_event(plane, FPX_EVENT_INPUT, INPUT_LEAD_US),
	             "schedule input");
	while (!keys.escape_pressed) {
		check_result(fpx_wait_frame_event(plane, FPX_EVENT_INPUT, FPX_FOREVER, NULL),
		             "wait");
		read_keys(device_fd, &keys);

		struct fpx_present_plane present = begin_frame(plane, &frame);
		memset(fpx_buffer_pixels(present.buffer), keys.is_down ? 0xff : 0,
		       (size_t)fpx_buffer_stride(present.buffer) * info.rectangle.height);
		present.input_ns = keys.changed_ns;
		keys.changed_ns = 0;
		check_result(fpx_present(&present, 1, NULL), "present");
		next_result_token =
			print_latencies(plane, next_result_token ? next_result_token : frame.token);
	}
	print_result(plane, frame.token);
	return EXIT_SUCCESS;
}
