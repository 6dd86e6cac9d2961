/* JSON output and accessors that the tools share. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* ASCII only, so that a name is still plain text if this reaches a terminal. */
static inline void print_json(const json_t *value)
{
	json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10));
	putchar('\n');
}

/* These give 0 or "" for a member that is absent. */
static inline double json_get_number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static inline const char *json_get_string(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

static inline int json_get_boolean(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

/* Ends a line with the counts that are not zero, as in " (3 shown, 1 late)". */
static inline void print_breakdown(json_t *counts)
{
	const char *name;
	json_t *count;
	int printed = 0;

	json_object_foreach(counts, name, count) {
		if (json_number_value(count) > 0)
			printf("%s%.0f %s", printed++ ? ", " : " (", json_number_value(count),
			       name);
	}
	puts(printed ? ")" : "");
}
