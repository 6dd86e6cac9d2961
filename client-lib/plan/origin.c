/*
 * The library computes ORIGIN from the published clock and pacing parameters, and waits for it with
 * one absolute sleep; the daemon is not involved. The plan stays pending after a wait times out, so
 * that a caller which the poll fd wakes at ORIGIN gets that frame and is not counted as late.
 */
#include "client-lib/plan/origin.h"

#include "client-lib/plan/frame.h"
#include "client-lib/state/liveness.h"
#include "client-lib/state/sleep.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/state/tokens.h"
#include "client-lib/transport/os.h"

/* A pending plan stays valid for at most this long after its ORIGIN. */
#define MAX_GRACE_NS (2 * MILLISECOND)
/* A wait longer than LONG_WAIT_NS is replanned REPLAN_LEAD_NS before ORIGIN, with a newer clock. */
#define LONG_WAIT_NS (100 * MILLISECOND)
#define REPLAN_LEAD_NS (20 * MILLISECOND)
/* The estimated time from the wake-up to the return. The caller spins for any remainder. */
#define RETURN_LATENCY_NS MICROSECOND
#define TICK_SAMPLE_INTERVAL_NS (SECOND / 2)

static void publish_awaited_plan(struct fpx_plane *plane, const struct frame_plan *plan)
{
	struct request_page *request = plane->connection.request;

	atomic_store_explicit(&request->awaited_refresh, plan->refresh, memory_order_relaxed);
	atomic_store_explicit(&request->awaited_lead_ns, plan->display_ns - plan->origin_ns,
	                      memory_order_relaxed);
}

static struct pending_plan make_plan(const struct fpx_plane *plane,
                                     const struct plan_history *history, int64_t now_ns)
{
	/* The sequences are read before the schedule, so a concurrent change invalidates the plan.
	 */
	struct pending_plan pending = {
		.is_set = true,
		.created_ns = now_ns,
		.plane_id = plane->connection.plane_id,
		.replan_sequence = plane->connection.status->replan_sequence,
		.schedule_sequence = plane->connection.request->schedule.sequence,
	};
	struct schedule schedule;

	plane_read_schedule(plane, &schedule);
	pending.plan = plan_next_frame(&schedule, history, now_ns);
	return pending;
}

/* False after a restart, or after the daemon has requested a replan. */
static bool is_plan_current(const struct fpx_plane *plane, const struct pending_plan *pending)
{
	return pending->replan_sequence == plane->connection.status->replan_sequence &&
	       pending->plane_id == plane->connection.plane_id;
}

static bool has_valid_pending_plan(const struct fpx_plane *plane, int64_t now_ns)
{
	const struct pending_plan *pending = &plane->state->events.pending;
	const struct frame_plan *plan = &pending->plan;

	return pending->is_set && plan->origin_ns > pending->created_ns &&
	       now_ns <= plan->origin_ns + min64(plan->interval_ns / 4, MAX_GRACE_NS) &&
	       is_plan_current(plane, pending) &&
	       pending->schedule_sequence == plane->connection.request->schedule.sequence;
}

const struct pending_plan *update_pending_plan(struct fpx_plane *plane, int64_t now_ns)
{
	struct pending_plan *pending = &plane->state->events.pending;

	if (!has_valid_pending_plan(plane, now_ns)) {
		token_retarget_history(plane);
		*pending = make_plan(plane, &plane->state->tokens.history, now_ns);
		publish_awaited_plan(plane, &pending->plan);
	}
	return pending;
}

/* Whether a wait that has slept since it chose `pending` may still start that frame. */
static bool can_start_plan(const struct fpx_plane *plane, const struct pending_plan *pending,
                           int64_t now_ns)
{
	const struct frame_plan *plan = &pending->plan;
	struct pacing_params params;

	plane_read_pacing_params(plane, &params);
	return is_plan_current(plane, pending) && now_ns < plan->display_ns + plan->interval_ns &&
	       !plan_is_throttled(&params, &plane->state->tokens.history, plan);
}

/* Updates the counters behind the D-Bus properties Ticks, Overruns and FramesPerSecond. */
static void count_tick(struct fpx_plane *plane, uint32_t skipped_count, int64_t now_ns)
{
	struct request_page *request = plane->connection.request;
	struct tick_sample *samples = plane->state->events.tick_samples;
	struct tick_sample current = { request->ticks + 1, now_ns };

	if (!samples[1].tick_count || now_ns - samples[1].time_ns >= TICK_SAMPLE_INTERVAL_NS) {
		samples[0] = samples[1].tick_count ? samples[1] : current;
		samples[1] = current;
	}
	atomic_store_explicit(&request->ticks, current.tick_count, memory_order_relaxed);
	atomic_store_explicit(&request->overruns, request->overruns + skipped_count,
	                      memory_order_relaxed);
	if (now_ns > samples[0].time_ns)
		atomic_store_explicit(&request->tick_millihertz,
		                      round64(1000.0 * SECOND *
		                              (double)(current.tick_count - samples[0].tick_count) /
		                              (double)(now_ns - samples[0].time_ns)),
		                      memory_order_relaxed);
}

/* Sets FPX_FRAME_INTERVAL_CHANGED if the interval changed, and the client did not change it. */
static void track_interval(struct plane_events *events, struct frame_plan *plan,
                           const struct output_state *output)
{
	double hertz = (double)output->nominal_numerator / (double)output->nominal_denominator;

	if (events->last_fields && !events->has_client_set_interval &&
	    (plan->fields != events->last_fields || hertz != events->last_nominal_hertz))
		plan->flags |= FPX_FRAME_INTERVAL_CHANGED;
	events->last_fields = plan->fields;
	events->last_nominal_hertz = hertz;
	events->has_client_set_interval = false;
}

