#include "tools/framepace-wayland/input/devices.h"

#include "protocol/util/time_units.h"
#include "protocol/wire/bus.h"
#include "tools/common/tool.h"
#include "tools/framepace-wayland/input/keyboard.h"
#include "tools/framepace-wayland/input/pointer.h"
#include "tools/framepace-wayland/input/seat.h"
#include "tools/framepace-wayland/input/touch.h"
#include "tools/framepace-wayland/scene/scene.h"

#include <errno.h>
#include <fcntl.h>
#include <libinput.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

static const struct base_plane *base_plane;
static struct libinput *libinput;
static struct wl_event_source *event_source;
static bool has_explicit_devices;
static int device_counts[3]; /* indexed by the bit number of WL_SEAT_CAPABILITY_* */

static int open_device(const char *path, int flags, void *data)
{
	int fd = open(path, flags | O_CLOEXEC);
	int error = errno;

	if (fd >= 0)
		return fd;
	print_error("cannot open %s: %s%s", path, strerror(error),
	            error == EACCES ? "; join the group input, or use --no-input" : "");
	return -error;
}

static void close_device(int fd, void *data)
{
	close(fd);
}

static void update_capabilities(struct libinput_device *device, int delta)
{
	static const enum libinput_device_capability device_capabilities[] = {
		LIBINPUT_DEVICE_CAP_POINTER, LIBINPUT_DEVICE_CAP_KEYBOARD, LIBINPUT_DEVICE_CAP_TOUCH
	};
	uint32_t capabilities = 0;

	for (int bit = 0; bit < 3; bit++) {
		device_counts[bit] +=
			libinput_device_has_capability(device, device_capabilities[bit]) ? delta
											 : 0;
		capabilities |= device_counts[bit] ? 1u << bit : 0;
	}
	seat_set_capabilities(capabilities);
}

struct point {
	double x, y;
};

/* Converts normalized device coordinates, which do not follow the output's rotation. */
static struct point convert_to_logical(double x, double y)
{
	const struct point rotated[] = {
		[FPX_ROTATE_0] = { x, y },
		[FPX_ROTATE_90] = { 1 - y, x },
		[FPX_ROTATE_180] = { 1 - x, 1 - y },
		[FPX_ROTATE_270] = { y, 1 - x },
	};
	struct point point = rotated[base_plane->info.output_rotation % 4];
	double width = base_plane->info.output_width, height = base_plane->info.output_height;

	/* A coordinate of exactly 1 maps to the last pixel. */
	return (struct point){ fmax(fmin(point.x * width, width - 1), 0),
		               fmax(fmin(point.y * height, height - 1), 0) };
}

static void handle_touch(struct libinput_event_touch *event, enum libinput_event_type type)
{
	int64_t time_ns = libinput_event_touch_get_time_usec(event) * MICROSECOND;
	int32_t id = libinput_event_touch_get_seat_slot(event);

	if (type == LIBINPUT_EVENT_TOUCH_UP) {
		touch_notify_up(time_ns, id);
	} else if (type == LIBINPUT_EVENT_TOUCH_CANCEL) {
		touch_notify_cancel(id);
	} else {
		struct point point =
			convert_to_logical(libinput_event_touch_get_x_transformed(event, 1),
		                           libinput_event_touch_get_y_transformed(event, 1));

		if (type == LIBINPUT_EVENT_TOUCH_DOWN)
			touch_notify_down(time_ns, id, point.x, point.y);
		else
			touch_notify_motion(time_ns, id, point.x, point.y);
	}
}

/* enum libinput_pointer_axis and enum wl_pointer_axis have the same values. */
static void handle_scroll(struct libinput_event_pointer *event, int64_t time_ns, uint32_t source)
{
	for (int axis = 0; axis < 2; axis++) {
		if (!libinput_event_pointer_has_axis(event, axis))
			continue;

		bool is_wheel = source == WL_POINTER_AXIS_SOURCE_WHEEL;
		pointer_notify_axis(
			time_ns, source, axis, libinput_event_pointer_get_scroll_value(event, axis),
			is_wheel ? libinput_event_pointer_get_scroll_value_v120(event, axis) / 120
				 : 0);
	}
}

static void handle_pointer(struct libinput_event_pointer *event, enum libinput_event_type type)
{
	int64_t time_ns = libinput_event_pointer_get_time_usec(event) * MICROSECOND;

	if (type == LIBINPUT_EVENT_POINTER_MOTION) {
		pointer_notify_motion(time_ns, libinput_event_pointer_get_dx(event),
		                      libinput_event_pointer_get_dy(event));
	} else if (type == LIBINPUT_EVENT_POINTER_MOTION_ABSOLUTE) {
		struct point point = convert_to_logical(
			libinput_event_pointer_get_absolute_x_transformed(event, 1),
			libinput_event_pointer_get_absolute_y_transformed(event, 1));

		pointer_notify_motion_absolute(time_ns, point.x, point.y);
	} else if (type == LIBINPUT_EVENT_POINTER_BUTTON) {
		bool pressed = libinput_event_pointer_get_button_state(event);

		/* With several devices, only the seat's first press and last release count. */
		if (libinput_event_pointer_get_seat_button_count(event) == pressed)
			pointer_notify_button(time_ns, libinput_event_pointer_get_button(event),
			                      pressed);
	} else if (type == LIBINPUT_EVENT_POINTER_SCROLL_WHEEL) {
		handle_scroll(event, time_ns, WL_POINTER_AXIS_SOURCE_WHEEL);
	} else if (type == LIBINPUT_EVENT_POINTER_SCROLL_FINGER) {
		handle_scroll(event, time_ns, WL_POINTER_AXIS_SOURCE_FINGER);
	} else if (type == LIBINPUT_EVENT_POINTER_SCROLL_CONTINUOUS) {
		handle_scroll(event, time_ns, WL_POINTER_AXIS_SOURCE_CONTINUOUS);
	}
}

