/* Captures the first output with framepacectl. Exits on failure. */
#pragma once

#include <stdint.h>

struct screenshot {
	int width, height;
	uint32_t *pixels; /* 0xRRGGBB; valid until the next screenshot_capture() */
};

struct screenshot screenshot_capture(const char *path);
