/* The ORIGIN and INPUT events. */
#pragma once

#include "client-lib/state/plane.h"

/* Both return -ETIMEDOUT at deadline_ns, and drop the plane's lock while they sleep. */
int plane_wait_for_origin(struct fpx_plane *plane, int64_t now_ns, int64_t deadline_ns,
                          struct fpx_frame *frame);
int plane_wait_for_input(struct fpx_plane *plane, int64_t now_ns, int64_t deadline_ns,
                         struct fpx_frame *frame);

/* In the phases FREE_RUN and LIMIT, ORIGIN is delayed until a buffer is free. */
bool is_origin_blocked_on_buffer(const struct fpx_plane *plane);

/* Plans the next ORIGIN, unless the pending plan is still valid. Returns the pending plan. */
const struct pending_plan *update_pending_plan(struct fpx_plane *plane, int64_t now_ns);

int64_t get_next_input_time(const struct fpx_plane *plane, int64_t now_ns);
