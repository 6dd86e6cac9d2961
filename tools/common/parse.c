#include "tools/common/parse.h"

#include "protocol/util/rect.h"
#include "protocol/util/time_units.h"
#include "protocol/wire/limits.h"
#include "tools/common/tool.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

int64_t parse_integer(const char *option, const char *text, int64_t low, int64_t high)
{
	char *end;
	int64_t value = strtoll(text, &end, 10);

	if (end == text || *end || value < low || value > high)
		exit_with_usage_error("--%s takes a whole number from %" PRId64 " to %" PRId64
		                      ", not '%s'",
		                      option, low, high, text);
	return value;
}

double parse_real(const char *option, const char *text, double low, double high)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || *end || !(value >= low && value <= high))
		exit_with_usage_error("--%s takes a number from %g to %g, not '%s'", option, low,
		                      high, text);
	return value;
}

/* 0 if it is not a unit. */
static int64_t get_unit_ns(const char *name)
{
	static const struct {
		const char *name;
		int64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", MICROSECOND },
		{ "\u00b5s", MICROSECOND },
		{ "ms", MILLISECOND },
		{ "s", SECOND },
		{ "min", 60 * SECOND },
		{ "h", 3600 * SECOND },
	};

	for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
		if (strcasecmp(name, units[i].name) == 0)
			return units[i].ns;
	}
	return 0;
}

int64_t parse_duration(const char *option, const char *text, int64_t bare_unit_ns, int64_t max_ns)
{
	char *end;
	double count = strtod(text, &end);
	int64_t unit = *end ? get_unit_ns(end + (*end == ' ')) : bare_unit_ns;
	bool plain_zero = count == 0 && !*end;

	if (end == text || !(count >= 0) || (unit == 0 && !plain_zero))
		exit_with_usage_error(
			"--%s takes a time with its unit, such as 500us, 2ms, 1.5s or 10min, not "
			"'%s'",
			option, text);
	if (count * unit > max_ns)
		exit_with_usage_error("--%s takes at most %" PRId64 " s, not '%s'", option,
		                      max_ns / SECOND, text);
	return llround(count * unit);
}

struct fpx_rect parse_rectangle(const char *option, const char *text)
{
	struct fpx_rect rect;

	if (rect_parse(text, &rect) == RECT_SYNTAX_INVALID)
		exit_with_usage_error(
			"--%s takes WIDTHxHEIGHT+X+Y, such as 640x480+100+0, not '%s'", option,
			text);
	return rect;
}

enum fpx_phase parse_phase(const char *text)
{
	static const char *const names[] = { "paced", "float", "lock", "free-run", "limit" };

	for (enum fpx_phase phase = FPX_PHASE_PACED; phase <= FPX_PHASE_LIMIT; phase++) {
		if (strcasecmp(text, names[phase]) == 0)
			return phase;
	}
	exit_with_usage_error("--phase takes paced, float, lock, free-run or limit, not '%s'",
	                      text);
}

uint32_t parse_microseconds(const char *option, const char *text, int64_t max_ns)
{
	return (parse_duration(option, text, 0, max_ns) + MICROSECOND / 2) / MICROSECOND;
}

uint32_t parse_rate_as_interval_us(const char *option, const char *text)
{
	return lround(1e6 / parse_real(option, text, 0.1, 100000));
}

uint32_t parse_period(const char *option, const char *text)
{
	return strcasecmp(text, "auto") == 0 ? FPX_PERIOD_AUTO
	                                     : parse_integer(option, text, 1, MAX_PERIOD);
}

uint32_t parse_interval_us(const char *option, const char *text)
{
	return parse_microseconds(option, text, MAX_INTERVAL_US * MICROSECOND);
}

uint32_t parse_offset_us(const char *option, const char *text)
{
	return parse_microseconds(option, text, MAX_INTERVAL_US * MICROSECOND * MAX_PERIOD);
}
