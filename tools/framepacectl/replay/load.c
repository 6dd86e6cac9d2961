#include "tools/framepacectl/replay/load.h"

#include "tools/framepacectl/replay/columns.h"
#include "tools/framepacectl/replay/reader.h"
#include "tools/framepacectl/table/cell_text.h"

#include <errno.h>
#include <string.h>

#define MAX_LISTED_BYTES 240

static bool is_any_header(const struct row *row, const void *unused)
{
	(void)unused;
	return row->count > 1 && !row_has_number(row);
}

static bool has_rate_column(const struct row *row, const void *unused)
{
	(void)unused;
	return find_column(row, COLUMN_FPS, NULL) >= 0;
}

/* Returns the first column that names a statistic, such as "Average FPS", or NULL. */
static const char *find_statistic_column(const struct row *header)
{
	static const char *const prefixes[] = { "Average", "Avg", "Mean", "Median", NULL };

	for (int i = 0; i < header->count; i++) {
		for (const char *const *prefix = prefixes; *prefix; prefix++) {
			if (skip_name_prefix(header->cells[i], *prefix))
				return header->cells[i];
		}
	}
	return NULL;
}

static bool is_summary_header(const struct row *row, const void *unused)
{
	(void)unused;
	return find_statistic_column(row) && !row_has_number(row);
}

static bool is_godot_rate_line(const struct row *row, const void *unused)
{
	(void)unused;
	return skip_name_prefix(row->cells[0], "Project FPS");
}

static int set_column_error(struct error *error, const struct row *header, const char *selected)
{
	struct error names = { "" };

	for (int i = 0; i < header->count && strlen(names.message) <= MAX_LISTED_BYTES; i++)
		error_append(&names, "%s%s", *names.message ? ", " : "", header->cells[i]);

	const char *ellipsis = strlen(names.message) > MAX_LISTED_BYTES ? "..." : "";

	if (selected)
		return set_parse_error(
			error, "the file has no column \"%.80s\"; give --column one of %.*s%s",
			selected, MAX_LISTED_BYTES, names.message, ellipsis);
	return set_parse_error(error,
	                       "no column is a known frame time; give --column one of %.*s%s",
	                       MAX_LISTED_BYTES, names.message, ellipsis);
}

/* Sets the error for a file that no reader accepts. */
static int diagnose_format(struct error *error, struct source *source, const char *selected)
{
	struct table table = { .source = source };
	const struct row *header = &table.header;

	if (!selected && table_find_header(&table, is_summary_header, NULL) == 0)
		return set_parse_error(
			error,
			"the file appears to be a summary, with statistics such as \"%s\"; give "
			"the per-frame log%s, or --column if each row is one frame",
			find_statistic_column(header),
			row_find_column(header, "src_line") >= 0
				? " from `tracy-csvexport --unwrap`"
				: "");
	if (!selected && table_find_header(&table, has_rate_column, NULL) == 0)
		return set_parse_error(
			error,
			"the file has frame rates, which are usually sampled or averaged, and no "
			"known frame time; give --column a time column, or --column '%s' --unit "
			"fps if each row is one frame",
			header->cells[find_column(header, COLUMN_FPS, NULL)]);
	if (table_find_header(&table, is_godot_rate_line, NULL) == 0)
		return set_parse_error(error,
		                       "the file is from Godot's --print-fps, which is sampled, "
		                       "not per frame; export CSV from its profiler");
	if (table_find_header(&table, is_any_header, NULL) == 0)
		return set_column_error(error, header, selected);
	if (selected)
		return set_parse_error(
			error,
			"the file has no column \"%.80s\"; add a header row, or omit --column",
			selected);
	return set_parse_error(error, "the file is neither a list of numbers nor a CSV table with "
	                              "a header; save one frame time on each line, or separate the "
	                              "columns with commas, add a header row and give --column");
}

static int read_any_format(struct trace *trace, struct source *source,
                           const struct trace_options *options)
{
	size_t start = 0;

	while (start < source->head_size && strchr(" \t\r\n", source->head[start]))
		start++;
	if (start == source->head_size)
		return set_parse_error(&trace->error,
		                       "the file is empty; record some frames first");
	if (source->head[start] == '{')
		return read_json(trace, source, options);

	int result = read_csv(trace, source, options);

	if (result == -ENOMSG && !options->column)
		result = read_list(trace, source, options);
	return result == -ENOMSG ? diagnose_format(&trace->error, source, options->column) : result;
}

static int read_source(struct trace *trace, struct source *source,
                       const struct trace_options *options)
{
	int result = read_any_format(trace, source, options);
	const char *subject = trace->column[0] ? trace->column : "the list";

	if (result < 0)
		return result;
	if (trace->frames == 0 && trace->skipped_rows == 0)
		return set_parse_error(&trace->error, "the file has no frames; record for longer");
	if (trace->frames == 0)
		return set_parse_error(&trace->error,
		                       "%s holds no durations; check --column and --unit", subject);
	if (trace->skipped_rows)
		trace_add_note(trace, "Rows skipped because %s holds no duration: %zu.", subject,
		               trace->skipped_rows);
	for (size_t i = 0; i < trace->frames; i++)
		trace->mean_work_us += trace->work_us[i] / (double)trace->frames;
	return 0;
}

int trace_load(struct trace *trace, const char *path, struct trace_options options)
{
	struct source source;

	*trace = (struct trace){ 0 };

	int result = source_open(&source, path, &trace->error);

	if (result == 0)
		result = read_source(trace, &source, &options);
	source_close(&source);
	return result;
}

int trace_read(struct trace *trace, const char *text, size_t size, struct trace_options options)
{
	struct source source;

	*trace = (struct trace){ 0 };

	int result = source_open_text(&source, text, size, &trace->error);

	return result < 0 ? result : read_source(trace, &source, &options);
}
