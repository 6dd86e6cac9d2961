#include "client-lib/pipeline/error.h"

#include "client-lib/pipeline/include/framepace-pipeline.h"

const char *fpx_pipeline_last_error(void)
{
	const char *message = get_last_error()->message;

	return *message ? message : "no pipeline call has failed on this thread";
}

int propagate_error(int result)
{
	return result < 0 ? fail_with(result, "%s", fpx_last_error()) : result;
}

void shared_error_store(struct shared_error *shared, int code)
{
	if (shared->code)
		return;
	shared->error = *get_last_error();
	shared->code = code;
}

int shared_error_load(const struct shared_error *shared)
{
	int code = shared->code;

	if (code)
		*get_last_error() = shared->error;
	return code;
}
