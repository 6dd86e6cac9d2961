/* Adds the client's GPU times and spans to a frame's statistics, and to the daemon's trace. */
#include "client-lib/api/arguments.h"
#include "client-lib/state/tokens.h"

#include <inttypes.h>
#include <string.h>

static int check_arguments(const struct fpx_plane *plane, uint64_t token, int64_t begin_ns,
                           int64_t end_ns)
{
	if (begin_ns <= 0 || end_ns < begin_ns)
		return fail_with(-EINVAL,
		                 "invalid time range: begin_ns=%" PRId64
		                 " must be positive and end_ns=%" PRId64
		                 " must not be less than begin_ns",
		                 begin_ns, end_ns);

	int error = token_check_issued(plane, token);

	if (!error && token_get_state(plane, token)->start.token != token)
		return fail_token_too_old(token);
	return error;
}

/* Returns the token's trace data, which the first call clears. */
static struct trace_data *open_trace_data(struct fpx_plane *plane, uint64_t token)
{
	struct token_state *state = token_get_state(plane, token);
	struct trace_data *trace_data = &plane->state->frames.trace_data[token % FRAME_HISTORY];

	if (!state->has_trace_data)
		*trace_data = (struct trace_data){ .token = token };
	state->has_trace_data = true;
	return trace_data;
}

static void publish_trace_data(struct fpx_plane *plane, const struct trace_data *trace_data)
{
	struct request_page *request = plane->connection.request;
	struct trace_data_slot *slot = &request->trace_data[trace_data->token % TRACE_DATA_SLOTS];

	if (slot->value.token > trace_data->token)
		return;
	seqlock_write_bytes(&slot->sequence, request->trace_data_write_count + 1, slot->words,
	                    trace_data,
	                    offsetof(struct trace_data, spans) +
	                            trace_data->span_count * sizeof(struct fpx_span));
	request->trace_data_write_count++;
}

int fpx_set_gpu_times(struct fpx_plane *plane, uint64_t token, int64_t begin_ns, int64_t end_ns)
{
	if (!plane)
		return fail_null("plane");
	plane_lock(plane);

	int error = check_arguments(plane, token, begin_ns, end_ns);

	if (!error) {
		struct trace_data *trace_data = open_trace_data(plane, token);

		trace_data->gpu_begin_ns = begin_ns;
		trace_data->gpu_end_ns = end_ns;
		publish_trace_data(plane, trace_data);
	}
	plane_unlock(plane);
	return error;
}

static int add_span(struct fpx_plane *plane, uint64_t token, const struct fpx_span *span)
{
	struct trace_data *trace_data = open_trace_data(plane, token);

	if (trace_data->span_count == FPX_MAX_SPANS)
		return fail_with(-ENOSPC,
		                 "token %" PRIu64
		                 " cannot have another span; a frame has at most %d spans",
		                 token, FPX_MAX_SPANS);
	trace_data->spans[trace_data->span_count++] = *span;
	publish_trace_data(plane, trace_data);
	return 0;
}

int fpx_mark_span(struct fpx_plane *plane, uint64_t token, const char *name, int64_t begin_ns,
                  int64_t end_ns)
{
	struct fpx_span span = { .begin_ns = begin_ns, .end_ns = end_ns };

	if (!plane || !name)
		return fail_null(plane ? "name" : "plane");
	if (strlen(name) >= sizeof(span.name))
		return fail_with(-EINVAL, "name has %zu bytes; a span's name has at most %zu bytes",
		                 strlen(name), sizeof(span.name) - 1);
	memcpy(span.name, name, strlen(name) + 1);
	plane_lock(plane);

	int error = check_arguments(plane, token, begin_ns, end_ns);

	if (!error)
		error = add_span(plane, token, &span);
	plane_unlock(plane);
	return error;
}
