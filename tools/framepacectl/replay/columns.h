/* Recognizes the columns of a table by their names, and its format by its columns. */
#pragma once

#include "tools/framepacectl/replay/convert.h"

enum column_role {
	/* The candidates for a frame's work, in order of preference. */
	COLUMN_SELECTED,
	COLUMN_WORK,
	COLUMN_FRAME_TIME,
	COLUMN_GPU_BUSY,
	COLUMN_BETWEEN_PRESENTS,
	COLUMN_ZONE_TIME,
	WORK_ROLE_COUNT,

	COLUMN_APPLICATION = WORK_ROLE_COUNT,
	COLUMN_PID,
	COLUMN_RESULT,
	COLUMN_SYNC_INTERVAL,
	COLUMN_INTERVAL,
	COLUMN_FPS,
	COLUMN_TIME,
	COLUMN_FRAME_NUMBER,
	COLUMN_ROLE_COUNT,
};

enum table_format {
	FORMAT_GENERIC,
	FORMAT_AFTERBURNER,
	FORMAT_GODOT,
	FORMAT_MANGOHUD,
	FORMAT_TRACY,
	FORMAT_UNITY,
	FORMAT_UNREAL,
	/* The remaining formats have one row for each present, with times in milliseconds. */
	FORMAT_FRAMEPACE,
	FORMAT_CAPFRAMEX,
	FORMAT_FRAMEVIEW,
	FORMAT_OCAT,
	FORMAT_PRESENTMON_1,
	FORMAT_PRESENTMON_2,
};

static inline bool is_present_log(enum table_format format)
{
	return format >= FORMAT_FRAMEPACE;
}

/* `selected` is the value of --column, or NULL. */
bool column_has_role(const char *name, enum column_role role, const char *selected);

/* Returns the index of the column with that role, or -1. */
int find_column(const struct row *header, enum column_role role, const char *selected);

/* With --column, only COLUMN_SELECTED is a candidate. */
static inline int get_candidate_count(const char *selected)
{
	return selected ? COLUMN_SELECTED + 1 : WORK_ROLE_COUNT;
}

/* Returns why a column with that role was selected as the work. */
const char *get_selection_reason(enum column_role role);

struct series_metadata get_column_metadata(const char *name, enum table_format format);

enum table_format detect_table_format(const struct row *header);
const char *get_format_name(enum table_format format);
