#include "daemon/config/options.h"

#include "daemon/config/file.h"
#include "daemon/config/memory_limit.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

const char options_help[] =
	"Usage: framepaced [OPTIONS]\n"
	"Owns a display and schedules the frames of the programs that draw on it.\n"
	"\n"
	"  --device NODE      the KMS device, or a link to it (default: the first with a monitor)\n"
	"  --connector NAME   a connector to enable, such as HDMI-A-1; may repeat\n"
	"                     (default: the first that is connected)\n"
	"  --mode MODE        1920x1080, 1920x1080@59.94, or a modeline (default: the preferred)\n"
	"  --rotation ANGLE   0, 90, 180 or 270 degrees, counter-clockwise\n"
	"  --exact            one plane, no composition, no color correction\n"
	"  --virtual MODE[,KEY=VALUE...]\n"
	"                     a display with no device, such as 1920x1080@60; may repeat\n"
	"  --config FILE      instead of " DEFAULT_CONFIG_PATH "\n"
	"  --check-config     check the file and the options, and exit\n"
	"  --verbose          also log informational messages\n"
	"  --help, --version\n"
	"\n"
	"To try it without installing: framepace-run -- framepace-load\n";

static const struct option long_options[] = {
	{ "device", required_argument, NULL, 'd' }, { "connector", required_argument, NULL, 'n' },
	{ "mode", required_argument, NULL, 'm' },   { "rotation", required_argument, NULL, 'r' },
	{ "exact", no_argument, NULL, 'e' },        { "virtual", required_argument, NULL, 'u' },
	{ "config", required_argument, NULL, 'c' }, { "check-config", no_argument, NULL, 'k' },
	{ "verbose", no_argument, NULL, 'v' },      { "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },      { 0 },
};

static int add_virtual_output(struct config *config, const char *text, struct error *error)
{
	char section[MAX_NAME_BYTES + 8] = "output ";
	char copy[4 * MAX_VALUE_BYTES];
	char *rest = copy;

	if (config->virtual_count == MAX_OUTPUTS)
		return error_set(error, -EINVAL, "there may be at most %d virtual displays",
		                 MAX_OUTPUTS);
	if (snprintf(copy, sizeof(copy), "%s", text) >= (int)sizeof(copy))
		return error_set(error, -EINVAL, "--virtual is too long; put its keys in a file");
	format_virtual_output_name(config->virtual_count++, section + strlen(section));

	int result = config_set(config, section, "mode", strsep(&rest, ","), COMMAND_LINE, error);
	while (!result && rest) {
		char *value = strsep(&rest, ",");
		const char *key = strsep(&value, "=");

		result =
			value ? config_set(config, section, key, value, COMMAND_LINE, error)
			      : error_set(
					error, -EINVAL,
					"\"%s\" in --virtual is not KEY=VALUE; write a rate with a "
					"point, as in 1920x1080@59.94",
					key);
	}
	return result;
}

static int apply_option(struct config *config, int option, const char *name, struct error *error)
{
	if (option == 'u')
		return add_virtual_output(config, optarg, error);
	if (option == 'd' || option == 'n')
		return config_set(config, "daemon", name, optarg, COMMAND_LINE, error);
	if (option == 'm' || option == 'r' || option == 'e')
		return config_set(config, "output", name, optarg ? optarg : "yes", COMMAND_LINE,
		                  error);
	return 0;
}

/* Validates the command line, and reads the options that are not configuration keys. */
static int parse_options(int argc, char **argv, struct options *options, struct error *error)
{
	bool has_virtual_option = false;
	bool has_kms_option = false;
	int option;

	optind = opterr = 0;
	while ((option = getopt_long(argc, argv, "+:h", long_options, NULL)) != -1) {
		if (option == ':' || option == '?')
			return error_set(error, -EINVAL, "%s %s; see framepaced --help",
			                 argv[optind - 1],
			                 option == ':' ? "needs a value" : "is not an option");
		if (option == 'c')
			options->config_path = optarg;
		else if (option == 'h' || option == 'V')
			options->action = option == 'h' ? ACTION_HELP : ACTION_VERSION;
		else if (option == 'k' && options->action == ACTION_RUN)
			options->action = ACTION_CHECK_CONFIG;
		options->is_verbose |= option == 'v';
		has_virtual_option |= option == 'u';
		has_kms_option |= option == 'd' || option == 'n' || option == 'm';
	}
	if (optind < argc)
		return error_set(error, -EINVAL, "\"%s\" is not an option; see framepaced --help",
		                 argv[optind]);
	if (has_virtual_option && has_kms_option)
		return error_set(
			error, -EINVAL,
			"--virtual gives its own mode and needs no device; leave out --device, "
			"--connector and --mode, or --virtual");
	return 0;
}

static int read_config_file(const struct options *options, struct config *config,
                            struct error *error)
{
	const char *path = options->config_path ? options->config_path : DEFAULT_CONFIG_PATH;
	FILE *file = fopen(path, "re");

	if (!file && errno == ENOENT && !options->config_path)
		return 0;
	if (!file)
		return error_set(error, -EINVAL, "cannot open the configuration %s: %s", path,
		                 strerror(errno));

	int result = config_read(config, file, path, error);
	fclose(file);
	return result;
}

int options_load(int argc, char **argv, struct options *options, struct config *config,
                 struct error *error)
{
	int option;
	int index = 0;

	*options = (struct options){ 0 };
	config_init(config);
	config->quotas.megabytes = get_default_quota_megabytes(get_available_memory_bytes());

	int result = parse_options(argc, argv, options, error);
	if (result || options->action >= ACTION_HELP)
		return result;
	result = read_config_file(options, config, error);
	optind = 0;
	while (!result && (option = getopt_long(argc, argv, "+:h", long_options, &index)) != -1)
		result = apply_option(config, option, long_options[index].name, error);
	return result;
}
