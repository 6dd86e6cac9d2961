#include "daemon/config/consistency.h"

#include "protocol/wire/plane_name.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <strings.h>

static bool may_fit_output(const struct config *config, const char *output,
                           struct fpx_rect rectangle)
{
	struct output_settings settings;

	config_get_output_settings(config, output, &settings);

	const struct mode_request *mode = &settings.backend.mode;
	struct fpx_rect crtc = { 0, 0, mode->width, mode->height };

	/* The size of the preferred mode is unknown until the device is opened. */
	return rect_is_empty(crtc) ||
	       rect_contains(rect_rotate(crtc, crtc.width, crtc.height, settings.backend.rotation),
	                     rectangle);
}

static bool may_fit_any_output(const struct config *config, struct fpx_rect rectangle)
{
	struct connector_spec spec;

	for (int i = 0; i < config_get_output_count(config); i++) {
		config_get_connector_spec(config, i, &spec);
		if (may_fit_output(config, spec.name, rectangle))
			return true;
	}
	if (config->virtual_count || config->connector_count)
		return false;
	/* With no connector list, the section of any connector may apply. */
	for (size_t i = 0; i < config->output_entry_count; i++)
		if (may_fit_output(config, config->output_entries[i].output, rectangle))
			return true;
	return false;
}

/* D-Bus accepts only UTF-8 strings, so a client cannot request any other name. */
static bool is_utf8(const char name[MAX_NAME_BYTES + 1])
{
	wchar_t decoded[MAX_NAME_BYTES];
	char *input = (char *)name, *output = (char *)decoded;
	size_t input_size = strlen(name), output_size = sizeof(decoded);
	iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");

	if ((intptr_t)decoder == -1)
		return true;
	iconv(decoder, &input, &input_size, &output, &output_size);
	iconv_close(decoder);
	return !input_size;
}

static int check_plane_rule(const struct config *config, const struct plane_rule *rule,
                            struct error *error)
{
	struct fpx_rect rectangle = rule->rectangle;

	if (!plane_name_is_valid(rule->name) || !is_utf8(rule->name))
		return error_set(error, -EINVAL,
		                 "the name of a [plane NAME] section has a control character or is "
		                 "not UTF-8; save the file as UTF-8");
	if (rule->when_stale == FPX_STALE_FALLBACK && !rule->fallback_image[0])
		return error_set(error, -EINVAL,
		                 "[plane %s] has when-stale = fallback, but no fallback-image",
		                 rule->name);
	if (plane_rule_is_reservation(rule) && !rect_is_empty(rectangle) &&
	    !may_fit_any_output(config, rectangle))
		return error_set(error, -EINVAL,
		                 "the rectangle %ux%u%+d%+d of [plane %s] is not all on the "
		                 "screen; make it fit the output's mode and rotation",
		                 rectangle.width, rectangle.height, rectangle.x, rectangle.y,
		                 rule->name);
	return 0;
}

static int check_output_is_listed(const struct config *config, const char *output,
                                  struct error *error)
{
	if (!*output || !config->connector_count || config->are_connectors_from_options ||
	    config->virtual_count)
		return 0;
	for (int i = 0; i < config->connector_count; i++)
		if (!strcasecmp(output, config->connectors[i]))
			return 0;
	return error_set(error, -EINVAL,
	                 "[output %s] has no effect, since connector under [daemon] does not list "
	                 "it; check its name",
	                 output);
}

/* These keys select the connector, so they are read before an unlisted connector has a name. */
static int check_connector_key(const struct config *config, const struct output_entry *entry,
                               struct error *error)
{
	bool selects_connector = !strcasecmp(entry->key, "device") ||
	                         !strcasecmp(entry->key, "port") ||
	                         !strcasecmp(entry->key, "forced-on");

	if (!selects_connector || !*entry->output || config->connector_count ||
	    config->virtual_count)
		return 0;
	return error_set(error, -EINVAL,
	                 "%s under [output %s] has no effect without a connector list; add "
	                 "connector = %s under [daemon]",
	                 entry->key, entry->output, entry->output);
}

int config_check_consistency(const struct config *config, struct error *error)
{
	int result = 0;

	if (config->ignored_line_number)
		return error_set(error, -EINVAL,
		                 "%s:%d: the text after the section's ] has no effect; put each "
		                 "key = value on a line of its own, and # before a comment",
		                 config->path, config->ignored_line_number);
	for (size_t i = 0; i < config->output_entry_count && !result; i++)
		result = check_output_is_listed(config, config->output_entries[i].output, error);
	for (size_t i = 0; i < config->output_entry_count && !result; i++)
		result = check_connector_key(config, &config->output_entries[i], error);
	for (size_t i = 0; i < config->plane_rule_count && !result; i++)
		result = check_plane_rule(config, &config->plane_rules[i], error);
	return result;
}
