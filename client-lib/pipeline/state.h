/*
 * The pipeline object: its state, its lock, and how it stops and fails.
 *
 * Every object of the library has two parts. The handle is heap memory whose shared fields are
 * constant after fpx_pipeline_start(), so the copy in a forked process stays valid. Its `state` is
 * an anonymous shared mapping, which has the same address in every process and is freed when the
 * last of them exits.
 */
#pragma once

#include "client-lib/pipeline/passed_data.h"
#include "client-lib/pipeline/slot.h"
#include "client-lib/pipeline/worker.h"

#include <signal.h>

/* In shared memory. */
struct pipeline_state {
	/* Protects fluxes and channel loads. Never held across a callback, a copy or a sleep. */
	pthread_mutex_t lock;
	_Atomic int64_t frame_count;
	_Atomic int64_t time_stamp_ns;
	_Atomic uint32_t next_slot;         /* of the frame that the application is preparing */
	uint32_t slot_by_frame[SLOT_COUNT]; /* indexed by frame number % SLOT_COUNT */
	struct slot slots[SLOT_COUNT];
	uint64_t flux_serial;

	_Atomic int64_t synced_frame;           /* the newest frame that has a token */
	_Atomic int64_t origins_ns[SLOT_COUNT]; /* indexed by frame number % SLOT_COUNT */
	_Atomic int64_t redrawn_frame;          /* the last frame that FPX_SPIN_DRAW repeated */

	struct event_count progress_event; /* a job completed, or a worker became ready */
	struct event_count drawn_event;    /* a pipe's drawn_frame advanced */
	struct event_count supervisor_wakeup;
	_Atomic bool is_stopping;
	_Atomic(struct shared_error *) first_failure;
	struct shared_error supervisor_error;
};

struct stage {
	enum execution_mode mode;
	struct fpx_stage_options options;
	struct worker *worker; /* APP, ISECT and DBASE only */
	struct passed_data data;
	_Atomic bool *is_pass_requested; /* in shared memory */
	bool has_pending_data;           /* sent, but not yet received by the stage */
};

/* How far the application has prepared the next frame. */
enum frame_progress {
	FRAME_OPEN,
	FRAME_TRAVERSED, /* the APP callbacks have run, and there is no token yet */
	FRAME_SYNCED,    /* the frame has its tokens, and the APP callbacks have run */
};

struct fpx_pipeline {
	_Atomic int ref_count; /* one for the application, and one for each worker thread */
	struct arena arena;
	struct pipeline_state *state;
	struct stage stages[STAGE_COUNT];
	uint32_t pipe_count;
	struct fpx_pipe *pipes[FPX_MAX_PIPES];
	uint32_t handoff_count; /* the number of threads and processes in each pipe's chain */
	TAILQ_HEAD(, worker) workers;
	LIST_HEAD(, fpx_sync_group) groups;
	LIST_HEAD(, fpx_cycle_buffer) cycle_buffers;
	struct fpx_flux *time_flux;
	bool has_started;

	/* Owned by the application thread. */
	uint32_t phase;
	bool has_one_cpu, has_supervisor;
	pthread_t supervisor;
	sigset_t signal_mask;
	bool is_in_frame_call;
	struct {
		enum frame_progress progress;
		bool has_time_stamp;
		int64_t app_begin_ns;
	} next_frame;
};

/* The last reference frees the pipeline and its arena. */
void pipeline_unref(struct fpx_pipeline *pipeline);

void pipeline_lock(struct fpx_pipeline *pipeline);
void pipeline_unlock(struct fpx_pipeline *pipeline);

/* Fails with -EBUSY after fpx_pipeline_start(). */
int pipeline_check_not_started(const struct fpx_pipeline *pipeline);

/* Sets is_stopping, and wakes every thread and process that is waiting. */
void pipeline_stop(struct fpx_pipeline *pipeline);

/* Stores `code` and the last error in *failure, and stops the pipeline. The first failure wins. */
void pipeline_fail(struct fpx_pipeline *pipeline, struct shared_error *failure, int code);

/* Fails with the pipeline's first failure, if it has one. */
int pipeline_check_failure(const struct fpx_pipeline *pipeline);

/* Waits on progress_event until `condition` is true, or the pipeline fails. */
int pipeline_wait_until(struct fpx_pipeline *pipeline,
                        bool (*condition)(const struct fpx_pipeline *));
