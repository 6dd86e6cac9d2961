/* Renders an output's screen contents while the frame thread holds references to its buffers. */
#pragma once

#include "daemon/output/output.h"

struct screenshot_image {
	int fd; /* valid only during the callback; a negative errno on failure */
	uint32_t width, height, stride;
	uint64_t refresh;
};

typedef void screenshot_callback(const struct screenshot_image *image, void *context);

/* On success, `callback` is called exactly once, after this returns. */
int screenshot_request(struct output *output, screenshot_callback *callback, void *context);

void screenshot_handle_message(struct output *output, struct message *message);
void screenshot_cancel_all(struct output *output);
