/* A screenshot of an output, from the daemon. */
#pragma once

#include "tools/common/bus/daemon.h"

struct screenshot {
	uint8_t *pixels; /* XRGB8888 */
	uint32_t width, height, stride;
	uint64_t refresh;
};

/* On failure it prints an error, and there is nothing to free. */
int screenshot_take(struct daemon *daemon, const char *output, struct screenshot *screenshot);
void screenshot_free(struct screenshot *screenshot);