bool is_origin_blocked_on_buffer(const struct fpx_plane *plane)
{
	return phase_shows_every_frame(plane_get_schedule_request(plane).phase) &&
	       !plane_is_clock_only(plane) && swapchain_count_buffers(plane) > 1 &&
	       !swapchain_has_free_buffer(plane);
}

static int wait_for_free_buffer(struct fpx_plane *plane, int64_t *now_ns, int64_t deadline_ns)
{
	for (;; *now_ns = os_get_time_ns()) {
		uint32_t sequence = swapchain_get_sequence(plane);

		if (!is_origin_blocked_on_buffer(plane))
			return 0;

		int error = sleep_until_buffer_release(plane, sequence, *now_ns, deadline_ns);
		if (error)
			return error;
	}
}

/* Flattened, because it runs for every frame and consists of many small calls. */
__attribute__((flatten)) int plane_wait_for_origin(struct fpx_plane *plane, int64_t now_ns,
                                                   int64_t deadline_ns, struct fpx_frame *frame)
{
	struct plane_events *events = &plane->state->events;
	struct frame_start start = { .wait_call_ns = now_ns };
	int64_t spin_ns = plane->options.spin_us * MICROSECOND + RETURN_LATENCY_NS;
	int error = wait_for_free_buffer(plane, &now_ns, deadline_ns);

	if (error)
		return error;

	struct pending_plan pending = *update_pending_plan(plane, now_ns);
	/* Read before the sleep, because any work after it delays the frame. */
	struct output_state output = plane_get_output_state(plane);

	for (bool needs_replan = false;; now_ns = os_get_time_ns()) {
		if ((error = plane_poll_connection_locked(plane, now_ns)))
			return error;
		if (needs_replan || !can_start_plan(plane, &pending, now_ns)) {
			events->pending.is_set = false;
			pending = *update_pending_plan(plane, now_ns);
			output = plane_get_output_state(plane);
		}
		int64_t wake_ns = pending.plan.origin_ns -
		                  (deadline_ns >= pending.plan.origin_ns ? spin_ns : 0);

		if (wake_ns <= now_ns)
			break;
		if (now_ns >= deadline_ns)
			return fail_timed_out("ORIGIN");
		needs_replan = pending.plan.origin_ns - now_ns > LONG_WAIT_NS;
		sleep_until_replan(plane, pending.replan_sequence,
		                   min64(wake_ns - needs_replan * REPLAN_LEAD_NS, deadline_ns));
	}
	start.plan = pending.plan;
	start.wait_call_ns = min64(start.wait_call_ns, pending.created_ns);
	start.wait_return_ns = max64(now_ns, start.plan.origin_ns);
	track_interval(events, &start.plan, &output);
	token_issue(plane, &start);
	count_tick(plane, start.plan.skipped, start.wait_return_ns);
	fill_public_frame(plane, &start.plan, start.token, &output, frame);
	return 0;
}

/* The plan of the first ORIGIN that has had no INPUT event. It may follow the pending plan. */
static struct pending_plan get_input_plan(const struct fpx_plane *plane, int64_t now_ns)
{
	const struct plane_events *events = &plane->state->events;

	if (has_valid_pending_plan(plane, now_ns) &&
	    events->pending.plan.refresh > events->last_input.refresh)
		return events->pending;
	token_retarget_history(plane);

	struct plan_history history = plane->state->tokens.history;

	if (events->last_input.display_ns > history.last.display_ns)
		history.last = events->last_input;
	return make_plan(plane, &history, now_ns);
}

static int64_t get_input_time(const struct fpx_plane *plane, const struct frame_plan *plan)
{
	return plan->origin_ns - plane->state->events.input_lead_us * MICROSECOND;
}

int64_t get_next_input_time(const struct fpx_plane *plane, int64_t now_ns)
{
	struct pending_plan next = get_input_plan(plane, now_ns);

	return get_input_time(plane, &next.plan);
}

int plane_wait_for_input(struct fpx_plane *plane, int64_t now_ns, int64_t deadline_ns,
                         struct fpx_frame *frame)
{
	struct plane_events *events = &plane->state->events;
	struct pending_plan next = get_input_plan(plane, now_ns);
	bool is_late = get_input_time(plane, &next.plan) < now_ns && deadline_ns > now_ns;

	for (;;) {
		int error = plane_poll_connection_locked(plane, now_ns);

		if (error)
			return error;
		if (!is_plan_current(plane, &next))
			next = get_input_plan(plane, now_ns);
		if (get_input_time(plane, &next.plan) <= now_ns)
			break;
		if (now_ns >= deadline_ns)
			return fail_timed_out("INPUT");
		sleep_until_replan(plane, next.replan_sequence,
		                   min64(get_input_time(plane, &next.plan), deadline_ns));
		now_ns = os_get_time_ns();
		/* Another thread may have planned the ORIGIN. */
		if (has_valid_pending_plan(plane, now_ns))
			next = get_input_plan(plane, now_ns);
	}

	/* The next ORIGIN uses this plan, so that it follows by exactly input_lead_us. */
	if (!has_valid_pending_plan(plane, now_ns)) {
		events->pending = next;
		publish_awaited_plan(plane, &next.plan);
	}
	events->last_input = next.plan;

	struct output_state output = plane_get_output_state(plane);

	fill_public_frame(plane, &next.plan, 0, &output, frame);
	frame->flags |= is_late ? FPX_FRAME_WAITED_LATE : 0;
	return 0;
}
