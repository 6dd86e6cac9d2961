/* The application's side of a frame: sync, the app traversal, and the frame call. */
#include "client-lib/pipeline/cycle_buffer.h"
#include "client-lib/pipeline/draw.h"
#include "client-lib/pipeline/pipe.h"
#include "client-lib/pipeline/state.h"
#include "client-lib/pipeline/sync_group.h"
#include "client-lib/pipeline/worker_loop.h"

/* A wait for ORIGIN checks for a failed stage at this interval. */
#define FAILURE_POLL_INTERVAL_NS (250 * MILLISECOND)
#define DRAIN_DELAY_FRAMES 8

/* Returns the number of the newest frame that every pipe has presented. */
static int64_t get_last_presented_frame(const struct fpx_pipeline *pipeline)
{
	int64_t number = pipeline->state->frame_count;

	for (uint32_t i = 0; i < pipeline->pipe_count; i++)
		number = min64(number, pipeline->pipes[i]->state->presented_frame);
	return number;
}

static bool chain_is_empty(const struct fpx_pipeline *pipeline)
{
	return get_last_presented_frame(pipeline) == pipeline->state->frame_count;
}

/* Each worker thread or process in the chain can have one frame in flight. */
static bool chain_has_capacity(const struct fpx_pipeline *pipeline)
{
	return get_last_presented_frame(pipeline) + pipeline->handoff_count >=
	       pipeline->state->frame_count;
}

static bool app_traversal_is_complete(const struct fpx_pipeline *pipeline)
{
	return !worker_is_busy(pipeline->stages[FPX_STAGE_APP].worker);
}

static bool pipeline_is_idle(const struct fpx_pipeline *pipeline)
{
	return chain_is_empty(pipeline) &&
	       !worker_is_busy(pipeline->stages[FPX_STAGE_ISECT].worker) &&
	       !worker_is_busy(pipeline->stages[FPX_STAGE_DBASE].worker);
}

/* Returns the pipeline's permanent failure, or else returns and clears one pipe's frame_error. */
static int consume_error(struct fpx_pipeline *pipeline)
{
	int error = pipeline_check_failure(pipeline);

	for (uint32_t i = 0; !error && i < pipeline->pipe_count; i++) {
		struct shared_error *frame_error = &pipeline->pipes[i]->state->frame_error;

		if ((error = shared_error_load(frame_error)))
			frame_error->code = 0;
	}
	return error;
}

static int start_job(struct worker *worker, uint32_t slot)
{
	if (worker->mode == EXECUTION_INLINE)
		return worker_run_job(worker, slot);
	worker->state->posted_slot = slot;
	worker_post_frame(worker, worker->pipeline->state->slots[slot].number);
	return 0;
}

static int run_app_traversal(struct fpx_pipeline *pipeline)
{

	if (!pipeline->next_frame.app_begin_ns)
		pipeline->next_frame.app_begin_ns = get_time_ns();
	start_job(pipeline->stages[FPX_STAGE_APP].worker, pipeline->state->next_slot);
	return pipeline_wait_until(pipeline, app_traversal_is_complete);
}

static int ensure_app_traversal(struct fpx_pipeline *pipeline)
{
	if (pipeline->next_frame.progress != FRAME_OPEN)
		return 0;
	pipeline->next_frame.progress = FRAME_TRAVERSED;
	return run_app_traversal(pipeline);
}

static int write_time_stamp(struct fpx_pipeline *pipeline, int64_t time_ns)
{
	struct pipeline_state *state = pipeline->state;

	state->slots[get_current_slot(pipeline)].time_stamp_ns = time_ns;
	state->time_stamp_ns = time_ns;
	return fpx_flux_write(pipeline->time_flux, &time_ns);
}

static int wait_for_origin(struct fpx_pipeline *pipeline, struct fpx_frame *frame)
{
	int error;

	frame->size = sizeof(*frame);
	do
		error = fpx_wait_frame_event(pipeline->pipes[0]->plane, FPX_EVENT_ORIGIN,
		                             FAILURE_POLL_INTERVAL_NS, frame);
	while (error == -ETIMEDOUT && !pipeline->state->first_failure);
	return error == -ETIMEDOUT ? pipeline_check_failure(pipeline) : propagate_error(error);
}

static bool chain_needs_drain(const struct fpx_pipeline *pipeline)
{
	int64_t redrawn_frame = pipeline->state->redrawn_frame;

	/* A recent redraw means that a stage is overloaded, and draining would lower its rate. */
	if (redrawn_frame && pipeline->state->frame_count - redrawn_frame <= DRAIN_DELAY_FRAMES)
		return false;
	for (uint32_t i = 0; i < pipeline->pipe_count; i++)
		if (pipeline->pipes[i]->state->is_replacing_tokens)
			return true;
	return false;
}

