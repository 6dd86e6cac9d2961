#include "daemon/frame/frame_thread.h"

#include "daemon/backend/interface.h"
#include "daemon/core/stale.h"
#include "daemon/sync/sync_file.h"
#include "daemon/util/shared_memory.h"
#include "daemon/util/thread.h"
#include "protocol/util/futex.h"
#include "protocol/util/macros.h"
#include "protocol/util/tai_clock.h"
#include "protocol/util/timerfd.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

/* Recovery blanks the screen, so a transient error must last this long before it is reported. */
#define COMMIT_ERROR_TIMEOUT_NS SECOND
#define MAX_STACK_BYTES (48 * 1024)

static struct connected_plane *get_connected_plane(struct plane *plane)
{
	return container_of(plane, struct connected_plane, core);
}

static struct commit_result submit_commit(void *user_data, const struct scanout *scanout,
                                          enum commit_kind kind)
{
	return backend_commit(((struct frame_thread *)user_data)->backend, scanout, kind);
}

static int sample_vblank(void *user_data, struct vblank_timestamp *timestamp)
{
	struct backend_output *backend = ((struct frame_thread *)user_data)->backend;

	return backend->impl->sample_vblank(backend, timestamp);
}

static int64_t read_tai_offset(void *user_data)
{
	(void)user_data;
	return get_tai_offset_ns();
}

static void start_composition(void *user_data, struct composition_job *job)
{
	composition_thread_submit(&((struct frame_thread *)user_data)->composition_thread, job);
}

static int receive_fence(void *user_data, struct plane *plane, uint32_t serial)
{
	(void)user_data;
	return sync_file_receive(get_connected_plane(plane)->socket, serial);
}

static enum fence_state poll_fence(void *user_data, int fence, int64_t *signalled_ns)
{
	(void)user_data;
	return sync_file_poll(fence, signalled_ns);
}

static void close_fence(void *user_data, int fence)
{
	(void)user_data;
	close(fence);
}

static void wake_futex(void *user_data, const _Atomic uint32_t *futex)
{
	(void)user_data;
	futex_wake_all(futex);
}

