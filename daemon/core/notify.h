/* Wakes clients that wait for results, buffer releases or new pacing parameters. */
#pragma once

#include "daemon/core/state.h"

void plane_notify_results(const struct scheduler *scheduler, struct plane *plane);

/* Publishes pacing parameters and notifies each plane that has needs_notify, and its followers. */
void notify_clients(const struct scheduler *scheduler, int64_t now_ns);
