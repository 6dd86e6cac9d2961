#include "tools/framepacectl/replay/unit.h"

#include "tools/framepacectl/table/cell_text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MAX_SPELLINGS 10

/* "\xb5" is the micro sign in Windows-1252. */
static const char *const spellings[UNIT_COUNT][MAX_SPELLINGS] = {
	[UNIT_UNKNOWN] = { "unknown" },
	[UNIT_NS] = { "ns", "nsec", "nsecs", "nanos", "nanoseconds" },
	[UNIT_US] = { "us", "usec", "usecs", "micros", "microseconds", "\u00b5s", "\u03bcs",
	              "\xb5s" },
	[UNIT_MS] = { "ms", "msec", "msecs", "millis", "milliseconds" },
	[UNIT_S] = { "s", "sec", "secs", "seconds" },
	[UNIT_FPS] = { "fps", "Hz", "frame rate", "frames per second", "frames/s" },
};

const char *unit_get_name(enum unit unit)
{
	return spellings[unit][0];
}

double unit_convert_to_us(enum unit unit, double value)
{
	static const double scales[UNIT_COUNT] = {
		[UNIT_NS] = 1e-3,
		[UNIT_US] = 1,
		[UNIT_MS] = 1e3,
		[UNIT_S] = 1e6,
	};

	return unit == UNIT_FPS ? 1e6 / value : value * scales[unit];
}

enum unit unit_parse(const char *text)
{
	for (enum unit unit = UNIT_NS; unit < UNIT_COUNT; unit++) {
		if (is_one_of(text, spellings[unit]))
			return unit;
	}
	return UNIT_UNKNOWN;
}

/* A word starts after a delimiter, or at an uppercase letter that follows a lowercase one. */
static bool is_word_boundary(const char *name, size_t index)
{
	return index == 0 || strchr(" _-.([/", name[index - 1]) ||
	       (islower((unsigned char)name[index - 1]) && isupper((unsigned char)name[index]));
}

enum unit unit_find_in_name(const char *name)
{
	char prefix[3];

	for (size_t i = 0; name[i]; i++) {
		enum unit unit = is_word_boundary(name, i) ? unit_parse(name + i) : UNIT_UNKNOWN;

		if (unit)
			return unit;
	}
	if (strlen(name) <= 3 || !(is_word_boundary(name, 2) || is_word_boundary(name, 3)))
		return UNIT_UNKNOWN;
	snprintf(prefix, sizeof prefix, "%.2s", name);
	return isalpha((unsigned char)prefix[1]) ? unit_parse(prefix) : UNIT_UNKNOWN;
}
