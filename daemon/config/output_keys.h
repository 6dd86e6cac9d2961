/* The keys of an [output] section. */
#pragma once

#include "daemon/config/values.h"
#include "daemon/types/backend_settings.h"
#include "protocol/wire/limits.h"

struct output_settings {
	struct backend_settings backend;
	struct virtual_settings virtual;
	int32_t x, y;
	bool forced_on, calibrates_deadline, allows_blocking_commits;
	char device[MAX_VALUE_BYTES + 1], port[MAX_NAME_BYTES + 1];
};

#define DEFAULT_OUTPUT_SETTINGS                                                                    \
	((struct output_settings){ .virtual.crtc = DEFAULT_SIMULATED_CRTC_SETTINGS,                \
	                           .calibrates_deadline = true,                                    \
	                           .allows_blocking_commits = true })

extern const char *const output_keys[]; /* NULL-terminated */

int output_key_apply(struct output_settings *settings, const struct setting *setting);
