/* wl_shm. libwayland implements the pools; this file adds formats and validates buffers. */
#pragma once

#include "tools/framepace-wayland/protocols/buffer.h"

int shm_init(struct wl_display *display);

/* Creates the struct buffer of a wl_shm buffer. On failure, posts an error and returns NULL. */
struct buffer *shm_create_buffer(struct wl_resource *resource);
