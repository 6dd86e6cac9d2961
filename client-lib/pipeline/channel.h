/* A channel: one view on a pipe, with its callbacks and passed data. */
#pragma once

#include "client-lib/pipeline/passed_data.h"
#include "client-lib/pipeline/slot.h"
#include "client-lib/pipeline/stage_names.h"

#include <stdbool.h>

struct channel_slot {
	bool has_data, is_active;
	double stress, resolution_scale;
};

/* In shared memory. */
struct channel_state {
	_Atomic bool is_pass_requested, is_inactive;
	struct channel_slot slots[SLOT_COUNT];
	/* Protected by the pipeline's lock. */
	struct fpx_stress_filter filter;
	struct fpx_channel_load load;
};

struct fpx_channel {
	struct fpx_pipeline *pipeline;
	TAILQ_ENTRY(fpx_channel) link; /* in its pipe */
	uint32_t pipe_index, index;
	fpx_stage_callback *callbacks[CHAIN_LENGTH];
	void *context;
	struct passed_data data;
	struct channel_state *state;
};
