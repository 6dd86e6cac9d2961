/* Creates a touchscreen, and taps it for each line "X Y" of standard input, both from 0 to 1. */
#include "tests/wayland/uinput.h"

#include <stdio.h>

int main(void)
{
	int device = uinput_create_touchscreen("touchscreen");
	double x, y;

	while (scanf("%lf %lf", &x, &y) == 2) {
		uinput_touch_down(device, x, y);
		uinput_touch_up(device);
	}
	return 0;
}
