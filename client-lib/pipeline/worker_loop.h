/* A worker's main loop: waits for a frame, runs its stages, and posts it to the next worker. */
#pragma once

#include "client-lib/pipeline/worker.h"

/* Runs the worker's stages for the frame in `slot`, on the calling thread. */
int worker_run_job(struct worker *worker, uint32_t slot);

/* The body of a worker thread or process. Returns when the pipeline stops. */
void worker_run_loop(struct worker *worker);
