/* The steps that build scheduler->latched and submit it to the device. */
#pragma once

#include "daemon/core/state.h"

/* Covers the clock model's error, so that a torn frame never appears before its target's vblank. */
#define TEARING_GUARD_NS (50 * MICROSECOND)

/* Submits one commit for `refresh`, with every frame that is ready. */
void run_latch(struct scheduler *scheduler, int64_t refresh, int64_t planned_ns, int64_t now_ns);

/* Repeats the screen contents, to measure how late a commit may be. */
void run_probe(struct scheduler *scheduler, int64_t refresh, int64_t planned_ns);

/* The only visible plane, if the device could flip a late frame of it at once. Otherwise NULL. */
struct plane *get_tearing_plane(const struct scheduler *scheduler);

/* As get_tearing_plane(), but ignores whether a commit is prepared. */
struct plane *get_tearing_candidate(const struct scheduler *scheduler);

/* Submits a late frame of that plane, if the scanout position is within its tearing_threshold. */
void try_tearing_commit(struct scheduler *scheduler, int64_t now_ns);
