/* The DRAW stage and the present that follows it. */
#pragma once

#include "client-lib/pipeline/job.h"

/* These three return -ECANCELED if the pipeline is stopping. */
int draw_frame(struct job *job);
int present_frame(struct job *job);
int redraw_frame(struct worker *worker);

/* Returns when an idle DRAW worker must repeat its last frame, or NEVER. */
int64_t get_redraw_time_ns(const struct worker *worker);

/* Gets the token of `slot` for a pipe other than the first. Earlier pipes must have theirs. */
int begin_secondary_frame(struct fpx_pipe *pipe, uint32_t slot);
