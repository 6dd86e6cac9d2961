/* A write to a member flux goes from BUFFER_HELD to BUFFER_READY to BUFFER_COMPLETE. */
#include "client-lib/pipeline/sync_group.h"
#include "client-lib/pipeline/flux.h"
#include "client-lib/pipeline/state.h"

/* Requires the pipeline's lock. */
static void mark_group_ready(struct fpx_sync_group *group)
{
	struct fpx_flux *flux;

	TAILQ_FOREACH(flux, &group->members, group_link) {
		struct flux_buffer *held = flux_find_buffer(flux, BUFFER_HELD);

		if (held)
			flux_replace_buffer(flux, held, BUFFER_READY);
	}
	group->state->is_ready = true;
}

int fpx_sync_group_create(struct fpx_pipeline *pipeline, struct fpx_sync_group **out_group)
{
	int error =
		pipeline && out_group ? pipeline_check_not_started(pipeline) : fail_null_argument();

	if (error)
		return error;

	struct fpx_sync_group *group = arena_allocate(&pipeline->arena, sizeof(*group));
	if (!group ||
	    !(group->state = arena_allocate_shared(&pipeline->arena, sizeof(*group->state))))
		return -ENOMEM;
	group->pipeline = pipeline;
	TAILQ_INIT(&group->members);
	LIST_INSERT_HEAD(&pipeline->groups, group, link);
	*out_group = group;
	return 0;
}

int fpx_sync_group_ready(struct fpx_sync_group *group)
{
	if (!group)
		return fail_null_argument();
	pipeline_lock(group->pipeline);
	mark_group_ready(group);
	pipeline_unlock(group->pipeline);
	return 0;
}

int fpx_sync_group_enable(struct fpx_sync_group *group, int enable)
{
	if (!group)
		return fail_null_argument();
	pipeline_lock(group->pipeline);
	group->state->is_disabled = !enable;
	if (!enable)
		mark_group_ready(group);
	pipeline_unlock(group->pipeline);
	return 0;
}

static int complete_group(struct fpx_sync_group *group)
{
	struct fpx_flux *flux;
	int error = 0;

	pipeline_lock(group->pipeline);
	group->state->is_ready = false;
	TAILQ_FOREACH(flux, &group->members, group_link) {
		struct flux_buffer *ready = flux_find_buffer(flux, BUFFER_READY);

		flux->was_completed = ready;
		if (ready)
			flux_complete_buffer(flux, ready);
	}
	pipeline_unlock(group->pipeline);

	TAILQ_FOREACH(flux, &group->members, group_link)
		if (!error && flux->was_completed && flux->state->is_push_mode)
			error = fpx_flux_run_dependants(flux);
	return error;
}

int sync_groups_complete(struct fpx_pipeline *pipeline)
{
	struct fpx_sync_group *group;
	int error = 0;

	LIST_FOREACH(group, &pipeline->groups, link)
		if (!error && group->state->is_ready)
			error = complete_group(group);
	return error;
}
