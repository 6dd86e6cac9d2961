#include "client-lib/restore/reconnect_thread.h"

#include "client-lib/restore/numbering.h"
#include "client-lib/restore/restore.h"
#include "client-lib/state/liveness.h"
#include "protocol/util/last_error.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define FAST_RETRY_COUNT 250
#define FAST_RETRY_MS 20
#define SLOW_RETRY_MS 500

/* Protects struct reconnect_thread in every display. */
static pthread_mutex_t thread_lock = PTHREAD_MUTEX_INITIALIZER;

static void reset_thread_lock(void)
{
	pthread_mutex_init(&thread_lock, NULL);
}

static __attribute__((constructor)) void register_fork_handler(void)
{
	pthread_atfork(NULL, NULL, reset_thread_lock);
}

static int watch_fd(const struct fpx_display *display, int fd, uint32_t events)
{
	if (epoll_ctl(display->thread.epoll, EPOLL_CTL_ADD, fd,
	              &(struct epoll_event){ .events = events }) &&
	    errno != EEXIST)
		return fail_errno("watch the daemon's socket");
	return 0;
}

/* Both conditions persist, so each is reported once: a hang-up, and new fds from the owner. */
static int watch_plane(const struct fpx_plane *plane)
{
	int error = watch_fd(plane->display, plane->connection.socket, EPOLLONESHOT);

	return error ? error
	             : watch_fd(plane->display, plane->connection.fork_socket, EPOLLIN | EPOLLET);
}

/* Returns 0, -ECONNREFUSED if no daemon runs, or -EAGAIN if a plane needs another attempt. */
static int run_restore_pass(struct fpx_display *display, enum import_scope scope)
{
	struct fpx_plane *plane;
	bool is_complete = true;

	TAILQ_FOREACH(plane, &display->planes, link) {
		int error = restore_plane(plane, scope);

		is_complete &= !watch_plane(plane) && !error;
		if (error == -ECONNREFUSED)
			return error;
	}
	return restore_multi_plane_frames(display) && is_complete ? 0 : -EAGAIN;
}

/* Returns false if a plane needs another attempt. */
static bool restore_planes(struct fpx_display *display)
{
	struct fpx_plane *plane;

	pthread_mutex_lock(&display->planes_lock);
	TAILQ_FOREACH(plane, &display->planes, link) {
		plane_detect_hangup(plane);
		plane_confirm_ownership(plane);
	}

	/* The first pass restores the screen, and the second the remaining buffers. */
	int error = run_restore_pass(display, IMPORT_FOR_SAVED_FRAMES);

	if (error == -EAGAIN)
		error = run_restore_pass(display, IMPORT_ALL);
	pthread_mutex_unlock(&display->planes_lock);
	return !error;
}

struct thread_arguments {
	struct fpx_display *display;
	sem_t has_started;
};

static void *run_reconnect_thread(void *data)
{
	struct thread_arguments *arguments = data;
	struct fpx_display *display = arguments->display;
	/* Planes that are in the list already were inherited through fork(), and are not watched.
	 */
	bool is_complete = TAILQ_EMPTY(&display->planes);
	int retry_count = 0;

	sem_post(&arguments->has_started);
	for (;; is_complete = restore_planes(display)) {
		struct epoll_event event;
		int retry_ms = retry_count < FAST_RETRY_COUNT ? FAST_RETRY_MS : SLOW_RETRY_MS;

		if (epoll_wait(display->thread.epoll, &event, 1, is_complete ? -1 : retry_ms) < 1) {
			retry_count += retry_count < FAST_RETRY_COUNT;
			continue;
		}
		retry_count = 0;
		eventfd_read(display->thread.wake_fd, &(eventfd_t){ 0 });
		if (display->thread.should_stop)
			return NULL;
	}
}

static void close_thread_fds(struct reconnect_thread *thread)
{
	if (thread->epoll >= 0)
		close(thread->epoll);
	if (thread->wake_fd >= 0)
		close(thread->wake_fd);
	thread->pid = 0;
}

