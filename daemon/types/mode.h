/* Parses a mode request, and selects the connector mode that best matches it. */
#pragma once

#include "protocol/util/error.h"

#include <stdbool.h>
#include <stdint.h>
#include <xf86drmMode.h>

struct ratio {
	uint64_t numerator, denominator;
};

/* A zeroed request selects the preferred mode. */
struct mode_request {
	uint32_t width, height;
	struct ratio hertz;      /* 0/0 matches any rate */
	drmModeModeInfo timings; /* a custom modeline, if timings.clock is nonzero */
};

/* WIDTHxHEIGHT, WIDTHxHEIGHT@RATE with a decimal or a fraction, "preferred", or a modeline. */
int mode_parse(const char *text, struct mode_request *request, struct error *error);

bool mode_request_equal(const struct mode_request *a, const struct mode_request *b);

int mode_choose(const struct mode_request *request, const drmModeModeInfo *modes, int mode_count,
                drmModeModeInfo *selected, struct error *error);

struct mode_request mode_request_from_timings(const drmModeModeInfo *timings);

/* Ignores the name, the type and the rounded vrefresh. */
bool mode_timings_equal(const drmModeModeInfo *a, const drmModeModeInfo *b);

struct ratio mode_get_refresh_rate(const drmModeModeInfo *mode);
int64_t mode_get_blanking_ns(const drmModeModeInfo *mode);

static inline double ratio_to_double(struct ratio ratio)
{
	return (double)ratio.numerator / (double)ratio.denominator;
}
