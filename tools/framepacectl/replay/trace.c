#include "tools/framepacectl/replay/trace.h"

#include "tools/common/text.h"
#include "tools/common/tool.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_WORK_US 2e9

void trace_add_note(struct trace *trace, const char *format, ...)
{
	struct error note;
	va_list arguments;

	va_start(arguments, format);
	error_vformat(&note, format, arguments);
	va_end(arguments);
	if (trace->note_count < TRACE_MAX_NOTES)
		text_copy_printable(trace->notes[trace->note_count++], ERROR_MESSAGE_SIZE,
		                    note.message);
}

void trace_add_frame(struct trace *trace, double work_us)
{
	if (!(work_us >= 0 && work_us <= MAX_WORK_US)) {
		trace->skipped_rows++;
		return;
	}
	trace->work_us = grow_array(trace->work_us, trace->frames, sizeof *trace->work_us);
	trace->work_us[trace->frames++] = lrint(work_us);
}

int trace_add_process(struct trace *trace, const char *name, long pid)
{
	if (trace->process_count == TRACE_MAX_PROCESSES)
		return set_parse_error(&trace->error,
		                       "the file has more than %d processes; record only one",
		                       TRACE_MAX_PROCESSES);
	trace->processes =
		grow_array(trace->processes, trace->process_count, sizeof *trace->processes);

	struct trace_process *process = &trace->processes[trace->process_count];

	*process = (struct trace_process){ .pid = pid };
	text_copy_printable(process->name, sizeof process->name, name);
	return (int)trace->process_count++;
}

static bool has_name(const struct trace_process *process, const char *name)
{
	size_t length = strlen(name);

	return strncasecmp(process->name, name, length) == 0 &&
	       (!process->name[length] || strcasecmp(process->name + length, ".exe") == 0);
}

/* Returns 0 if the process does not match `requested`, and more for a closer match. */
static int get_match_score(const struct trace_process *process, const char *requested)
{
	char *end;

	/* The Windows compositor presents on every refresh, so it often has the most rows. */
	if (!requested)
		return strcasecmp(process->name, "dwm.exe") == 0 ? 1 : 2;
	if (strcmp(process->name, requested) == 0)
		return 2;

	long pid = strtol(requested, &end, 10);

	return has_name(process, requested) || (pid > 0 && !*end && pid == process->pid);
}

int trace_set_process_error(struct trace *trace, const char *problem)
{
	char names[ERROR_MESSAGE_SIZE / 2] = "";
	size_t length = 0;

	for (size_t i = 0; i < trace->process_count && length < sizeof(names); i++)
		length += snprintf(names + length, sizeof(names) - length, "%s%s", i ? ", " : "",
		                   trace->processes[i].name);
	return set_parse_error(&trace->error, "%s; give --process one of %s%s", problem, names,
	                       length < sizeof(names) ? "" : "...");
}

int trace_select_process(struct trace *trace, const char *requested)
{
	int min_score = INT_MAX, max_score = 0;
	struct error problem;

	for (size_t i = 0; i < trace->process_count; i++) {
		const struct trace_process *process = &trace->processes[i];
		int score = get_match_score(process, requested);

		if (score > max_score || (score == max_score && trace->process &&
		                          process->rows > trace->process->rows)) {
			trace->process = process;
			max_score = score;
		}
		min_score = score < min_score ? score : min_score;
	}
	if (requested)
		trace->process_reason = "named by --process";
	else if (trace->process_count == 1)
		trace->process_reason = "the only one";
	else if (min_score < max_score)
		trace->process_reason = "it has the most frames, apart from the Windows compositor";
	else
		trace->process_reason = "it has the most frames";
	if (trace->process || !requested)
		return 0;
	if (trace->process_count == 0)
		return set_parse_error(&trace->error,
		                       "the file names no processes; omit --process");
	error_format(&problem, "the file has no process \"%.80s\"", requested);
	return trace_set_process_error(trace, problem.message);
}

void trace_finish(struct trace *trace)
{
	free(trace->work_us);
	free(trace->processes);
	*trace = (struct trace){ 0 };
}
