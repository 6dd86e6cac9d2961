/*
 * The prepare phase builds scheduler->prepared: it finds a plane allocation that passes a test
 * commit, and starts composition.
 */
#pragma once

#include "daemon/core/state.h"

void run_prepare_phase(struct scheduler *scheduler, int64_t refresh, int64_t planned_ns,
                       int64_t now_ns);

/* When the prepared commit became complete, or 0 while its composition job is running. */
int64_t get_prepare_finish_time(const struct scheduler *scheduler);
