#include "daemon/config/config.h"

#include "daemon/config/memory_limit.h"
#include "protocol/wire/plane_name.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MAX_ENTRIES 1024

const char *const stale_policy_names[] = { "hide", "hold", "fallback", NULL };

void config_init(struct config *config)
{
	*config = (struct config){
		.priority = 50,
		.console = 8,
		.console_switching = true,
		.detects_coupling = true,
		.restart_hold_ms = DEFAULT_EXIT_DELAY_MS,
		.quotas = { .planes = 1024,
		            .buffers = 4096,
		            .megabytes = MAX_DEFAULT_MEGABYTES,
		            .requests_per_second = 2000 },
	};
}

void config_finish(struct config *config)
{
	free(config->output_entries);
	free(config->plane_rules);
}

static int find_key(const struct setting *setting, const char *description, const char *const *keys)
{
	return find_keyword(setting->key, keys, description, setting->error);
}

static int set_int(const struct setting *setting, int max, int *value)
{
	int64_t number = *value;
	int result = setting_parse_integer(setting, 0, max, &number);

	*value = (int)number;
	return result;
}

static int set_text(const struct setting *setting, char text[MAX_VALUE_BYTES + 1])
{
	snprintf(text, MAX_VALUE_BYTES + 1, "%s", setting->value);
	return 0;
}

static int add_connector(struct config *config, const char *name, struct error *error)
{
	for (int i = 0; i < config->connector_count; i++)
		if (!strcasecmp(name, config->connectors[i]))
			return error_set(error, -EINVAL,
			                 "the connector %s is listed twice; list it once", name);
	if (config->connector_count == MAX_OUTPUTS || !plane_name_is_valid(name))
		return error_set(error, -EINVAL,
		                 "list at most %d connectors, with names of at most %d bytes of "
		                 "UTF-8",
		                 MAX_OUTPUTS, MAX_NAME_BYTES);
	snprintf(config->connectors[config->connector_count++], MAX_NAME_BYTES + 1, "%s", name);
	return 0;
}

/* Repeated lines or options append. The first option clears the file's list. */
static int add_connectors(struct config *config, const struct setting *setting, bool is_from_option)
{
	char list[MAX_VALUE_BYTES + 1];
	char *rest = list;
	int result = set_text(setting, list);

	if (is_from_option && !config->are_connectors_from_options)
		config->connector_count = 0;
	config->are_connectors_from_options = is_from_option;
	for (char *name; !result && (name = strtok_r(rest, " \t,;", &rest));)
		result = add_connector(config, name, setting->error);
	return result;
}

static int set_daemon_key(struct config *config, const struct setting *setting, bool is_from_option)
{
	enum {
		DEVICE,
		CONNECTOR,
		PRIORITY,
		CONSOLE,
		SWITCHING,
		HOLD,
		COUPLING_DETECTION
	};
	static const char *const keys[] = { "device",
		                            "connector",
		                            "realtime-priority",
		                            "console",
		                            "console-switching",
		                            "restart-hold-ms",
		                            "coupling-detection",
		                            NULL };

	switch (find_key(setting, "key of [daemon]", keys)) {
	case DEVICE:
		config->is_device_from_option = is_from_option;
		return set_text(setting, config->device);
	case CONNECTOR:
		return add_connectors(config, setting, is_from_option);
	case PRIORITY:
		return set_int(setting, 99, &config->priority);
	case CONSOLE:
		return set_int(setting, 63, &config->console);
	case HOLD:
		return set_int(setting, MAX_STALE_DELAY_MS, &config->restart_hold_ms);
	case COUPLING_DETECTION:
		return setting_parse_boolean(setting, &config->detects_coupling);
	case SWITCHING:
		return setting_parse_boolean(setting, &config->console_switching);
	default:
		return -EINVAL;
	}
}

static int set_quota(struct quotas *quotas, const struct setting *setting)
{
	static const char *const keys[] = { "planes", "buffers", "megabytes", "requests-per-second",
		                            NULL };
	uint64_t *limits[] = { &quotas->planes, &quotas->buffers, &quotas->megabytes,
		               &quotas->requests_per_second };
	int key = find_key(setting, "key of [quotas]", keys);
	int64_t limit = 0;

	if (key < 0 || setting_parse_integer(setting, 1, INT32_MAX, &limit))
		return -EINVAL;
	*limits[key] = limit;
	return 0;
}

