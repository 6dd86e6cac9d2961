/* Sync groups: fluxes whose writes become visible on the same frame. */
#pragma once

#include "client-lib/pipeline/include/framepace-pipeline.h"

/* Completes the ready writes of every group, and runs the dependants of fluxes in push mode. */
int sync_groups_complete(struct fpx_pipeline *pipeline);
