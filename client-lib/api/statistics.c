/* A frame's statistics: the daemon's record, and the client's own trace data. */
#include "client-lib/api/arguments.h"
#include "client-lib/poll/poll_fd.h"
#include "client-lib/state/sleep.h"
#include "client-lib/state/tokens.h"
#include "client-lib/transport/os.h"

#include <inttypes.h>
#include <string.h>

static void fill_frame_statistics(const struct fpx_plane *plane, const struct frame_record *record,
                                  struct fpx_frame_statistics *statistics)
{
	const struct client_timestamps *timestamps = &record->timestamps;
	const struct frame_plan *plan = &timestamps->start.plan;
	const struct frame_outcome *outcome = &record->outcome;

	*statistics = (struct fpx_frame_statistics){
		.flags = (plan->flags & PLAN_PUBLIC_FLAGS) | outcome->flags,
		.token = timestamps->start.token,
		.result = outcome->result,
		.reason = outcome->reason,
		.miss_cause = outcome->miss_cause,
		.placement = outcome->placement,
		.time_source = outcome->time_source,
		.percent_scanned = outcome->percent_scanned,
		.period = plan->period,
		.offset_us = plan->offset_us,
		.interval_ns = plan->interval_ns,
		.target_refresh = plane_to_api_refresh(plane, plan->refresh),
		.flip_refresh = outcome->flip_refresh
		                        ? plane_to_api_refresh(plane, outcome->flip_refresh)
		                        : 0,
		.crtc_sequence = outcome->crtc_sequence,
		.input_ns = timestamps->input_ns,
		.wait_call_ns = timestamps->start.wait_call_ns,
		.origin_ns = plan->origin_ns,
		.wait_return_ns = timestamps->start.wait_return_ns,
		.buffer_wait_ns = timestamps->buffer_wait_ns,
		.gpu_busy_ns = -1,
		.present_ns = timestamps->present_ns,
		.fence_ns = outcome->fence_ns,
		.ready_ns = outcome->ready_ns,
		.deadline_ns = plan->deadline_ns,
		.margin_ns = record_get_margin_ns(record),
		.latch_ns = outcome->latch_ns,
		.display_ns = plan->display_ns,
		.vblank_ns = outcome->vblank_ns,
		.flip_ns = outcome->flip_ns,
		.frame_number = plan->frame_number,
	};
	memcpy(statistics->holder, outcome->blocking_plane, sizeof(statistics->holder));
}

static void add_trace_data(const struct fpx_plane *plane, struct fpx_frame_statistics *statistics)
{
	const struct token_state *state = token_get_state(plane, statistics->token);
	const struct trace_data *trace_data =
		&plane->state->frames.trace_data[statistics->token % FRAME_HISTORY];

	if (state->start.token != statistics->token || !state->has_trace_data)
		return;
	statistics->gpu_begin_ns = trace_data->gpu_begin_ns;
	statistics->gpu_end_ns = trace_data->gpu_end_ns;
	if (trace_data->gpu_end_ns)
		statistics->gpu_busy_ns = trace_data->gpu_end_ns - trace_data->gpu_begin_ns;
	statistics->span_count = trace_data->span_count;
	memcpy(statistics->spans, trace_data->spans,
	       trace_data->span_count * sizeof(struct fpx_span));
}

static int wait_for_record(struct fpx_plane *plane, uint64_t token, int64_t deadline_ns,
                           struct frame_record *record)
{
	uint32_t sequence;
	int error;

	do {
		sequence = plane->connection.status->result_sequence;
		error = token_get_result(plane, token, record);
	} while (error == -EAGAIN &&
	         !(error = sleep_until_result(plane, sequence, os_get_time_ns(), deadline_ns,
	                                      "the frame's result")));
	poll_fd_finish_condition_wait(plane, POLL_CONDITION_RESULT, error, sequence);
	return error;
}

int fpx_get_frame_statistics(struct fpx_plane *plane, uint64_t token, int64_t timeout_ns,
                             struct fpx_frame_statistics *user_statistics)
{
	struct fpx_frame_statistics statistics;
	struct frame_record record;
	int64_t deadline_ns = 0;

	if (!plane || !user_statistics)
		return fail_null(plane ? "statistics" : "plane");
	if (check_user_struct(user_statistics) ||
	    deadline_from_timeout(timeout_ns, os_get_time_ns(), &deadline_ns))
		return -EINVAL;
	plane_lock(plane);

	int error = token_check_issued(plane, token);
	if (!error && !(error = wait_for_record(plane, token, deadline_ns, &record))) {
		fill_frame_statistics(plane, &record, &statistics);
		add_trace_data(plane, &statistics);
	}
	plane_unlock(plane);
	if (error)
		return error;

	write_user_struct(user_statistics, &statistics);
	if (plane->options.flags & FPX_PLANE_STRICT_TIME && statistics.flip_ns &&
	    statistics.time_source != FPX_TIME_HARDWARE &&
	    statistics.time_source != FPX_TIME_VIRTUAL)
		return fail_with(-EIO,
		                 "the flip of token %" PRIu64
		                 " has no true timestamp: its time_source is \"%s\"",
		                 token, fpx_time_source_name(statistics.time_source));
	return 0;
}
