#include "tools/framepacectl/table/table.h"

#include "protocol/util/time_units.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/table/cell_text.h"

#include <csv.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define CHUNK_BYTES (64 << 10)
/* libcsv grows its buffer by a fixed step; a small one makes a huge cell quadratic. */
#define CELL_BUFFER_STEP (16 << 20)
#define HEADER_FOUND 1
#define SEPARATORS ";,\t|"

struct row_reader {
	struct csv_parser parser;
	row_visitor *visit;
	void *context;
	int result;
	int column;
	bool in_line;
	bool splits_rows;
	struct row row;
	char chunk[CHUNK_BYTES];
};

static void handle_row_end(int terminator, void *context)
{
	struct row_reader *reader = context;

	(void)terminator;
	if (reader->result == 0 && reader->row.count > 0)
		reader->result = reader->visit(&reader->row, reader->context);
	reader->row.count = reader->column = 0;
}

static void handle_cell(void *text, size_t size, void *context)
{
	struct row_reader *reader = context;

	if (reader->column == TABLE_MAX_COLUMNS)
		return;

	char *cell = reader->row.cells[reader->column++];

	if (size >= CELL_BYTES)
		size = CELL_BYTES - 1;
	if (size > 0) {
		memcpy(cell, text, size);
		reader->row.count = reader->column;
	}
	cell[size] = '\0';
	if (reader->splits_rows)
		handle_row_end(0, reader);
}

/* Passes one line at a time to the parser, to keep row.line current. */
static void parse_chunk(struct row_reader *reader, size_t size)
{
	const char *end = reader->chunk + size;

	for (const char *line = reader->chunk; line < end && reader->result == 0;) {
		const char *newline = memchr(line, '\n', end - line);
		size_t length = newline ? newline + 1 - line : end - line;

		reader->row.line += !reader->in_line;
		reader->in_line = !newline;
		/* Without CSV_STRICT, csv_parse() fails only if an allocation fails. */
		if (csv_parse(&reader->parser, line, length, handle_cell, handle_row_end, reader) !=
		    length)
			check_allocation(NULL);
		line += length;
	}
}

static int parse_source(struct row_reader *reader, struct source *source)
{
	ssize_t size = 0;

	while (reader->result == 0 && (size = source_read(source, reader->chunk, CHUNK_BYTES)) > 0)
		parse_chunk(reader, size);
	if (size < 0)
		return (int)size;
	/*
	 * Strict mode only here: a stray quote is accepted, but an unterminated quoted cell is an
	 * error.
	 */
	csv_set_opts(&reader->parser, CSV_STRICT | CSV_STRICT_FINI);
	if (reader->result == 0 &&
	    csv_fini(&reader->parser, handle_cell, handle_row_end, reader) != 0)
		return set_parse_error(source->error,
		                       "a quotation mark is never closed; remove it or close it");
	return reader->result;
}

static int read_rows(struct source *source, char separator, bool splits_rows, row_visitor *visit,
                     void *context)
{
	struct row_reader *reader = check_allocation(calloc(1, sizeof *reader));

	reader->splits_rows = splits_rows;
	reader->visit = visit;
	reader->context = context;
	csv_init(&reader->parser, 0);
	csv_set_delim(&reader->parser, separator);
	csv_set_blk_size(&reader->parser, source->file ? CELL_BUFFER_STEP : source->head_size + 1);

	int result = parse_source(reader, source);

	csv_free(&reader->parser);
	free(reader);
	return result;
}

int table_read(struct table *table, row_visitor *visit, void *context)
{
	return read_rows(table->source, table->separator, table->splits_rows, visit, context);
}

struct header_search {
	struct table *table;
	header_predicate *is_header;
	const void *context;
	char separator;
};

static int match_header(const struct row *row, void *context)
{
	const struct header_search *search = context;
	struct table *table = search->table;

	/* With the wrong separator, "Frame, Time" is one cell that matches "FrameTime". */
	if ((row->count == 1 && strpbrk(row->cells[0], SEPARATORS)) ||
	    !search->is_header(row, search->context))
		return 0;
	if (row->count > table->header.count) {
		table->header = *row;
		table->separator = search->separator;
	}
	/* A one-cell match may be a title such as "Frame time", so the search continues. */
	return row->count > 1 ? HEADER_FOUND : 0;
}

int table_find_header(struct table *table, header_predicate *is_header, const void *context)
{
	const char *text = table->source->head;
	size_t size = min64(table->source->head_size, SOURCE_HEAD_BYTES);
	/* Quotes may be unbalanced in a truncated head, or with the wrong separator. */
	struct error ignored;

	/* A one-column table gets the first separator, ';', which preserves decimal commas. */
	for (const char *separator = SEPARATORS; *separator; separator++) {
		struct header_search search = { table, is_header, context, *separator };
		struct source head = { .head = text, .head_size = size, .error = &ignored };

		if (*separator == ';' || memchr(text, *separator, size))
			read_rows(&head, *separator, false, match_header, &search);
	}
	return table->header.count > 0 ? 0 : -ENOMSG;
}

/* Such a row has excess cells, none of which contains a decimal mark. */
int table_check_width(const struct table *table, const struct row *row)
{
	struct number number;

	if (table->separator != ',' || row->count <= table->header.count)
		return 0;
	for (int i = 0; i < row->count; i++) {
		if (parse_number(row->cells[i], &number) && number.decimal_mark)
			return 0;
	}
	return set_parse_error(table->source->error,
	                       "line %zu has more cells than the header, probably because of "
	                       "unquoted decimal commas; save it with semicolons",
	                       row->line);
}

int table_check_decimal_mark(struct table *table, const struct row *row,
                             const struct number *number)
{
	if (!table->decimal_mark)
		table->decimal_mark = number->decimal_mark;
	if (!number->decimal_mark || number->decimal_mark == table->decimal_mark)
		return 0;
	return set_parse_error(table->source->error,
	                       "line %zu has '%c' as its decimal mark where earlier lines have "
	                       "'%c'; save it with one mark and no thousands separators",
	                       row->line, number->decimal_mark, table->decimal_mark);
}

bool row_has_number(const struct row *row)
{
	struct number number;

	for (int i = 0; i < row->count; i++) {
		if (parse_number(row->cells[i], &number) || strcmp(row->cells[i], "NA") == 0)
			return true;
	}
	return false;
}

int row_find_column(const struct row *row, const char *name)
{
	for (int i = 0; i < row->count; i++) {
		if (is_same_name(row->cells[i], name))
			return i;
	}
	return -1;
}
