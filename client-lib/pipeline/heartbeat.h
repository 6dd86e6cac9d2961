/*
 * The counter by which the supervisor detects a hung worker. Both functions return -ECANCELED if
 * the pipeline is stopping.
 */
#pragma once

#include "client-lib/pipeline/worker.h"

#define MIN_STAGE_TIMEOUT_NS (250 * MILLISECOND)
/* The longest sleep within a job. Must be less than MIN_STAGE_TIMEOUT_NS. */
#define HEARTBEAT_INTERVAL_NS (100 * MILLISECOND)

int heartbeat_update(struct worker *worker);

/* Calls event_count_wait() for at most HEARTBEAT_INTERVAL_NS, then updates the heartbeat. */
int heartbeat_wait(struct worker *worker, struct event_count *event, uint32_t sequence,
                   int64_t until_ns);
