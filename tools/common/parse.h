/*
 * Parsers for option values. On an invalid value they exit with a usage error that names `option`.
 */
#pragma once

#include <framepace.h>

int64_t parse_integer(const char *option, const char *text, int64_t low, int64_t high);
double parse_real(const char *option, const char *text, double low, double high);

/*
 * Nanoseconds, from a number and a unit such as "1.5ms". A number alone counts in `bare_unit_ns`,
 * or is refused if that is 0.
 */
int64_t parse_duration(const char *option, const char *text, int64_t bare_unit_ns, int64_t max_ns);

/* "WIDTHxHEIGHT+X+Y", "WIDTHxHEIGHT" or "X,Y,WIDTH,HEIGHT". */
struct fpx_rect parse_rectangle(const char *option, const char *text);

/* A time with its unit, to the nearest microsecond. */
uint32_t parse_microseconds(const char *option, const char *text, int64_t max_ns);

/* The parts of a schedule. A rate is in frames a second, and a period may be "auto". */
uint32_t parse_rate_as_interval_us(const char *option, const char *text);
uint32_t parse_interval_us(const char *option, const char *text);
uint32_t parse_period(const char *option, const char *text);
uint32_t parse_offset_us(const char *option, const char *text);
enum fpx_phase parse_phase(const char *text);