/* Reallocates `array` for count + 1 elements. Returns NULL on failure. */
static void *grow_array(void *array, size_t count, size_t size, struct error *error)
{
	error_format(error, "there are too many settings; the limit is %d", MAX_ENTRIES);
	return count < MAX_ENTRIES ? reallocarray(array, count + 1, size) : NULL;
}

static int set_output_key(struct config *config, const char *output, const struct setting *setting,
                          bool is_from_option)
{
	struct output_settings scratch_settings = { 0 };

	if (output_key_apply(&scratch_settings, setting))
		return -EINVAL;

	struct output_entry *entries =
		grow_array(config->output_entries, config->output_entry_count, sizeof(*entries),
	                   setting->error);
	if (!entries)
		return -ENOMEM;
	config->output_entries = entries;

	struct output_entry *entry = &entries[config->output_entry_count++];
	entry->precedence = (is_from_option ? FROM_OPTION_FOR_ALL : FROM_FILE_FOR_ALL) + !!*output;
	snprintf(entry->output, sizeof(entry->output), "%s", output);
	snprintf(entry->key, sizeof(entry->key), "%s", setting->key);
	snprintf(entry->value, sizeof(entry->value), "%s", setting->value);
	return 0;
}

static struct plane_rule *find_or_add_plane_rule(struct config *config, const char *name,
                                                 struct error *error)
{
	const struct plane_rule *existing = config_find_plane_rule(config, name);

	if (existing)
		return &config->plane_rules[existing - config->plane_rules];

	struct plane_rule *rules =
		grow_array(config->plane_rules, config->plane_rule_count, sizeof(*rules), error);
	if (!rules)
		return NULL;
	config->plane_rules = rules;

	struct plane_rule *rule = &rules[config->plane_rule_count++];
	*rule = DEFAULT_PLANE_RULE;
	snprintf(rule->name, sizeof(rule->name), "%s", name);
	return rule;
}

static int set_plane_key(struct config *config, const char *name, const struct setting *setting,
                         int line_number)
{
	enum {
		CAUTION,
		USER,
		RECTANGLE,
		WHEN_STALE,
		EXIT_DELAY,
		STALL_TIMEOUT,
		NEVER_STALE,
		IMAGE
	};
	static const char *const keys[] = { "caution",     "user",           "rectangle",
		                            "when-stale",  "exit-delay-ms",  "stall-timeout-ms",
		                            "never-stale", "fallback-image", NULL };
	int key = find_key(setting, "key of a plane", keys);
	struct plane_rule *rule =
		key < 0 ? NULL : find_or_add_plane_rule(config, name, setting->error);

	switch (rule ? key : -EINVAL) {
	case CAUTION:
		return set_int(setting, MAX_CAUTION, &rule->caution);
	case USER:
		return setting_parse_user(setting, &rule->uid);
	case RECTANGLE:
		return setting_parse_rectangle(setting, &rule->rectangle);
	case WHEN_STALE:
		rule->when_stale = find_keyword(setting->value, stale_policy_names, setting->key,
		                                setting->error);
		return min64(rule->when_stale, 0);
	case EXIT_DELAY:
		return setting_parse_integer(setting, 0, MAX_STALE_DELAY_MS, &rule->exit_delay_ms);
	case STALL_TIMEOUT:
		return setting_parse_integer(setting, 0, MAX_STALE_DELAY_MS,
		                             &rule->stall_timeout_ms);
	case NEVER_STALE:
		return setting_parse_boolean(setting, &rule->is_never_stale);
	case IMAGE:
		rule->fallback_image_line_number = line_number;
		return set_text(setting, rule->fallback_image);
	default:
		return -EINVAL;
	}
}

/* For "plane alarm" and the `kind` "plane", returns "alarm". Returns NULL for another kind. */
static const char *get_section_name(const char *section, const char *kind)
{
	size_t length = strlen(kind);

	if (strncasecmp(section, kind, length) != 0 || !strchr(" \t", section[length]))
		return NULL;
	return section + length + strspn(section + length, " \t");
}

