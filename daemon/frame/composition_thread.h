/* Runs an output's renderer under SCHED_OTHER, so that a client cannot consume realtime CPU. */
#pragma once

#include "daemon/render/interface.h"

#include <pthread.h>
#include <semaphore.h>

struct composition_thread {
	struct renderer *renderer; /* NULL while the thread is stopped */
	pthread_t thread;
	sem_t work;
	_Atomic(struct composition_job *) job;
	_Atomic uint64_t pixel_count;
	_Atomic int64_t mean_duration_ns; /* of a job; a moving average */
};

int composition_thread_start(struct composition_thread *thread, const struct backend_info *info);

/* Waits for the current job. */
void composition_thread_stop(struct composition_thread *thread);

/* The previous job must be finished. The caller polls job->finished_ns for completion. */
void composition_thread_submit(struct composition_thread *thread, struct composition_job *job);