/* A failure with EAGAIN is harmless, since the client's socket is then readable. */
static void notify_client(void *user_data, struct plane *plane)
{
	(void)user_data;
	send(get_connected_plane(plane)->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void release_plane(void *user_data, struct plane *plane)
{
	message_queue_push(&((struct frame_thread *)user_data)->event_queue,
	                   &get_connected_plane(plane)->remove_message, MESSAGE_PLANE_RELEASED);
}

static void release_buffer(void *user_data, struct plane *plane, struct buffer *buffer)
{
	(void)plane;
	message_queue_push(&((struct frame_thread *)user_data)->event_queue,
	                   &mapped_buffer_from_buffer(buffer)->message, MESSAGE_BUFFER_RELEASED);
}

static const struct scheduler_ops ops = {
	.commit = submit_commit,
	.sample_vblank = sample_vblank,
	.get_tai_offset_ns = read_tai_offset,
	.start_composition = start_composition,
	.receive_fence = receive_fence,
	.poll_fence = poll_fence,
	.close_fence = close_fence,
	.wake_futex = wake_futex,
	.notify_client = notify_client,
	.release_plane = release_plane,
	.release_buffer = release_buffer,
};

static struct snapshot *get_snapshot(struct message *message)
{
	return &container_of(message, struct snapshot_request, message)->snapshot;
}

static void handle_command(struct frame_thread *thread, struct message *message, int64_t now_ns)
{
	struct scheduler *scheduler = &thread->scheduler;

	switch (message->type) {
	case MESSAGE_ADD_PLANE:
		scheduler_add_plane(scheduler, message->data, now_ns);
		break;
	case MESSAGE_ADD_ORPHAN:
		scheduler_add_plane(scheduler, message->data, now_ns);
		plane_enqueue_initial_layer(message->data, now_ns);
		scheduler_remove_plane(scheduler, message->data, false, now_ns);
		break;
	case MESSAGE_PLANE_DESTROYED:
	case MESSAGE_CLIENT_EXITED:
		scheduler_remove_plane(scheduler, message->data,
		                       message->type == MESSAGE_PLANE_DESTROYED, now_ns);
		break;
	case MESSAGE_REMOVE_BUFFER:
		scheduler_remove_buffer(scheduler, message->data,
		                        container_of(message, struct mapped_buffer, message)->slot,
		                        now_ns);
		break;
	case MESSAGE_TAKE_SNAPSHOT:
		scheduler_take_snapshot(scheduler, get_snapshot(message), now_ns);
		message_queue_push(&thread->event_queue, message, MESSAGE_SNAPSHOT_TAKEN);
		break;
	case MESSAGE_RELEASE_SNAPSHOT:
		scheduler_release_snapshot(scheduler, get_snapshot(message), now_ns);
		message_queue_push(&thread->event_queue, message, MESSAGE_SNAPSHOT_RELEASED);
		break;
	default:
		break;
	}
}

static void handle_commands(struct frame_thread *thread, int64_t now_ns)
{
	for (struct message *message = message_queue_take_all(&thread->command_queue), *next;
	     message; message = next) {
		next = message->next;
		handle_command(thread, message, now_ns);
	}
	if (atomic_exchange(&thread->has_removal_request, false))
		scheduler_on_doorbell(&thread->scheduler, now_ns);
}

/* The scheduler accepts no commands while a flip is pending, so only the flip event is polled. */
static void wait_for_flip(struct frame_thread *thread)
{
	struct backend_output *backend = thread->backend;
	struct scheduler *scheduler = &thread->scheduler;
	struct pollfd event = { backend->event_fd, POLLIN, 0 };
	struct vblank_timestamp timestamp;

	poll(&event, 1, STALL_CHECK_NS / MILLISECOND);
	if (event.revents && backend->impl->read_flip(backend, &timestamp))
		scheduler_on_flip(scheduler, timestamp, get_time_ns());
	else if (!event.revents)
		scheduler_on_timer(scheduler, get_time_ns());
}

static void wait_for_event(struct frame_thread *thread)
{
	struct scheduler *scheduler = &thread->scheduler;
	const struct wakeup *wakeup = &scheduler->wakeup;
	struct pollfd sources[] = {
		{ thread->timer, POLLIN, 0 },
		{ thread->command_queue.fd, POLLIN, 0 },
		{ wakeup->on_doorbell ? thread->doorbells : -1, POLLIN, 0 },
		{ wakeup->on_fence, POLLIN, 0 },
	};

	if (wakeup->time_ns != thread->timer_ns)
		timer_fd_set(thread->timer, thread->timer_ns = wakeup->time_ns);
	poll(sources, ARRAY_LENGTH(sources), -1);

	int64_t now_ns = get_time_ns();
	if (now_ns >= wakeup->time_ns) {
		scheduler_on_timer(scheduler, now_ns);
	} else if (sources[1].revents) {
		handle_commands(thread, now_ns);
	} else if (sources[2].revents || sources[3].revents) {
		struct epoll_event doorbell_events[MAX_IMAGE_PLANES];

		/*
		 * The doorbells are edge-triggered, so this clears them without reading a client's
		 * eventfd.
		 */
		epoll_wait(thread->doorbells, doorbell_events, MAX_IMAGE_PLANES, 0);
		scheduler_on_doorbell(scheduler, now_ns);
	}
}

static void report_commit_error(struct frame_thread *thread)
{
	const struct scheduler *scheduler = &thread->scheduler;
	int64_t age_ns =
		scheduler->failures.error ? get_time_ns() - scheduler->failures.error_since_ns : 0;
	bool may_be_transient =
		scheduler->failures.error != -EACCES && scheduler->failures.error != -ENODEV;

	atomic_store_explicit(&thread->stall_error,
	                      age_ns >= STALL_CHECK_NS ? scheduler->failures.error : 0,
	                      memory_order_relaxed);
	if (thread->commit_error ||
	    age_ns < (may_be_transient ? COMMIT_ERROR_TIMEOUT_NS : STALL_CHECK_NS))
		return;
	thread->commit_error = scheduler->failures.error;
	message_queue_push(&thread->event_queue, &thread->commit_error_message,
	                   MESSAGE_COMMIT_ERROR);
}

static __attribute__((noinline)) void prefault_stack(void)
{
	char stack[MAX_STACK_BYTES] = { 0 };

	prefault_memory(stack, sizeof(stack));
}

static void *run_frame_thread(void *argument)
{
	struct frame_thread *thread = argument;

	prefault_stack();
	while (!thread->stopping) {
		if (scheduler_is_flip_pending(&thread->scheduler))
			wait_for_flip(thread);
		else
			wait_for_event(thread);
		counter_add(&thread->wakeups, 1);
		report_commit_error(thread);
	}
	return NULL;
}

int frame_thread_init(struct frame_thread *thread, struct output_page *page,
                      struct trace_page *trace_page)
{
	scheduler_init(&thread->scheduler, &ops, thread, page, trace_page);
	thread->command_queue.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	thread->event_queue.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	thread->doorbells = epoll_create1(EPOLL_CLOEXEC);
	thread->timer = timer_fd_create();
	return (thread->command_queue.fd | thread->event_queue.fd | thread->doorbells |
	        thread->timer) < 0
	               ? -errno
	               : 0;
}

void frame_thread_finish(struct frame_thread *thread)
{
	close_fd(&thread->command_queue.fd);
	close_fd(&thread->event_queue.fd);
	close_fd(&thread->doorbells);
	close_fd(&thread->timer);
}

int frame_thread_start(struct frame_thread *thread, struct backend_output *backend, int priority)
{
	struct vblank_timestamp timestamp = { 0 };
	int error = backend->info.is_enabled
	                    ? composition_thread_start(&thread->composition_thread, &backend->info)
	                    : 0;

	if (error)
		return error;
	if (backend->impl->sample_vblank(backend, &timestamp) || !timestamp.time_ns)
		timestamp.time_ns = get_time_ns();
	thread->backend = backend;
	thread->stopping = false;
	thread->commit_error = thread->stall_error = 0;
	scheduler_attach(&thread->scheduler, &backend->info, &backend->costs, timestamp,
	                 get_time_ns());

	error = thread_start(&thread->thread, "frame", priority, run_frame_thread, thread,
	                     &thread->realtime);
	if (error) {
		composition_thread_stop(&thread->composition_thread);
		thread->backend = NULL;
	}
	return error;
}

void frame_thread_stop(struct frame_thread *thread)
{
	if (!thread->backend)
		return;
	thread->stopping = true;
	eventfd_write(thread->command_queue.fd, 1);
	pthread_join(thread->thread, NULL);
	composition_thread_stop(&thread->composition_thread);
	thread->backend = NULL;
}

void frame_thread_remove_orphan(struct frame_thread *thread, struct plane *plane)
{
	plane->shared.is_removal_requested = true;
	thread->has_removal_request = true;
	eventfd_write(thread->command_queue.fd, 1);
}

int frame_thread_watch_doorbell(struct frame_thread *thread, int doorbell)
{
	return epoll_ctl(thread->doorbells, EPOLL_CTL_ADD, doorbell,
	                 &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
}

void frame_thread_unwatch_doorbell(struct frame_thread *thread, int doorbell)
{
	epoll_ctl(thread->doorbells, EPOLL_CTL_DEL, doorbell, NULL);
}
