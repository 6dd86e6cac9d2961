/* The pipeline's frame rate and phase, which are stored in the first pipe's plane. */
#include "client-lib/pipeline/pipe.h"
#include "client-lib/pipeline/state.h"

#define NO_RATE (-1.0)

double fpx_pipeline_get_frame_rate(struct fpx_pipeline *pipeline)
{
	if (!pipeline || !pipeline->pipe_count)
		return fail_with(NO_RATE, "a pipeline has no frame rate until it has a pipe");
	return fpx_get_frame_rate(pipeline->pipes[0]->plane);
}

double fpx_pipeline_set_frame_rate(struct fpx_pipeline *pipeline, double hertz)
{
	if (fpx_pipeline_get_frame_rate(pipeline) < 0 ||
	    propagate_error(fpx_set_frame_rate(pipeline->pipes[0]->plane, hertz)) < 0)
		return NO_RATE;
	return fpx_pipeline_get_frame_rate(pipeline);
}

int fpx_pipeline_set_phase(struct fpx_pipeline *pipeline, uint32_t phase)
{
	uint32_t plane_phase = phase & ~FPX_SPIN_DRAW;
	int error = 0;

	if (!pipeline)
		return fail_null_argument();
	if (plane_phase > FPX_PHASE_LIMIT)
		return fail_with(
			-EINVAL,
			"phase is %#x; expected an FPX_PHASE value, optionally with FPX_SPIN_DRAW",
			phase);
	pipeline->phase = phase;
	for (uint32_t i = 0; !error && i < pipeline->pipe_count; i++)
		error = propagate_error(fpx_set_phase(pipeline->pipes[i]->plane, plane_phase));
	return error;
}

int fpx_pipeline_get_phase(struct fpx_pipeline *pipeline)
{
	struct fpx_plane_info info = { .size = sizeof(info) };

	if (!pipeline)
		return fail_null_argument();
	if (!pipeline->pipe_count)
		return (int)pipeline->phase;

	int error = propagate_error(fpx_plane_get_info(pipeline->pipes[0]->plane, &info));
	return error ? error : (int)(info.phase | (pipeline->phase & FPX_SPIN_DRAW));
}
