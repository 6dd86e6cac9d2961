/* Every input either gives valid settings, or is rejected with an error that names the file. */
#include "daemon/config/file.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static void check_settings_are_valid(const struct config *config, const char *output)
{
	struct output_settings settings;

	config_get_output_settings(config, output, &settings);
	require(settings.backend.rotation <= FPX_ROTATE_270);
	require(settings.backend.mode.width <= MAX_BUFFER_SIDE);
	require(settings.backend.mode.height <= MAX_BUFFER_SIDE);
	require(config_has_same_output_settings(config, config, output));
	require(config->quotas.requests_per_second > 0);
	for (size_t i = 0; i < config->plane_rule_count; i++) {
		const struct plane_rule *rule = &config->plane_rules[i];

		require(config_find_plane_rule(config, rule->name) == rule);
		require(rule->caution >= 0 && rule->caution <= MAX_CAUTION);
		require(rect_is_empty(rule->rectangle) || rect_is_valid(rule->rectangle));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
	struct config config;
	struct error error;

	if (!file)
		return 0;
	config_init(&config);
	if (config_read(&config, file, "fuzzed.conf", &error)) {
		require(strstr(error.message, "fuzzed.conf"));
	} else {
		check_settings_are_valid(&config, "Virtual-1");
		check_settings_are_valid(&config, "HDMI-A-1");
	}
	config_finish(&config);
	fclose(file);
	return 0;
}
