/* A CapFrameX capture: Runs[].CaptureData holds one array for each column. */
#include "tools/common/text.h"
#include "tools/framepacectl/replay/columns.h"
#include "tools/framepacectl/replay/reader.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>

/* Parsed JSON takes many times the memory of its text. */
#define MAX_JSON_BYTES (256 << 20)

static bool has_durations(const json_t *values)
{
	size_t i;
	json_t *value;

	json_array_foreach(values, i, value) {
		if (json_number_value(value) > 0)
			return true;
	}
	return false;
}

static const char *select_column(struct trace *trace, json_t *columns, const char *selected)
{
	const char *name;
	json_t *values;

	for (int role = 0; role < get_candidate_count(selected); role++) {
		json_object_foreach(columns, name, values) {
			if (column_has_role(name, role, selected) && has_durations(values)) {
				text_copy_printable(trace->column, sizeof(trace->column), name);
				trace->column_reason = get_selection_reason(role);
				return name;
			}
		}
	}
	return NULL;
}

static void read_run(struct series *series, const json_t *run, const char *column)
{
	json_t *values = json_object_get(json_object_get(run, "CaptureData"), column);

	size_t i;
	json_t *value;

	json_array_foreach(values, i, value)
		series_append(series, json_is_number(value) ? json_number_value(value) : NAN);
}

static int read_capture(struct trace *trace, const json_t *capture,
                        const struct trace_options *options)
{
	json_t *runs = json_object_get(capture, "Runs");
	json_t *columns = json_object_get(json_array_get(runs, 0), "CaptureData");
	json_t *name = json_object_get(json_object_get(capture, "Info"), "ProcessName");
	const char *column = select_column(trace, columns, options->column);

	if (!columns)
		return set_parse_error(&trace->error,
		                       "the file is JSON but not a CapFrameX capture, which has "
		                       "Runs with CaptureData; give a capture or a CSV log");
	if (!column)
		return set_parse_error(&trace->error,
		                       "CaptureData has no durations under %.80s; name another "
		                       "array with --column",
		                       options->column ? options->column : "MsBetweenPresents");
	trace->format = "CapFrameX JSON";

	struct series_metadata metadata = get_column_metadata(column, FORMAT_CAPFRAMEX);
	struct series series = { 0 };

	for (size_t i = 0; i < json_array_size(runs); i++)
		read_run(&series, json_array_get(runs, i), column);

	int result = convert_series(trace, &series, &metadata, options);

	series_finish(&series);
	if (result < 0)
		return result;
	if (json_is_string(name) && trace_add_process(trace, json_string_value(name), 0) == 0)
		trace->processes[0].rows = trace->frames + trace->skipped_rows;
	if (json_array_size(runs) > 1)
		trace_add_note(trace, "The %zu runs are concatenated.", json_array_size(runs));
	return trace_select_process(trace, options->process);
}

static size_t read_chunk(void *buffer, size_t size, void *context)
{
	struct source *source = context;
	ssize_t count = source_read(source, buffer, size);

	if (source->offset > MAX_JSON_BYTES)
		count = set_parse_error(
			source->error,
			"the file is JSON larger than 256 MiB; replay a shorter capture");
	return count < 0 ? (size_t)-1 : (size_t)count;
}

int read_json(struct trace *trace, struct source *source, const struct trace_options *options)
{
	json_error_t error;
	json_t *capture = json_load_callback(read_chunk, source, 0, &error);
	int result = -EINVAL;

	if (!trace->error.message[0] && capture)
		result = read_capture(trace, capture, options);
	else if (!trace->error.message[0])
		set_parse_error(&trace->error,
		                "line %d is not valid JSON (%s); save the capture again",
		                error.line, error.text);
	json_decref(capture);
	return result;
}
