/*
 * Decides when the pages that other users can read are written. A write at a flip would reveal the
 * time of that frame, and so of a keystroke. The clock, the epoch, the margins, alive_until_ns and
 * the schedules for other users' followers are therefore published once per window, at the first
 * vblank after each whole second of CLOCK_MONOTONIC, whether or not they have changed.
 *
 * A value is published within a window only if clients would otherwise miss frames or misroute
 * input: for a new backend or plane, a discontinuity of a clock, an exceeded margin, or a change of
 * the plane stack or allocation. A margin also decreases at once while the flips are periodic.
 */
#pragma once

#include "daemon/core/state.h"

#define PUBLICATION_WINDOW_NS SECOND

/* The end of the window that contains time_ns. */
static inline int64_t get_window_end(int64_t time_ns)
{
	return (time_ns / PUBLICATION_WINDOW_NS + 1) * PUBLICATION_WINDOW_NS;
}

/* Call this for each new backend, after its clock is published. */
void publication_start(struct scheduler *scheduler, int64_t now_ns);

/* Call this before timing.flipped_refresh is updated. */
void publication_observe_flip(struct scheduler *scheduler, int64_t flip_refresh);

/* Whether the flips have been periodic for a whole window, so that their times are predictable. */
bool publication_are_flips_periodic(const struct scheduler *scheduler);

/* When publication_update() must be called, unless a flip comes first. */
int64_t publication_get_wakeup_time(const struct scheduler *scheduler);

/* Publishes the state if the window has ended. */
void publication_update(struct scheduler *scheduler, int64_t now_ns);

/*
 * Publishes the visible planes' z-order and rectangles, for input routing, if they have changed. A
 * fully transparent plane is left out. No flip may be pending.
 */
void publication_update_stack(struct scheduler *scheduler);
