/* wl_keyboard. Keys are always tracked, but sent only while the base plane has the keyboard. */
#pragma once

#include "tools/framepace-wayland/util/resource.h"

#include <framepace.h>

void keyboard_init(struct wl_display *display, struct fpx_plane *plane);
void keyboard_finish(void);

/* Compiles the keymap that the XKB_DEFAULT_* variables select. Prints a message on failure. */
int keyboard_load_keymap(void);

/* The handler of wl_seat.get_keyboard. */
void keyboard_create(struct wl_client *client, struct wl_resource *seat, uint32_t id);
void keyboard_update_focus(void);
void keyboard_notify_key(int64_t time_ns, uint32_t key, bool pressed);
