#include "client-lib/plan/frame.h"

#include "client-lib/state/tokens.h"

void fill_public_frame(const struct fpx_plane *plane, const struct frame_plan *plan, uint64_t token,
                       const struct output_state *output, struct fpx_frame *frame)
{
	*frame = (struct fpx_frame){
		.flags = plan->flags & PLAN_PUBLIC_FLAGS,
		.token = token,
		.refresh = plane_to_api_refresh(plane, plan->refresh),
		.display_ns = plan->display_ns,
		.origin_ns = plan->origin_ns,
		.deadline_ns = plan->deadline_ns,
		.interval_ns = plan->interval_ns,
		.skipped = plan->skipped,
		.time_source = get_predicted_time_source(output),
		.frame_number = plan->frame_number,
		.content_ns = epoch_get_frame_time(&output->epoch, plan->frame_number),
	};
}

void issue_timed_token(struct fpx_plane *plane, const struct schedule *schedule,
                       struct timed_target target, int64_t now_ns, struct frame_start *start)
{
	struct frame_plan *last = &plane->state->tokens.history.last;

	/* token_issue() compares with its time, which only a refresh-number target can have lost.
	 */
	if (last->display_ns && !last->target_ns)
		plan_retarget(last, &schedule->output.clock, &schedule->output.epoch);
	start->plan = plan_timed_frame(schedule, target.refresh, now_ns);
	start->plan.target_ns = target.time_ns;
	start->plan.flags |= target.flags;
	start->wait_call_ns = start->wait_return_ns = now_ns;
	token_issue(plane, start);
}
