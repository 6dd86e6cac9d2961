#include "tools/framepacectl/report/recording.h"

#include "protocol/util/time_units.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/observe/columns.h"
#include "tools/framepacectl/table/cell_text.h"

#include <errno.h>
#include <framepace.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ABS_VALUE 1e10

static const enum recorded_column measure_columns[MEASURE_COUNT] = {
	[MEASURE_FRAME_TIME] = RECORDED_FRAME_TIME,
	[MEASURE_LATENCY] = RECORDED_LATENCY,
	[MEASURE_WORK] = RECORDED_WORK,
	[MEASURE_MARGIN] = RECORDED_MARGIN,
	[MEASURE_INTERVAL] = RECORDED_INTERVAL,
	[MEASURE_WAKE_DELAY] = RECORDED_WAKE_DELAY,
	[MEASURE_BUFFER_WAIT] = RECORDED_BUFFER_WAIT,
	[MEASURE_BEFORE_WAIT] = RECORDED_BEFORE_WAIT,
	[MEASURE_EARLY_START] = RECORDED_EARLY_START,
};

static const enum recorded_column other_columns[] = {
	RECORDED_PLANE,    RECORDED_OUTPUT, RECORDED_TOKEN,   RECORDED_RESULT, RECORDED_CAUSE,
	RECORDED_SCHEDULE, RECORDED_PERIOD, RECORDED_BUFFERS, RECORDED_ORIGIN,
};

struct recording_reader {
	struct recording *recording;
	struct table table;
	const char *plane_filter;
	int columns[RECORDED_COLUMNS]; /* -1 where the file has none */
	bool past_header;
	json_t *plane_indices; /* a hash table, by name */
};

static bool is_recording_header(const struct row *row, const void *unused)
{
	int match_count = 0;

	(void)unused;
	for (int column = 0; column < RECORDED_COLUMNS; column++)
		match_count += row_find_column(row, recorded_column_names[column]) >= 0;
	return match_count > 2;
}

static int require_columns(struct recording_reader *reader, const enum recorded_column *columns,
                           size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (reader->columns[columns[i]] < 0)
			return set_parse_error(
				&reader->recording->error,
				"the file has no column %s; give a file from `framepacectl "
				"record`, or use `replay` for other tools' logs",
				recorded_column_names[columns[i]]);
	}
	return 0;
}

static int find_columns(struct recording_reader *reader, const struct row *header)
{
	for (int column = 0; column < RECORDED_COLUMNS; column++)
		reader->columns[column] = row_find_column(header, recorded_column_names[column]);

	int result = require_columns(reader, other_columns,
	                             sizeof other_columns / sizeof *other_columns);

	return result < 0 ? result : require_columns(reader, measure_columns, MEASURE_COUNT);
}

static const char *get_cell(const struct recording_reader *reader, const struct row *row,
                            enum recorded_column column)
{
	return row_get_cell(row, reader->columns[column]);
}

static int set_cell_error(struct recording_reader *reader, const struct row *row,
                          enum recorded_column column)
{
	return set_parse_error(&reader->recording->error,
	                       "line %zu has \"%s\" under %s, which `record` never writes there; "
	                       "correct or remove the row",
	                       row->line, get_cell(reader, row, column),
	                       recorded_column_names[column]);
}

static int parse_number_cell(struct recording_reader *reader, const struct row *row,
                             enum recorded_column column, double *value)
{
	const char *text = get_cell(reader, row, column);
	struct number number;

	*value = NAN;
	if (!parse_number(text, &number))
		return is_missing_value(text) ? 0 : set_cell_error(reader, row, column);
	*value = fmin(fmax(number.value, -MAX_ABS_VALUE), MAX_ABS_VALUE);
	return table_check_decimal_mark(&reader->table, row, &number);
}

/* Parses an integer that may have thousands separators. Returns 0 if it is invalid. */
static uint64_t parse_count_cell(const struct recording_reader *reader, const struct row *row,
                                 enum recorded_column column)
{
	struct number number;

	if (!parse_number(get_cell(reader, row, column), &number) || number.value < 0 ||
	    number.value > 1e15)
		return 0;

	bool is_grouped =
		number.may_be_grouped && number.decimal_mark != reader->table.decimal_mark;

	return llround(number.value * (is_grouped ? 1000 : 1));
}

/* Returns the value from 1 to max_value whose name matches text, or 0. */
static uint8_t parse_enum_name(const char *text, const char *(*get_name)(uint32_t),
                               uint32_t max_value)
{
	for (uint32_t value = 1; value <= max_value && *text; value++) {
		if (is_same_name(text, get_name(value)))
			return value;
	}
	return 0;
}

static const char *get_schedule_name(uint32_t kind)
{
	return kind == SCHEDULE_AUTOMATIC ? "automatic" : "manual";
}

static struct recorded_plane *get_or_add_plane(struct recording_reader *reader,
                                               const struct row *row)
{
	struct recording *recording = reader->recording;
	const char *name = strip_formula_escape(get_cell(reader, row, RECORDED_PLANE));
	json_t *index = json_object_get(reader->plane_indices, name);

	if (index)
		return &recording->planes[json_integer_value(index)];
	if (recording->plane_count == MAX_RECORDED_PLANES)
		return NULL;
	json_object_set_new_nocheck(reader->plane_indices, name,
	                            json_integer(recording->plane_count));
	recording->planes =
		grow_array(recording->planes, recording->plane_count, sizeof *recording->planes);

	struct recorded_plane *plane = &recording->planes[recording->plane_count++];

	*plane = (struct recorded_plane){ 0 };
	text_copy_printable(plane->name, sizeof plane->name, name);
	text_copy_printable(plane->output, sizeof plane->output,
	                    strip_formula_escape(get_cell(reader, row, RECORDED_OUTPUT)));
	return plane;
}

