#include "client-lib/poll/poll_fd.h"

#include "client-lib/plan/origin.h"
#include "client-lib/plan/vblank.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/transport/os.h"
#include "protocol/util/last_error.h"
#include "protocol/util/macros.h"
#include "protocol/util/timerfd.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define IMMEDIATELY 0
#define DISCONNECTED_POLL_INTERVAL_NS (100 * MILLISECOND)

struct poll_fd {
	int epoll, timer;
	/*
	 * A duplicate of the socket of plane_id. epoll can remove a file only through an fd that
	 * refers to it, and a restart replaces the connection's own fd.
	 */
	int socket;
	uint64_t plane_id;
	bool is_socket_in_epoll;
	bool has_requested_notification; /* so the socket may have bytes to discard */
	uint32_t events;
	int64_t timer_ns;
};

static bool add_to_epoll(const struct poll_fd *poll_fd, int fd)
{
	/* A forked process shares the epoll instance, and may have added the fd already. */
	return !epoll_ctl(poll_fd->epoll, EPOLL_CTL_ADD, fd,
	                  &(struct epoll_event){ .events = EPOLLIN }) ||
	       errno == EEXIST;
}

int poll_fd_create(const struct plane_connection *connection, struct poll_fd **out_poll_fd)
{
	struct poll_fd *poll_fd = calloc(1, sizeof(*poll_fd));

	if (!poll_fd)
		return fail_errno("create the plane's fd");
	/* Read before the socket is duplicated, so that a concurrent restart causes a mismatch. */
	poll_fd->plane_id = connection->plane_id;
	poll_fd->socket = fcntl(connection->socket, F_DUPFD_CLOEXEC, 3);
	poll_fd->epoll = epoll_create1(EPOLL_CLOEXEC);
	poll_fd->timer = timer_fd_create();
	poll_fd->timer_ns = NEVER;
	poll_fd->is_socket_in_epoll = true;
	if (poll_fd->socket < 0 || poll_fd->epoll < 0 || poll_fd->timer < 0 ||
	    !add_to_epoll(poll_fd, poll_fd->timer) || !add_to_epoll(poll_fd, poll_fd->socket)) {
		int error = fail_errno("create the plane's fd");

		poll_fd_destroy(poll_fd);
		return error;
	}
	*out_poll_fd = poll_fd;
	return 0;
}

