#include "client-lib/pipeline/job.h"

#include "client-lib/pipeline/state.h"

static _Thread_local struct job *current_job;

int job_invoke_callback(struct job *job, fpx_stage_callback *callback, struct fpx_stage_call *call)
{
	struct worker_state *state = job->worker->state;
	struct job *outer_job = current_job;

	atomic_store_explicit(&state->stage, job->stage, memory_order_relaxed);
	atomic_store_explicit(&state->is_in_callback, true, memory_order_relaxed);
	current_job = job;

	int result = callback(call);
	current_job = outer_job;
	atomic_store_explicit(&state->is_in_callback, false, memory_order_relaxed);
	return result;
}

struct job *get_current_job(const struct fpx_pipeline *pipeline)
{
	return current_job && current_job->worker->pipeline == pipeline ? current_job : NULL;
}

uint32_t get_current_slot(const struct fpx_pipeline *pipeline)
{
	const struct job *job = get_current_job(pipeline);

	return job ? job->slot : pipeline->state->next_slot;
}