static int parse_frame(struct recording_reader *reader, const struct row *row,
                       struct recorded_frame *frame)
{
	static const char *const other_schedules[] = { "timed", "free-run", "limit", NULL };
	const char *cause = get_cell(reader, row, RECORDED_CAUSE);
	int result = parse_number_cell(reader, row, RECORDED_ORIGIN, &frame->origin_s);

	for (int measure = 0; measure < MEASURE_COUNT && result == 0; measure++) {
		double ms;

		result = parse_number_cell(reader, row, measure_columns[measure], &ms);
		frame->ms[measure] = (float)ms;
	}
	frame->token = parse_count_cell(reader, row, RECORDED_TOKEN);
	frame->period = min64(parse_count_cell(reader, row, RECORDED_PERIOD), UINT8_MAX);
	frame->buffers = min64(parse_count_cell(reader, row, RECORDED_BUFFERS), UINT8_MAX);
	frame->schedule = parse_enum_name(get_cell(reader, row, RECORDED_SCHEDULE),
	                                  get_schedule_name, SCHEDULE_MANUAL);
	frame->cause = parse_enum_name(cause, fpx_miss_cause_name, FPX_MISS_COMPOSITION);
	if (result == 0 && !frame->cause && !is_missing_value(cause) &&
	    !is_same_name(cause, "none"))
		return set_cell_error(reader, row, RECORDED_CAUSE);
	if (result == 0 && !frame->schedule &&
	    !is_one_of(get_cell(reader, row, RECORDED_SCHEDULE), other_schedules))
		return set_cell_error(reader, row, RECORDED_SCHEDULE);
	if (result == 0 && isnan(frame->origin_s))
		return set_cell_error(reader, row, RECORDED_ORIGIN);
	return result;
}

static int add_frame(struct recording_reader *reader, const struct row *row,
                     const struct recorded_frame *frame)
{
	struct recording *recording = reader->recording;
	struct recorded_plane *plane = get_or_add_plane(reader, row);

	if (!plane)
		return set_parse_error(&reader->recording->error,
		                       "the file has more than %d planes; choose one with --plane",
		                       MAX_RECORDED_PLANES);
	plane->frames = grow_array(plane->frames, plane->count, sizeof *frame);
	plane->frames[plane->count++] = *frame;
	plane->misses += frame->cause != FPX_MISS_NONE;
	recording->frames++;
	recording->start_s = fmin(recording->start_s, frame->origin_s);
	recording->end_s = fmax(recording->end_s, frame->origin_s);
	return 0;
}

static int parse_row(const struct row *row, void *context)
{
	struct recording_reader *reader = context;
	const char *result_name = get_cell(reader, row, RECORDED_RESULT);
	struct recorded_frame frame = {
		.result = parse_enum_name(result_name, fpx_frame_result_name, FPX_FRAME_NOT_SHOWN),
	};

	/* Concatenated files repeat their header, possibly with the columns in another order. */
	if (!frame.result && row->line >= reader->table.header.line &&
	    is_recording_header(row, NULL)) {
		reader->past_header = true;
		return find_columns(reader, row);
	}
	if (!reader->past_header)
		return 0;
	if (!*result_name) { /* a summary or comment row */
		reader->recording->skipped_rows++;
		return 0;
	}
	if (!frame.result)
		return set_cell_error(reader, row, RECORDED_RESULT);
	if (table_check_width(&reader->table, row) < 0)
		return -EINVAL;
	if (reader->plane_filter &&
	    strcmp(strip_formula_escape(get_cell(reader, row, RECORDED_PLANE)),
	           reader->plane_filter) != 0)
		return 0;

	int result = parse_frame(reader, row, &frame);

	return result < 0 ? result : add_frame(reader, row, &frame);
}

static int read_frames(struct recording *recording, struct source *source, const char *plane)
{
	struct recording_reader reader = { recording, .table.source = source,
		                           .plane_filter = plane };

	if (source->head_size == 0)
		return set_parse_error(&recording->error,
		                       "the file is empty; record some frames first");
	if (table_find_header(&reader.table, is_recording_header, NULL) < 0)
		return set_parse_error(&recording->error,
		                       "the file has no header from `framepacectl record`; use "
		                       "`replay` for other tools' logs");
	if (find_columns(&reader, &reader.table.header) < 0)
		return -EINVAL;
	reader.plane_indices = check_allocation(json_object());

	int result = table_read(&reader.table, parse_row, &reader);

	json_decref(reader.plane_indices);
	if (result < 0 || recording->frames > 0)
		return result;
	if (plane)
		return set_parse_error(
			&recording->error,
			"the file has no plane named \"%s\"; omit --plane to see them all", plane);
	return set_parse_error(&recording->error, "the file has no frames; record for longer");
}

int recording_load(struct recording *recording, const char *path, const char *plane)
{
	struct source source;

	*recording = (struct recording){ .start_s = INFINITY, .end_s = -INFINITY };

	int result = source_open(&source, path, &recording->error);

	if (result == 0)
		result = read_frames(recording, &source, plane);
	source_close(&source);
	return result;
}

void recording_finish(struct recording *recording)
{
	for (size_t i = 0; i < recording->plane_count; i++)
		free(recording->planes[i].frames);
	free(recording->planes);
}
