/* The part of a plane's destruction that fpx_display_close() shares. */
#pragma once

#include <framepace.h>

enum plane_close_mode {
	PLANE_CLOSE_AS_EXIT, /* the daemon applies the plane's when_stale policy */
	PLANE_CLOSE_DESTROY, /* the daemon removes the plane from the screen */
};

/* Frees the handle and its buffers. Only the process that created the plane disconnects it. */
void plane_close(struct fpx_plane *plane, enum plane_close_mode mode);
