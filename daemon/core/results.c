#include "daemon/core/results.h"

#include "daemon/core/records.h"
#include "daemon/core/swap_group.h"
#include "daemon/core/timing.h"
#include "protocol/timing/schedule.h"

void frame_unref(const struct scheduler *scheduler, struct frame *frame)
{
	struct plane *plane = frame->plane;
	struct buffer *buffer = frame->layer.buffer;

	if (--frame->ref_count)
		return;
	if (frame->entry.buffer_slot < MAX_BUFFERS)
		plane->config.status->releases[frame->entry.buffer_slot]++;
	if (buffer && !--buffer->ref_count && buffer->removed)
		scheduler->ops->release_buffer(scheduler->user_data, plane, buffer);
	frame->state = FRAME_FREE;
	STAILQ_INSERT_HEAD(&plane->queue.free_frames, frame, link);
	plane->needs_notify = true;
}

void retire_current_frame(const struct scheduler *scheduler, struct plane *plane)
{
	if (!plane->current_frame)
		return;
	plane->current_frame->state = FRAME_RETIRED;
	frame_unref(scheduler, plane->current_frame);
	plane->current_frame = NULL;
}

/* Returns the first of the client's delays that is at least late_ns by itself. */
static uint32_t classify_client_miss(const struct frame *frame, int64_t late_ns)
{
	const struct client_timestamps *timestamps = &frame->entry.timestamps;

	if (timestamps->buffer_wait_ns >= late_ns)
		return FPX_MISS_NO_BUFFER;
	if (timestamps->start.wait_return_ns - timestamps->start.plan.origin_ns >= late_ns)
		return FPX_MISS_WOKE_LATE;
	return timestamps->present_ns > timestamps->start.plan.deadline_ns ? FPX_MISS_CLIENT_CPU
	                                                                   : FPX_MISS_FENCE;
}

static uint32_t get_miss_cause(const struct scheduler *scheduler, const struct frame *frame,
                               int64_t now_ns)
{
	const struct commit_failures *failures = &scheduler->failures;
	const struct frame_outcome *outcome = &frame->outcome;
	int64_t target = frame_get_target(frame);
	int64_t ready_ns = outcome->ready_ns ? outcome->ready_ns : now_ns;
	int64_t late_ns = ready_ns - frame_get_plan(frame)->deadline_ns;

	if (!scheduler->backend.is_enabled || outcome->reason == FPX_REASON_OUTPUT_OFF ||
	    outcome->reason == FPX_REASON_INVALID)
		return FPX_MISS_NONE;
	if (late_ns > 0) {
		uint32_t cause = classify_client_miss(frame, late_ns);
		bool was_flip_delayed =
			scheduler_get_vblank_time(scheduler, failures->last_missed_refresh) >=
			frame_get_plan(frame)->origin_ns - scheduler_get_refresh_ns(scheduler);

		return cause == FPX_MISS_NO_BUFFER && was_flip_delayed ? failures->miss_cause
		                                                       : cause;
	}
	if (outcome->flip_refresh <= target)
		return FPX_MISS_NONE;
	if (frame->delay_cause)
		return frame->delay_cause;
	if (target >= failures->first_missed_refresh && target <= failures->last_missed_refresh)
		return failures->miss_cause;
	/* In a phase that shows every frame, a late frame delays those queued after it. */
	if (phase_shows_every_frame(frame_get_phase(frame)) &&
	    frame->plane->history.last_miss_cause)
		return frame->plane->history.last_miss_cause;
	return FPX_MISS_DAEMON;
}

static uint32_t get_result_flags(const struct scheduler *scheduler, const struct frame *frame)
{
	const struct client_timestamps *timestamps = &frame->entry.timestamps;
	const struct frame_outcome *outcome = &frame->outcome;
	uint32_t threshold = frame->entry.tearing_threshold;
	uint32_t flags = 0;

	if (outcome->result == FPX_FRAME_LATE && threshold &&
	    get_percent_scanned(scheduler, outcome->flip_refresh - 1, outcome->ready_ns) <=
	            threshold)
		flags |= FPX_FRAME_TEARING_UNAVAILABLE;
	if (timestamps->buffer_wait_ns > 0 && !phase_shows_every_frame(frame_get_phase(frame)) &&
	    frame->plane->shared.buffer_count <
	            get_required_buffer_count(timestamps->start.plan.period))
		flags |= FPX_FRAME_CHAIN_TOO_SHORT;
	return flags;
}

