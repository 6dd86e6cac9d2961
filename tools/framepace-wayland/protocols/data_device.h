/*
 * wl_data_device_manager, without which GTK accepts no input. It implements the selection among
 * this bridge's clients, and cancels every drag as it starts.
 */
#pragma once

#include "tools/framepace-wayland/protocols/compositor.h"

int data_device_init(struct wl_display *display);

/* Offers the selection to the client of `surface`, which may be NULL. */
void data_device_set_focus(struct surface *surface);
