/* Waits for frame events, directly or through the plane's fd. */
#include "client-lib/api/arguments.h"
#include "client-lib/plan/origin.h"
#include "client-lib/plan/vblank.h"
#include "client-lib/poll/poll_fd.h"
#include "client-lib/state/sleep.h"
#include "client-lib/transport/os.h"

#define KNOWN_POLL_EVENTS ((FPX_POLL_EVENT(FPX_EVENT_INPUT) << 1) - 1 + FPX_POLL_RESULT)

int fpx_wait_frame_event(struct fpx_plane *plane, enum fpx_event event, int64_t timeout_ns,
                         struct fpx_frame *user_frame)
{
	static int (*const wait_functions[])(struct fpx_plane *, int64_t, int64_t,
	                                     struct fpx_frame *) = {
		[FPX_EVENT_ORIGIN] = plane_wait_for_origin,
		[FPX_EVENT_VBLANK] = plane_wait_for_vblank,
		[FPX_EVENT_FLIP] = plane_wait_for_flip,
		[FPX_EVENT_INPUT] = plane_wait_for_input,
	};
	struct fpx_frame frame;
	int64_t now_ns = os_get_time_ns();
	int64_t deadline_ns = 0;

	if (!plane)
		return fail_null("plane");
	if ((unsigned)event > FPX_EVENT_INPUT)
		return fail_with(-EINVAL,
		                 "event is %u; expected FPX_EVENT_ORIGIN to FPX_EVENT_INPUT",
		                 (unsigned)event);
	if (check_user_struct(user_frame) ||
	    deadline_from_timeout(timeout_ns, now_ns, &deadline_ns))
		return -EINVAL;
	plane_lock(plane);

	int error = wait_functions[event](plane, now_ns, deadline_ns, &frame);

	poll_fd_finish_event_wait(plane, error);
	plane_unlock(plane);
	if (!error)
		write_user_struct(user_frame, &frame);
	if (!error && event == FPX_EVENT_ORIGIN)
		os_spin_until(frame.origin_ns);
	return error;
}

int fpx_plane_get_fd(struct fpx_plane *plane, uint32_t events)
{
	struct poll_fd *created = NULL;
	int result = 0;

	if (!plane)
		return fail_null("plane");
	if (events & ~KNOWN_POLL_EVENTS)
		return fail_with(
			-EINVAL,
			"events is %#x; expected a mask of FPX_POLL_EVENT() and FPX_POLL_RESULT",
			events);
	plane_lock(plane);
	if (!plane->poll_fd) {
		plane_unlock(plane);
		result = poll_fd_create(&plane->connection, &created);
		plane_lock(plane);
	}
	/* Another thread may have created one while the lock was dropped. */
	if (!plane->poll_fd) {
		plane->poll_fd = created;
		created = NULL;
	}
	if (plane->poll_fd)
		result = poll_fd_set_events(plane, events);
	plane_unlock(plane);
	poll_fd_destroy(created);
	return result;
}
