/* The cursor image: the client's cursor surface, nothing if the client set NULL, or an arrow. */
#pragma once

#include "tools/framepace-wayland/protocols/compositor.h"

void cursor_init(void);

/* x and y are in plane coordinates. */
void cursor_set_position(bool visible, int32_t x, int32_t y);
void cursor_set_default_image(void);

/* Implements wl_pointer.set_cursor. Role errors are posted on `pointer`. */
void cursor_set_surface(struct wl_resource *pointer, struct surface *surface, int32_t hotspot_x,
                        int32_t hotspot_y);

/* Each returns NULL unless that image is shown, and otherwise its position in plane coordinates. */
struct surface *cursor_get_surface(int32_t *x, int32_t *y);
const struct surface_content *cursor_get_default_image(int32_t *x, int32_t *y);
