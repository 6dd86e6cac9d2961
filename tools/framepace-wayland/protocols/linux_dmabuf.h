/* linux-dmabuf. The daemon validates each buffer on import; the bridge never maps one. */
#pragma once

#include "tools/framepace-wayland/protocols/buffer.h"

struct dmabuf_import_event {
	struct buffer *buffer;
	int error; /* the listener sets 0, or the negative errno of the failed library call */
};

/* Advertises the formats of `plane`. A NULL render_node selects the first, if there is one. */
int linux_dmabuf_init(struct wl_display *display, struct fpx_plane *plane, const char *render_node);

/* Notified for each new buffer, with a struct dmabuf_import_event. */
void linux_dmabuf_add_import_listener(struct wl_listener *listener);
