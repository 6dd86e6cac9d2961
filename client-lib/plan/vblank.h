/* The VBLANK and FLIP events, which report the display's progress and issue no token. */
#pragma once

#include "client-lib/state/plane.h"

/* Refresh numbers are the API's here, because a wait may span a restart. */

/* All three return -ETIMEDOUT at deadline_ns, and drop the plane's lock while they sleep. */
int plane_wait_for_refresh(struct fpx_plane *plane, int64_t refresh, int64_t deadline_ns);
int plane_wait_for_vblank(struct fpx_plane *plane, int64_t now_ns, int64_t deadline_ns,
                          struct fpx_frame *frame);
int plane_wait_for_flip(struct fpx_plane *plane, int64_t now_ns, int64_t deadline_ns,
                        struct fpx_frame *frame);

/*
 * Chooses the refresh of the next VBLANK event, and returns it. With is_polling, it keeps an
 * earlier choice that no wait has returned, or takes the last refresh if that is newer.
 */
int64_t update_awaited_vblank(struct fpx_plane *plane, const struct refresh_clock *clock,
                              int64_t now_ns, bool is_polling);
