/*
 * The DRAW stage: the wait for a frame boundary, the buffer, the present, and FPX_SPIN_DRAW.
 *
 * A present invalidates every older token. A redraw needs a new token, so it invalidates the tokens
 * of the frames upstream. Each of those then needs a replacement token, which invalidates the ones
 * behind it. Once the redraws stop, fpx_pipeline_sync() ends this by draining the chain.
 */
#include "client-lib/pipeline/draw.h"
#include "client-lib/pipeline/heartbeat.h"
#include "client-lib/pipeline/pipe.h"
#include "client-lib/pipeline/stage.h"
#include "client-lib/pipeline/state.h"

/*
 * The fraction of a refresh that is added to a target time to absorb jitter between genlocked
 * outputs. libframepace rounds the sum to the nearest refresh.
 */
#define TARGET_BIAS 0.35

static const struct slot *get_job_slot(const struct job *job)
{
	return &job->worker->pipeline->state->slots[job->slot];
}

static bool is_lock_phase(const struct slot *slot)
{
	return (slot->phase & ~FPX_SPIN_DRAW) == FPX_PHASE_LOCK;
}

/* Returns the smallest from_ns + n * step_ns, for n >= 0, that is not less than min_ns. */
static int64_t align_up_ns(int64_t from_ns, int64_t step_ns, int64_t min_ns)
{
	return from_ns + max64(min_ns - from_ns + step_ns - 1, 0) / step_ns * step_ns;
}

/* Returns the first pipe's frame, which follows the schedule. Other pipes use timed frames. */
static const struct fpx_frame *get_primary_frame(const struct fpx_pipeline *pipeline, uint32_t slot)
{
	return &pipeline->pipes[0]->state->slots[slot].frame;
}

/* Begins a timed frame for the refresh of `plane` at or just after display_ns. */
static int begin_frame_at(struct fpx_plane *plane, int64_t display_ns, struct fpx_frame *frame)
{
	struct fpx_plane_info info = { .size = sizeof(info) };
	struct fpx_frame_target target = { .size = sizeof(target) };
	int error = fpx_plane_get_info(plane, &info);

	target.time_ns = display_ns + (int64_t)(TARGET_BIAS * (double)info.refresh_ns);
	frame->size = sizeof(*frame);
	return propagate_error(error ? error : fpx_begin_timed_frame(plane, &target, frame));
}

int begin_secondary_frame(struct fpx_pipe *pipe, uint32_t slot)
{
	struct fpx_frame *frame = &pipe->state->slots[slot].frame;
	struct fpx_frame_target target = { .size = sizeof(target) };

	if (!pipe->group_peer)
		return begin_frame_at(pipe->plane,
		                      get_primary_frame(pipe->pipeline, slot)->display_ns, frame);
	target.frame_number = pipe->group_peer->state->slots[slot].frame.frame_number;
	frame->size = sizeof(*frame);
	return propagate_error(fpx_begin_timed_frame(pipe->plane, &target, frame));
}

static void drop_frame(struct fpx_pipe *pipe, int error)
{
	pipe->draw.is_dropped = true;
	shared_error_store(&pipe->state->frame_error, error);
}

/* Gets a new token for the first frame boundary whose deadline is not before ready_ns. */
static void replace_token(const struct job *job, int64_t ready_ns)
{
	struct fpx_pipe *pipe = job->worker->pipe;
	const struct fpx_frame *primary = get_primary_frame(pipe->pipeline, job->slot);
	const struct fpx_frame *original = &pipe->state->slots[job->slot].frame;
	int64_t min_ns = ready_ns + original->display_ns - original->deadline_ns;
	bool is_redraw = job->flags & FPX_CALL_REDRAW;

	/* A redraw must follow the last present. A new frame may target the same refresh. */
	min_ns = max64(min_ns, pipe->draw.last_display_ns +
	                               (is_redraw ? 1 : -1) * primary->interval_ns / 2);
	if (!is_redraw)
		pipe->state->is_replacing_tokens = true;

	int error = begin_frame_at(pipe->plane,
	                           align_up_ns(primary->display_ns, primary->interval_ns, min_ns),
	                           &pipe->draw.frame);
	if (error)
		drop_frame(pipe, error);
}

