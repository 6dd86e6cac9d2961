/* The calls that follow IRIS Performer: rates in hertz, and the video clock. */
#include "client-lib/api/arguments.h"
#include "client-lib/plan/vblank.h"
#include "client-lib/transport/os.h"

#define MAX_HERTZ 1e6

double fpx_get_video_rate(struct fpx_plane *plane)
{
	if (!plane)
		return fail_null("plane");
	plane_lock(plane);

	double hertz = plane->video_hertz;
	plane_unlock(plane);
	return hertz > 0 ? hertz : SECOND / plane_get_output_state(plane).clock.period_ns;
}

int fpx_set_video_rate(struct fpx_plane *plane, double hertz)
{
	if (!plane)
		return fail_null("plane");
	if (!(hertz >= 0 && hertz <= MAX_HERTZ))
		return fail_with(-EINVAL,
		                 "hertz is %g; expected a positive video rate up to %g, or 0 for "
		                 "the measured rate",
		                 hertz, MAX_HERTZ);
	plane_lock(plane);
	plane->video_hertz = hertz;
	plane_unlock(plane);
	return 0;
}

int fpx_set_frame_rate(struct fpx_plane *plane, double hertz)
{
	const double min_hertz = 1e6 / MAX_INTERVAL_US;

	if (!plane)
		return fail_null("plane");
	if (!(hertz >= min_hertz))
		return fail_with(-EINVAL, "hertz is %g; a frame rate must be at least %g Hz", hertz,
		                 min_hertz);

	uint32_t fields = get_fields_for_rate(fpx_get_video_rate(plane), hertz);
	int error = fpx_set_field_rate(plane, fields);
	return error ? error : (int)fields;
}

double fpx_get_frame_rate(struct fpx_plane *plane)
{
	if (!plane)
		return fail_null("plane");
	plane_lock(plane);

	struct schedule_request request = plane_get_schedule_request(plane);
	struct frame_interval interval =
		get_requested_interval(&request, plane_get_output_state(plane).clock.period_ns,
	                               plane_is_clock_only(plane));
	plane_unlock(plane);
	return fpx_get_video_rate(plane) * interval.ticks / interval.fields;
}

/* Never less than a refresh that a wait has returned, even if the clock model has moved back. */
static int64_t get_current_refresh(const struct fpx_plane *plane)
{
	struct output_state output = plane_get_output_state(plane);

	return max64(
		plane_to_api_refresh(plane, get_refresh_after(&output.clock, os_get_time_ns()) - 1),
		plane->state->events.last_vblank);
}

int64_t fpx_get_video_clock(struct fpx_plane *plane)
{
	if (!plane)
		return fail_null("plane");
	plane_lock(plane);

	int64_t count = get_current_refresh(plane) - plane->video_clock_zero;
	plane_unlock(plane);
	return count;
}

int fpx_set_video_clock(struct fpx_plane *plane, int64_t count)
{
	if (!plane)
		return fail_null("plane");
	if (count < 0 || count > INT64_MAX / 2)
		return fail_with(-EINVAL, "count is %lld; expected 0 to %lld", (long long)count,
		                 (long long)INT64_MAX / 2);
	plane_lock(plane);
	plane->video_clock_zero = get_current_refresh(plane) - count;
	plane_unlock(plane);
	return 0;
}

int fpx_sync_video_clock(struct fpx_plane *plane, uint32_t rate, uint32_t offset, int64_t *count)
{
	if (!plane)
		return fail_null("plane");
	if (offset >= rate)
		return fail_with(-EINVAL, "offset is %u; it must be less than the rate, %u", offset,
		                 rate);
	plane_lock(plane);

	int64_t next_count = get_current_refresh(plane) - plane->video_clock_zero + 1;
	int64_t target_count = next_count + ((int64_t)offset + rate - next_count % rate) % rate;
	int error = plane_wait_for_refresh(plane, plane->video_clock_zero + target_count, NEVER);

	plane_unlock(plane);
	if (!error && count)
		*count = target_count;
	return error;
}
