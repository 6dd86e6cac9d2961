/* A job is one worker's processing of one frame. API calls in a callback find it by thread. */
#pragma once

#include "client-lib/pipeline/worker.h"

struct job {
	struct worker *worker;
	uint32_t slot;
	uint32_t flags; /* enum fpx_call_flags */
	uint32_t stage;
	struct fpx_channel *channel; /* set while that channel's callback runs */
	bool should_pass_data;       /* send the channel's data downstream after the callback */
};

/* Runs `callback` with `job` as this thread's current job, and returns its result. */
int job_invoke_callback(struct job *job, fpx_stage_callback *callback, struct fpx_stage_call *call);

/* Returns NULL unless this thread is in a callback of `pipeline`. */
struct job *get_current_job(const struct fpx_pipeline *pipeline);

/* Returns the slot of the current job, or next_slot outside a callback. */
uint32_t get_current_slot(const struct fpx_pipeline *pipeline);
