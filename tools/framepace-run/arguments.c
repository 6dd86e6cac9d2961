#include "tools/framepace-run/arguments.h"

#include "tools/common/tool.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
	"Usage: framepace-run [DAEMON OPTIONS] -- COMMAND [ARGUMENT...]\n"
	"\n"
	"Runs a command with a bus and a framepaced of its own, then removes them.\n"
	"Needs no root. Exits with the command's status.\n"
	"\n"
	"  --virtual WxH@HZ  a virtual display; may repeat (default: 1920x1080@60)\n"
	"  --mode WxH[@HZ]   the size of the virtual display, or the mode of --device\n"
	"  --device NODE     a real display, such as /dev/dri/card0\n"
	"  --config FILE     the daemon's configuration (default: none)\n"
	"  --help, --version\n"
	"\n"
	"Examples:\n"
	"  framepace-run -- framepace-load --work 4ms --duration 5\n"
	"  framepace-run --virtual 1280x720@59.94 -- ./my-client\n"
	"  framepace-run -- bash\n";

/* Arguments that may be added: the program, two options with their values, and the final NULL. */
#define ADDED_ARGUMENT_COUNT 6

/* True for both "--name" and "--name=value". */
static bool is_option(const char *word, const char *name)
{
	size_t length = strlen(name);

	return strncmp(word, name, length) == 0 && (word[length] == '\0' || word[length] == '=');
}

static bool has_option(char **words, int count, const char *name)
{
	for (int i = 0; i < count; i++) {
		if (is_option(words[i], name))
			return true;
	}
	return false;
}

static void build_daemon_argv(struct arguments *arguments, char **words, int count)
{
	bool names_display =
		has_option(words, count, "--virtual") || has_option(words, count, "--device");
	char **next = arguments->daemon + 1, **mode = NULL;

	/*
	 * The added options come first, so that a trailing option with no value cannot consume one.
	 */
	if (!has_option(words, count, "--config")) {
		*next++ = "--config";
		*next++ = "/dev/null";
	}
	if (!names_display) {
		*next++ = "--virtual";
		mode = next++;
		*mode = "1920x1080@60";
	}
	for (int i = 0; i < count; i++) {
		char *equals = strchr(words[i], '=');

		if (mode && is_option(words[i], "--mode") && (equals || i + 1 < count))
			*mode = equals ? equals + 1 : words[++i];
		else
			*next++ = words[i];
	}
}

void arguments_parse(struct arguments *arguments, int argc, char **argv)
{
	char **words = argv + 1;
	int count = 0;

	while (count + 1 < argc && strcmp(words[count], "--") != 0)
		count++;
	if (has_option(words, count, "--help") || has_option(words, count, "-h"))
		exit_with_help(help);
	if (has_option(words, count, "--version"))
		exit_with_version();
	if (count + 2 >= argc) {
		print_error("give a command after --, as in: framepace-run -- framepace-load");
		exit(EXIT_RUN_FAILED);
	}
	arguments->command = words + count + 1;
	arguments->daemon = calloc(count + ADDED_ARGUMENT_COUNT, sizeof *arguments->daemon);
	if (!arguments->daemon) {
		print_error("out of memory");
		exit(EXIT_RUN_FAILED);
	}
	build_daemon_argv(arguments, words, count);
}
