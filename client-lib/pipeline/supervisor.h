/* The thread that starts, monitors and reaps the worker threads and processes. */
#pragma once

#include "client-lib/pipeline/include/framepace-pipeline.h"

/* The thread exits once all workers have. Sets pipeline->has_supervisor on success. */
int supervisor_start(struct fpx_pipeline *pipeline);
