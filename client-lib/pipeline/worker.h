/* A worker runs consecutive stages: inline, on a thread or in a process. */
#pragma once

#include "client-lib/pipeline/error.h"
#include "client-lib/pipeline/event_count.h"
#include "client-lib/pipeline/stage_names.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

enum execution_mode {
	EXECUTION_INLINE,
	EXECUTION_THREAD,
	EXECUTION_PROCESS,
};

/* An inline worker is not supervised, and stays in WORKER_STARTING. */
enum worker_status {
	WORKER_STARTING, /* its init callbacks have not all succeeded */
	WORKER_READY,
	WORKER_ENDED, /* it exited normally, or the supervisor timed it out */
};

/* In shared memory. */
struct worker_state {
	struct event_count wakeup;
	_Atomic int64_t posted_frame, completed_frame;
	uint32_t posted_slot; /* APP, ISECT and DBASE only */
	_Atomic uint32_t heartbeat;
	_Atomic uint32_t stage; /* of the most recent callback */
	_Atomic bool is_in_callback;
	_Atomic enum worker_status status;
	struct shared_error failure;
};

struct worker {
	struct fpx_pipeline *pipeline;
	TAILQ_ENTRY(worker) link;
	struct fpx_pipe *pipe;           /* NULL for APP, ISECT and DBASE */
	struct worker *next;             /* in the pipe's chain */
	uint32_t first_stage, end_stage; /* end_stage is exclusive */
	enum execution_mode mode;
	struct worker_state *state;

	/* Valid only in the worker's own thread or process. */
	uint32_t initialized_end_stage;
	void *locals[STAGE_COUNT];

	/* Owned by the supervisor thread. */
	bool is_running, had_work;
	pid_t pid;
	pthread_t thread;
	uint32_t previous_heartbeat;
	int64_t stalled_ns;
};

static inline void worker_post_frame(struct worker *worker, int64_t number)
{
	worker->state->posted_frame = number;
	event_count_signal(&worker->state->wakeup);
}

/* `worker` may be NULL, for a stage that has none. */
static inline bool worker_is_busy(const struct worker *worker)
{
	return worker && worker->state->posted_frame > worker->state->completed_frame;
}
