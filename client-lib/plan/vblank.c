#include "client-lib/plan/vblank.h"

#include "client-lib/plan/frame.h"
#include "client-lib/state/liveness.h"
#include "client-lib/state/sleep.h"
#include "client-lib/transport/os.h"

int plane_wait_for_refresh(struct fpx_plane *plane, int64_t refresh, int64_t deadline_ns)
{
	struct plane_events *events = &plane->state->events;
	uint32_t replan_sequence = 0;
	int64_t due_ns = NEVER;

	for (;;) {
		int64_t now_ns = os_get_time_ns();
		int error = plane_poll_connection_locked(plane, now_ns);

		if (error)
			return error;
		/* After due_ns, a small correction of the clock model causes no second sleep. */
		if (now_ns < due_ns ||
		    replan_sequence != plane->connection.status->replan_sequence) {
			replan_sequence = plane->connection.status->replan_sequence;

			struct output_state output = plane_get_output_state(plane);

			due_ns = get_vblank_time(&output.clock,
			                         plane_from_api_refresh(plane, refresh));
		}
		if (now_ns >= due_ns)
			break;
		if (now_ns >= deadline_ns)
			return fail_timed_out("VBLANK");
		sleep_until_replan(plane, replan_sequence, min64(due_ns, deadline_ns));
	}
	events->last_vblank = max64(events->last_vblank, refresh);
	return 0;
}

int64_t update_awaited_vblank(struct fpx_plane *plane, const struct refresh_clock *clock,
                              int64_t now_ns, bool is_polling)
{
	struct plane_events *events = &plane->state->events;
	int64_t refresh = plane_to_api_refresh(plane, get_refresh_after(clock, now_ns));

	if (is_polling && events->awaited_vblank > events->last_vblank)
		refresh = max64(events->awaited_vblank, refresh - 1);
	events->awaited_vblank = max64(refresh, events->last_vblank + 1);
	return events->awaited_vblank;
}

int plane_wait_for_vblank(struct fpx_plane *plane, int64_t now_ns, int64_t deadline_ns,
                          struct fpx_frame *frame)
{
	struct output_state output = plane_get_output_state(plane);
	int64_t last_vblank = plane->state->events.last_vblank;
	int64_t refresh =
		update_awaited_vblank(plane, &output.clock, now_ns, deadline_ns == now_ns);
	int error = plane_wait_for_refresh(plane, refresh, deadline_ns);

	if (error)
		return error;
	/* The mode may have changed, or the daemon restarted, during the wait. */
	output = plane_get_output_state(plane);

	int64_t daemon_refresh = plane_from_api_refresh(plane, refresh);
	int64_t frame_number = daemon_refresh + output.epoch.frame_number_offset;

	*frame = (struct fpx_frame){
		.refresh = refresh,
		.display_ns = get_vblank_time(&output.clock, daemon_refresh),
		.interval_ns = round64(output.clock.period_ns),
		.skipped = last_vblank ? min64(refresh - last_vblank - 1, UINT32_MAX) : 0,
		.time_source = get_predicted_time_source(&output),
		.frame_number = frame_number,
		.content_ns = epoch_get_frame_time(&output.epoch, frame_number),
	};
	return 0;
}

/* Returns false if there was no flip since the last call. */
static bool consume_flip(struct fpx_plane *plane, struct fpx_frame *frame)
{
	const struct status_page *status = plane->connection.status;
	struct plane_events *events = &plane->state->events;
	struct last_flip flip = status_page_get_last_flip(status);
	struct frame_record record;

	if (flip.flip_count == events->last_flip_count ||
	    record_read(&status->records[flip.token % FRAME_HISTORY], &record) != flip.token)
		return false;

	struct output_state output = plane_get_output_state(plane);
	struct frame_plan *plan = &record.timestamps.start.plan;

	/* content_ns is computed with the current rate, so the frame number must be of that rate.
	 */
	if (!plan_matches_epoch(plan, &output.epoch))
		plan->frame_number = get_nearest_refresh(&output.clock, plan->display_ns) +
		                     output.epoch.frame_number_offset;
	fill_public_frame(plane, plan, flip.token, &output, frame);
	frame->refresh = plane_to_api_refresh(plane, record.outcome.flip_refresh);
	frame->display_ns = record.outcome.flip_ns;
	frame->skipped =
		min64((int64_t)(flip.flip_count - events->last_flip_count - 1), UINT32_MAX);
	frame->time_source = record.outcome.time_source;
	events->last_flip_count = flip.flip_count;
	return true;
}

int plane_wait_for_flip(struct fpx_plane *plane, int64_t now_ns, int64_t deadline_ns,
                        struct fpx_frame *frame)
{
	int error = plane_check_has_image(plane, "flips");

	for (; !error; now_ns = os_get_time_ns()) {
		uint32_t result_sequence = plane->connection.status->result_sequence;

		if (consume_flip(plane, frame))
			break;
		error = sleep_until_result(plane, result_sequence, now_ns, deadline_ns, "FLIP");
	}
	return error;
}
