/* Parses the layout string, and creates the workers that it describes. */
#pragma once

#include "client-lib/pipeline/include/framepace-pipeline.h"

/* Sets the execution mode of each stage that `layout` names. `layout` may be NULL. */
int layout_parse(struct fpx_pipeline *pipeline, const char *layout);

int layout_create_workers(struct fpx_pipeline *pipeline);
