/* uinput devices for tests in the guest. They exist until the process exits. Exits on failure. */
#pragma once

#include <linux/input.h>

#define TOUCH_RANGE 10000

int uinput_create_touchscreen(const char *name);
int uinput_create_keyboard(void);
int uinput_create_mouse(void);

/* Sends one event, followed by SYN_REPORT. */
void uinput_send_report(int device, int type, int code, int value);

/* x and y are from 0 to 1, in the device's own unrotated coordinates. */
void uinput_touch_down(int device, double x, double y);
void uinput_touch_up(int device);
