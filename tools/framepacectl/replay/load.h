/* Detects the format of a recording, and reads it into a trace. */
#pragma once

#include "tools/framepacectl/replay/trace.h"

/*
 * Both return 0 with at least one frame, or negative errno with trace->error set. Call
 * trace_finish() in either case.
 */
int trace_load(struct trace *trace, const char *path, struct trace_options options);
int trace_read(struct trace *trace, const char *text, size_t size, struct trace_options options);
