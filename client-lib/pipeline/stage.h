/* Runs the callbacks of a stage. A callback's error fails the pipeline. */
#pragma once

#include "client-lib/pipeline/job.h"

/* Both return -ECANCELED if the pipeline is stopping, which includes a failed callback. */
int stages_init(struct worker *worker);
int stage_run(struct job *job, uint32_t stage);

/* Runs the cleanup callbacks of the initialized stages, in reverse order. */
void stages_clean_up(struct worker *worker);

/* Formats text such as "the DRAW stage of pipe 0", for an error message. */
void format_stage_description(const struct worker *worker, uint32_t stage, char *text, size_t size);
