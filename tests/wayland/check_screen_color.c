/* Saves a screenshot to FILE, and exits with 0 if at least PERCENT of its pixels match RRGGBB. */
#include "tests/wayland/screenshot.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define TOLERANCE 16

static bool is_within_tolerance(uint32_t a, uint32_t b)
{
	for (int shift = 0; shift < 24; shift += 8)
		if (abs((int)(a >> shift & 255) - (int)(b >> shift & 255)) > TOLERANCE)
			return false;
	return true;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: check_screen_color FILE RRGGBB PERCENT");

	struct screenshot screenshot = screenshot_capture(argv[1]);
	uint32_t color = strtoul(argv[2], NULL, 16);
	long pixel_count = screenshot.width * screenshot.height, match_count = 0;

	for (long i = 0; i < pixel_count; i++)
		match_count += is_within_tolerance(screenshot.pixels[i], color);
	printf("%ld of %ld pixels are near %s\n", match_count, pixel_count, argv[2]);
	return match_count * 100 < pixel_count * strtol(argv[3], NULL, 10);
}
