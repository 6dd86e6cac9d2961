/* Realtime thread creation and memory locking. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/*
 * Prevents major faults on the frame threads. Loads and locks the executable and the libraries that
 * they call. If RLIMIT_MEMLOCK can be unlimited, also locks every other page on its first access.
 */
void lock_process_memory(void);

/*
 * Starts a thread with a small stack and all signals blocked, under SCHED_FIFO if `priority` is
 * nonzero and permitted. `is_realtime` may be NULL.
 */
int thread_start(pthread_t *thread, const char *name, int priority, void *(*run)(void *),
                 void *argument, bool *is_realtime);
