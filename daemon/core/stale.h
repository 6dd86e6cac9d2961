/* Applies a plane's stale policy when its client exits or stalls. */
#pragma once

#include "daemon/core/state.h"

/* Enters PLANE_ORPHANED. The plane's queued frames are still shown. */
void plane_mark_orphaned(struct scheduler *scheduler, struct plane *plane, int64_t now_ns);

/* Enters PLANE_REMOVING, and discards the plane's queued frames. */
void plane_begin_removal(struct scheduler *scheduler, struct plane *plane);

/* Makes a new plane the successor of the inactive planes with its name; of all, on an exact output.
 */
void link_predecessors(struct scheduler *scheduler, struct plane *plane);

/* Queues config.initial_layer of a plane that was just added, if that has a client buffer. */
void plane_enqueue_initial_layer(struct plane *plane, int64_t now_ns);

/* Applies the policies that are due, updates the saved layers, and sets scheduler->stale_check_ns.
 */
void apply_stale_policies(struct scheduler *scheduler, int64_t now_ns);
