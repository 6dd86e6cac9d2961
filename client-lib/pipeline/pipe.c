/* Creates pipes and their channels. */
#include "client-lib/pipeline/pipe.h"
#include "client-lib/pipeline/load.h"
#include "client-lib/pipeline/state.h"
#include "protocol/util/sized_struct.h"

#include <string.h>

#define DEFAULT_BUFFER_COUNT 3 /* one on screen, one queued, and one being drawn */
#define MAX_BUFFER_COUNT 64

void pipe_destroy_buffers(struct fpx_pipe *pipe)
{
	while (pipe->buffer_count)
		fpx_buffer_destroy(pipe->buffers[--pipe->buffer_count]);
}

static int check_new_pipe(const struct fpx_pipeline *pipeline, const struct fpx_plane *plane,
                          const struct fpx_pipe_options *options, bool has_image)
{
	if (options->flags & ~FPX_PIPE_OWN_BUFFERS)
		return fail_with(-EINVAL, "flags is %#x; expected a combination of FPX_PIPE flags",
		                 options->flags);
	if (options->buffers == 1 || options->buffers > MAX_BUFFER_COUNT)
		return fail_with(-EINVAL, "buffers is %u; expected 2 to %d", options->buffers,
		                 MAX_BUFFER_COUNT);
	if (pipeline->pipe_count == FPX_MAX_PIPES)
		return fail_with(-ENOSPC, "a pipeline has at most %d pipes", FPX_MAX_PIPES);
	if (pipeline->pipe_count && !has_image)
		return fail_with(-EINVAL, "only the first pipe may have a clock-only plane");
	for (uint32_t i = 0; i < pipeline->pipe_count; i++)
		if (pipeline->pipes[i]->plane == plane)
			return fail_with(
				-EEXIST,
				"the plane is already used by pipe %u; add a channel to that pipe",
				i);
	return 0;
}

static int create_buffers(struct fpx_pipe *pipe, uint32_t count)
{
	pipe->buffers = arena_allocate(&pipe->pipeline->arena, count * sizeof(struct fpx_buffer *));
	if (!pipe->buffers)
		return -ENOMEM;
	for (; pipe->buffer_count < count; pipe->buffer_count++) {
		int error = propagate_error(
			fpx_buffer_create(pipe->plane, NULL, &pipe->buffers[pipe->buffer_count]));

		if (error) {
			pipe_destroy_buffers(pipe);
			return error;
		}
	}
	return 0;
}

static bool are_in_same_strict_group(const struct fpx_plane *first, const struct fpx_plane *second)
{
	const char *first_group = fpx_plane_get_strict_group(first);
	const char *second_group = fpx_plane_get_strict_group(second);

	return first_group && second_group && !strcmp(first_group, second_group);
}

static void assign_group_peer(struct fpx_pipe *pipe, const char *output)
{
	for (uint32_t i = 0; i < pipe->index; i++) {
		struct fpx_pipe *earlier = pipe->pipeline->pipes[i];
		struct fpx_plane_info info = { .size = sizeof(info) };

		if (!earlier->has_image || fpx_plane_get_info(earlier->plane, &info) ||
		    !strcmp(info.output, output) ||
		    !are_in_same_strict_group(earlier->plane, pipe->plane))
			continue;
		earlier->spans_outputs = pipe->spans_outputs = true;
		pipe->group_peer = earlier;
	}
}

int fpx_pipeline_add_pipe(struct fpx_pipeline *pipeline, struct fpx_plane *plane,
                          const struct fpx_pipe_options *user_options, struct fpx_pipe **out_pipe)
{
	struct fpx_plane_info info = { .size = sizeof(info) };
	struct fpx_pipe_options options;
	int error;

	if (!pipeline || !plane)
		return fail_null_argument();
	if ((error = pipeline_check_not_started(pipeline)) ||
	    (error = read_user_struct(&options, user_options)) ||
	    (error = propagate_error(fpx_plane_get_info(plane, &info))) ||
	    (error = check_new_pipe(pipeline, plane, &options, info.buffers_needed)))
		return error;

	struct fpx_pipe *pipe = arena_allocate(&pipeline->arena, sizeof(*pipe));
	if (!pipe || !(pipe->state = arena_allocate_shared(&pipeline->arena, sizeof(*pipe->state))))
		return -ENOMEM;
	pipe->pipeline = pipeline;
	pipe->index = pipeline->pipe_count;
	pipe->plane = plane;
	pipe->has_image = info.buffers_needed;
	TAILQ_INIT(&pipe->channels);
	if (pipe->has_image && !(options.flags & FPX_PIPE_OWN_BUFFERS) &&
	    (error = create_buffers(pipe,
	                            options.buffers ? options.buffers : DEFAULT_BUFFER_COUNT)))
		return error;
	assign_group_peer(pipe, info.output);
	pipeline->pipes[pipeline->pipe_count++] = pipe;
	if (out_pipe)
		*out_pipe = pipe;
	return propagate_error(fpx_set_phase(plane, pipeline->phase & ~FPX_SPIN_DRAW));
}

int fpx_pipe_add_channel(struct fpx_pipe *pipe, const struct fpx_channel_options *user_options,
                         struct fpx_channel **out_channel)
{
	struct fpx_channel_options options;
	struct passed_data data;
	int error;

	if (!pipe)
		return fail_null_argument();
	if ((error = pipeline_check_not_started(pipe->pipeline)) ||
	    (error = read_user_struct(&options, user_options)) ||
	    (error = passed_data_create(&pipe->pipeline->arena, options.data_size, &data)))
		return error;

	struct fpx_channel *channel = arena_allocate(&pipe->pipeline->arena, sizeof(*channel));
	struct channel_state *state = arena_allocate_shared(&pipe->pipeline->arena, sizeof(*state));
	if (!channel || !state)
		return -ENOMEM;
	*channel = (struct fpx_channel){
		.pipeline = pipe->pipeline,
		.pipe_index = pipe->index,
		.index = pipe->channel_count++,
		.callbacks = { options.app, options.cull, options.lpoint, options.draw },
		.context = options.context,
		.data = data,
		.state = state,
	};
	load_init(channel);
	TAILQ_INSERT_TAIL(&pipe->channels, channel, link);
	if (out_channel)
		*out_channel = channel;
	return 0;
}
