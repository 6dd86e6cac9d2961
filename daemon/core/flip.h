/* Updates the clock model, the margins and the deadline calibration from a flip event. */
#pragma once

#include "daemon/core/state.h"

/* Returns the outcome that all frames of scheduler->latched have in common. */
struct frame_outcome observe_flip(struct scheduler *scheduler, struct vblank_timestamp timestamp,
                                  int64_t now_ns);
