/*
 * Runs one output's scheduler on a realtime thread, which never allocates, logs or takes a lock.
 * The control thread communicates with it only through the two message queues and atomics.
 */
#pragma once

#include "daemon/backend/interface.h"
#include "daemon/core/scheduler.h"
#include "daemon/frame/composition_thread.h"
#include "daemon/util/message_queue.h"

enum message_type {
	/* Commands, in command_queue. */
	MESSAGE_ADD_PLANE,
	MESSAGE_ADD_ORPHAN, /* a plane with no client, which shows config.initial_layer */
	MESSAGE_PLANE_DESTROYED,
	MESSAGE_CLIENT_EXITED,
	MESSAGE_REMOVE_BUFFER,
	MESSAGE_TAKE_SNAPSHOT,
	MESSAGE_RELEASE_SNAPSHOT,
	/* Events, in event_queue. All but MESSAGE_COMMIT_ERROR reuse the command's message. */
	MESSAGE_PLANE_RELEASED,
	MESSAGE_BUFFER_RELEASED,
	MESSAGE_SNAPSHOT_TAKEN,
	MESSAGE_SNAPSHOT_RELEASED,
	MESSAGE_COMMIT_ERROR,
};

/* A plane with its client's socket. */
struct connected_plane {
	struct plane core;
	int socket;
	struct message add_message, remove_message;
};

struct snapshot_request {
	struct snapshot snapshot;
	struct message message;
};

struct frame_thread {
	struct message_queue command_queue, event_queue;
	int doorbells; /* an epoll of every plane's doorbell */
	int timer;
	bool realtime;
	_Atomic uint64_t wakeups;
	_Atomic int stall_error;  /* a negative errno while commits fail or do not flip */
	_Atomic int commit_error; /* the negative errno that MESSAGE_COMMIT_ERROR reports */

	struct backend_output *backend; /* NULL while it is stopped */
	pthread_t thread;
	_Atomic bool stopping, has_removal_request;
	int64_t timer_ns;
	struct message commit_error_message;
	struct composition_thread composition_thread;
	struct scheduler scheduler;
};

int frame_thread_init(struct frame_thread *thread, struct output_page *page,
                      struct trace_page *trace_page);
void frame_thread_finish(struct frame_thread *thread);

/* Planes and queued messages are kept from one backend to the next. */
int frame_thread_start(struct frame_thread *thread, struct backend_output *backend, int priority);
void frame_thread_stop(struct frame_thread *thread);

/*
 * Removes a plane whose client has exited. This is not a message, because the frame thread may
 * release the plane before it would handle one.
 */
void frame_thread_remove_orphan(struct frame_thread *thread, struct plane *plane);

/* Closing `doorbell` does not remove it from the epoll, because the client also has it open. */
int frame_thread_watch_doorbell(struct frame_thread *thread, int doorbell);
void frame_thread_unwatch_doorbell(struct frame_thread *thread, int doorbell);