void poll_fd_destroy(struct poll_fd *poll_fd)
{
	if (!poll_fd)
		return;

	const int fds[] = { poll_fd->epoll, poll_fd->timer, poll_fd->socket };

	for (size_t i = 0; i < ARRAY_LENGTH(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(poll_fd);
}

static void remove_socket(struct poll_fd *poll_fd)
{
	epoll_ctl(poll_fd->epoll, EPOLL_CTL_DEL, poll_fd->socket, NULL);
	poll_fd->is_socket_in_epoll = false;
}

static void replace_socket(struct fpx_plane *plane)
{
	struct poll_fd *poll_fd = plane->poll_fd;

	remove_socket(poll_fd);
	poll_fd->plane_id = plane->connection.plane_id;
	poll_fd->is_socket_in_epoll =
		dup3(plane->connection.socket, poll_fd->socket, O_CLOEXEC) >= 0 &&
		add_to_epoll(poll_fd, poll_fd->socket);
}

static bool is_event_selected(const struct fpx_plane *plane, enum fpx_event event)
{
	return plane->poll_fd->events & FPX_POLL_EVENT(event);
}

static bool is_condition_awaited(const struct fpx_plane *plane, enum poll_condition condition)
{
	return plane->poll_fd->events & FPX_POLL_RESULT && plane->timed_out_waits[condition].is_set;
}

static bool is_waiting_for_buffer(const struct fpx_plane *plane)
{
	return is_condition_awaited(plane, POLL_CONDITION_BUFFER) ||
	       (is_event_selected(plane, FPX_EVENT_ORIGIN) && is_origin_blocked_on_buffer(plane));
}

static uint32_t get_condition_sequence(const struct fpx_plane *plane, enum poll_condition condition)
{
	return condition == POLL_CONDITION_BUFFER ? swapchain_get_sequence(plane)
	                                          : plane->connection.status->result_sequence;
}

static bool has_new_result(const struct fpx_plane *plane)
{
	const struct status_page *status = plane->connection.status;

	for (int condition = 0; condition < POLL_CONDITION_COUNT; condition++)
		if (is_condition_awaited(plane, condition) &&
		    plane->timed_out_waits[condition].sequence !=
		            get_condition_sequence(plane, condition))
			return true;
	return is_event_selected(plane, FPX_EVENT_FLIP) &&
	       status_page_get_last_flip(status).flip_count != plane->state->events.last_flip_count;
}

/* If a selected event depends on a result, makes the next result write a byte to the socket. */
static void request_notification(struct fpx_plane *plane)
{
	struct poll_fd *poll_fd = plane->poll_fd;
	char byte;

	while (poll_fd->has_requested_notification &&
	       recv(poll_fd->socket, &byte, 1, MSG_DONTWAIT) > 0)
		continue;
	if (is_condition_awaited(plane, POLL_CONDITION_BUFFER) ||
	    is_condition_awaited(plane, POLL_CONDITION_RESULT) ||
	    is_event_selected(plane, FPX_EVENT_FLIP) ||
	    (is_event_selected(plane, FPX_EVENT_ORIGIN) &&
	     phase_shows_every_frame(plane_get_schedule_request(plane).phase))) {
		poll_fd->has_requested_notification = true;
		plane->connection.request->notify_requested = 1;
	}
}

/* Plans the selected ORIGIN, INPUT and VBLANK events, and returns the time of the earliest. */
static int64_t plan_timed_events(struct fpx_plane *plane, int64_t now_ns)
{
	int64_t due_ns = NEVER;

	if (is_event_selected(plane, FPX_EVENT_ORIGIN) && !is_origin_blocked_on_buffer(plane))
		due_ns = update_pending_plan(plane, now_ns)->plan.origin_ns;
	if (is_event_selected(plane, FPX_EVENT_INPUT))
		due_ns = min64(due_ns, get_next_input_time(plane, now_ns));
	if (is_event_selected(plane, FPX_EVENT_VBLANK)) {
		struct output_state output = plane_get_output_state(plane);
		int64_t refresh = update_awaited_vblank(plane, &output.clock, now_ns, true);

		due_ns = min64(due_ns, get_vblank_time(&output.clock,
		                                       plane_from_api_refresh(plane, refresh)));
	}
	return due_ns;
}

static __attribute__((noinline)) void rearm_poll_fd(struct fpx_plane *plane)
{
	struct poll_fd *poll_fd = plane->poll_fd;

	if (poll_fd->plane_id != plane->connection.plane_id) {
		replace_socket(plane);
		/* The restart has completed frames and freed buffers without any notification. */
		for (int condition = 0; condition < POLL_CONDITION_COUNT; condition++)
			plane->timed_out_waits[condition].sequence =
				~get_condition_sequence(plane, condition);
	}
	request_notification(plane);

	int64_t now_ns = os_get_time_ns();
	int64_t due_ns = plan_timed_events(plane, now_ns);

	if (has_new_result(plane))
		due_ns = IMMEDIATELY;
	/* Nothing notifies this process when another one frees a buffer, or exits holding one. */
	if (is_waiting_for_buffer(plane) && swapchain_depends_on_other_process(plane))
		due_ns = min64(due_ns, plane->state->swapchain.next_reclaim_ns);
	if (!poll_fd->is_socket_in_epoll)
		due_ns = min64(due_ns, now_ns + DISCONNECTED_POLL_INTERVAL_NS);
	if (due_ns != poll_fd->timer_ns)
		timer_fd_set(poll_fd->timer, due_ns);
	poll_fd->timer_ns = due_ns;
}

void poll_fd_update(struct fpx_plane *plane)
{
	if (plane->poll_fd)
		rearm_poll_fd(plane);
}

int poll_fd_set_events(struct fpx_plane *plane, uint32_t events)
{
	plane->poll_fd->events = events;
	rearm_poll_fd(plane);
	return plane->poll_fd->epoll;
}

void poll_fd_finish_event_wait(struct fpx_plane *plane, int error)
{
	struct poll_fd *poll_fd = plane->poll_fd;

	if (!poll_fd)
		return;
	/* A socket that has hung up would keep the fd readable until the daemon is back. */
	if (error == -ETIMEDOUT && poll_fd->is_socket_in_epoll &&
	    os_has_socket_hung_up(&plane->connection))
		remove_socket(poll_fd);
	rearm_poll_fd(plane);
}

void poll_fd_finish_condition_wait(struct fpx_plane *plane, enum poll_condition condition,
                                   int error, uint32_t sequence)
{
	struct timed_out_wait *wait = &plane->timed_out_waits[condition];

	if (!wait->is_set && error != -ETIMEDOUT)
		return;
	*wait = (struct timed_out_wait){ error == -ETIMEDOUT, sequence };
	if (plane->poll_fd && plane->poll_fd->events & FPX_POLL_RESULT)
		poll_fd_finish_event_wait(plane, error);
}
