/* The public calls for the passed data of ISECT and DBASE. */
#include "client-lib/pipeline/job.h"
#include "client-lib/pipeline/state.h"

void *fpx_pipeline_stage_data(struct fpx_pipeline *pipeline, enum fpx_stage stage)
{
	if (!pipeline || (unsigned)stage >= STAGE_COUNT)
		return NULL;
	return passed_data_get_copy(&pipeline->stages[stage].data, FPX_STAGE_APP);
}

int fpx_pipeline_pass_stage_data(struct fpx_pipeline *pipeline, enum fpx_stage stage)
{
	if (!pipeline)
		return fail_null_argument();
	if (!fpx_pipeline_stage_data(pipeline, stage))
		return fail_with(-EINVAL,
		                 "%s has no data to pass; give ISECT or DBASE a data_size with "
		                 "fpx_pipeline_set_stage()",
		                 fpx_stage_name(stage));

	const struct job *job = get_current_job(pipeline);
	if (job && job->stage != FPX_STAGE_APP)
		return fail_with(-EPERM,
		                 "only the application can pass data to %s; from %s, use a flux",
		                 fpx_stage_name(stage), fpx_stage_name(job->stage));
	*pipeline->stages[stage].is_pass_requested = true;
	return 0;
}
