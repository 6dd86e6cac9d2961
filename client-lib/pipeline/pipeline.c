/* Creates, configures, starts and destroys a pipeline. */
#include "client-lib/pipeline/heartbeat.h"
#include "client-lib/pipeline/layout.h"
#include "client-lib/pipeline/pipe.h"
#include "client-lib/pipeline/stage.h"
#include "client-lib/pipeline/state.h"
#include "client-lib/pipeline/supervisor.h"
#include "protocol/util/robust_mutex.h"
#include "protocol/util/sized_struct.h"

#include <stdlib.h>

#define FRAME_STAGE_TIMEOUT_NS (5 * SECOND)
#define BACKGROUND_TIMEOUT_NS (60 * SECOND)

static int init_pipeline(struct fpx_pipeline *pipeline, const char *layout)
{
	const struct fpx_flux_options flux_options = { .size = sizeof(flux_options),
		                                       .flags = FPX_FLUX_PUSH };
	int error = layout_parse(pipeline, layout);

	if (error)
		return error;
	pipeline->state = arena_allocate_shared(&pipeline->arena, sizeof(*pipeline->state));
	if (!pipeline->state)
		return -ENOMEM;
	robust_mutex_init(&pipeline->state->lock);
	pipeline->state->slots[0].number = 1;
	for (uint32_t stage = 0; !error && stage < STAGE_COUNT; stage++)
		error = fpx_pipeline_set_stage(pipeline, stage, NULL);
	return error ? error
	             : fpx_flux_create(pipeline, sizeof(int64_t), &flux_options,
	                               &pipeline->time_flux);
}

int fpx_pipeline_create(const struct fpx_pipeline_options *user_options,
                        struct fpx_pipeline **out_pipeline)
{
	struct fpx_pipeline_options options;
	int error = read_user_struct(&options, user_options);

	if (!out_pipeline)
		return fail_null_argument();
	*out_pipeline = NULL;
	if (error)
		return error;

	struct fpx_pipeline *pipeline = calloc(1, sizeof(*pipeline));
	if (!pipeline)
		return fail_with(-ENOMEM, "cannot allocate memory for a pipeline");
	pipeline->ref_count = 1;
	pipeline->phase = FPX_PHASE_FREE_RUN;
	TAILQ_INIT(&pipeline->workers);
	if ((error = init_pipeline(pipeline, options.layout)))
		pipeline_unref(pipeline);
	else
		*out_pipeline = pipeline;
	return error;
}

void fpx_pipeline_destroy(struct fpx_pipeline *pipeline)
{
	struct worker *worker;

	if (!pipeline)
		return;
	pipeline_stop(pipeline);
	if (pipeline->has_supervisor)
		pthread_join(pipeline->supervisor, NULL);
	TAILQ_FOREACH(worker, &pipeline->workers, link)
		if (worker->mode == EXECUTION_INLINE)
			stages_clean_up(worker);
	/*
	 * A timed-out thread that holds a reference may still be drawing. In that case the buffers
	 * are freed with their plane.
	 */
	for (uint32_t i = 0; pipeline->ref_count == 1 && i < pipeline->pipe_count; i++)
		pipe_destroy_buffers(pipeline->pipes[i]);
	pipeline_unref(pipeline);
}

int fpx_pipeline_set_stage(struct fpx_pipeline *pipeline, enum fpx_stage stage_index,
                           const struct fpx_stage_options *user_options)
{
	struct fpx_stage_options options;
	int error;

	if (!pipeline)
		return fail_null_argument();
	if ((error = pipeline_check_not_started(pipeline)) ||
	    (error = read_user_struct(&options, user_options)))
		return error;
	if ((unsigned)stage_index >= STAGE_COUNT)
		return fail_with(-EINVAL, "stage is %u; expected an FPX_STAGE value",
		                 (unsigned)stage_index);

	struct stage *stage = &pipeline->stages[stage_index];
	bool is_background = stage_index >= FPX_STAGE_ISECT;

	if (options.data_size && !is_background)
		return fail_with(
			-EINVAL,
			"data_size is %zu; expected 0 for %s, which gets its data from channels",
			options.data_size, fpx_stage_name(stage_index));
	if (!options.timeout_ns)
		options.timeout_ns = is_background ? BACKGROUND_TIMEOUT_NS : FRAME_STAGE_TIMEOUT_NS;
	if (options.timeout_ns < MIN_STAGE_TIMEOUT_NS)
		return fail_with(-EINVAL, "timeout_ns is %lld; expected at least %d ms",
		                 (long long)options.timeout_ns,
		                 (int)(MIN_STAGE_TIMEOUT_NS / MILLISECOND));
	if (options.data_size && !(stage->is_pass_requested = arena_allocate_shared(
					   &pipeline->arena, sizeof(*stage->is_pass_requested))))
		return -ENOMEM;
	if (!(error = passed_data_create(&pipeline->arena, options.data_size, &stage->data)))
		stage->options = options;
	return error;
}

static bool workers_are_ready(const struct fpx_pipeline *pipeline)
{
	const struct worker *worker;

	TAILQ_FOREACH(worker, &pipeline->workers, link)
		if (worker->mode != EXECUTION_INLINE && worker->state->status != WORKER_READY)
			return false;
	return true;
}

int fpx_pipeline_start(struct fpx_pipeline *pipeline)
{
	struct worker *worker;
	cpu_set_t cpus;
	int error;

	if (!pipeline)
		return fail_null_argument();
	if ((error = pipeline_check_not_started(pipeline)))
		return error;
	if (!pipeline->pipe_count)
		return fail_with(-EINVAL,
		                 "a pipeline needs a pipe as its clock; call "
		                 "fpx_pipeline_add_pipe(), which also accepts a clock-only plane");
	pipeline->has_started = true;
	pipeline->has_one_cpu = !sched_getaffinity(0, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) == 1;
	for (uint32_t i = 0; i < pipeline->pipe_count; i++)
		fpx_set_video_clock(pipeline->pipes[i]->plane, 0);
	if ((error = layout_create_workers(pipeline)) ||
	    (!workers_are_ready(pipeline) && (error = supervisor_start(pipeline)))) {
		pipeline_fail(pipeline, &pipeline->state->supervisor_error, error);
		return error;
	}

	/*
	 * Inline stages are initialized after the fork, so that no process inherits their
	 * resources.
	 */
	error = pipeline_wait_until(pipeline, workers_are_ready);
	TAILQ_FOREACH(worker, &pipeline->workers, link)
		if (!error && worker->mode == EXECUTION_INLINE)
			error = stages_init(worker);
	return pipeline_check_failure(pipeline);
}
