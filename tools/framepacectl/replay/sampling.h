/* Detects a log that has one row for each sampling period, not for each frame. */
#pragma once

#include "tools/framepacectl/replay/columns.h"

struct row_clock {
	struct series times;         /* empty if the log has no time column */
	enum unit unit;              /* of `times`, or UNIT_UNKNOWN */
	struct series frame_numbers; /* empty if the log has no such column */
	struct series rates;         /* in fps; empty if the log has no such column */
};

/* Returns the seconds since midnight of the first H:MM:SS in text, or NAN. */
double parse_time_of_day(const char *text);

/* If the log is sampled, sets trace->sampled and adds a note. frame_us is the median work. */
void detect_sampling(struct trace *trace, const struct row_clock *clock, enum table_format format,
                     double frame_us);
