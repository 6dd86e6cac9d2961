/* The daemon's settings, from its file and its command line. */
#pragma once

#include "daemon/config/output_keys.h"
#include "daemon/types/backend_info.h"

#include <stdio.h>

#define DEFAULT_CONFIG_PATH "/etc/framepace/framepaced.conf"
#define UNSET (-1)

/*
 * Identifies an output's device and connector. It is zero-padded, so that memcmp() can compare it.
 * Part of the restart state; a change needs a new RESTART_STATE_VERSION.
 */
struct connector_spec {
	char device[MAX_VALUE_BYTES + 1], name[MAX_NAME_BYTES + 1], port[MAX_NAME_BYTES + 1];
	bool is_one_of_several;
};

/* In ascending order. */
enum precedence {
	FROM_FILE_FOR_ALL,
	FROM_FILE,
	FROM_OPTION_FOR_ALL,
	FROM_OPTION,
};

/* Stored as text and resolved at each modeset, when the connector's name is known. */
struct output_entry {
	enum precedence precedence;
	char output[MAX_NAME_BYTES + 1]; /* empty for all outputs */
	char key[32];
	char value[MAX_VALUE_BYTES + 1];
};

/* The values of when-stale, by enum fpx_stale_policy. NULL-terminated. */
extern const char *const stale_policy_names[];

/* A [plane NAME] section. */
struct plane_rule {
	char name[MAX_NAME_BYTES + 1];
	int caution;
	uid_t uid; /* the user for whom the name is reserved, or INVALID_UID */
	struct fpx_rect rectangle;
	/* Each of these overrides the client's value, unless it is UNSET. */
	int64_t when_stale, exit_delay_ms, stall_timeout_ms;
	bool is_never_stale;
	char fallback_image[MAX_VALUE_BYTES + 1];
	int fallback_image_line_number; /* 0 if the key is absent */
};

#define DEFAULT_PLANE_RULE                                                                         \
	((struct plane_rule){ .caution = DEFAULT_CAUTION,                                          \
	                      .uid = INVALID_UID,                                                  \
	                      .when_stale = UNSET,                                                 \
	                      .exit_delay_ms = UNSET,                                              \
	                      .stall_timeout_ms = UNSET })

/* Limits for each user. */
struct quotas {
	uint64_t planes, buffers, megabytes, requests_per_second;
};

struct config {
	const char *path; /* not owned; NULL if no file was read */
	char device[MAX_VALUE_BYTES + 1];
	char connectors[MAX_OUTPUTS][MAX_NAME_BYTES + 1];
	int connector_count; /* 0: one output, on the first connected connector */
	bool is_device_from_option, are_connectors_from_options;
	int priority;
	int console; /* 0 for none */
	bool console_switching;
	bool detects_coupling;
	int restart_hold_ms;
	int virtual_count;
	struct quotas quotas;

	struct output_entry *output_entries;
	size_t output_entry_count;
	struct plane_rule *plane_rules;
	size_t plane_rule_count;

	int ignored_line_number; /* the first line with text that the parser drops, or 0 */
};

void config_init(struct config *config);
void config_finish(struct config *config);

/* The `line_number` of a setting from the command line. */
#define COMMAND_LINE 0

/* `section` is spelled as in the file: "daemon", "output HDMI-A-1" or "plane alarm". */
int config_set(struct config *config, const char *section, const char *key, const char *value,
               int line_number, struct error *error);

void config_get_output_settings(const struct config *config, const char *output_name,
                                struct output_settings *settings);

int config_get_output_count(const struct config *config);
void config_get_connector_spec(const struct config *config, int index, struct connector_spec *spec);

/* Ignores "position", which does not affect the backend. */
bool config_has_same_output_settings(const struct config *a, const struct config *b,
                                     const char *output_name);

/* Returns NULL if there is no section for the plane `name`. */
const struct plane_rule *config_find_plane_rule(const struct config *config, const char *name);

int config_get_caution(const struct config *config, const char *plane_name);

static inline bool plane_rule_is_reservation(const struct plane_rule *rule)
{
	return rule->uid != INVALID_UID;
}

static inline void format_virtual_output_name(int index, char name[MAX_NAME_BYTES + 1])
{
	snprintf(name, MAX_NAME_BYTES + 1, "Virtual-%d", index + 1);
}
