/* `framepacectl set`: changes the settings of a running plane or output. */
#include "protocol/wire/limits.h"
#include "tools/common/bus/daemon.h"
#include "tools/common/json.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"

#include <stdlib.h>
#include <strings.h>

#define UNCHANGED (-1)

static const char help[] =
	"Usage: framepacectl set PLANE OPTION...\n"
	"       framepacectl set [--output NAME] [--mode MODE] [--power on|off]\n"
	"\n"
	"A plane, for root and its owner. Its schedule then overrides the client's, until reset.\n"
	"  --fps RATE, or --interval TIME\n"
	"  --period N|auto   start N intervals before the target refresh,\n"
	"  --offset TIME     plus this much\n"
	"  --phase NAME      paced, float, lock, free-run or limit\n"
	"  --caution N       0 for the lowest latency to 100 for the fewest misses\n"
	"  --reset           first restore the client's schedule\n"
	"An output, for root and the daemon's own user:\n"
	"  --output NAME     needed if there are several\n"
	"  --mode MODE       such as 1920x1080@60; it lasts until a reload or restart\n"
	"  --power on|off\n"
	"\n"
	"Examples:\n"
	"  framepacectl set game --fps 30 --caution 80\n"
	"  framepacectl set game --period 2 --offset 3ms\n"
	"  framepacectl set game --reset\n"
	"  sudo framepacectl set --output HDMI-A-1 --power off\n";

struct changes {
	bool targets_plane, reset;
	int64_t interval_us, period, offset_us, caution;
	const char *phase;

	bool targets_output;
	const char *output, *mode;
	int power;
};

static int parse_power(const char *text)
{
	if (strcasecmp(text, "on") != 0 && strcasecmp(text, "off") != 0)
		exit_with_usage_error("--power takes on or off, not '%s'", text);
	return strcasecmp(text, "on") == 0;
}

static void parse_plane_option(struct changes *changes, int option, const char *name)
{
	changes->targets_plane = true;
	if (option == 'f')
		changes->interval_us = parse_rate_as_interval_us(name, optarg);
	else if (option == 'i')
		changes->interval_us = parse_interval_us(name, optarg);
	else if (option == 'p')
		changes->period = parse_period(name, optarg);
	else if (option == 'o')
		changes->offset_us = parse_offset_us(name, optarg);
	else if (option == 's')
		changes->phase = fpx_phase_name(parse_phase(optarg));
	else if (option == 'c')
		changes->caution = parse_integer(name, optarg, 0, MAX_CAUTION);
	else
		changes->reset = true;
}

static struct changes parse_changes(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "fps", required_argument, NULL, 'f' },
		{ "interval", required_argument, NULL, 'i' },
		{ "period", required_argument, NULL, 'p' },
		{ "offset", required_argument, NULL, 'o' },
		{ "phase", required_argument, NULL, 's' },
		{ "caution", required_argument, NULL, 'c' },
		{ "reset", no_argument, NULL, 'r' },
		{ "output", required_argument, NULL, 'O' },
		{ "mode", required_argument, NULL, 'M' },
		{ "power", required_argument, NULL, 'P' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct changes changes = { .interval_us = UNCHANGED,
		                   .period = UNCHANGED,
		                   .offset_us = UNCHANGED,
		                   .caution = UNCHANGED,
		                   .power = UNCHANGED };
	const char *name;

	for (int option;
	     (option = read_next_option(argc, argv, long_options, help, &name)) != -1;) {
		if (option == 'O')
			changes.output = optarg;
		else if (option == 'M')
			changes.mode = optarg;
		else if (option == 'P')
			changes.power = parse_power(optarg);
		else
			parse_plane_option(&changes, option, name);
	}
	changes.targets_output = changes.mode || changes.power != UNCHANGED;
	if (!changes.targets_plane && !changes.targets_output)
		exit_with_usage_error("no setting was specified; give one, as in `framepacectl set "
		                      "PLANE --fps 30`; see --help");
	if (!changes.targets_plane && optind < argc)
		exit_with_usage_error("--mode and --power are for an output, which is named with "
		                      "--output, as in --output '%s'",
		                      argv[optind]);
	if (changes.targets_plane && (changes.targets_output || changes.output))
		exit_with_usage_error("--output, --mode and --power are for an output, and the "
		                      "rest for a plane; set one at a time");
	if (changes.targets_plane && argc - optind != 1)
		exit_with_usage_error(
			"give the name of one plane; `framepacectl status` lists them");
	if (changes.period == FPX_PERIOD_AUTO && changes.offset_us != UNCHANGED)
		exit_with_usage_error(
			"--offset belongs to a manual schedule; give --period a number");
	return changes;
}

/* Unreferences reply, and returns whether the call succeeded. */
static bool consume_reply(sd_bus_message *reply)
{
	bool has_reply = reply != NULL;

	sd_bus_message_unref(reply);
	return has_reply;
}

/* The order matters: the daemon validates each property against those set before it. */
static bool change_plane(struct daemon *daemon, const char *name, const struct changes *changes)
{
	const struct {
		const char *property, *type;
		int64_t value;
	} properties[] = {
		{ "IntervalUSec", "x", changes->interval_us },
		{ "Period", "u", changes->period },
		{ "OriginOffsetUSec", "x", changes->offset_us },
		{ "Caution", "u", changes->caution },
	};
	const struct object_kind *kind = &plane_kind;
	bool changed = changes->reset;
	int result = 0;

	if (changes->reset && !consume_reply(daemon_call(daemon, kind, name, "ResetSchedule", "")))
		return false;
	for (size_t i = 0; i < sizeof properties / sizeof *properties && result >= 0; i++) {
		const char *property = properties[i].property;
		int64_t value = properties[i].value;

		if (value == UNCHANGED)
			continue;
		result = *properties[i].type == 'x'
		                 ? daemon_set(daemon, kind, name, property, "x", value)
		                 : daemon_set(daemon, kind, name, property, "u", (uint32_t)value);
		changed |= result >= 0;
	}
	if (result >= 0 && changes->phase)
		result = daemon_set(daemon, kind, name, "Phase", "s", changes->phase);
	if (result < 0 && changed)
		print_error(
			"part of the change was made; see `framepacectl stats`, or use --reset");
	return result >= 0;
}

static bool change_output(struct daemon *daemon, const struct changes *changes)
{
	json_t *outputs = daemon_read_outputs(daemon, changes->output);
	const char *name = json_get_string(json_array_get(outputs, 0), "Name");
	bool succeeded = json_array_size(outputs) == 1;

	if (outputs && !succeeded)
		print_error("there are several outputs; choose one, as in --output '%s'", name);
	if (succeeded && changes->mode)
		succeeded = consume_reply(
			daemon_call(daemon, &output_kind, name, "SetMode", "s", changes->mode));
	if (succeeded && changes->power != UNCHANGED)
		succeeded =
			daemon_set(daemon, &output_kind, name, "Powered", "b", changes->power) >= 0;
	json_decref(outputs);
	return succeeded;
}

int set_main(int argc, char **argv)
{
	struct changes changes = parse_changes(argc, argv);
	struct daemon daemon;
	bool succeeded = daemon_open(&daemon) == 0 &&
	                 (changes.targets_plane ? change_plane(&daemon, argv[optind], &changes)
	                                        : change_output(&daemon, &changes));

	daemon_close(&daemon);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
