/*
 * Converts a series to the work of each frame. Two decisions are made once for the whole series,
 * from its statistics, so that no single value can change them: whether the values are durations
 * or timestamps, and their unit. An option overrides each. If the evidence is ambiguous, or the
 * result is implausible, the conversion fails with a message that names the option.
 */
#pragma once

#include "tools/framepacectl/replay/series.h"
#include "tools/framepacectl/replay/trace.h"

/* What the format or the column's name states about the values. */
enum quantity {
	QUANTITY_UNKNOWN,
	QUANTITY_WORK,       /* durations of any length, in a known unit */
	QUANTITY_FRAME_TIME, /* durations of whole frames */
	QUANTITY_TIME,       /* timestamps if they increase, else durations */
};

struct series_metadata {
	enum quantity quantity;
	enum unit unit;          /* UNIT_UNKNOWN if the file does not state it */
	const char *unit_reason; /* where it is stated */
	bool is_list;            /* the default unit is UNIT_US for a list, else UNIT_MS */
};

/* Appends the frames to trace, and sets its unit and value_type. trace->column must be set. */
int convert_series(struct trace *trace, const struct series *series,
                   const struct series_metadata *metadata, const struct trace_options *options);
