/* Issues tokens for a target that the caller chooses. */
#include "client-lib/api/arguments.h"
#include "client-lib/plan/frame.h"
#include "client-lib/state/liveness.h"
#include "client-lib/transport/os.h"

#include <inttypes.h>

#define MAX_TARGET_DISTANCE_NS (24 * 3600 * SECOND)

static int fail_out_of_range(const char *member, int64_t value, int64_t max_value)
{
	return fail_with(-ERANGE,
	                 "target.%s is %" PRId64 "; expected 0 to %" PRId64
	                 ", which is within a day from now",
	                 member, value, max_value);
}

static int check_target(const struct fpx_plane *plane, const struct output_state *output,
                        const struct fpx_frame_target *target, int64_t now_ns)
{
	int64_t max_time_ns = now_ns + MAX_TARGET_DISTANCE_NS;
	int64_t max_refresh = get_refresh_after(&output->clock, max_time_ns);
	int64_t max_frame_number = max_refresh + output->epoch.frame_number_offset;

	max_refresh = plane_to_api_refresh(plane, max_refresh);
	if (target->flags & ~FPX_TARGET_DROP_IF_LATE)
		return fail_with(-EINVAL, "target.flags has the unknown bits %#x",
		                 target->flags & ~FPX_TARGET_DROP_IF_LATE);
	if (!!target->refresh + !!target->time_ns + !!target->frame_number > 1)
		return fail_with(
			-EINVAL,
			"at most one of target.refresh, time_ns and frame_number may be nonzero");
	if (target->time_ns < 0 || target->time_ns > max_time_ns)
		return fail_out_of_range("time_ns", target->time_ns, max_time_ns);
	if (target->refresh > (uint64_t)max_refresh)
		return fail_out_of_range("refresh", (int64_t)target->refresh, max_refresh);
	if (target->frame_number < 0 ||
	    (target->frame_number && target->frame_number > max_frame_number))
		return fail_out_of_range("frame_number", target->frame_number, max_frame_number);
	return 0;
}

static int64_t choose_refresh(const struct fpx_plane *plane, const struct schedule *schedule,
                              const struct fpx_frame_target *target, int64_t now_ns)
{
	const struct output_state *output = &schedule->output;

	if (target->time_ns)
		return get_target_refresh(&output->clock, target->time_ns);
	if (target->frame_number)
		return max64(target->frame_number - output->epoch.frame_number_offset, 0);
	if (target->refresh)
		return max64(plane_from_api_refresh(plane, (int64_t)target->refresh), 0);
	return get_refresh_after(&output->clock, get_earliest_start_time(schedule, now_ns) +
	                                                 schedule_get_margin_ns(schedule));
}

/* The value of frame_plan.target_ns. Every target except a refresh number stands for a time. */
static int64_t get_target_time(const struct refresh_clock *clock,
                               const struct fpx_frame_target *target, int64_t refresh)
{
	if (target->refresh)
		return 0;
	return target->time_ns ? target->time_ns : max64(get_vblank_time(clock, refresh), 1);
}

int fpx_begin_timed_frame(struct fpx_plane *plane, const struct fpx_frame_target *user_target,
                          struct fpx_frame *user_frame)
{
	struct fpx_frame_target target;
	struct schedule schedule;
	struct fpx_frame frame;
	int64_t now_ns = os_get_time_ns();
	int error;

	if (!plane || !user_frame)
		return fail_null(plane ? "frame" : "plane");
	if ((error = read_user_struct(&target, user_target)) ||
	    (error = check_user_struct(user_frame)) ||
	    (error = plane_check_has_image(plane, "timed frames")) ||
	    (error = plane_poll_connection(plane, now_ns)))
		return error;

	plane_lock(plane);
	plane_read_schedule(plane, &schedule);
	error = check_target(plane, &schedule.output, &target, now_ns);
	if (!error) {
		int64_t refresh = choose_refresh(plane, &schedule, &target, now_ns);
		struct timed_target timed = {
			refresh, get_target_time(&schedule.output.clock, &target, refresh),
			target.flags ? PLAN_DROP_IF_LATE : 0
		};
		struct frame_start start;

		issue_timed_token(plane, &schedule, timed, now_ns, &start);
		fill_public_frame(plane, &start.plan, start.token, &schedule.output, &frame);
		write_user_struct(user_frame, &frame);
	}
	plane_unlock(plane);
	return error;
}
