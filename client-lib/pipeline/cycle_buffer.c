#include "client-lib/pipeline/cycle_buffer.h"
#include "client-lib/pipeline/job.h"
#include "client-lib/pipeline/state.h"

#include <string.h>

struct fpx_cycle_buffer {
	struct fpx_pipeline *pipeline;
	LIST_ENTRY(fpx_cycle_buffer) link;
	size_t size;
	char *copies;
	uint64_t *generations; /* in shared memory: the number of changes in each copy */
};

int fpx_cycle_buffer_create(struct fpx_pipeline *pipeline, size_t size,
                            struct fpx_cycle_buffer **out_buffer)
{
	char *copies = NULL;
	int error;

	if (!pipeline || !out_buffer)
		return fail_null_argument();
	if ((error = pipeline_check_not_started(pipeline)) ||
	    (error = arena_allocate_copies(&pipeline->arena, size, SLOT_COUNT, &copies)))
		return error;

	struct fpx_cycle_buffer *buffer = arena_allocate(&pipeline->arena, sizeof(*buffer));
	if (!buffer || !(buffer->generations = arena_allocate_shared(
				 &pipeline->arena, SLOT_COUNT * sizeof(uint64_t))))
		return -ENOMEM;
	buffer->pipeline = pipeline;
	buffer->size = size;
	buffer->copies = copies;
	LIST_INSERT_HEAD(&pipeline->cycle_buffers, buffer, link);
	*out_buffer = buffer;
	return 0;
}

void *fpx_cycle_buffer_data(struct fpx_cycle_buffer *buffer)
{
	return buffer ? get_copy(buffer->copies, buffer->size, get_current_slot(buffer->pipeline))
	              : NULL;
}

int fpx_cycle_buffer_changed(struct fpx_cycle_buffer *buffer)
{
	if (!buffer)
		return fail_null_argument();

	const struct job *job = get_current_job(buffer->pipeline);
	if (job && job->stage != FPX_STAGE_APP)
		return fail_with(
			-EPERM,
			"only the application can write a cycle buffer; from %s, use a flux",
			fpx_stage_name(job->stage));
	buffer->generations[get_current_slot(buffer->pipeline)]++;
	return 0;
}

void cycle_buffers_propagate(struct fpx_pipeline *pipeline, uint32_t from_slot, uint32_t to_slot)
{
	struct fpx_cycle_buffer *buffer;

	LIST_FOREACH(buffer, &pipeline->cycle_buffers, link) {
		if (buffer->generations[to_slot] == buffer->generations[from_slot])
			continue;
		memcpy(get_copy(buffer->copies, buffer->size, to_slot),
		       get_copy(buffer->copies, buffer->size, from_slot), buffer->size);
		buffer->generations[to_slot] = buffer->generations[from_slot];
	}
}

int fpx_pipeline_get_cycle_index(struct fpx_pipeline *pipeline)
{
	return pipeline ? (int)get_current_slot(pipeline) : fail_null_argument();
}
