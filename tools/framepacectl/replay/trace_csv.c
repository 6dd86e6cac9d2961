/*
 * Reads a table with a header row. The process and the column are selected after the last row, so
 * every candidate column is stored for every row.
 */
#include "protocol/util/macros.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/replay/reader.h"
#include "tools/framepacectl/replay/sampling.h"
#include "tools/framepacectl/table/cell_text.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct candidate {
	struct series series;
	struct series_metadata metadata;
};

struct row_info {
	int16_t process; /* an index in trace->processes, or -1 */
	bool vsync;
};

struct csv_reader {
	struct trace *trace;
	const struct trace_options *options;
	struct table table;
	enum table_format format;
	int columns[COLUMN_ROLE_COUNT]; /* -1 if absent */
	int first_role;                 /* the first candidate that is present */
	bool past_header;

	struct candidate candidates[WORK_ROLE_COUNT];
	struct row_clock clock;
	struct row_info *rows;
	size_t row_count;
	json_t *process_indices; /* a hash table, keyed by PID and name */
};

static bool has_column(const struct csv_reader *reader, enum column_role role)
{
	return reader->columns[role] >= 0;
}

static const char *get_column_name(const struct csv_reader *reader, enum column_role role)
{
	return row_get_cell(&reader->table.header, reader->columns[role]);
}

static const char *get_cell(const struct csv_reader *reader, const struct row *row,
                            enum column_role role)
{
	return row_get_cell(row, reader->columns[role]);
}

/* Returns NAN if the cell is not a number. */
static double get_cell_value(const struct csv_reader *reader, const struct row *row,
                             enum column_role role)
{
	const char *text = get_cell(reader, row, role);
	struct number number;

	return *text && parse_number(text, &number) ? number.value : NAN;
}

static bool has_work_column(const struct row *row, const void *selected)
{
	for (int role = 0; role < get_candidate_count(selected); role++) {
		if (find_column(row, role, selected) >= 0)
			return true;
	}
	return false;
}

/*
 * In a header of a row number and a time, as FRAPS and pandas write, returns the index of the time.
 * Otherwise returns -1.
 */
static int find_indexed_series(const struct row *header)
{
	for (int i = 0; i < 2 && header->count == 2; i++) {
		const char *name = header->cells[i], *index_name = header->cells[1 - i];
		struct series_metadata metadata = get_column_metadata(name, FORMAT_GENERIC);
		/* pandas leaves its index unnamed, and names an unnamed column "0". */
		bool is_pandas = !*index_name && strcmp(name, "0") == 0;
		bool has_index =
			!*index_name || column_has_role(index_name, COLUMN_FRAME_NUMBER, NULL);

		if (is_pandas || (has_index && (metadata.unit || metadata.quantity)))
			return i;
	}
	return -1;
}

static bool is_indexed_series(const struct row *row, const void *unused)
{
	(void)unused;
	return find_indexed_series(row) >= 0;
}

static int read_header(struct csv_reader *reader)
{
	const struct row *header = &reader->table.header;
	const char *selected = reader->options->column;
	bool is_indexed = table_find_header(&reader->table, has_work_column, selected) < 0;

	if (is_indexed &&
	    (selected || table_find_header(&reader->table, is_indexed_series, NULL) < 0))
		return -ENOMSG;
	reader->format = detect_table_format(header);
	for (int role = 0; role < COLUMN_ROLE_COUNT; role++) {
		bool is_excluded = role >= get_candidate_count(selected) && role < WORK_ROLE_COUNT;

		reader->columns[role] = is_excluded ? -1 : find_column(header, role, selected);
	}
	if (is_indexed)
		reader->columns[COLUMN_SELECTED] = find_indexed_series(header);
	if (reader->format == FORMAT_TRACY)
		reader->columns[COLUMN_APPLICATION] = row_find_column(header, "name");
	for (int role = WORK_ROLE_COUNT - 1; role >= 0; role--) {
		if (!has_column(reader, role))
			continue;
		reader->first_role = role;
		reader->candidates[role].metadata =
			get_column_metadata(get_column_name(reader, role), reader->format);
	}
	/* A selected time column is the data, and cannot also be the reference for sampling. */
	if (reader->columns[COLUMN_TIME] == reader->columns[COLUMN_SELECTED])
		reader->columns[COLUMN_TIME] = -1;
	reader->clock.unit = unit_find_in_name(get_column_name(reader, COLUMN_TIME));
	return 0;
}

static bool is_summary_label(const char *text)
{
	static const char *const labels[] = { "Total",   "Totals", "Grand total", "Subtotal", "Sum",
		                              "Average", "Avg",    "Mean",        "Median",   "Min",
		                              "Minimum", "Max",    "Maximum",     "Count",    "Std",
		                              "StDev",   NULL };

	return is_one_of(text, labels);
}

