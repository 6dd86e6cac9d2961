/* The units of recorded values, and their spellings in options and column names. */
#pragma once

/* The time units are in ascending order. */
enum unit {
	UNIT_UNKNOWN,
	UNIT_NS,
	UNIT_US,
	UNIT_MS,
	UNIT_S,
	UNIT_FPS,
	UNIT_COUNT,
};

/* Returns the spelling that --unit documents. */
const char *unit_get_name(enum unit unit);

double unit_convert_to_us(enum unit unit, double value);

/* Parses text that is only a unit, such as "ms" or "(seconds)". */
enum unit unit_parse(const char *text);

/* Finds the unit in a name such as "work_us", "Time (ms)", "TimeInSeconds" or "MsWork". */
enum unit unit_find_in_name(const char *name);
