/* The reader of each format. All return 0, or negative errno with trace->error set. */
#pragma once

#include "tools/framepacectl/replay/trace.h"

/* Returns -ENOMSG, with no error set and nothing consumed, if the head has no known header. */
int read_csv(struct trace *trace, struct source *source, const struct trace_options *options);

int read_json(struct trace *trace, struct source *source, const struct trace_options *options);

/* Returns -ENOMSG, with no error set, if the source is not a list. */
int read_list(struct trace *trace, struct source *source, const struct trace_options *options);
