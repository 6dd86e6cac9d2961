#include "daemon/types/mode.h"

#include "protocol/util/macros.h"
#include "protocol/util/rect.h"
#include "protocol/wire/limits.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_DIGITS 9
#define RATE_TOLERANCE 0.005
#define MAX_LISTED_MODES 12

static struct ratio reduce_ratio(uint64_t numerator, uint64_t denominator)
{
	uint64_t a = numerator;
	uint64_t b = denominator;

	while (b) {
		uint64_t modulus = a % b;

		a = b;
		b = modulus;
	}
	return a ? (struct ratio){ numerator / a, denominator / a } : (struct ratio){ 0, 1 };
}

/* Appends digits to `*value`, and returns their count, or 0 if it exceeds MAX_DIGITS. */
static int parse_digits(const char **text, uint64_t *value)
{
	int digit_count = 0;

	for (; isdigit((unsigned char)**text); ++*text, digit_count++)
		*value = *value * 10 + (uint64_t)(**text - '0');
	return digit_count <= MAX_DIGITS ? digit_count : 0;
}

static bool parse_rate(const char *text, struct ratio *hertz)
{
	uint64_t numerator = 0;
	uint64_t denominator = 1;

	if (!parse_digits(&text, &numerator))
		return false;
	if (*text == '/') {
		text++;
		denominator = 0;
		if (!parse_digits(&text, &denominator) || !denominator)
			return false;
	} else if (*text == '.') {
		for (text++; isdigit((unsigned char)*text); text++) {
			if (denominator >= 1000000)
				continue;
			numerator = numerator * 10 + (uint64_t)(*text - '0');
			denominator *= 10;
		}
	}
	*hertz = reduce_ratio(numerator, denominator);
	return !*text || !strcasecmp(text, "hz");
}

static bool parse_size(const char *text, struct mode_request *request)
{
	uint64_t width = 0;
	uint64_t height = 0;

	if (!parse_digits(&text, &width) || tolower((unsigned char)*text++) != 'x' ||
	    !parse_digits(&text, &height))
		return false;
	request->width = width;
	request->height = height;
	return !*text || (*text == '@' && parse_rate(text + 1, &request->hertz));
}

static bool parse_timing_flags(const char *text, uint32_t *flags)
{
	static const struct {
		const char *word;
		uint32_t flag;
	} flag_names[] = {
		{ "+hsync", DRM_MODE_FLAG_PHSYNC },       { "-hsync", DRM_MODE_FLAG_NHSYNC },
		{ "+vsync", DRM_MODE_FLAG_PVSYNC },       { "-vsync", DRM_MODE_FLAG_NVSYNC },
		{ "interlace", DRM_MODE_FLAG_INTERLACE },
	};
	char word[16];
	int length;

	for (; sscanf(text, "%15s%n", word, &length) == 1; text += length) {
		uint32_t flag = 0;

		for (size_t i = 0; i < ARRAY_LENGTH(flag_names); i++)
			flag |= strcasecmp(word, flag_names[i].word) ? 0 : flag_names[i].flag;
		if (!flag)
			return false;
		*flags |= flag;
	}
	return true;
}

static bool parse_modeline(const char *text, struct mode_request *request)
{
	drmModeModeInfo *mode = &request->timings;
	uint16_t *fields[] = {
		&mode->hdisplay, &mode->hsync_start, &mode->hsync_end, &mode->htotal,
		&mode->vdisplay, &mode->vsync_start, &mode->vsync_end, &mode->vtotal
	};
	char *end;
	double megahertz = strtod(text, &end);

	if (!(megahertz >= 0.001 && megahertz <= 100000))
		return false;
	for (int i = 0; i < 8; i++) {
		long value = strtol(end, &end, 10);

		if (value < (i % 4 ? *fields[i - 1] : 1) || value > UINT16_MAX)
			return false;
		*fields[i] = value;
	}
	if (!parse_timing_flags(end, &mode->flags))
		return false;
	mode->clock = lround(megahertz * 1000);
	mode->type = DRM_MODE_TYPE_USERDEF;
	snprintf(mode->name, sizeof(mode->name), "%ux%u", mode->hdisplay, mode->vdisplay);
	*request = mode_request_from_timings(mode);
	mode->vrefresh = lround(ratio_to_double(request->hertz));
	return true;
}

int mode_parse(const char *text, struct mode_request *request, struct error *error)
{
	*request = (struct mode_request){ 0 };
	if (!strcasecmp(text, "preferred"))
		return 0;
	if (!parse_size(text, request) && !parse_modeline(text, request))
		return error_set(
			error, -EINVAL,
			"\"%s\" is not a mode; write 1920x1080, 1920x1080@59.94, or timings such "
			"as \"25.175 640 656 752 800 480 490 492 525 -hsync -vsync\"",
			text);
	if (!request->width || !request->height || request->width > MAX_BUFFER_SIDE ||
	    request->height > MAX_BUFFER_SIDE)
		return error_set(error, -EINVAL,
		                 "the mode \"%s\" must have sides of 1 to %d pixels", text,
		                 MAX_BUFFER_SIDE);

	double hertz = request->hertz.denominator ? ratio_to_double(request->hertz) : 1;
	if (hertz * MAX_REFRESH_NS < SECOND || hertz * MIN_REFRESH_NS > SECOND)
		return error_set(error, -EINVAL, "the mode \"%s\" must have a rate of %d to %d Hz",
		                 text, (int)(SECOND / MAX_REFRESH_NS),
		                 (int)(SECOND / MIN_REFRESH_NS));
	return 0;
}

