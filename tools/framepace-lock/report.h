/* Prints events as log messages and as lines of JSON. */
#pragma once

#include "tools/framepace-lock/cluster.h"

/* Queues the totals so far. */
void report_totals(struct cluster *cluster, bool is_final);

void report_print(const json_t *event, bool as_json);
