/* A full-screen Wayland window whose frames report when they reached the screen. */
#pragma once

#include <stdint.h>

struct window;

/* These end the program, with a message, if the compositor is missing or goes away. */
struct window *window_open(void);

/*
 * Shows a frame with a small change and returns at its frame callback. Once the frame is on screen,
 * *flip becomes the time of that; a discarded frame leaves it alone. Returns the CPU time of
 * attach, damage, commit and flush.
 */
int64_t window_present(struct window *window, int64_t *flip);

/* Returns once every frame so far has been shown or discarded. */
void window_wait_for_results(struct window *window);

/* The process at the other end of the connection. */
int window_compositor_pid(const struct window *window);
