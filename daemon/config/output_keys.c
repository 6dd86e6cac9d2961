#include "daemon/config/output_keys.h"

#include "daemon/types/backend_info.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " \t,+"

enum key {
	KEY_MODE,
	KEY_ROTATION,
	KEY_EXACT,
	KEY_POSITION,
	KEY_GAMMA,
	KEY_FORCED_ON,
	KEY_DEVICE,
	KEY_PORT,
	KEY_DEADLINE_CALIBRATION,
	KEY_BLOCKING_COMMITS,
	KEY_DELAY,
	KEY_PHASE,
	KEY_PLANES,
	KEY_ABILITIES,
	KEY_DRIFT,
	KEY_BLANKING,
	KEY_COMMIT,
	KEY_PIXEL_BUDGET,
	KEY_COUPLED,
	KEY_FAULTS,
	KEY_SCANOUT_LOG,
};

const char *const output_keys[] = {
	[KEY_MODE] = "mode",
	[KEY_ROTATION] = "rotation",
	[KEY_EXACT] = "exact",
	[KEY_POSITION] = "position",
	[KEY_GAMMA] = "gamma",
	[KEY_FORCED_ON] = "forced-on",
	[KEY_DEVICE] = "device",
	[KEY_PORT] = "port",
	[KEY_DEADLINE_CALIBRATION] = "deadline-calibration",
	[KEY_BLOCKING_COMMITS] = "blocking-commits",
	[KEY_DELAY] = "delay-us",
	[KEY_PHASE] = "phase-us",
	[KEY_PLANES] = "planes",
	[KEY_ABILITIES] = "abilities",
	[KEY_DRIFT] = "drift-ppm",
	[KEY_BLANKING] = "blanking-us",
	[KEY_COMMIT] = "commit-us",
	[KEY_PIXEL_BUDGET] = "pixel-budget",
	[KEY_COUPLED] = "coupled",
	[KEY_FAULTS] = "faults",
	[KEY_SCANOUT_LOG] = "scanout-log",
	NULL,
};

static int parse_capabilities(const struct setting *setting, char *list, uint32_t *capabilities)
{
	static const char *const keywords[] = { "none", "scale", "rotate", "alpha",
		                                "yuv",  "tear",  NULL };
	char *rest;

	*capabilities = 0;
	for (char *word = strtok_r(list, SEPARATORS, &rest); word;
	     word = strtok_r(NULL, SEPARATORS, &rest)) {
		int index = find_keyword(word, keywords, "ability", setting->error);

		if (index < 0)
			return index;
		/* keywords[i] is bit i - 1 of enum crtc_capability. */
		*capabilities |= 1u << index >> 1;
	}
	return 0;
}

/* Parses KIND@COMMIT or KIND@FIRST-LAST. */
static int parse_fault(const struct setting *setting, char *text, struct fault *fault)
{
	static const char *const keywords[] = {
		"busy",       "invalid",        "not-master",     "late-flip", "lost-flip",
		"zero-stamp", "repeated-stamp", "backward-stamp", "hang",      NULL
	};
	int kind = find_keyword(strsep(&text, "@"), keywords, "fault", setting->error);
	struct setting first = { "a fault's commit", text ? strsep(&text, "-") : "",
		                 setting->error };
	struct setting last = { first.key, text ? text : first.value, setting->error };
	int64_t first_commit = 0;
	int64_t last_commit = 0;

	if (kind < 0 || setting_parse_integer(&first, 1, INT32_MAX, &first_commit) ||
	    setting_parse_integer(&last, first_commit, INT32_MAX, &last_commit))
		return -EINVAL;
	*fault = (struct fault){ FAULT_BUSY + kind, first_commit, last_commit };
	return 0;
}

static int parse_faults(const struct setting *setting, char *list, struct fault faults[MAX_FAULTS])
{
	int count = 0;
	char *rest;

	memset(faults, 0, MAX_FAULTS * sizeof(*faults));
	for (char *word = strtok_r(list, SEPARATORS, &rest); word;
	     word = strtok_r(NULL, SEPARATORS, &rest)) {
		if (count == MAX_FAULTS)
			return error_set(setting->error, -EINVAL, "there may be at most %d faults",
			                 MAX_FAULTS);
		if (parse_fault(setting, word, &faults[count++]))
			return -EINVAL;
	}
	return 0;
}

static int parse_position(const struct setting *setting, struct output_settings *settings)
{
	char *x_end, *end;
	long x = strtol(setting->value, &x_end, 10);
	char *y_start = x_end + strspn(x_end, " \t,");
	long y = strtol(y_start, &end, 10);

	if (x_end == setting->value || end == y_start || *end ||
	    x != clamp64(x, -MAX_COORDINATE, MAX_COORDINATE) ||
	    y != clamp64(y, -MAX_COORDINATE, MAX_COORDINATE))
		return error_set(setting->error, -EINVAL,
		                 "position must be +X+Y, such as +1920+0, not \"%s\"",
		                 setting->value);
	settings->x = (int32_t)x;
	settings->y = (int32_t)y;
	return 0;
}

