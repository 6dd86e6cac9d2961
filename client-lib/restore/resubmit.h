/* Writes saved frames to the rings of a restarted daemon. */
#pragma once

#include "client-lib/state/plane.h"

enum plane_set {
	PLANE_SET_PARTIAL,  /* another plane may have a part of a multi-plane present */
	PLANE_SET_COMPLETE, /* a part that none of these planes has no longer exists */
};

/*
 * Submits as many saved frames as possible, and ends CONNECTION_RESTORING for each plane that has
 * nothing left to restore. The caller holds the locks of `planes`.
 */
void resubmit_saved_frames(struct fpx_plane *const *planes, size_t plane_count, enum plane_set set);