static void handle_key(struct libinput_event_keyboard *event)
{
	bool pressed = libinput_event_keyboard_get_key_state(event);

	if (libinput_event_keyboard_get_seat_key_count(event) == pressed)
		keyboard_notify_key(libinput_event_keyboard_get_time_usec(event) * MICROSECOND,
		                    libinput_event_keyboard_get_key(event), pressed);
}

static bool is_for_this_output(struct libinput_device *device)
{
	const char *output = libinput_device_get_output_name(device); /* udev's WL_OUTPUT */

	if (output)
		return strcmp(output, base_plane->info.output) == 0;
	return has_explicit_devices || fpx_plane_output_has_input(base_plane->handle) > 0;
}

/* Releases are always delivered, since a device may change outputs after a press. */
static bool is_release_event(struct libinput_event *event, enum libinput_event_type type)
{
	if (type == LIBINPUT_EVENT_KEYBOARD_KEY)
		return !libinput_event_keyboard_get_key_state(
			libinput_event_get_keyboard_event(event));
	if (type == LIBINPUT_EVENT_POINTER_BUTTON)
		return !libinput_event_pointer_get_button_state(
			libinput_event_get_pointer_event(event));
	return type == LIBINPUT_EVENT_TOUCH_UP || type == LIBINPUT_EVENT_TOUCH_CANCEL ||
	       type == LIBINPUT_EVENT_TOUCH_FRAME;
}

static void handle_event(struct libinput_event *event)
{
	enum libinput_event_type type = libinput_event_get_type(event);
	struct libinput_device *device = libinput_event_get_device(event);

	if (type == LIBINPUT_EVENT_DEVICE_ADDED || type == LIBINPUT_EVENT_DEVICE_REMOVED)
		update_capabilities(device, type == LIBINPUT_EVENT_DEVICE_ADDED ? 1 : -1);
	else if (!is_for_this_output(device) && !is_release_event(event, type))
		return;
	else if (type == LIBINPUT_EVENT_KEYBOARD_KEY)
		handle_key(libinput_event_get_keyboard_event(event));
	else if (type == LIBINPUT_EVENT_TOUCH_FRAME)
		touch_notify_frame();
	else if (type >= LIBINPUT_EVENT_TOUCH_DOWN && type <= LIBINPUT_EVENT_TOUCH_CANCEL)
		handle_touch(libinput_event_get_touch_event(event), type);
	else if (type >= LIBINPUT_EVENT_POINTER_MOTION && type < LIBINPUT_EVENT_TOUCH_DOWN)
		handle_pointer(libinput_event_get_pointer_event(event), type);
}

static int handle_readable(int fd, uint32_t mask, void *data)
{
	struct libinput_event *event;

	scene_update();
	libinput_dispatch(libinput);
	while ((event = libinput_get_event(libinput))) {
		handle_event(event);
		libinput_event_destroy(event);
	}
	return 0;
}

/* Returns true if the query fails, so that a test never reads the host's input devices. */
static bool is_output_virtual(void)
{
	sd_bus *bus = NULL;
	char *path = NULL, *driver = NULL;

	if (sd_bus_open_system(&bus) >= 0 &&
	    sd_bus_path_encode(BUS_OUTPUT_PREFIX, base_plane->info.output, &path) >= 0)
		sd_bus_get_property_string(bus, BUS_NAME, path, BUS_OUTPUT_INTERFACE, "Driver",
		                           NULL, &driver);
	if (!driver)
		print_error("cannot read the Driver property of output %s, so input is disabled; "
		            "use --seat",
		            base_plane->info.output);

	bool is_virtual = !driver || strcmp(driver, "virtual") == 0;
	free(driver);
	free(path);
	sd_bus_flush_close_unref(bus);
	return is_virtual;
}

static const struct libinput_interface libinput_interface = { open_device, close_device };

static int open_seat(const char *seat)
{
	struct udev *udev = udev_new();

	libinput = udev ? libinput_udev_create_context(&libinput_interface, NULL, udev) : NULL;
	udev_unref(udev);
	if (libinput && libinput_udev_assign_seat(libinput, seat) == 0)
		return 0;
	print_error("cannot watch udev for the devices of %s; use --input-device or --no-input",
	            seat);
	return -EIO;
}

static int open_paths(const struct input_device_options *options)
{
	libinput = libinput_path_create_context(&libinput_interface, NULL);
	for (size_t i = 0; i < options->path_count; i++)
		if (!libinput || !libinput_path_add_device(libinput, options->paths[i])) {
			print_error(
				"cannot use %s as an input device; name one of /dev/input/event*",
				options->paths[i]);
			return -ENODEV;
		}
	return 0;
}

int devices_open(struct wl_event_loop *loop, const struct base_plane *plane,
                 const struct input_device_options *options)
{
	base_plane = plane;
	has_explicit_devices = options->seat || options->path_count;
	if (!has_explicit_devices && is_output_virtual())
		return 0;

	int error = keyboard_load_keymap();
	if (!error)
		error = options->path_count ? open_paths(options)
		                            : open_seat(options->seat ? options->seat : "seat0");
	if (error)
		return error;
	event_source = wl_event_loop_add_fd(loop, libinput_get_fd(libinput), WL_EVENT_READABLE,
	                                    handle_readable, NULL);
	if (!event_source) {
		print_error("cannot watch the input devices: %s", strerror(errno));
		return -EIO;
	}
	return handle_readable(0, 0, NULL);
}

void devices_close(void)
{
	if (event_source)
		wl_event_source_remove(event_source);
	libinput_unref(libinput);
}
