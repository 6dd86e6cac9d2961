/*
 * Selects the frames of a pending commit from the planes' queues. A selection polls the fences of
 * the frames that are due, and marks those that can never be shown as discarded. It dequeues
 * nothing, so it can be repeated with other limits if the device rejects the commit.
 */
#pragma once

#include "daemon/core/state.h"

/* Replaces the commit's previous selection. */
void select_frames(struct scheduler *scheduler, struct pending_commit *commit);

/* Whether `allocation` hides a frame that should be visible, for lack of a KMS plane. */
bool is_frame_unallocated(const struct backend_info *backend, const struct pending_commit *commit,
                          const struct plane_allocation *allocation, const struct frame *frame);
