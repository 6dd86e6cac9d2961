#include "client-lib/pipeline/stage.h"
#include "client-lib/pipeline/heartbeat.h"
#include "client-lib/pipeline/load.h"
#include "client-lib/pipeline/pipe.h"
#include "client-lib/pipeline/state.h"

#include <stdio.h>
#include <string.h>

void format_stage_description(const struct worker *worker, uint32_t stage, char *text, size_t size)
{
	if (worker->pipe)
		snprintf(text, size, "the %s stage of pipe %u", fpx_stage_name(stage),
		         worker->pipe->index);
	else
		snprintf(text, size, "the %s stage", fpx_stage_name(stage));
}

static struct fpx_stage_call make_base_call(const struct job *job, const struct fpx_pipe *pipe)
{
	struct fpx_pipeline *pipeline = job->worker->pipeline;
	const struct stage *stage = &pipeline->stages[job->stage];

	return (struct fpx_stage_call){
		.size = sizeof(struct fpx_stage_call),
		.flags = job->flags,
		.stage = job->stage,
		.pipe_index = pipe->index,
		.pipeline = pipeline,
		.plane = pipe->plane,
		.context = stage->options.context,
		.local = job->worker->locals[job->stage],
		.data = passed_data_get_copy(&stage->data, job->stage),
	};
}

static struct fpx_stage_call make_frame_call(const struct job *job, struct fpx_pipe *pipe)
{
	const struct slot *slot = &job->worker->pipeline->state->slots[job->slot];
	struct fpx_stage_call call = make_base_call(job, pipe);

	call.number = slot->number;
	call.time_stamp_ns = slot->time_stamp_ns;
	call.frame = &pipe->state->slots[job->slot].frame;
	if (job->stage == FPX_STAGE_DRAW && pipe->has_image) {
		call.frame = &pipe->draw.frame;
		call.present = &pipe->draw.present;
		call.present_options = &pipe->draw.options;
	}
	return call;
}

static struct fpx_pipe *get_worker_pipe(const struct worker *worker)
{
	return worker->pipe ? worker->pipe : worker->pipeline->pipes[0];
}

static int handle_callback_result(const struct job *job, int result, const char *callback_name)
{
	const struct fpx_channel *channel = job->channel;
	struct worker *worker = job->worker;
	char stage[48];

	if (result >= 0 || worker->pipeline->state->is_stopping)
		return heartbeat_update(worker);
	format_stage_description(worker, job->stage, stage, sizeof(stage));
	if (channel)
		error_format(get_last_error(),
		             "the %s callback of channel %u of pipe %u failed: %s",
		             fpx_stage_name(job->stage), channel->index, channel->pipe_index,
		             strerror(-result));
	else
		error_format(get_last_error(), "the %s callback of %s failed: %s", callback_name,
		             stage, strerror(-result));
	pipeline_fail(worker->pipeline, &worker->state->failure, result);
	return -ECANCELED;
}

int stages_init(struct worker *worker)
{
	struct job job = { .worker = worker, .slot = worker->pipeline->state->next_slot };
	int error = 0;

	for (job.stage = worker->first_stage; !error && job.stage < worker->end_stage;
	     job.stage++) {
		fpx_stage_callback *init = worker->pipeline->stages[job.stage].options.init;
		struct fpx_stage_call call = make_base_call(&job, get_worker_pipe(worker));
		int result = init ? job_invoke_callback(&job, init, &call) : 0;

		worker->locals[job.stage] = call.local;
		worker->initialized_end_stage += result >= 0;
		error = handle_callback_result(&job, result, "init");
	}
	return error;
}

void stages_clean_up(struct worker *worker)
{
	struct job job = { .worker = worker, .slot = worker->pipeline->state->next_slot };

	while (worker->initialized_end_stage > worker->first_stage &&
	       worker->state->status != WORKER_ENDED) {
		job.stage = --worker->initialized_end_stage;

		fpx_stage_callback *cleanup = worker->pipeline->stages[job.stage].options.cleanup;
		struct fpx_stage_call call = make_base_call(&job, get_worker_pipe(worker));

		if (cleanup)
			job_invoke_callback(&job, cleanup, &call);
	}
}

static int invoke_channel_callback(struct job *job, struct fpx_channel *channel, double stress,
                                   double scale)
{
	struct fpx_stage_call call =
		make_frame_call(job, channel->pipeline->pipes[channel->pipe_index]);
	bool is_draw = job->stage == FPX_STAGE_DRAW;
	int64_t begin_ns = is_draw ? get_time_ns() : 0;

	call.channel = job->channel = channel;
	call.context = channel->context;
	call.data = passed_data_get_copy(&channel->data, job->stage);
	call.stress = stress;
	call.resolution_scale = scale;

	int error = handle_callback_result(
		job, job_invoke_callback(job, channel->callbacks[job->stage], &call), NULL);
	job->channel = NULL;
	/* Skips redraws, which would count the load of one frame twice. */
	if (!error && is_draw && !(job->flags & FPX_CALL_REDRAW))
		load_update(channel, job->slot,
		            call.draw_ns ? call.draw_ns : get_time_ns() - begin_ns);
	return error;
}

static int run_app_channel(struct job *job, struct fpx_channel *channel)
{
	struct fpx_channel_load load = { .size = sizeof(load) };

	if (channel->state->is_inactive)
		return 0;
	fpx_channel_get_load(channel, &load);
	return invoke_channel_callback(job, channel, load.stress, load.resolution_scale);
}

/* Receives the slot's data even if the callback is skipped, because it is passed only once. */
static int run_channel(struct job *job, struct fpx_channel *channel, bool is_dropped)
{
	struct channel_slot *slot = &channel->state->slots[job->slot];
	int error = 0;

	job->should_pass_data = slot->has_data && !(job->flags & FPX_CALL_REDRAW);
	if (job->should_pass_data)
		passed_data_receive(&channel->data, job->stage, job->slot);
	if (slot->is_active && !is_dropped)
		error = invoke_channel_callback(job, channel, slot->stress, slot->resolution_scale);
	if (job->should_pass_data && job->stage != FPX_STAGE_DRAW) {
		passed_data_send(&channel->data, job->stage, job->slot);
		slot->has_data = true;
	}
	return error;
}

static int run_channels(struct job *job, struct fpx_pipe *pipe, bool is_dropped)
{
	struct fpx_channel *channel;
	int error = 0;

	TAILQ_FOREACH(channel, &pipe->channels, link)
		if (!error && channel->callbacks[job->stage])
			error = job->stage == FPX_STAGE_APP ? run_app_channel(job, channel)
			                                    : run_channel(job, channel, is_dropped);
	return error;
}

int stage_run(struct job *job, uint32_t stage)
{
	struct worker *worker = job->worker;
	struct fpx_pipeline *pipeline = worker->pipeline;
	fpx_stage_callback *run = pipeline->stages[stage].options.run;
	bool is_dropped = stage == FPX_STAGE_DRAW && worker->pipe->draw.is_dropped;
	int error = 0;

	job->stage = stage;
	if (worker->pipe)
		error = run_channels(job, worker->pipe, is_dropped);
	for (uint32_t i = 0; stage == FPX_STAGE_APP && !error && i < pipeline->pipe_count; i++)
		error = run_channels(job, pipeline->pipes[i], false);
	if (error || !run || is_dropped)
		return error;

	struct fpx_stage_call call = make_frame_call(job, get_worker_pipe(worker));
	return handle_callback_result(job, job_invoke_callback(job, run, &call), "run");
}