/*
 * Returns false for summaries, comments and metadata. A process or plane can have any name, so a
 * name never excludes a row here; see remove_summary_processes().
 */
static bool is_frame_row(const struct csv_reader *reader, const struct row *row)
{
	const char *label = row->cells[0];
	bool has_value = isdigit((unsigned char)get_cell(reader, row, reader->first_role)[0]);

	if (reader->format == FORMAT_FRAMEPACE && has_column(reader, COLUMN_RESULT))
		return get_cell(reader, row, COLUMN_RESULT)[0] && row_has_number(row);
	if (reader->format == FORMAT_AFTERBURNER)
		return strcmp(label, "80") == 0; /* the record type of a sample */
	if (reader->columns[COLUMN_APPLICATION] == 0 && has_value)
		return true;
	/* The last row of an Unreal profile is metadata. */
	if (is_summary_label(label) || strncmp(label, "//", 2) == 0 ||
	    strcasecmp(label, "[HasHeaderRowAtEnd]") == 0)
		return false;
	return has_value || row_has_number(row) ||
	       (reader->table.header.count == 1 && label[0] != '#');
}

static int parse_candidate(struct csv_reader *reader, const struct row *row, enum column_role role)
{
	struct series *series = &reader->candidates[role].series;
	const char *text = get_cell(reader, row, role);
	struct number number;

	if (parse_number(text, &number)) {
		series_append_number(series, &number);
		return table_check_decimal_mark(&reader->table, row, &number);
	}

	struct series_metadata *metadata = &reader->candidates[role].metadata;
	double seconds = metadata->quantity == QUANTITY_TIME ? parse_time_of_day(text) : NAN;

	if (!isnan(seconds)) {
		metadata->unit = UNIT_S;
		metadata->unit_reason = "the values are times of day";
	} else if (!is_missing_value(text)) {
		return set_parse_error(&reader->trace->error,
		                       "line %zu has \"%s\" under %s, which is not a number; "
		                       "correct or remove the row",
		                       row->line, text, get_column_name(reader, role));
	}
	series_append(series, seconds);
	return 0;
}

/* Stores the index of the row's process, or -1 if the table has no process column. */
static int parse_process(struct csv_reader *reader, const struct row *row, int16_t *process_index)
{
	const char *name = strip_formula_escape(get_cell(reader, row, COLUMN_APPLICATION));
	double number = get_cell_value(reader, row, COLUMN_PID);
	double interval_ms = get_cell_value(reader, row, COLUMN_INTERVAL);
	long pid = number > 0 && number <= UINT32_MAX ? (long)number : 0;
	char key[CELL_BYTES + 32];

	*process_index = -1;
	if (!has_column(reader, COLUMN_APPLICATION) && !has_column(reader, COLUMN_PID))
		return 0;

	/*
	 * The PID identifies a process even if a spreadsheet has altered its name. In
	 * FORMAT_FRAMEPACE the name is a plane's, and one PID can have several.
	 */
	bool is_keyed_by_name =
		!pid || reader->format == FORMAT_FRAMEPACE || is_summary_label(name);

	snprintf(key, sizeof(key), "%ld %s", pid, is_keyed_by_name ? name : "");

	json_t *entry = json_object_get(reader->process_indices, key);
	int index = entry ? json_integer_value(entry) : trace_add_process(reader->trace, name, pid);

	if (index < 0)
		return index;
	if (!entry)
		json_object_set_new_nocheck(reader->process_indices, key, json_integer(index));

	struct trace_process *process = &reader->trace->processes[index];

	process->rows++;
	if (interval_ms > 0 && (process->interval_ms == 0 || interval_ms < process->interval_ms))
		process->interval_ms = interval_ms;
	*process_index = index;
	return 0;
}

/* Stores the columns that determine the unit and the sampling period. */
static void parse_reference_columns(struct csv_reader *reader, const struct row *row)
{
	struct row_clock *clock = &reader->clock;

	/*
	 * A time of day is recognized by its value, because Afterburner does not name its column.
	 */
	for (int i = 0;
	     i < row->count && reader->row_count == 0 && !has_column(reader, COLUMN_TIME); i++) {
		if (!isnan(parse_time_of_day(row->cells[i])))
			reader->columns[COLUMN_TIME] = i;
	}
	if (has_column(reader, COLUMN_TIME)) {
		double seconds = parse_time_of_day(get_cell(reader, row, COLUMN_TIME));

		if (!isnan(seconds))
			clock->unit = UNIT_S;
		series_append(&clock->times,
		              isnan(seconds) ? get_cell_value(reader, row, COLUMN_TIME) : seconds);
	}
	if (has_column(reader, COLUMN_FRAME_NUMBER))
		series_append(&clock->frame_numbers,
		              get_cell_value(reader, row, COLUMN_FRAME_NUMBER));
	if (has_column(reader, COLUMN_FPS))
		series_append(&reader->clock.rates, get_cell_value(reader, row, COLUMN_FPS));
}

