/*
 * Reads a list of numbers: one on each line, after an optional title and among # comments, or all
 * on one line, as PsychoPy writes them.
 */
#include "tools/framepacectl/replay/columns.h"
#include "tools/framepacectl/replay/reader.h"
#include "tools/framepacectl/table/cell_text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#define MAX_TITLE_ROWS 100
#define MAX_VALUE 1e19 /* above any 64-bit count of nanoseconds */

struct list_reader {
	struct trace *trace;
	struct table table;
	struct series series;
	struct series_metadata metadata;
	int title_row_count;
	size_t last_title_line; /* 0 if there is no title */
	bool title_has_columns;
};

/* Returns the separator if the head is a single line with at least three values, else 0. */
static char find_single_line_separator(const struct source *source)
{
	static const char *const separators[] = { ";", "\t", ", ", " ", ",", NULL };
	const char *text = source->head;
	size_t size = source->head_size;

	while (size > 0 && isspace((unsigned char)text[size - 1]))
		size--;
	while (size > 0 && isspace((unsigned char)*text))
		text++, size--;
	if (memchr(text, '\n', size) || memchr(text, '\r', size))
		return 0;
	for (const char *const *separator = separators; *separator; separator++) {
		size_t length = strlen(*separator);
		const char *first = memmem(text, size, *separator, length);

		if (first &&
		    memmem(first + length, text + size - first - length, *separator, length))
			return **separator;
	}
	return 0;
}

/* Removes array brackets, the repr() of a NumPy scalar, and a spreadsheet's trailing separators. */
static void trim_value(char text[CELL_BYTES], const char *cell)
{
	static const char numpy_prefix[] = "np.float64(";
	size_t start = strspn(cell, "[ ");
	bool is_numpy = strncmp(cell + start, numpy_prefix, strlen(numpy_prefix)) == 0;

	start += is_numpy ? strlen(numpy_prefix) : 0;

	size_t length = is_numpy ? strcspn(cell + start, ")") : strlen(cell + start);

	while (length > 0 && strchr(",\t ]", cell[start + length - 1]))
		length--;
	memcpy(text, cell + start, length);
	text[length] = '\0';
}

/* A title with a digit, such as "recorded for 10 s", does not state the unit of the list. */
static void parse_title(struct list_reader *reader, const char *title)
{
	if (reader->series.count > 0 || strpbrk(title, "0123456789"))
		return;

	struct series_metadata metadata = get_column_metadata(title, FORMAT_GENERIC);

	if (metadata.unit)
		reader->metadata.unit = metadata.unit;
	if (metadata.quantity)
		reader->metadata.quantity = metadata.quantity;
}

static int parse_text_row(struct list_reader *reader, const struct row *row, const char *text)
{
	if (row->count == 1 && is_missing_value(text)) {
		series_append(&reader->series, NAN);
		return 0;
	}
	if (reader->series.count > 0)
		return set_parse_error(
			&reader->trace->error,
			"%s %zu, \"%s\", is not one number; correct or remove it",
			reader->table.splits_rows ? "value" : "line",
			reader->table.splits_rows ? reader->series.count + 1 : row->line, text);
	reader->title_has_columns = strchr(text, ',');
	if (row->count == 1 && !reader->title_has_columns)
		parse_title(reader, text);
	reader->last_title_line = row->line;
	return ++reader->title_row_count > (reader->table.splits_rows ? 1 : MAX_TITLE_ROWS)
	               ? -ENOMSG
	               : 0;
}

static int parse_row(const struct row *row, void *context)
{
	struct list_reader *reader = context;
	char text[CELL_BYTES];
	struct number number;

	trim_value(text, row->cells[0]);
	if (text[0] == '#')
		parse_title(reader, text + strspn(text, "# "));
	if (text[0] == '#' || (!text[0] && row->count == 1))
		return 0;
	if (row->count > 1 || !parse_number(text, &number))
		return parse_text_row(reader, row, text);
	/* Under a title with a comma, "1,8250" is two columns. */
	if (reader->title_has_columns && number.decimal_mark == ',')
		return -ENOMSG;
	if (number.value < 0 || number.value > MAX_VALUE)
		return set_parse_error(&reader->trace->error,
		                       "line %zu, %s, is not from 0 to %g; correct or remove it",
		                       row->line, text, MAX_VALUE);
	series_append_number(&reader->series, &number);
	return table_check_decimal_mark(&reader->table, row, &number);
}

static int convert_list(struct list_reader *reader, const struct trace_options *options)
{
	static const char *const format_names[UNIT_COUNT] = {
		[UNIT_NS] = "list of nanoseconds",  [UNIT_US] = "list of microseconds",
		[UNIT_MS] = "list of milliseconds", [UNIT_S] = "list of seconds",
		[UNIT_FPS] = "list of frame rates",
	};
	struct trace *trace = reader->trace;

	if (reader->last_title_line && !reader->metadata.unit && !reader->metadata.quantity)
		trace_add_note(trace, "Line %zu is not a number, and is skipped as a title.",
		               reader->last_title_line);

	int result = convert_series(trace, &reader->series, &reader->metadata, options);

	trace->format = format_names[trace->unit];
	return result < 0 ? result : trace_select_process(trace, options->process);
}

int read_list(struct trace *trace, struct source *source, const struct trace_options *options)
{
	char separator = find_single_line_separator(source);
	/* With one value on each line, a comma is a decimal mark and not a separator. */
	struct list_reader reader = {
		.trace = trace,
		.table = { .source = source,
		           .separator = separator ? separator : ';',
		           .splits_rows = separator != 0 },
		.metadata = { .unit_reason = "stated in the title", .is_list = true },
	};
	int result = table_read(&reader.table, parse_row, &reader);

	if (result == 0)
		result = reader.series.count > 0 ? convert_list(&reader, options) : -ENOMSG;
	series_finish(&reader.series);
	return result;
}
