/* The work of each frame of one process, and a description of the file that it came from. */
#pragma once

#include "tools/framepacectl/replay/unit.h"
#include "tools/framepacectl/table/table.h"

#include <stdint.h>

#define TRACE_MAX_PROCESSES 4096
#define TRACE_MAX_NOTES 8

enum value_type {
	VALUES_UNKNOWN,
	VALUES_DURATIONS,
	VALUES_TIMESTAMPS,
};

/* A member that is NULL or 0 is detected from the file. */
struct trace_options {
	const char *process; /* a name or a process ID */
	const char *column;
	enum unit unit;
	enum value_type value_type;
};

struct trace_process {
	char name[CELL_BYTES];
	long pid; /* 0 if the file has none */
	size_t rows;
	double interval_ms; /* its shortest frame interval, or 0 if unknown */
};

/* All text is UTF-8 without control characters. */
struct trace {
	int32_t *work_us;
	size_t frames;
	double mean_work_us;

	const char *format;
	char column[CELL_BYTES]; /* empty for a plain list */
	const char *column_reason;
	enum unit unit;
	const char *unit_reason;
	enum value_type value_type;
	struct trace_process *processes; /* in order of appearance */
	size_t process_count;
	const struct trace_process *process; /* NULL if the file names none */
	const char *process_reason;
	bool sampled;
	size_t skipped_rows; /* of that process, with no value */

	char notes[TRACE_MAX_NOTES][ERROR_MESSAGE_SIZE];
	int note_count;
	struct error error;
};

void trace_finish(struct trace *trace);

void trace_add_note(struct trace *trace, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* A work_us that is NAN, negative or above 2000 s counts in skipped_rows. */
void trace_add_frame(struct trace *trace, double work_us);

/* Returns the index of the new process, or negative errno. */
int trace_add_process(struct trace *trace, const char *name, long pid);

/* Sets trace->process. `requested` is the value of --process, or NULL. */
int trace_select_process(struct trace *trace, const char *requested);

/* Sets an error that states `problem` and lists the processes. Returns -EINVAL. */
int trace_set_process_error(struct trace *trace, const char *problem);
