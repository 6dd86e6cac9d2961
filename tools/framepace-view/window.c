#include "tools/framepace-view/window.h"

#include "protocol/util/system_clock.h"
#include "tools/common/tool.h"

#include <SDL2/SDL.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

int window_connect(void)
{
	/*
	 * SDL's other video drivers are offscreen, or compete with the daemon for the DRM device.
	 */
	SDL_SetHint(SDL_HINT_VIDEODRIVER, "x11,wayland");
	SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
	SDL_SetHint(SDL_HINT_VIDEO_ALLOW_SCREENSAVER, "1");
	SDL_SetHint(SDL_HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0");
	signal(SIGPIPE, SIG_IGN);
	if (SDL_Init(SDL_INIT_VIDEO) == 0)
		return 0;
	print_error(
		"there is no desktop to open a window on (%s); set DISPLAY or WAYLAND_DISPLAY, or "
		"use `framepacectl screenshot`",
		SDL_GetError());
	return -ENODEV;
}

/* Halves `width` and `height` until the window fits on the desktop. */
static bool open_window(struct window *window, int width, int height)
{
	SDL_Rect desktop = { 0, 0, width, height };

	SDL_GetDisplayUsableBounds(0, &desktop);
	while (width > desktop.w || height > desktop.h) {
		width /= 2;
		height /= 2;
	}
	window->handle =
		SDL_CreateWindow("framepace", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
	                         width, height, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
	window->renderer = window->handle ? SDL_CreateRenderer(window->handle, -1, 0) : NULL;
	return window->renderer != NULL;
}

static bool resize_texture(struct window *window, const struct screenshot *screenshot)
{
	if (window->texture && window->width == screenshot->width &&
	    window->height == screenshot->height)
		return true;
	if (window->texture)
		SDL_DestroyTexture(window->texture);
	window->width = screenshot->width;
	window->height = screenshot->height;
	window->texture = SDL_CreateTexture(window->renderer, SDL_PIXELFORMAT_XRGB8888,
	                                    SDL_TEXTUREACCESS_STREAMING, screenshot->width,
	                                    screenshot->height);
	return window->texture && SDL_RenderSetLogicalSize(window->renderer, screenshot->width,
	                                                   screenshot->height) == 0;
}

static void render_window(struct window *window)
{
	SDL_RenderClear(window->renderer);
	SDL_RenderCopy(window->renderer, window->texture, NULL, NULL);
	SDL_RenderPresent(window->renderer);
}

int window_show(struct window *window, const struct screenshot *screenshot)
{
	window->failed =
		!(window->handle || open_window(window, screenshot->width, screenshot->height)) ||
		!resize_texture(window, screenshot) ||
		SDL_UpdateTexture(window->texture, NULL, screenshot->pixels, screenshot->stride) <
			0;
	if (window->failed) {
		print_error("cannot show the screenshot: %s", SDL_GetError());
		return -EIO;
	}
	render_window(window);
	return 0;
}

void window_set_title(struct window *window, const char *output, const char *state)
{
	char title[512];

	snprintf(title, sizeof title, "%s (%s) - framepace", output, state);
	if (window->handle)
		SDL_SetWindowTitle(window->handle, title);
}

/* Returns the bytes that a terminal would send for `event`, or NULL. */
static const char *get_key_sequence(const SDL_Event *event)
{
	if (event->type == SDL_TEXTINPUT)
		return event->text.text;
	switch (event->type == SDL_KEYDOWN ? event->key.keysym.sym : SDLK_UNKNOWN) {
	case SDLK_UP:
		return "\033[A";
	case SDLK_DOWN:
		return "\033[B";
	case SDLK_RIGHT:
		return "\033[C";
	case SDLK_LEFT:
		return "\033[D";
	case SDLK_RETURN:
		return "\n";
	default:
		return NULL;
	}
}

static bool is_stdout_closed(void)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	return poll(&output, 1, 0) > 0;
}

bool window_dispatch_until(struct window *window, int64_t end_ns)
{
	SDL_Event event;

	while (SDL_WaitEventTimeout(&event,
	                            (int)(max64(end_ns - get_time_ns(), 0) / MILLISECOND))) {
		const char *text = window->forwards_keys ? get_key_sequence(&event) : NULL;

		if (event.type == SDL_QUIT)
			return false;
		if (event.type == SDL_WINDOWEVENT)
			render_window(window);
		if (text && fputs(text, stdout) >= 0)
			fflush(stdout);
	}
	return !(window->forwards_keys && is_stdout_closed());
}

void window_close(struct window *window)
{
	if (window->renderer)
		SDL_DestroyRenderer(window->renderer);
	if (window->handle)
		SDL_DestroyWindow(window->handle);
	SDL_Quit();
}