static int parse_gamma(const struct setting *setting, double gamma[3])
{
	const char *cursor = setting->value;
	int count = 0;

	for (char *end; count < 3 && *cursor; cursor = end + strspn(end, " \t:"), count++) {
		gamma[count] = strtod(cursor, &end);
		if (!(gamma[count] >= 0.1 && gamma[count] <= 10))
			break;
	}
	if (*cursor || (count != 1 && count != 3) || !(gamma[count - 1] >= 0.1))
		return error_set(setting->error, -EINVAL,
		                 "gamma must be from 0.1 to 10, with a decimal point, as in 1.1 "
		                 "or 1.1:1.0:0.9, not \"%s\"",
		                 setting->value);
	if (count == 1)
		gamma[1] = gamma[2] = gamma[0];
	return 0;
}

static int apply_integer_key(struct output_settings *settings, enum key key,
                             const struct setting *setting)
{
	static const int64_t ranges[][2] = {
		[KEY_PLANES] = { 1, MAX_KMS_PLANES },   [KEY_DELAY] = { -1000000, 1000000 },
		[KEY_PHASE] = { -1000000, 1000000 },    [KEY_DRIFT] = { -10000, 10000 },
		[KEY_BLANKING] = { 0, 500000 },         [KEY_COMMIT] = { 0, 500000 },
		[KEY_PIXEL_BUDGET] = { 0, UINT32_MAX },
	};
	struct simulated_crtc_settings *crtc = &settings->virtual.crtc;
	int64_t number = 0;

	if (setting_parse_integer(setting, ranges[key][0], ranges[key][1], &number))
		return -EINVAL;
	settings->virtual.has_phase |= key == KEY_PHASE;
	if (key == KEY_DELAY)
		settings->backend.delay_ns = number * MICROSECOND;
	else if (key == KEY_PHASE)
		settings->virtual.phase_ns = number * MICROSECOND;
	else if (key == KEY_PLANES)
		crtc->plane_count = (int)number;
	else if (key == KEY_DRIFT)
		crtc->drift_ppm = (int32_t)number;
	else if (key == KEY_BLANKING)
		crtc->blanking_ns = number * MICROSECOND;
	else if (key == KEY_COMMIT)
		crtc->commit_ns = number * MICROSECOND;
	else
		crtc->pixel_budget = number;
	return 0;
}

int output_key_apply(struct output_settings *settings, const struct setting *setting)
{
	static const char *const angles[] = { "0", "90", "180", "270", NULL };
	int key = find_keyword(setting->key, output_keys, "key of an output", setting->error);
	char text[MAX_VALUE_BYTES + 1];
	int angle;

	snprintf(text, sizeof(text), "%s", setting->value);
	switch (key) {
	case -EINVAL:
		return key;
	case KEY_MODE:
		return mode_parse(text, &settings->backend.mode, setting->error);
	case KEY_ROTATION:
		angle = find_keyword(text, angles, setting->key, setting->error);
		settings->backend.rotation = max64(angle, 0);
		return min64(angle, 0);
	case KEY_EXACT:
		return setting_parse_boolean(setting, &settings->backend.exact);
	case KEY_POSITION:
		return parse_position(setting, settings);
	case KEY_GAMMA:
		return parse_gamma(setting, settings->backend.gamma);
	case KEY_FORCED_ON:
		return setting_parse_boolean(setting, &settings->forced_on);
	case KEY_DEADLINE_CALIBRATION:
		return setting_parse_boolean(setting, &settings->calibrates_deadline);
	case KEY_BLOCKING_COMMITS:
		return setting_parse_boolean(setting, &settings->allows_blocking_commits);
	case KEY_DEVICE:
		memcpy(settings->device, text, sizeof(text));
		return 0;
	case KEY_PORT:
		if (snprintf(settings->port, sizeof(settings->port), "%s", text) > MAX_NAME_BYTES)
			return error_set(
				setting->error, -EINVAL,
				"port must be a connector name, such as HDMI-A-1, not \"%s\"",
				text);
		return 0;
	case KEY_ABILITIES:
		return parse_capabilities(setting, text, &settings->virtual.crtc.capabilities);
	case KEY_COUPLED:
		return setting_parse_boolean(setting, &settings->virtual.is_coupled);
	case KEY_FAULTS:
		return parse_faults(setting, text, settings->virtual.crtc.faults);
	case KEY_SCANOUT_LOG:
		memcpy(settings->virtual.log_path, text, sizeof(text));
		return 0;
	default:
		return apply_integer_key(settings, key, setting);
	}
}