static void complete_frame(struct scheduler *scheduler, struct frame *frame, int64_t now_ns)
{
	struct plane *plane = frame->plane;
	struct frame_outcome *outcome = &frame->outcome;

	if (frame->is_internal)
		return;
	if (frame->fence >= 0)
		scheduler->ops->close_fence(scheduler->user_data, frame->fence);
	if (frame_is_discarded(frame))
		outcome->result = FPX_FRAME_NOT_SHOWN;
	outcome->miss_cause = plane->history.last_miss_cause =
		get_miss_cause(scheduler, frame, now_ns);
	outcome->flags = get_result_flags(scheduler, frame);
	if (plane->config.group_output && outcome->flip_ns)
		swap_group_record_flip(scheduler, plane->config.group_output, frame);
	if (!outcome->flip_ns)
		outcome->flip_refresh = 0;

	records_add_frame(scheduler, frame);
	plane->config.status->completed_present_count++;
	plane->needs_notify = true;
	if (outcome->reason == FPX_REASON_INVALID)
		return;

	struct schedule_request request = plane_read_schedule_request(plane);

	pacing_observe_frame(plane->pacing, frame, plane->config.request, &request,
	                     scheduler_get_refresh_ns(scheduler));
}

void complete_unshown_frames(struct scheduler *scheduler, int64_t now_ns)
{
	struct frame *frame;

	while ((frame = STAILQ_FIRST(&scheduler->unshown_frames))) {
		STAILQ_REMOVE_HEAD(&scheduler->unshown_frames, link);
		frame->outcome.result = FPX_FRAME_REPLACED;
		complete_frame(scheduler, frame, now_ns);
		frame_unref(scheduler, frame);
	}
}

static void set_flip_result(const struct scheduler *scheduler, struct frame *frame,
                            const struct frame_outcome *flip)
{
	struct frame_outcome *outcome = &frame->outcome;

	outcome->placement = frame->plane->shared.placement;
	if (!scheduler->backend.is_enabled)
		frame_mark_discarded(frame, FPX_REASON_OUTPUT_OFF);
	if (frame->plane->lifecycle.is_replaced)
		frame_mark_discarded(frame, FPX_REASON_TAKEN_OVER);
	if (flip->reason != FPX_REASON_NONE)
		frame_mark_discarded(frame, flip->reason);
	if (frame_is_discarded(frame))
		return;

	outcome->vblank_ns = flip->vblank_ns;
	outcome->flip_ns = flip->flip_ns;
	outcome->flip_refresh = flip->flip_refresh;
	outcome->time_source = flip->time_source;
	outcome->percent_scanned = flip->percent_scanned;
	outcome->crtc_sequence = flip->crtc_sequence;
	if (flip->result == FPX_FRAME_TORN)
		outcome->result = FPX_FRAME_TORN;
	else
		outcome->result = flip->flip_refresh > frame_get_target(frame) ? FPX_FRAME_LATE
		                                                               : FPX_FRAME_SHOWN;
}

void complete_commit(struct scheduler *scheduler, struct pending_commit *commit,
                     const struct frame_outcome *flip, int64_t now_ns)
{
	complete_unshown_frames(scheduler, now_ns);
	for_each_plane(plane, &scheduler->planes) {
		struct frame *frame = get_selected_frame(commit, plane);

		plane->shared.placement = get_placement(&scheduler->committed.allocation, plane);
		if (!frame)
			continue;
		commit->planes[plane->config.index].frame = NULL;
		set_flip_result(scheduler, frame, flip);
		retire_current_frame(scheduler, plane);
		complete_frame(scheduler, frame, now_ns);
		if (!frame_is_discarded(frame) && !frame->is_internal)
			status_page_add_flip(plane->config.status,
			                     frame->entry.timestamps.start.token);
		frame->state = FRAME_ON_SCREEN;
		plane->current_frame = frame;
	}
	commit->state = COMMIT_STATE_EMPTY;
}
