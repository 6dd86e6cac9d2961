#include "client-lib/pipeline/state.h"

#include "protocol/util/robust_mutex.h"

#include <stdlib.h>

void pipeline_unref(struct fpx_pipeline *pipeline)
{
	if (--pipeline->ref_count)
		return;
	arena_free(&pipeline->arena);
	free(pipeline);
}

/* If the lock's owner died, the supervisor fails the pipeline, so partial updates are harmless. */
void pipeline_lock(struct fpx_pipeline *pipeline)
{
	robust_mutex_lock(&pipeline->state->lock);
}

void pipeline_unlock(struct fpx_pipeline *pipeline)
{
	pthread_mutex_unlock(&pipeline->state->lock);
}

int pipeline_check_not_started(const struct fpx_pipeline *pipeline)
{
	if (pipeline->has_started)
		return fail_with(-EBUSY, "the pipeline has already started; make this call before "
		                         "fpx_pipeline_start()");
	return 0;
}

void pipeline_stop(struct fpx_pipeline *pipeline)
{
	struct pipeline_state *state = pipeline->state;
	struct worker *worker;

	state->is_stopping = true;
	TAILQ_FOREACH(worker, &pipeline->workers, link)
		event_count_signal(&worker->state->wakeup);
	event_count_signal(&state->drawn_event);
	event_count_signal(&state->progress_event);
	event_count_signal(&state->supervisor_wakeup);
}

void pipeline_fail(struct fpx_pipeline *pipeline, struct shared_error *failure, int code)
{
	struct shared_error *expected = NULL;

	shared_error_store(failure, code);
	atomic_compare_exchange_strong(&pipeline->state->first_failure, &expected, failure);
	pipeline_stop(pipeline);
}

int pipeline_check_failure(const struct fpx_pipeline *pipeline)
{
	const struct shared_error *failure = pipeline->state->first_failure;

	return failure ? shared_error_load(failure) : 0;
}

int pipeline_wait_until(struct fpx_pipeline *pipeline,
                        bool (*condition)(const struct fpx_pipeline *))
{
	struct event_count *event = &pipeline->state->progress_event;

	for (;;) {
		uint32_t sequence = event->sequence;
		int error = pipeline_check_failure(pipeline);

		if (error || condition(pipeline))
			return error;
		event_count_wait(event, sequence, NEVER);
	}
}
