#include "client-lib/state/liveness.h"

#include "client-lib/transport/os.h"
#include "protocol/util/last_error.h"

#include <errno.h>
#include <unistd.h>

/* An owner that makes no attempt for this long is stopped, or has called exec(). */
#define OWNER_TIMEOUT_NS SECOND

void plane_detect_hangup(struct fpx_plane *plane)
{
	struct plane_reconnection *reconnection = &plane->state->reconnection;
	uint64_t polled_plane_id = plane->connection.plane_id;

	if (!os_has_socket_hung_up(&plane->connection))
		return;
	plane_lock(plane);
	if (polled_plane_id == reconnection->plane_id &&
	    (reconnection->state == CONNECTION_CONNECTED ||
	     reconnection->state == CONNECTION_RESTORING)) {
		reconnection->state = CONNECTION_DISCONNECTED;
		reconnection->has_collected_frames = false;
		reconnection->owner_active_ns = reconnection->disconnected_ns = os_get_time_ns();
		reconnection->refusal.message[0] = '\0';
	}
	plane_unlock(plane);
}

static bool needs_restore(const struct fpx_plane *plane)
{
	enum connection_state state = plane->state->reconnection.state;

	return state == CONNECTION_DISCONNECTED || state == CONNECTION_RESTORING;
}

bool plane_claim_reconnection(struct fpx_plane *plane)
{
	struct plane_reconnection *reconnection = &plane->state->reconnection;

	plane_lock(plane);

	pid_t owner_pid = reconnection->owner_pid;
	bool is_owner_inactive =
		os_get_time_ns() - reconnection->owner_active_ns > OWNER_TIMEOUT_NS;

	plane_unlock(plane);
	if (!needs_restore(plane) || owner_pid == getpid())
		return needs_restore(plane);
	if (!is_owner_inactive && !os_has_process_exited(owner_pid))
		return false;
	plane_lock(plane);

	/* A sibling process may have claimed it first. */
	bool is_claimed = reconnection->owner_pid == owner_pid && needs_restore(plane);

	if (is_claimed) {
		reconnection->owner_pid = getpid();
		/* No process has been reconnecting, so the timeout starts again. */
		reconnection->owner_active_ns = reconnection->disconnected_ns = os_get_time_ns();
	}
	plane_unlock(plane);
	return is_claimed;
}

void plane_confirm_ownership(struct fpx_plane *plane)
{
	plane_lock(plane);
	if (plane->state->reconnection.owner_pid == getpid())
		plane->state->reconnection.owner_active_ns = os_get_time_ns();
	plane_unlock(plane);
}

void plane_release_ownership(struct fpx_plane *plane)
{
	struct plane_state *state = plane->state;
	pid_t pid = getpid();

	plane_lock(plane);
	if (state->reconnection.owner_pid == pid)
		state->reconnection.owner_pid = 0;
	for (uint32_t slot = 0; slot < state->swapchain.slot_count; slot++)
		if (state->swapchain.slots[slot].creator_pid == pid)
			state->swapchain.slots[slot].creator_pid = 0;
	plane_unlock(plane);
}

bool plane_is_reconnecting(struct fpx_plane *plane, int64_t timeout_ns)
{
	const struct plane_reconnection *reconnection = &plane->state->reconnection;

	plane_detect_hangup(plane);
	plane_lock(plane);

	bool is_reconnecting = reconnection->state == CONNECTION_DISCONNECTED &&
	                       !plane->connection.status->is_closed &&
	                       os_get_time_ns() - reconnection->disconnected_ns <=
	                               min64(timeout_ns, plane->reconnect_timeout_ns);

	plane_unlock(plane);
	return is_reconnecting;
}

static int check_connection(const struct fpx_plane *plane, int64_t now_ns)
{
	const struct plane_reconnection *reconnection = &plane->state->reconnection;

	if (reconnection->state == CONNECTION_CLOSED || plane->connection.status->is_closed)
		return fail_with(-EPIPE,
		                 "the plane \"%s\" was destroyed by the process that created it",
		                 plane->name);
	if (!plane_has_current_pages(plane))
		return fail_with(-EPIPE,
		                 "framepaced has restarted, and this process cannot map the new "
		                 "shared memory of the plane \"%s\"; check RLIMIT_NOFILE",
		                 plane->name);
	if (reconnection->state != CONNECTION_DISCONNECTED ||
	    now_ns - reconnection->disconnected_ns <= plane->reconnect_timeout_ns)
		return 0;
	if (reconnection->refusal.message[0])
		return fail_with(-EPIPE,
		                 "framepaced has restarted, and refuses the plane \"%s\": %s",
		                 plane->name, reconnection->refusal.message);
	return fail_with(-EPIPE, "framepaced has stopped; see \"systemctl status framepaced\"");
}

static bool is_daemon_on_time(const struct fpx_plane *plane, int64_t now_ns)
{
	return !plane->connection.status->is_closed &&
	       now_ns <= plane->connection.output->alive_until_ns &&
	       plane_has_current_pages(plane) &&
	       plane->state->reconnection.state == CONNECTION_CONNECTED;
}

static __attribute__((cold, noinline)) int poll_overdue_daemon(struct fpx_plane *plane,
                                                               int64_t now_ns)
{
	/* In the creator, the reconnect thread is waiting for the hang-up. */
	if (plane->creator_pid != getpid()) {
		plane_detect_hangup(plane);
		plane_claim_reconnection(plane);
		if (needs_restore(plane))
			plane->reconnect_listener(plane->display);
	}
	plane_lock(plane);

	int error = check_connection(plane, now_ns);

	plane_unlock(plane);
	return error;
}

int plane_poll_connection(struct fpx_plane *plane, int64_t now_ns)
{
	return is_daemon_on_time(plane, now_ns) ? 0 : poll_overdue_daemon(plane, now_ns);
}

int plane_poll_connection_locked(struct fpx_plane *plane, int64_t now_ns)
{
	if (is_daemon_on_time(plane, now_ns))
		return 0;
	plane_unlock(plane);

	int error = poll_overdue_daemon(plane, now_ns);

	plane_lock(plane);
	return error;
}
