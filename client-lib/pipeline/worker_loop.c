#include "client-lib/pipeline/worker_loop.h"
#include "client-lib/pipeline/draw.h"
#include "client-lib/pipeline/heartbeat.h"
#include "client-lib/pipeline/pipe.h"
#include "client-lib/pipeline/stage.h"
#include "client-lib/pipeline/state.h"

static bool has_callbacks(const struct fpx_pipe *pipe, uint32_t stage)
{
	const struct fpx_channel *channel;

	TAILQ_FOREACH(channel, &pipe->channels, link)
		if (channel->callbacks[stage])
			return true;
	return pipe->pipeline->stages[stage].options.run;
}

/* Only records the span. DRAW reports it, because only DRAW knows the frame's final token. */
static int run_upstream_stage(struct job *job, uint32_t stage)
{
	struct fpx_pipe *pipe = job->worker->pipe;
	struct span *span = &pipe->state->slots[job->slot].spans[stage];

	if (!has_callbacks(pipe, stage))
		return 0;
	span->begin_ns = get_time_ns();

	int error = stage_run(job, stage);
	span->end_ns = get_time_ns();
	return error;
}

static int run_chain(struct job *job)
{
	struct worker *worker = job->worker;
	int error = 0;

	for (uint32_t stage = worker->first_stage; !error && stage < worker->end_stage; stage++)
		error = stage == FPX_STAGE_DRAW ? draw_frame(job) : run_upstream_stage(job, stage);
	if (error)
		return error;
	if (worker->next)
		worker_post_frame(worker->next, worker->pipeline->state->slots[job->slot].number);
	else if (worker->mode != EXECUTION_INLINE)
		return present_frame(job);
	return 0;
}

static int run_standalone_stage(struct job *job)
{
	const struct fpx_pipe *pipe = job->worker->pipeline->pipes[0];
	uint32_t stage = job->worker->first_stage;
	int64_t begin_ns = get_time_ns();
	int error = stage_run(job, stage);

	/* fpx_mark_span() fails only if the frame's statistics have already been overwritten. */
	if (!error && stage != FPX_STAGE_APP && pipe->has_image)
		fpx_mark_span(pipe->plane, pipe->state->slots[job->slot].frame.token,
		              fpx_stage_name(stage), begin_ns, get_time_ns());
	return error;
}

int worker_run_job(struct worker *worker, uint32_t slot)
{
	struct job job = { .worker = worker, .slot = slot };

	return worker->pipe ? run_chain(&job) : run_standalone_stage(&job);
}

/* A chain worker processes every frame in order. Other workers process the last one posted. */
static int run_next_job(struct worker *worker)
{
	struct pipeline_state *shared = worker->pipeline->state;
	struct worker_state *state = worker->state;
	int64_t number = worker->pipe ? state->completed_frame + 1 : state->posted_frame;
	int error = worker_run_job(worker, worker->pipe ? shared->slot_by_frame[number % SLOT_COUNT]
	                                                : state->posted_slot);

	if (!error)
		state->completed_frame = number;
	if (!worker->pipe)
		event_count_signal(&shared->progress_event);
	return error;
}

void worker_run_loop(struct worker *worker)
{
	struct pipeline_state *shared = worker->pipeline->state;
	struct worker_state *state = worker->state;
	int error = stages_init(worker);
	enum worker_status expected = WORKER_STARTING;

	/* The exchange fails if the supervisor has already timed this worker out. */
	if (!error)
		atomic_compare_exchange_strong(&state->status, &expected, WORKER_READY);
	event_count_signal(&shared->progress_event);
	while (!error) {
		uint32_t sequence = state->wakeup.sequence;
		int64_t redraw_ns;

		if ((error = heartbeat_update(worker)))
			break;
		if (worker_is_busy(worker))
			error = run_next_job(worker);
		else if ((redraw_ns = get_redraw_time_ns(worker)) != NEVER &&
		         redraw_ns <= get_time_ns())
			error = redraw_frame(worker);
		else
			event_count_wait(&state->wakeup, sequence, redraw_ns);
	}
	stages_clean_up(worker);
}
