/*
 * A random sequence of API calls. The sequence, and the state that it leads to, depend only on the
 * seed: not on the speed of the host, nor on whether the daemon is killed on the way.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Starts the fixture, and runs the sequence until every frame that is due soon has its result. */
void scenario_run(unsigned seed, bool should_kill_daemon);

/* Writes the screens, and each plane's output, stacking, schedule and queue. */
void scenario_print_state(FILE *file);

void scenario_stop(void);
