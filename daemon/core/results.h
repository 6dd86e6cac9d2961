/* Gives each frame its result, and releases its buffer. */
#pragma once

#include "daemon/core/state.h"

/* Dropping the last reference frees the frame and releases its buffer. */
void frame_unref(const struct scheduler *scheduler, struct frame *frame);

/* Drops the plane's reference to current_frame, if it has one. */
void retire_current_frame(const struct scheduler *scheduler, struct plane *plane);

/* Gives results to scheduler->unshown_frames, and empties that list. */
void complete_unshown_frames(struct scheduler *scheduler, int64_t now_ns);

/* Makes the frames of `commit` current and empties it. `flip` has their common outcome. */
void complete_commit(struct scheduler *scheduler, struct pending_commit *commit,
                     const struct frame_outcome *flip, int64_t now_ns);
