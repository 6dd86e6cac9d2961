/* The SDL window. Functions print their own errors. */
#pragma once

#include "tools/common/bus/screenshot.h"

/* Must be zero-initialized. The first window_show() opens the window. */
struct window {
	bool forwards_keys, failed;
	struct SDL_Window *handle;
	struct SDL_Renderer *renderer;
	struct SDL_Texture *texture;
	uint32_t width, height; /* of the texture */
};

int window_connect(void);
int window_show(struct window *window, const struct screenshot *screenshot);
void window_set_title(struct window *window, const char *output, const char *state);

/* Handles events until end_ns. Returns false once the window or the pipe for --keys is closed. */
bool window_dispatch_until(struct window *window, int64_t end_ns);

void window_close(struct window *window);