static int wait_for_capacity(struct fpx_pipeline *pipeline)
{
	int error = pipeline_wait_until(pipeline, chain_has_capacity);

	if (error || !chain_needs_drain(pipeline))
		return error;
	error = pipeline_wait_until(pipeline, chain_is_empty);
	for (uint32_t i = 0; i < pipeline->pipe_count; i++)
		pipeline->pipes[i]->state->is_replacing_tokens = false;
	return error;
}

static int acquire_tokens(struct fpx_pipeline *pipeline)
{
	struct pipeline_state *state = pipeline->state;
	uint32_t index = state->next_slot;
	struct slot *slot = &state->slots[index];
	struct fpx_frame *primary = &pipeline->pipes[0]->state->slots[index].frame;
	int phase = fpx_pipeline_get_phase(pipeline);
	int error = phase < 0 ? phase : wait_for_origin(pipeline, primary);

	if (error)
		return error;
	state->origins_ns[slot->number % SLOT_COUNT] = primary->origin_ns;
	state->synced_frame = slot->number;
	if (!pipeline->next_frame.app_begin_ns)
		pipeline->next_frame.app_begin_ns = get_time_ns();
	slot->phase = phase;
	slot->frame_hertz = fpx_pipeline_get_frame_rate(pipeline);
	for (uint32_t i = 1; !error && i < pipeline->pipe_count; i++)
		error = begin_secondary_frame(pipeline->pipes[i], index);
	if (error || pipeline->next_frame.has_time_stamp)
		return error;
	return write_time_stamp(pipeline, primary->display_ns);
}

static int sync_frame(struct fpx_pipeline *pipeline)
{
	int error;

	if (pipeline->next_frame.progress == FRAME_SYNCED)
		return 0;
	if ((error = wait_for_capacity(pipeline)) || (error = consume_error(pipeline)) ||
	    (error = acquire_tokens(pipeline)))
		return error;
	error = ensure_app_traversal(pipeline);
	pipeline->next_frame.progress = FRAME_SYNCED;
	return error;
}

static uint32_t find_unused_slot(const struct fpx_pipeline *pipeline)
{
	const struct pipeline_state *state = pipeline->state;
	uint32_t used_mask = 1U << state->next_slot;

	/* Includes the last presented frame, because FPX_SPIN_DRAW may redraw it. */
	for (int64_t number = max64(get_last_presented_frame(pipeline), 1);
	     number <= state->frame_count; number++)
		used_mask |= 1U << state->slot_by_frame[number % SLOT_COUNT];
	for (uint32_t stage = FPX_STAGE_ISECT; stage < STAGE_COUNT; stage++)
		if (worker_is_busy(pipeline->stages[stage].worker))
			used_mask |= 1U << pipeline->stages[stage].worker->state->posted_slot;
	return (uint32_t)__builtin_ctz(~used_mask);
}

static void snapshot_channels(struct fpx_pipe *pipe, uint32_t slot)
{
	struct fpx_channel_load load = { .size = sizeof(load) };
	struct fpx_channel *channel;

	TAILQ_FOREACH(channel, &pipe->channels, link) {
		struct channel_state *state = channel->state;

		fpx_channel_get_load(channel, &load);
		state->slots[slot] = (struct channel_slot){
			.has_data = atomic_exchange(&state->is_pass_requested, false),
			.is_active = !state->is_inactive,
			.stress = load.stress,
			.resolution_scale = load.resolution_scale,
		};
		if (state->slots[slot].has_data)
			passed_data_send(&channel->data, FPX_STAGE_APP, slot);
	}
}

/* Makes the frame in next_slot read-only for the application, and allocates the next slot. */
static void submit_frame(struct fpx_pipeline *pipeline)
{
	struct pipeline_state *state = pipeline->state;
	uint32_t slot = state->next_slot;
	uint32_t next = find_unused_slot(pipeline);

	for (uint32_t i = 0; i < pipeline->pipe_count; i++) {
		snapshot_channels(pipeline->pipes[i], slot);
		pipeline->pipes[i]->state->slots[next].frame = (struct fpx_frame){ 0 };
	}
	cycle_buffers_propagate(pipeline, slot, next);
	state->slot_by_frame[state->slots[slot].number % SLOT_COUNT] = slot;

	pipeline_lock(pipeline);
	state->frame_count++;
	state->slots[next] = (struct slot){ .number = state->frame_count + 1,
		                            .time_stamp_ns = state->time_stamp_ns };
	state->next_slot = next;
	pipeline_unlock(pipeline);

	state->slots[slot].app_span =
		(struct span){ pipeline->next_frame.app_begin_ns, get_time_ns() };
	pipeline->next_frame.app_begin_ns = 0;
	pipeline->next_frame.progress = FRAME_OPEN;
	pipeline->next_frame.has_time_stamp = false;
}

static void send_stage_data(struct stage *stage)
{
	if (stage->data.size && atomic_exchange(stage->is_pass_requested, false)) {
		passed_data_send(&stage->data, FPX_STAGE_APP, 0);
		stage->has_pending_data = true;
	}
}