static int parse_frame_row(struct csv_reader *reader, const struct row *row)
{
	struct row_info info = { .vsync = get_cell_value(reader, row, COLUMN_SYNC_INTERVAL) > 0 };
	int result = table_check_width(&reader->table, row);

	for (int role = 0; role < WORK_ROLE_COUNT && result == 0; role++) {
		if (has_column(reader, role))
			result = parse_candidate(reader, row, role);
	}
	if (result == 0)
		result = parse_process(reader, row, &info.process);
	if (result < 0)
		return result;
	if (reader->format != FORMAT_FRAMEPACE)
		parse_reference_columns(reader, row);
	reader->rows = grow_array(reader->rows, reader->row_count, sizeof info);
	reader->rows[reader->row_count++] = info;
	return 0;
}

/* Returns whether the row only has units, which then apply to columns whose names have none. */
static bool parse_unit_row(struct csv_reader *reader, const struct row *row)
{
	if (reader->row_count > 0 || row_has_number(row) ||
	    !unit_parse(get_cell(reader, row, reader->first_role)))
		return false;
	for (int role = 0; role < WORK_ROLE_COUNT; role++) {
		struct series_metadata *metadata = &reader->candidates[role].metadata;
		enum unit unit = unit_parse(get_cell(reader, row, role));

		if (unit && !unit_find_in_name(get_column_name(reader, role))) {
			metadata->unit = unit;
			metadata->unit_reason = "stated under the header";
		}
	}
	return true;
}

/* Concatenated logs repeat their header, which must have the columns at the same indices. */
static int check_repeated_header(struct csv_reader *reader, const struct row *row)
{
	for (int role = 0; role <= COLUMN_PID; role++) {
		const char *name = get_column_name(reader, role);

		if (*name && !is_same_name(get_cell(reader, row, role), name))
			return set_parse_error(&reader->trace->error,
			                       "line %zu is a second header, in which column %d is "
			                       "not %s; replay each log separately",
			                       row->line, reader->columns[role] + 1, name);
	}
	return 0;
}

static int parse_row(const struct row *row, void *context)
{
	struct csv_reader *reader = context;
	const char *work_name = get_column_name(reader, reader->first_role);
	const char *work_text = get_cell(reader, row, reader->first_role);

	if (!reader->past_header) {
		if (strncmp(row->cells[0], "//", 2) == 0 && is_present_log(reader->format) &&
		    reader->format != FORMAT_FRAMEPACE)
			reader->format = FORMAT_CAPFRAMEX;
		reader->past_header =
			row->line >= reader->table.header.line && strcmp(work_text, work_name) == 0;
		return 0;
	}
	if (!isdigit((unsigned char)work_text[0])) {
		bool is_header = is_same_name(work_text, work_name) ||
		                 (row->count > 1 && !row_has_number(row) &&
		                  has_work_column(row, reader->options->column));

		if (is_header)
			return check_repeated_header(reader, row);
		if (parse_unit_row(reader, row))
			return 0;
	}
	return is_frame_row(reader, row) ? parse_frame_row(reader, row) : 0;
}

/*
 * A summary row is parsed as a process that has a name such as "Total" and one row, and follows all
 * others. A recording with a Result column has no such process; see is_frame_row().
 */
static void remove_summary_processes(struct csv_reader *reader)
{
	struct trace *trace = reader->trace;

	while (trace->process_count > 1 && !has_column(reader, COLUMN_RESULT)) {
		const struct trace_process *last = &trace->processes[trace->process_count - 1];

		if (last->rows > 1 || !is_summary_label(last->name))
			return;
		trace->process_count--;
	}
}

/* Keeps only the rows of trace->process, if there is one. */
static void filter_rows(struct csv_reader *reader)
{
	const struct trace *trace = reader->trace;
	struct series *all_series[WORK_ROLE_COUNT + 3] = { &reader->clock.rates,
		                                           &reader->clock.times,
		                                           &reader->clock.frame_numbers };
	size_t count = 0;

	if (!trace->process)
		return;
	for (int role = 0; role < WORK_ROLE_COUNT; role++)
		all_series[3 + role] = &reader->candidates[role].series;
	for (size_t i = 0; i < reader->row_count; i++) {
		if (reader->rows[i].process != trace->process - trace->processes)
			continue;
		for (size_t j = 0; j < ARRAY_LENGTH(all_series); j++) {
			if (all_series[j]->count > 0)
				all_series[j]->values[count] = all_series[j]->values[i];
		}
		reader->rows[count++] = reader->rows[i];
	}
	for (size_t j = 0; j < ARRAY_LENGTH(all_series); j++)
		all_series[j]->count = all_series[j]->count > 0 ? count : 0;
	reader->row_count = count;
}

