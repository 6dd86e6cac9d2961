/*
 * Detects split frames. Each vote reports a flip of its output. From those reports every node
 * computes what each output showed on each frame, and reports the frames on which the outputs
 * differed. A frame with incomplete reports is reported as uncertain, so a frame that is not
 * reported did not split.
 */
#pragma once

#include "tools/framepace-lock/cluster.h"

/* Audits each frame that is old enough for all of its flip reports to have arrived. */
void audit_tick(struct cluster *cluster, struct clock_sample now);

/* Reports the splits that have not ended yet. */
void audit_flush(struct cluster *cluster);

const char *get_cause_name(enum cause cause);

/* Describes the cause with this name, as a predicate whose subject is the channel. */
const char *get_cause_description(const char *name);