static int wait_for_frame_boundary(const struct job *job)
{
	struct worker *worker = job->worker;
	const struct fpx_frame *primary = get_primary_frame(worker->pipeline, job->slot);
	struct event_count *event = &worker->state->wakeup;
	int64_t boundary_ns = align_up_ns(primary->origin_ns + worker->pipeline->handoff_count *
	                                                               primary->interval_ns,
	                                  primary->interval_ns, get_time_ns());
	int error = 0;

	while (!error && get_time_ns() < boundary_ns)
		error = heartbeat_wait(worker, event, event->sequence, boundary_ns);
	return error;
}

static int acquire_buffer(struct worker *worker)
{
	struct fpx_pipe *pipe = worker->pipe;
	struct fpx_buffer **buffer = &pipe->draw.present.buffer;
	int error = fpx_buffer_acquire(pipe->plane, 0, buffer);

	for (; error == -ETIMEDOUT;
	     error = fpx_buffer_acquire(pipe->plane, HEARTBEAT_INTERVAL_NS, buffer))
		if (heartbeat_update(worker))
			return -ECANCELED;
	if (error)
		drop_frame(pipe, propagate_error(error));
	return 0;
}

/*
 * Closes the fence, and releases the buffer unless it was presented. A timed-out thread skips the
 * release, because the plane may have been destroyed.
 */
static void release_draw_resources(const struct worker *worker, bool was_presented)
{
	const struct fpx_present_plane *present = &worker->pipe->draw.present;

	if (present->flags & FPX_PRESENT_FENCE)
		close(present->fence_fd);
	if (!was_presented && present->buffer && worker->state->status != WORKER_ENDED)
		fpx_buffer_release(present->buffer);
}

static int run_draw_stage(struct job *job)
{
	struct fpx_pipe *pipe = job->worker->pipe;
	struct draw_state *draw = &pipe->draw;
	bool is_redraw = job->flags & FPX_CALL_REDRAW;
	int error = 0;

	draw->is_dropped = false;
	if (!pipe->has_image)
		return stage_run(job, FPX_STAGE_DRAW);
	draw->present =
		(struct fpx_present_plane){ .size = sizeof(draw->present), .plane = pipe->plane };
	draw->options = (struct fpx_present_options){ .size = sizeof(draw->options) };
	if (!is_redraw)
		draw->frame = pipe->state->slots[job->slot].frame;
	if (is_redraw || draw->frame.token <= draw->last_token)
		replace_token(job, get_time_ns() + draw->span.end_ns - draw->span.begin_ns);
	else
		pipe->state->is_replacing_tokens = false;
	if (!draw->is_dropped && (error = acquire_buffer(job->worker)))
		return error;
	draw->present.token = draw->frame.token;
	draw->span.begin_ns = get_time_ns();
	error = stage_run(job, FPX_STAGE_DRAW);
	draw->span.end_ns = get_time_ns();
	if (error)
		release_draw_resources(job->worker, false);
	return error;
}

int draw_frame(struct job *job)
{
	struct worker *worker = job->worker;
	int error = worker->mode != EXECUTION_INLINE && is_lock_phase(get_job_slot(job))
	                    ? wait_for_frame_boundary(job)
	                    : 0;

	if (error || (error = run_draw_stage(job)))
		return error;
	worker->pipe->state->drawn_frame = get_job_slot(job)->number;
	event_count_signal(&worker->pipeline->state->drawn_event);
	return 0;
}

static void mark_span(const struct fpx_pipe *pipe, uint32_t stage, struct span span)
{
	/* fpx_mark_span() fails only if the application's spans have filled the frame's array. */
	if (span.begin_ns)
		fpx_mark_span(pipe->plane, pipe->draw.frame.token, fpx_stage_name(stage),
		              span.begin_ns, span.end_ns);
}

static void submit_present(const struct job *job)
{
	struct fpx_pipe *pipe = job->worker->pipe;
	struct draw_state *draw = &pipe->draw;
	int error = 0;

	if (!pipe->has_image)
		return;
	if (!draw->is_dropped) {
		if (!(job->flags & FPX_CALL_REDRAW)) {
			const struct span *spans = pipe->state->slots[job->slot].spans;

			mark_span(pipe, FPX_STAGE_APP, get_job_slot(job)->app_span);
			mark_span(pipe, FPX_STAGE_CULL, spans[FPX_STAGE_CULL]);
			mark_span(pipe, FPX_STAGE_LPOINT, spans[FPX_STAGE_LPOINT]);
		}
		mark_span(pipe, FPX_STAGE_DRAW, draw->span);
		draw->present.token = draw->last_token = draw->frame.token;
		draw->last_display_ns = draw->frame.display_ns;
		error = fpx_present(&draw->present, 1, &draw->options);
	}
	if (error)
		drop_frame(pipe, propagate_error(error));
	release_draw_resources(job->worker, !draw->is_dropped);
	draw->idle_since_ns = get_time_ns();
}