/* Skips a column that is mostly NA or 0, which a tool writes for what it could not measure. */
static enum column_role select_work_role(const struct csv_reader *reader)
{
	int last_role = reader->first_role;

	for (int role = 0; role < WORK_ROLE_COUNT; role++) {
		if (2 * series_count_positive(&reader->candidates[role].series) > reader->row_count)
			return role;
		if (has_column(reader, role))
			last_role = role;
	}
	return last_role;
}

/* MangoHud has written both us and ms as "frametime". The product with fps identifies the unit. */
static void derive_unit_from_rate(struct candidate *frame_times, const struct series *rates)
{
	double product =
		series_get_percentile(&frame_times->series, 50) * series_get_percentile(rates, 50);

	for (enum unit unit = UNIT_NS; unit <= UNIT_S; unit++) {
		if (fabs(log10(unit_convert_to_us(unit, product) / 1e6)) < 1) {
			frame_times->metadata.unit = unit;
			frame_times->metadata.unit_reason = "derived from the frame rate column";
		}
	}
}

static void add_bias_notes(struct csv_reader *reader, enum column_role role)
{
	struct trace *trace = reader->trace;
	double busy_fraction = series_get_sum(&reader->candidates[role].series) /
	                       series_get_sum(&reader->candidates[COLUMN_BETWEEN_PRESENTS].series);
	size_t vsync_count = 0;

	for (size_t i = 0; i < reader->row_count; i++)
		vsync_count += reader->rows[i].vsync;
	if (role == COLUMN_GPU_BUSY && busy_fraction < 0.8)
		trace_add_note(trace,
		               "The GPU was busy only %.0f%% of the time. If the CPU limited the "
		               "rate, and not vsync or a limiter, use --column %s.",
		               100 * busy_fraction,
		               get_column_name(reader, COLUMN_BETWEEN_PRESENTS));
	if ((role == COLUMN_FRAME_TIME || role == COLUMN_BETWEEN_PRESENTS) &&
	    2 * vsync_count > reader->row_count)
		trace_add_note(trace,
		               "Vsync was on, so %s includes waiting and overstates the work. "
		               "Record with vsync off, or select a busy time with --column.",
		               trace->column);
}

static int convert_rows(struct csv_reader *reader)
{
	struct trace *trace = reader->trace;
	enum column_role role = select_work_role(reader);
	struct candidate *work = &reader->candidates[role];

	trace->format = get_format_name(reader->format);
	text_copy_printable(trace->column, sizeof trace->column, get_column_name(reader, role));
	trace->column_reason = role == COLUMN_SELECTED && !reader->options->column
	                               ? "the only column besides the row number"
	                               : get_selection_reason(role);
	if (!work->metadata.unit && work->metadata.quantity == QUANTITY_FRAME_TIME)
		derive_unit_from_rate(work, &reader->clock.rates);

	int result = convert_series(trace, &work->series, &work->metadata, reader->options);

	if (result < 0)
		return result;

	double frame_us = unit_convert_to_us(trace->unit, series_get_percentile(&work->series, 50));
	/* In a present log, only a whole-frame column is comparable with the row period. */
	bool is_comparable =
		trace->value_type == VALUES_DURATIONS &&
		(!is_present_log(reader->format) || work->metadata.quantity == QUANTITY_FRAME_TIME);

	detect_sampling(trace, &reader->clock, reader->format, is_comparable ? frame_us : NAN);
	add_bias_notes(reader, role);
	return 0;
}

static int read_table(struct csv_reader *reader)
{
	struct trace *trace = reader->trace;
	int result = table_read(&reader->table, parse_row, reader);

	if (result < 0)
		return result;
	remove_summary_processes(reader);
	/* The most frequent zone is rarely the one that spans the frame. */
	if (reader->format == FORMAT_TRACY && trace->process_count > 1 && !reader->options->process)
		return trace_set_process_error(
			trace,
			"the Tracy export has several zones, of which one must span each frame");
	result = trace_select_process(trace, reader->options->process);
	if (result < 0)
		return result;
	filter_rows(reader);
	return convert_rows(reader);
}

int read_csv(struct trace *trace, struct source *source, const struct trace_options *options)
{
	struct csv_reader reader = { .trace = trace, .options = options, .table.source = source };
	int result = read_header(&reader);

	if (result < 0)
		return result;
	reader.process_indices = check_allocation(json_object());
	result = read_table(&reader);
	json_decref(reader.process_indices);
	for (int role = 0; role < WORK_ROLE_COUNT; role++)
		series_finish(&reader.candidates[role].series);
	series_finish(&reader.clock.rates);
	series_finish(&reader.clock.times);
	series_finish(&reader.clock.frame_numbers);
	free(reader.rows);
	return result;
}
