/* A cycle buffer has one copy for each slot. The cycle index is the slot index. */
#pragma once

#include "client-lib/pipeline/include/framepace-pipeline.h"

/* Copies each cycle buffer from from_slot to to_slot, unless to_slot is up to date. */
void cycle_buffers_propagate(struct fpx_pipeline *pipeline, uint32_t from_slot, uint32_t to_slot);