static int create_thread(struct fpx_display *display)
{
	struct reconnect_thread *thread = &display->thread;
	struct thread_arguments arguments = { .display = display };
	int policy = sched_getscheduler(0);
	pthread_attr_t attributes;
	sigset_t all_signals;

	*thread = (struct reconnect_thread){ getpid(), .epoll = epoll_create1(EPOLL_CLOEXEC),
		                             .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	sem_init(&arguments.has_started, 0, 0);
	sigfillset(&all_signals);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all_signals);
	/* The thread must not inherit a realtime priority from the caller. */
	if (policy == SCHED_FIFO || policy == SCHED_RR)
		pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);

	bool is_started = !epoll_ctl(thread->epoll, EPOLL_CTL_ADD, thread->wake_fd,
	                             &(struct epoll_event){ .events = EPOLLIN }) &&
	                  !(errno = pthread_create(&thread->handle, &attributes,
	                                           run_reconnect_thread, &arguments));
	int error = is_started ? 0 : fail_errno("start the reconnect thread");

	/* A starting thread holds a sanitizer's locks, which a fork would leave locked. */
	while (is_started && sem_wait(&arguments.has_started) < 0)
		continue;
	sem_destroy(&arguments.has_started);
	pthread_attr_destroy(&attributes);
	if (is_started)
		pthread_setname_np(thread->handle, "framepace");
	else
		close_thread_fds(thread);
	return error;
}

/* Takes thread_lock. A forked child discards the parent's thread, which may hold planes_lock. */
static void lock_thread_state(struct fpx_display *display)
{
	pthread_mutex_lock(&thread_lock);
	if (display->thread.pid && display->thread.pid != getpid()) {
		pthread_mutex_init(&display->planes_lock, NULL);
		close_thread_fds(&display->thread);
	}
}

int reconnect_thread_start(struct fpx_display *display)
{
	lock_thread_state(display);

	int error = display->thread.pid ? 0 : create_thread(display);

	pthread_mutex_unlock(&thread_lock);
	return error;
}

void reconnect_thread_wake(struct fpx_display *display)
{
	if (!reconnect_thread_start(display))
		eventfd_write(display->thread.wake_fd, 1);
}

static bool has_reconnecting_plane(struct fpx_display *display)
{
	struct fpx_plane *plane;
	bool is_found = false;

	pthread_mutex_lock(&display->planes_lock);
	TAILQ_FOREACH(plane, &display->planes, link)
		is_found |= plane_is_reconnecting(plane, NEVER);
	pthread_mutex_unlock(&display->planes_lock);
	return is_found;
}

bool reconnect_thread_wait_for_planes(struct fpx_display *display)
{
	bool has_waited = false;

	if (reconnect_thread_start(display))
		return false;
	for (; has_reconnecting_plane(display); has_waited = true)
		usleep(FAST_RETRY_MS * 1000);
	return has_waited;
}

void reconnect_thread_stop(struct fpx_display *display)
{
	lock_thread_state(display);
	pthread_mutex_unlock(&thread_lock);
	if (!display->thread.pid)
		return;
	display->thread.should_stop = true;
	eventfd_write(display->thread.wake_fd, 1);
	pthread_join(display->thread.handle, NULL);
	close_thread_fds(&display->thread);
}

int reconnect_thread_add_plane(struct fpx_plane *plane)
{
	struct fpx_display *display = plane->display;
	int error = reconnect_thread_start(display);

	pthread_mutex_lock(&display->planes_lock);
	numbering_add_plane(plane);
	TAILQ_INSERT_TAIL(&display->planes, plane, link);
	if (!error)
		error = watch_plane(plane);
	pthread_mutex_unlock(&display->planes_lock);
	return error;
}

void reconnect_thread_remove_plane(struct fpx_plane *plane)
{
	struct fpx_display *display = plane->display;

	lock_thread_state(display);
	pthread_mutex_unlock(&thread_lock);
	pthread_mutex_lock(&display->planes_lock);
	numbering_remove_plane(plane);
	TAILQ_REMOVE(&display->planes, plane, link);
	pthread_mutex_unlock(&display->planes_lock);
}
