/* A game's frame: update, render, graphics and compute, with several frames in flight. */
#pragma once

#include "tools/common/workload/client.h"

/* Returns when the run is over and its last frame has been presented. */
void pipeline_run(struct client *client);