/* Starts ISECT and DBASE if they are idle. is_inline selects the inline or the other ones. */
static int start_background_stages(struct fpx_pipeline *pipeline, uint32_t slot, bool is_inline)
{
	int error = 0;

	for (uint32_t index = FPX_STAGE_ISECT; !error && index < STAGE_COUNT; index++) {
		struct stage *stage = &pipeline->stages[index];

		if (!stage->worker || (stage->mode == EXECUTION_INLINE) != is_inline)
			continue;
		send_stage_data(stage);
		if (worker_is_busy(stage->worker))
			continue;
		if (stage->has_pending_data)
			passed_data_receive(&stage->data, index, 0);
		stage->has_pending_data = false;
		error = start_job(stage->worker, slot);
	}
	return error;
}

static int start_chains(struct fpx_pipeline *pipeline, uint32_t slot)
{
	int error = 0;

	for (uint32_t i = 0; !error && i < pipeline->pipe_count; i++)
		error = worker_run_job(pipeline->pipes[i]->first_worker, slot);
	/* On one CPU, lets the workers start this frame before the application continues. */
	if (pipeline->handoff_count && pipeline->has_one_cpu)
		sched_yield();
	for (uint32_t i = 0; !error && !pipeline->handoff_count && i < pipeline->pipe_count; i++)
		error = present_frame(
			&(struct job){ .worker = pipeline->pipes[i]->first_worker, .slot = slot });
	return error;
}

static int run_frame(struct fpx_pipeline *pipeline)
{
	uint32_t slot = pipeline->state->next_slot;
	int error;

	if ((error = sync_frame(pipeline)) || (error = sync_groups_complete(pipeline)))
		return error;
	submit_frame(pipeline);
	/* These fail only if the pipeline has stopped, and consume_error() returns the cause. */
	if (!start_background_stages(pipeline, slot, false) && !start_chains(pipeline, slot))
		start_background_stages(pipeline, slot, true);
	return consume_error(pipeline);
}

static int wait_until_idle(struct fpx_pipeline *pipeline)
{
	int error = pipeline_wait_until(pipeline, pipeline_is_idle);

	return error ? error : consume_error(pipeline);
}

static int run_application_call(struct fpx_pipeline *pipeline,
                                int (*operation)(struct fpx_pipeline *))
{
	if (!pipeline)
		return fail_with(-EINVAL, "pipeline is NULL");
	if (!pipeline->has_started)
		return fail_with(-EINVAL,
		                 "the pipeline has not started; call fpx_pipeline_start()");
	if (get_current_job(pipeline) || pipeline->is_in_frame_call)
		return fail_with(-EDEADLK,
		                 "only the application thread can run frames, not a callback");

	int error = pipeline_check_failure(pipeline);
	pipeline->is_in_frame_call = true;
	if (!error)
		error = operation(pipeline);
	pipeline->is_in_frame_call = false;
	return error;
}

int64_t fpx_pipeline_sync(struct fpx_pipeline *pipeline)
{
	int error = run_application_call(pipeline, sync_frame);

	return error ? error : fpx_pipeline_get_frame_count(pipeline);
}

int fpx_pipeline_app_frame(struct fpx_pipeline *pipeline)
{
	return run_application_call(pipeline, ensure_app_traversal);
}

int64_t fpx_pipeline_frame(struct fpx_pipeline *pipeline)
{
	int error = run_application_call(pipeline, run_frame);

	return error ? error : fpx_pipeline_get_frame_count(pipeline);
}

int fpx_pipeline_finish(struct fpx_pipeline *pipeline)
{
	return run_application_call(pipeline, wait_until_idle);
}

int64_t fpx_pipeline_get_frame_count(struct fpx_pipeline *pipeline)
{
	return pipeline ? pipeline->state->frame_count : fail_null_argument();
}

int fpx_pipeline_set_time_stamp(struct fpx_pipeline *pipeline, int64_t time_ns)
{
	if (!pipeline)
		return fail_null_argument();
	if (get_current_job(pipeline))
		return fail_with(-EPERM,
		                 "only the application can set the time stamp, not a callback");
	if (time_ns < 0)
		return fail_with(-EINVAL, "time_ns is %lld; expected 0 or more",
		                 (long long)time_ns);
	pipeline->next_frame.has_time_stamp = true;
	return write_time_stamp(pipeline, time_ns);
}

int64_t fpx_pipeline_get_time_stamp(struct fpx_pipeline *pipeline)
{
	if (!pipeline)
		return fail_null_argument();

	const struct job *job = get_current_job(pipeline);
	return job ? pipeline->state->slots[job->slot].time_stamp_ns
	           : pipeline->state->time_stamp_ns;
}

struct fpx_flux *fpx_pipeline_get_time_flux(struct fpx_pipeline *pipeline)
{
	return pipeline ? pipeline->time_flux : NULL;
}
