/* The schedule's setters. They make no request: the daemon reads the plane's request page. */
#include "client-lib/api/arguments.h"
#include "client-lib/poll/poll_fd.h"

#include <string.h>

/* Locks the plane until end_change(), and returns a copy of its settings. */
static struct schedule_request begin_change(struct fpx_plane *plane)
{
	plane_lock(plane);
	return plane->state->events.schedule;
}

/* Publishes `request` only if it differs, because a write invalidates the pending plan. */
static int end_change(struct fpx_plane *plane, const struct schedule_request *request)
{
	struct plane_events *events = &plane->state->events;

	if (memcmp(request, &events->schedule, sizeof(*request)) != 0) {
		events->has_client_set_interval |=
			request->length_us != events->schedule.length_us ||
			request->fields != events->schedule.fields;
		events->schedule = *request;
		seqcount_latch_write(&plane->connection.request->schedule, request);
		poll_fd_update(plane);
	}
	plane_unlock(plane);
	return 0;
}

static int check_length(const struct fpx_plane *plane, uint32_t length_us)
{
	char message[160];

	if (check_interval_length(plane_get_output_state(plane).clock.period_ns, length_us,
	                          plane_is_clock_only(plane), message, sizeof(message)))
		return 0;
	return fail_with(-EINVAL, "%s", message);
}

int fpx_set_frame_interval(struct fpx_plane *plane, uint32_t length_us, uint32_t period)
{
	if (!plane)
		return fail_null("plane");
	if (period > MAX_PERIOD)
		return fail_with(-EINVAL,
		                 "period is %u; expected 1 to %d intervals, or FPX_PERIOD_AUTO",
		                 period, MAX_PERIOD);

	struct schedule_request request = begin_change(plane);
	/* The current length_us stays acceptable after a mode change, for a caller that repeats it.
	 */
	int error = length_us == request.length_us ? 0 : check_length(plane, length_us);
	if (!error) {
		request.length_us = length_us;
		request.fields = 0;
		request.period = period;
	}
	end_change(plane, &request);
	return error;
}

int fpx_set_field_rate(struct fpx_plane *plane, uint32_t fields)
{
	if (!plane)
		return fail_null("plane");

	int64_t max_fields = floor64(MAX_INTERVAL_US * 1.001 * MICROSECOND /
	                             plane_get_output_state(plane).clock.period_ns);
	if (!fields || fields > max_fields)
		return fail_with(-EINVAL, "fields is %u; expected 1 to %d fields", fields,
		                 (int)max_fields);

	struct schedule_request request = begin_change(plane);
	request.length_us = 0;
	request.fields = fields;
	return end_change(plane, &request);
}

static int check_offset(const struct fpx_plane *plane, const struct schedule_request *request,
                        uint32_t offset_us, uint32_t interval_count)
{
	double refresh_ns = plane_get_output_state(plane).clock.period_ns;
	struct frame_interval interval =
		get_requested_interval(request, refresh_ns, plane_is_clock_only(plane));
	int64_t limit_us =
		ceil64(frame_interval_to_ns(interval, refresh_ns) * interval_count / MICROSECOND);

	if (offset_us < limit_us)
		return 0;
	return fail_with(
		-EINVAL,
		"offset_us is %u; it must be less than %lld us, which is %u interval%s; set the "
		"interval and period first",
		offset_us, (long long)limit_us, interval_count, interval_count == 1 ? "" : "s");
}

int fpx_schedule_frame_event(struct fpx_plane *plane, enum fpx_event event, uint32_t offset_us)
{
	if (!plane)
		return fail_null("plane");
	if (event != FPX_EVENT_ORIGIN && event != FPX_EVENT_INPUT) {
		if (event != FPX_EVENT_VBLANK && event != FPX_EVENT_FLIP)
			return fail_with(
				-EINVAL,
				"event is %u; expected FPX_EVENT_ORIGIN to FPX_EVENT_INPUT",
				(unsigned)event);
		if (offset_us)
			return fail_with(-EINVAL,
			                 "offset_us is %u; only FPX_EVENT_ORIGIN and "
			                 "FPX_EVENT_INPUT take a nonzero offset",
			                 offset_us);
		return 0;
	}

	struct schedule_request request = begin_change(plane);
	bool is_origin = event == FPX_EVENT_ORIGIN;
	int error =
		check_offset(plane, &request, offset_us, is_origin ? max64(request.period, 1) : 1);

	if (!error && is_origin) {
		request.offset_us = offset_us;
	} else if (!error) {
		plane->state->events.input_lead_us = offset_us;
		poll_fd_update(plane);
	}
	end_change(plane, &request);
	return error;
}

int fpx_set_caution(struct fpx_plane *plane, uint32_t caution)
{
	if (!plane)
		return fail_null("plane");
	if (caution > MAX_CAUTION)
		return fail_with(-EINVAL, "caution is %u; expected 0 to %d", caution, MAX_CAUTION);

	struct schedule_request request = begin_change(plane);
	/* Repeating a value keeps caution_serial, so it does not undo an administrator's change. */
	request.caution_serial += !request.caution_serial || request.caution != caution;
	request.caution = caution;
	return end_change(plane, &request);
}

int fpx_set_rate_fallback(struct fpx_plane *plane, uint32_t longest_us)
{
	if (!plane)
		return fail_null("plane");

	int error = plane_check_has_image(plane, "rate fallback");
	if (error)
		return error;

	struct schedule_request request = begin_change(plane);
	request.fallback_us = min64(longest_us, MAX_INTERVAL_US);
	return end_change(plane, &request);
}

int fpx_set_phase(struct fpx_plane *plane, enum fpx_phase phase)
{
	if (!plane)
		return fail_null("plane");
	if ((unsigned)phase > FPX_PHASE_LIMIT)
		return fail_with(-EINVAL,
		                 "phase is %u; expected FPX_PHASE_PACED to FPX_PHASE_LIMIT",
		                 (unsigned)phase);

	struct schedule_request request = begin_change(plane);
	request.phase = phase;
	return end_change(plane, &request);
}

int fpx_calculate_schedule(uint32_t length_us, uint32_t latency_us, uint32_t margin_us,
                           struct fpx_manual_schedule *user_schedule)
{
	struct fpx_manual_schedule schedule = { 0 };
	int64_t lead_us = max64((int64_t)latency_us + margin_us, 1);

	if (!user_schedule)
		return fail_null("schedule");
	if (check_user_struct(user_schedule))
		return -EINVAL;
	if (!length_us)
		return fail_with(
			-EINVAL,
			"length_us is 0; pass the interval, from fpx_plane_info.interval_ns");
	if (lead_us > (int64_t)length_us * MAX_PERIOD)
		return fail_with(-ERANGE,
		                 "latency_us + margin_us is %lld us, over %d intervals of %u us; "
		                 "use a longer interval",
		                 (long long)lead_us, MAX_PERIOD, length_us);
	split_lead(lead_us * MICROSECOND, length_us * MICROSECOND, &schedule.period,
	           &schedule.offset_us);
	schedule.buffers_needed = get_required_buffer_count(schedule.period);
	write_user_struct(user_schedule, &schedule);
	return 0;
}
