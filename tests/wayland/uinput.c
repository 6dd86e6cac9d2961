#include "tests/wayland/uinput.h"

#include <err.h>
#include <fcntl.h>
#include <linux/uinput.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void call_ioctl(int device, unsigned long request, unsigned long argument)
{
	if (ioctl(device, request, argument) < 0)
		err(1, "cannot set up an input device");
}

static int open_uinput(void)
{
	if (access("/run/guest", F_OK) < 0)
		errx(1,
		     "/run/guest is missing: uinput devices may be created only in the test guest");

	int device = open("/dev/uinput", O_WRONLY | O_CLOEXEC);
	call_ioctl(device, UI_SET_EVBIT, EV_KEY);
	return device;
}

static int create_device(int device, const char *name)
{
	struct uinput_setup setup = { .id.bustype = BUS_VIRTUAL };

	snprintf(setup.name, sizeof(setup.name), "%s", name);
	call_ioctl(device, UI_DEV_SETUP, (unsigned long)&setup);
	call_ioctl(device, UI_DEV_CREATE, 0);
	return device;
}

int uinput_create_touchscreen(const char *name)
{
	int device = open_uinput();

	call_ioctl(device, UI_SET_KEYBIT, BTN_TOUCH);
	call_ioctl(device, UI_SET_PROPBIT, INPUT_PROP_DIRECT);
	call_ioctl(device, UI_SET_EVBIT, EV_ABS);
	for (int code = ABS_X; code <= ABS_Y; code++) {
		struct uinput_abs_setup axis = { code, { .maximum = TOUCH_RANGE - 1 } };

		call_ioctl(device, UI_ABS_SETUP, (unsigned long)&axis);
	}
	return create_device(device, name);
}

int uinput_create_keyboard(void)
{
	int device = open_uinput();

	for (int key = KEY_ESC; key <= KEY_F10; key++)
		call_ioctl(device, UI_SET_KEYBIT, key);
	return create_device(device, "keyboard");
}

int uinput_create_mouse(void)
{
	int device = open_uinput();

	call_ioctl(device, UI_SET_KEYBIT, BTN_LEFT);
	call_ioctl(device, UI_SET_EVBIT, EV_REL);
	call_ioctl(device, UI_SET_RELBIT, REL_X);
	call_ioctl(device, UI_SET_RELBIT, REL_Y);
	call_ioctl(device, UI_SET_RELBIT, REL_WHEEL);
	return create_device(device, "mouse");
}

static void write_event(int device, int type, int code, int value)
{
	struct input_event event = { .type = type, .code = code, .value = value };

	if (write(device, &event, sizeof(event)) != sizeof(event))
		err(1, "cannot send an input event");
}

void uinput_send_report(int device, int type, int code, int value)
{
	write_event(device, type, code, value);
	write_event(device, EV_SYN, SYN_REPORT, 0);
}

void uinput_touch_down(int device, double x, double y)
{
	write_event(device, EV_ABS, ABS_X, (int)(x * TOUCH_RANGE));
	write_event(device, EV_ABS, ABS_Y, (int)(y * TOUCH_RANGE));
	uinput_send_report(device, EV_KEY, BTN_TOUCH, 1);
}

void uinput_touch_up(int device)
{
	uinput_send_report(device, EV_KEY, BTN_TOUCH, 0);
}
