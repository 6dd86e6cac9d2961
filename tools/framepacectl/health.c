/* `framepacectl health`: reports through its exit status, for monitoring and boot checks. */
#include "protocol/util/time_units.h"
#include "tools/common/bus/daemon.h"
#include "tools/common/json.h"
#include "tools/common/parse.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"

#include <stdlib.h>
#include <string.h>

#define MAX_FLIP_AGE_NS (INT64_C(366) * 24 * 3600 * SECOND)

static const char help[] =
	"Usage: framepacectl health [--output NAME] [--flip-within SECONDS]\n"
	"\n"
	"Exits with 1, and gives the reason, if frames cannot reach a connector or the daemon\n"
	"does not answer in 2 s. An output that was powered off by request is healthy.\n"
	"\n"
	"  --output NAME          only this one (default: all)\n"
	"  --flip-within SECONDS  also fail if the last flip is older than this\n"
	"\n"
	"Examples:\n"
	"  framepacectl health || systemctl restart framepaced\n"
	"  framepacectl health --output HDMI-A-1 --flip-within 5\n";

static bool check_output(const json_t *output, int64_t max_age_ns)
{
	const char *name = json_get_string(output, "Name"),
		   *state = json_get_string(output, "State");
	double age_us = json_get_number(output, "LastFlipAgeUSec");
	bool is_flip_overdue = max_age_ns != NEVER && json_get_boolean(output, "Powered") &&
	                       (age_us < 0 || age_us * MICROSECOND > (double)max_age_ns);
	char flip[64] = "no flip yet";

	if (age_us >= 0)
		snprintf(flip, sizeof flip, "last flip %.1f s ago", age_us / 1e6);
	if (!json_get_boolean(output, "Healthy")) {
		print_error("frames are not reaching %s: %s (%s)", name,
		            strcmp(state, "on") == 0 ? "it is on, but its flips do not complete"
		                                     : state,
		            flip);
		return false;
	}
	if (is_flip_overdue) {
		print_error(
			"%s has not flipped within --flip-within (%s); see `framepacectl status`",
			name, flip);
		return false;
	}
	text_print(stdout, name, 0);
	fputs(": healthy, ", stdout);
	text_print(stdout, state, 0);
	printf(", %s\n", flip);
	return true;
}

static bool check_outputs(struct daemon *daemon, const char *output_name, int64_t max_age_ns)
{
	json_t *outputs = daemon_read_outputs(daemon, output_name);
	bool healthy = outputs != NULL;

	for (size_t i = 0; i < json_array_size(outputs); i++)
		healthy &= check_output(json_array_get(outputs, i), max_age_ns);
	json_decref(outputs);
	return healthy;
}

int health_main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "flip-within", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *output = NULL, *name;
	int64_t max_age_ns = NEVER;
	struct daemon daemon;

	for (int option;
	     (option = read_next_option(argc, argv, long_options, help, &name)) != -1;) {
		if (option == 'o')
			output = optarg;
		else
			max_age_ns = parse_duration(name, optarg, SECOND, MAX_FLIP_AGE_NS);
	}
	if (optind < argc)
		exit_with_usage_error("health takes no operand; for one output, use --output '%s'",
		                      argv[optind]);

	bool healthy = daemon_open_with_timeout(&daemon, SHORT_TIMEOUT_SECONDS) == 0 &&
	               check_outputs(&daemon, output, max_age_ns);

	daemon_close(&daemon);
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
