/* Reads delimiter-separated text with libcsv, and detects its header and separator. */
#pragma once

#include "tools/framepacectl/table/number.h"
#include "tools/framepacectl/table/source.h"

#define TABLE_MAX_COLUMNS 512
#define CELL_BYTES 128

struct row {
	size_t line;
	int count; /* excludes trailing empty cells; cells from this index on are stale */
	char cells[TABLE_MAX_COLUMNS][CELL_BYTES];
};

struct table {
	struct source *source;
	char separator;
	bool splits_rows;  /* each cell is visited as a row of its own */
	char decimal_mark; /* of the numbers parsed so far, or 0 */
	struct row header; /* count is 0 if the file has no header */
};

typedef bool header_predicate(const struct row *row, const void *context);

/*
 * Searches the head of the source for a row that satisfies is_header, and selects the separator
 * that yields the most columns. Returns -ENOMSG, without setting the error, if no row matches.
 */
int table_find_header(struct table *table, header_predicate *is_header, const void *context);

/* Returns 0 to continue. table_read() stops at any other value and returns it. */
typedef int row_visitor(const struct row *row, void *context);

/* Calls visit for each non-empty row, including the header and the rows before it. */
int table_read(struct table *table, row_visitor *visit, void *context);

/* Fails if unquoted decimal commas have split the row into more cells than the header has. */
int table_check_width(const struct table *table, const struct row *row);

/* Fails if the number's decimal mark differs from that of earlier ones. */
int table_check_decimal_mark(struct table *table, const struct row *row,
                             const struct number *number);

/* Returns "" if column is -1 or is beyond the end of the row. */
static inline const char *row_get_cell(const struct row *row, int column)
{
	return column >= 0 && column < row->count ? row->cells[column] : "";
}

/* Returns the index of the first cell that matches name, or -1. */
int row_find_column(const struct row *row, const char *name);

/* Returns whether any cell is a number or NA. */
bool row_has_number(const struct row *row);