static bool has_quotes(const char *name)
{
	return name && strspn(name, "\"'");
}

int config_set(struct config *config, const char *section, const char *key, const char *value,
               int line_number, struct error *error)
{
	bool is_from_option = line_number == COMMAND_LINE;
	const struct setting setting = { key, value, error };
	const char *output = get_section_name(section, "output");
	const char *plane = get_section_name(section, "plane");

	if (strlen(value) > MAX_VALUE_BYTES)
		return error_set(error, -EINVAL, "the value of %s is longer than %d bytes", key,
		                 MAX_VALUE_BYTES);
	if (has_quotes(output) || has_quotes(plane))
		return error_set(error, -EINVAL, "[%s] has quotes; write the name without them",
		                 section);
	if (!strcasecmp(section, "daemon"))
		return set_daemon_key(config, &setting, is_from_option);
	if (!strcasecmp(section, "quotas"))
		return set_quota(&config->quotas, &setting);
	if (output)
		return set_output_key(config, output, &setting, is_from_option);
	if (plane && *plane)
		return set_plane_key(config, plane, &setting, line_number);
	return error_set(
		error, -EINVAL,
		"%s is %s%s%s; put it under [daemon], [quotas], [output], [output NAME] or "
		"[plane NAME]",
		key, *section ? "in the unknown section [" : "in no section", section,
		*section ? "]" : "");
}

static bool entry_applies_to_output(const struct output_entry *entry, const char *output)
{
	return !entry->output[0] || !strcasecmp(entry->output, output);
}

/* Returns the last value of `key` with the highest precedence, or "" if there is none. */
static const char *get_output_value(const struct config *config, const char *output,
                                    const char *key)
{
	const struct output_entry *last = NULL;

	for (size_t i = 0; i < config->output_entry_count; i++) {
		const struct output_entry *entry = &config->output_entries[i];

		if (entry_applies_to_output(entry, output) && !strcasecmp(entry->key, key) &&
		    (!last || entry->precedence >= last->precedence))
			last = entry;
	}
	return last ? last->value : "";
}

void config_get_output_settings(const struct config *config, const char *output,
                                struct output_settings *settings)
{
	struct error ignored_error; /* set_output_key() has validated every value */

	*settings = DEFAULT_OUTPUT_SETTINGS;
	for (const char *const *key = output_keys; *key; key++) {
		const char *value = get_output_value(config, output, *key);

		if (*value)
			output_key_apply(settings,
			                 &(struct setting){ *key, value, &ignored_error });
	}
}

int config_get_output_count(const struct config *config)
{
	return config->virtual_count ? config->virtual_count : max64(config->connector_count, 1);
}

void config_get_connector_spec(const struct config *config, int index, struct connector_spec *spec)
{
	struct output_settings settings;

	memset(spec, 0, sizeof(*spec));
	if (config->virtual_count)
		format_virtual_output_name(index, spec->name);
	else if (config->connector_count)
		snprintf(spec->name, sizeof(spec->name), "%s", config->connectors[index]);
	config_get_output_settings(config, spec->name, &settings);
	snprintf(spec->device, sizeof(spec->device), "%s",
	         settings.device[0] ? settings.device : config->device);
	snprintf(spec->port, sizeof(spec->port), "%s", settings.port);
	spec->is_one_of_several = config_get_output_count(config) > 1;
}

bool config_has_same_output_settings(const struct config *a, const struct config *b,
                                     const char *output)
{
	for (const char *const *key = output_keys; *key; key++)
		if (strcmp(*key, "position") != 0 && strcmp(get_output_value(a, output, *key),
		                                            get_output_value(b, output, *key)) != 0)
			return false;
	return true;
}

const struct plane_rule *config_find_plane_rule(const struct config *config, const char *name)
{
	for (size_t i = 0; i < config->plane_rule_count; i++)
		if (!strcmp(config->plane_rules[i].name, name))
			return &config->plane_rules[i];
	return NULL;
}

int config_get_caution(const struct config *config, const char *plane_name)
{
	const struct plane_rule *rule = config_find_plane_rule(config, plane_name);

	return rule ? rule->caution : DEFAULT_CAUTION;
}
