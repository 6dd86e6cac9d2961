/* Records completed frames in the status page, the plane's counters and the trace ring. */
#pragma once

#include "daemon/core/state.h"

void records_add_frame(struct scheduler *scheduler, const struct frame *frame);

/* Adds GPU times and spans that arrived after their frames' results to the trace ring. */
void records_update_trace_data(struct scheduler *scheduler, struct plane *plane);

void records_add_plane(struct scheduler *scheduler, struct plane *plane);