/*
 * Waits until every pipe has drawn frame `number`, so that all present together and the first
 * pipe's pacer measures the slowest.
 */
static int wait_for_other_pipes(struct worker *worker, int64_t number)
{
	const struct fpx_pipeline *pipeline = worker->pipeline;
	struct event_count *event = &pipeline->state->drawn_event;
	int error = 0;

	for (uint32_t i = 0; !error && i < pipeline->pipe_count;) {
		uint32_t sequence = event->sequence;

		if (pipeline->pipes[i]->state->drawn_frame >= number)
			i++;
		else
			error = heartbeat_wait(worker, event, sequence, NEVER);
	}
	return error;
}

/*
 * Under FPX_PHASE_LOCK and outside a swap group, a late timed frame would be shown at the next
 * refresh, before the first pipe's frame. It needs the next frame boundary instead.
 */
static bool needs_later_boundary(const struct job *job)
{
	const struct fpx_pipe *pipe = job->worker->pipe;
	const struct fpx_frame *frame = &pipe->draw.frame;

	return pipe->index && !pipe->spans_outputs && is_lock_phase(get_job_slot(job)) &&
	       !pipe->draw.is_dropped &&
	       get_primary_frame(pipe->pipeline, job->slot)->interval_ns >
	               frame->interval_ns * 3 / 2 &&
	       get_time_ns() > frame->deadline_ns;
}

int present_frame(struct job *job)
{
	struct worker *worker = job->worker;
	int64_t number = get_job_slot(job)->number;
	int error = wait_for_other_pipes(worker, number);

	if (error) {
		release_draw_resources(worker, false);
		return error;
	}
	if (needs_later_boundary(job))
		replace_token(job, get_time_ns());
	submit_present(job);
	worker->pipe->state->presented_frame = number;
	event_count_signal(&worker->pipeline->state->progress_event);
	return 0;
}

static uint32_t get_last_slot(const struct worker *worker)
{
	return worker->pipeline->state->slot_by_frame[worker->state->completed_frame % SLOT_COUNT];
}

int64_t get_redraw_time_ns(const struct worker *worker)
{
	const struct pipeline_state *shared = worker->pipeline->state;
	const struct fpx_pipe *pipe = worker->pipe;

	/* In a swap group, a redraw would use the frame number of the other pipes' next frame. */
	if (!pipe || worker->next || !pipe->has_image || pipe->spans_outputs ||
	    !worker->state->completed_frame)
		return NEVER;

	uint32_t phase = shared->slots[get_last_slot(worker)].phase;
	if (phase != (FPX_PHASE_LOCK | FPX_SPIN_DRAW) && phase != (FPX_PHASE_FLOAT | FPX_SPIN_DRAW))
		return NEVER;

	const struct fpx_frame *primary =
		get_primary_frame(worker->pipeline, get_last_slot(worker));
	int64_t lead_ns = worker->pipeline->handoff_count * primary->interval_ns;
	/* The next frame is due one interval after the last, or later if its ORIGIN is later. */
	int64_t due_ns = primary->origin_ns + lead_ns + primary->interval_ns;

	if (shared->synced_frame > worker->state->completed_frame)
		due_ns = max64(
			due_ns,
			shared->origins_ns[(worker->state->completed_frame + 1) % SLOT_COUNT] +
				lead_ns);
	/* A late frame counts for the boundary that follows it, so that boundary gets no redraw. */
	return align_up_ns(due_ns, primary->interval_ns,
	                   max64(pipe->draw.idle_since_ns,
	                         pipe->draw.span.begin_ns + primary->interval_ns * 3 / 4));
}

int redraw_frame(struct worker *worker)
{
	struct job job = { .worker = worker,
		           .slot = get_last_slot(worker),
		           .flags = FPX_CALL_REDRAW };

	worker->pipeline->state->redrawn_frame = worker->state->completed_frame;

	int error = run_draw_stage(&job);
	if (!error)
		submit_present(&job);
	return error;
}
