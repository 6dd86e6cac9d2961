/* Restores a plane in a restarted daemon. Call these without the plane's lock. */
#pragma once

#include "client-lib/state/plane.h"

enum import_scope {
	IMPORT_FOR_SAVED_FRAMES,
	IMPORT_ALL,
};

/*
 * Does whatever this process can to bring the plane back to CONNECTION_CONNECTED. Returns 0 if that
 * is done, and a negative errno if the call must be repeated; -ECONNREFUSED means no daemon runs.
 */
int restore_plane(struct fpx_plane *plane, enum import_scope scope);

/*
 * Submits the saved frames that span several planes of `display`. Needs its planes_lock. Returns
 * true if every plane was fully restored before the call.
 */
bool restore_multi_plane_frames(struct fpx_display *display);

/* Blocks until the plane exists in a running daemon, or fails with -EPIPE. */
int plane_wait_for_reconnection(struct fpx_plane *plane);
