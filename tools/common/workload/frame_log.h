/* --frame-log: a CSV row for each frame. */
#pragma once

#include "tools/common/workload/job.h"

#include <stdio.h>

/* Both print an error on failure. */
FILE *frame_log_open(const char *path);
int frame_log_close(FILE *log, const char *path);

void frame_log_add(FILE *log, const struct job *job, const struct fpx_frame_statistics *statistics);