struct ratio mode_get_refresh_rate(const drmModeModeInfo *mode)
{
	uint64_t field_count = mode->flags & DRM_MODE_FLAG_INTERLACE ? 2 : 1;
	uint64_t scan_count = (mode->flags & DRM_MODE_FLAG_DBLSCAN ? 2 : 1) * max64(mode->vscan, 1);

	return reduce_ratio(mode->clock * UINT64_C(1000) * field_count,
	                    scan_count * mode->htotal * mode->vtotal);
}

struct mode_request mode_request_from_timings(const drmModeModeInfo *timings)
{
	return (struct mode_request){ timings->hdisplay, timings->vdisplay,
		                      mode_get_refresh_rate(timings), *timings };
}

bool mode_timings_equal(const drmModeModeInfo *a, const drmModeModeInfo *b)
{
	return !memcmp(a, b, offsetof(drmModeModeInfo, vrefresh)) && a->flags == b->flags;
}

int64_t mode_get_blanking_ns(const drmModeModeInfo *mode)
{
	return llround(SECOND / ratio_to_double(mode_get_refresh_rate(mode)) *
	               (mode->vtotal - mode->vdisplay) / mode->vtotal);
}

/*
 * Lower is better: 0 if `hertz` matches requested_hertz, 1 for an integer multiple, and 2 for a
 * half-integer multiple, as in 3:2 pulldown. The relative error is added to break ties.
 */
static double get_rate_penalty(double requested_hertz, double hertz)
{
	double half_multiple = round(2 * hertz / requested_hertz);
	double relative_error = fabs(2 * hertz / requested_hertz / half_multiple - 1);

	if (half_multiple < 2 || half_multiple == 3 || relative_error > RATE_TOLERANCE)
		return INFINITY;
	return relative_error + (half_multiple == 2 ? 0 : 1 + fmod(half_multiple, 2));
}

static double get_mode_penalty(const struct mode_request *request, const drmModeModeInfo *mode)
{
	double base_penalty = (mode->flags & DRM_MODE_FLAG_INTERLACE ? 4 : 0) +
	                      (mode->type & DRM_MODE_TYPE_PREFERRED ? 0 : 1e-9);

	if (request->width &&
	    (request->width != mode->hdisplay || request->height != mode->vdisplay))
		return INFINITY;
	if (!request->hertz.denominator)
		return base_penalty;
	return base_penalty + get_rate_penalty(ratio_to_double(request->hertz),
	                                       ratio_to_double(mode_get_refresh_rate(mode)));
}

static void append_mode_list(struct error *error, const struct mode_request *request,
                             const drmModeModeInfo *modes, int mode_count)
{
	const struct mode_request any_rate = { .width = request->width, .height = request->height };
	bool has_size = false;
	int listed_count = 0;

	for (int i = 0; i < mode_count; i++)
		has_size |= isfinite(get_mode_penalty(&any_rate, &modes[i]));
	for (int i = 0; i < mode_count && listed_count < MAX_LISTED_MODES; i++) {
		bool is_new_size = !i || modes[i].hdisplay != modes[i - 1].hdisplay ||
		                   modes[i].vdisplay != modes[i - 1].vdisplay;

		if (has_size ? isfinite(get_mode_penalty(&any_rate, &modes[i])) : is_new_size)
			error_append(error, "%s %ux%u@%.5g", listed_count++ ? "," : "",
			             modes[i].hdisplay, modes[i].vdisplay,
			             ratio_to_double(mode_get_refresh_rate(&modes[i])));
	}
}

int mode_choose(const struct mode_request *request, const drmModeModeInfo *modes, int mode_count,
                drmModeModeInfo *selected, struct error *error)
{
	double min_penalty = INFINITY;

	*selected = request->timings;
	for (int i = 0; i < mode_count && !request->timings.clock; i++) {
		if (get_mode_penalty(request, &modes[i]) < min_penalty) {
			min_penalty = get_mode_penalty(request, &modes[i]);
			*selected = modes[i];
		}
	}
	if (selected->clock)
		return 0;

	error_format(error, "the display has no mode %ux%u", request->width, request->height);
	if (request->hertz.denominator)
		error_append(error, "@%.5g", ratio_to_double(request->hertz));
	error_append(error, "; give custom timings, or one of its own, such as");
	append_mode_list(error, request, modes, mode_count);
	return -EINVAL;
}

bool mode_request_equal(const struct mode_request *a, const struct mode_request *b)
{
	return a->width == b->width && a->height == b->height &&
	       a->hertz.numerator == b->hertz.numerator &&
	       a->hertz.denominator == b->hertz.denominator &&
	       !memcmp(&a->timings, &b->timings, sizeof(a->timings));
}
