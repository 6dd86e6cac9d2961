#include "client-lib/pipeline/layout.h"
#include "client-lib/pipeline/pipe.h"
#include "client-lib/pipeline/state.h"

#include <string.h>

#define SEPARATORS ", \t\r\n"
#define EXECUTION_MODE_COUNT (EXECUTION_PROCESS + 1)

static const char *const mode_names[EXECUTION_MODE_COUNT] = { "inline", "thread", "process" };

/*
 * Returns the index in `names` of the word at *text, or -1. On a match, advances *text past the
 * word and any whitespace after it.
 */
static int parse_name(const char **text, const char *const *names, int count)
{
	size_t length = strcspn(*text, "=" SEPARATORS);

	for (int i = 0; i < count; i++) {
		if (strlen(names[i]) == length && !strncasecmp(*text, names[i], length)) {
			*text += length + strspn(*text + length, " \t");
			return i;
		}
	}
	return -1;
}

int layout_parse(struct fpx_pipeline *pipeline, const char *layout)
{
	bool is_assigned[STAGE_COUNT] = { false };
	int entry = 1;

	for (const char *text = layout ? layout : ""; *(text += strspn(text, SEPARATORS));
	     entry++) {
		int stage = parse_name(&text, stage_names, STAGE_COUNT);
		int mode = -1;

		if (stage < 0)
			return fail_with(
				-EINVAL,
				"entry %d of the layout must begin with app, cull, lpoint, "
				"draw, isect or dbase, as in \"cull=thread,draw=process\"",
				entry);
		if (*text == '=') {
			text += 1 + strspn(text + 1, " \t");
			mode = parse_name(&text, mode_names, EXECUTION_MODE_COUNT);
		}
		if (mode < 0)
			return fail_with(
				-EINVAL,
				"in the layout, %s must be followed by =inline, =thread or "
				"=process",
				stage_names[stage]);
		if (is_assigned[stage])
			return fail_with(-EINVAL, "the layout names %s twice", stage_names[stage]);
		is_assigned[stage] = true;
		pipeline->stages[stage].mode = mode;
	}
	return 0;
}

static struct worker *add_worker(struct fpx_pipeline *pipeline, struct fpx_pipe *pipe,
                                 uint32_t first_stage, enum execution_mode mode)
{
	struct worker *worker = arena_allocate(&pipeline->arena, sizeof(*worker));
	struct worker_state *state = arena_allocate_shared(&pipeline->arena, sizeof(*state));

	if (!worker || !state)
		return NULL;
	*worker = (struct worker){ .pipeline = pipeline,
		                   .pipe = pipe,
		                   .first_stage = first_stage,
		                   .end_stage = first_stage,
		                   .initialized_end_stage = first_stage,
		                   .mode = mode,
		                   .state = state };
	state->stage = first_stage;
	TAILQ_INSERT_TAIL(&pipeline->workers, worker, link);
	return worker;
}

static int add_chain(struct fpx_pipeline *pipeline, struct fpx_pipe *pipe)
{
	struct worker *last_worker = pipe->first_worker =
		add_worker(pipeline, pipe, FPX_STAGE_CULL, EXECUTION_INLINE);

	pipeline->handoff_count = 0;
	for (uint32_t stage = FPX_STAGE_CULL; last_worker && stage <= FPX_STAGE_DRAW; stage++) {
		enum execution_mode mode = pipeline->stages[stage].mode;

		if (mode != EXECUTION_INLINE) {
			last_worker->next = add_worker(pipeline, pipe, stage, mode);
			last_worker = last_worker->next;
			pipeline->handoff_count++;
		}
		if (last_worker)
			last_worker->end_stage = stage + 1;
	}
	return last_worker ? 0 : -ENOMEM;
}

static int add_standalone_worker(struct fpx_pipeline *pipeline, uint32_t index)
{
	struct stage *stage = &pipeline->stages[index];

	if (index != FPX_STAGE_APP && !stage->options.run && !stage->options.init)
		return 0;
	stage->worker = add_worker(pipeline, NULL, index, stage->mode);
	if (!stage->worker)
		return -ENOMEM;
	stage->worker->end_stage = index + 1;
	return 0;
}

int layout_create_workers(struct fpx_pipeline *pipeline)
{
	int error = add_standalone_worker(pipeline, FPX_STAGE_APP);

	for (uint32_t i = 0; !error && i < pipeline->pipe_count; i++)
		error = add_chain(pipeline, pipeline->pipes[i]);
	for (uint32_t stage = FPX_STAGE_ISECT; !error && stage < STAGE_COUNT; stage++)
		error = add_standalone_worker(pipeline, stage);
	return error;
}
