#include "tools/framepacectl/replay/results.h"

#include "protocol/wire/limits.h"
#include "tools/common/json.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"

#define MAX_LISTED_PROCESSES 12

static void print_process(FILE *stream, const struct trace_process *process)
{
	text_print(stream, process->name[0] ? process->name : "unnamed", 0);
	if (process->pid)
		fprintf(stream, " (PID %ld)", process->pid);
}

static void print_other_processes(FILE *stream, const struct trace *trace)
{
	size_t listed_count = 0;

	fputs("         Choose another with --process NAME or --process PID:\n", stream);
	for (size_t i = 0; i < trace->process_count && listed_count < MAX_LISTED_PROCESSES; i++) {
		if (&trace->processes[i] == trace->process)
			continue;
		fputs("           ", stream);
		print_process(stream, &trace->processes[i]);
		fprintf(stream, ", %zu frames\n", trace->processes[i].rows);
		listed_count++;
	}
	if (listed_count < trace->process_count - 1)
		fprintf(stream, "           and %zu more, which --json lists\n",
		        trace->process_count - 1 - listed_count);
}

void print_source(FILE *stream, const struct trace *trace)
{
	fprintf(stream, "Format:  %s%s\n", trace->format, trace->sampled ? ", sampled" : "");
	if (trace->process) {
		fputs("Process: ", stream);
		print_process(stream, trace->process);
		fprintf(stream, ": %s\n", trace->process_reason);
	}
	if (trace->process_count > 1)
		print_other_processes(stream, trace);
	if (trace->column[0])
		fprintf(stream, "Column:  %s: %s\n", trace->column, trace->column_reason);
	fprintf(stream, "Unit:    %s: %s\n", unit_get_name(trace->unit), trace->unit_reason);
	fprintf(stream, "Work:    %zu %s, mean %.2f ms\n", trace->frames,
	        trace->sampled ? "samples" : "frames", trace->mean_work_us / 1000);
	for (int i = 0; i < trace->note_count; i++)
		fprintf(stream, "Note:    %s\n", trace->notes[i]);
}

static double get_missed_percent(const struct score *score)
{
	return 100.0 * (double)score->misses / (double)score->frames;
}

static void print_score(const char *rule, const struct score *score)
{
	printf("%-22s %8.2f ms %8.2f ms %7.2f%% %8zu\n", rule, score->slack_us / 1000,
	       score->latency_us / 1000, get_missed_percent(score), score->misses);
}

void print_results(const struct results *results)
{
	print_source(stdout, results->trace);
	printf("\nAt %.4g Hz, over the last %zu frames:\n", results->rate_hz, results->gdkx.frames);
	printf("%-22s %11s %11s %8s %8s\n", "rule", "slack", "latency", "missed", "misses");
	for (int i = 0; i < results->pacer_count; i++) {
		unsigned caution = results->pacer[i].caution;
		char rule[32];

		snprintf(rule, sizeof(rule), "caution %u%s", caution,
		         caution == DEFAULT_CAUTION ? " (default)" : "");
		print_score(rule, &results->pacer[i].score);
	}
	print_score("GDKX sample", &results->gdkx);
	fputs("\nSlack is the time that an on-time frame waits after its work. Latency runs from a "
	      "frame's\n"
	      "start to its refresh. Both are means, and exclude the latch margin.\n",
	      stdout);
}

static json_t *score_to_json(const struct score *score)
{
	return json_pack("{s:f, s:f, s:f, s:I}", "slack_ms", score->slack_us / 1000, "latency_ms",
	                 score->latency_us / 1000, "missed_percent", get_missed_percent(score),
	                 "misses", (json_int_t)score->misses);
}

static json_t *process_to_json(const struct trace_process *process)
{
	if (!process)
		return json_null();
	return json_pack("{s:s, s:I, s:I}", "name", process->name, "pid", (json_int_t)process->pid,
	                 "frames", (json_int_t)process->rows);
}

void print_results_as_json(const struct results *results)
{
	const struct trace *trace = results->trace;
	json_t *processes = json_array();
	json_t *notes = json_array();
	json_t *pacer = json_array();

	for (size_t i = 0; i < trace->process_count; i++)
		json_array_append_new(processes, process_to_json(&trace->processes[i]));
	for (int i = 0; i < trace->note_count; i++)
		json_array_append_new(notes, json_string(trace->notes[i]));
	for (int i = 0; i < results->pacer_count; i++) {
		json_t *result = score_to_json(&results->pacer[i].score);

		json_object_set_new(result, "caution", json_integer(results->pacer[i].caution));
		json_array_append_new(pacer, result);
	}

	json_t *root = json_pack(
		"{s:s, s:b, s:o, s:o, s:s?, s:I, s:I, s:I, s:f, s:f, s:o, s:o, s:o}", "format",
		trace->format, "sampled", trace->sampled, "process",
		process_to_json(trace->process), "processes", processes, "column",
		trace->column[0] ? trace->column : NULL, "frames", (json_int_t)trace->frames,
		"skipped_rows", (json_int_t)trace->skipped_rows, "scored_frames",
		(json_int_t)results->gdkx.frames, "mean_work_ms", trace->mean_work_us / 1000,
		"rate_hz", results->rate_hz, "notes", notes, "pacer", pacer, "gdkx",
		score_to_json(&results->gdkx));

	json_object_update_new(
		check_allocation(root),
		json_pack("{s:s, s:s}", "unit", unit_get_name(trace->unit), "values",
	                  trace->value_type == VALUES_TIMESTAMPS ? "timestamps" : "durations"));
	print_json(root);
	json_decref(root);
}
