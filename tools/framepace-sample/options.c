#include "tools/framepace-sample/options.h"

#include "protocol/wire/limits.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"

#include <strings.h>

#define OPTION_STAGE 256 /* plus the stage */

static const char help[] =
	"Usage: framepace-sample [OPTIONS]\n"
	"\n"
	"A game's frame pipeline, with its load and pacing in a menu, and the result in graphs\n"
	"and a timeline. The arrow keys control the menu, space pauses the graphs, and q quits.\n"
	"A TIME has a unit, as in 14ms.\n"
	"\n"
	"Load:\n"
	"  --load NAME      default, glitch, jitter, spike or sawtooth\n"
	"  --update, --render, --lag, --graphics, --compute TIME\n"
	"Pacing (default: manual, period 2, offset 0, 3 buffers):\n"
	"  --pacing NAME    manual; gdkx, the GDK sample's rule; or automatic, the daemon's\n"
	"  --period N, --offset TIME\n"
	"  --caution N      for automatic pacing, from 0 to 100\n"
	"  --buffers N      from 2 to 6\n"
	"  --fps RATE       (default: the display's)\n"
	"Run (default: until q or a signal):\n"
	"  --output NAME\n"
	"  --duration SECONDS\n"
	"  --warmup SECONDS run this long first, and leave it out of the final statistics\n"
	"  --json           print those as JSON\n"
	"  --help, --version\n"
	"\n"
	"Examples:\n"
	"  framepace-sample --load glitch --pacing automatic\n"
	"  framepace-run --virtual 1280x720@60 -- sh -c 'framepace-view --keys | "
	"framepace-sample'\n";

static const struct option long_options[] = {
	{ "load", required_argument, NULL, 'l' },
	{ "update", required_argument, NULL, OPTION_STAGE + STAGE_UPDATE },
	{ "render", required_argument, NULL, OPTION_STAGE + STAGE_RENDER },
	{ "lag", required_argument, NULL, OPTION_STAGE + STAGE_LAG },
	{ "graphics", required_argument, NULL, OPTION_STAGE + STAGE_GRAPHICS },
	{ "compute", required_argument, NULL, OPTION_STAGE + STAGE_COMPUTE },
	{ "pacing", required_argument, NULL, 'm' },
	{ "period", required_argument, NULL, 'p' },
	{ "offset", required_argument, NULL, 'o' },
	{ "caution", required_argument, NULL, 'c' },
	{ "buffers", required_argument, NULL, 'b' },
	{ "fps", required_argument, NULL, 'f' },
	{ "output", required_argument, NULL, 'O' },
	{ "duration", required_argument, NULL, 'd' },
	{ "warmup", required_argument, NULL, 'w' },
	{ "json", no_argument, NULL, 'j' },
	{ "version", no_argument, NULL, 'v' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static enum pacing parse_pacing(const char *text)
{
	for (enum pacing pacing = 0; pacing < PACING_COUNT; pacing++) {
		if (strcasecmp(text, pacing_names[pacing]) == 0)
			return pacing;
	}
	exit_with_usage_error("--pacing takes manual, gdkx or automatic, not '%s'", text);
}

static void parse_setting(struct settings *settings, int option, const char *name)
{
	if (option == 'l')
		settings->load = load_parse(optarg);
	else if (option == 'm')
		settings->pacing = parse_pacing(optarg);
	else if (option == 'p')
		settings->period = parse_integer(name, optarg, 1, MAX_MANUAL_PERIOD);
	else if (option == 'o')
		settings->offset_us = parse_microseconds(name, optarg, SECOND);
	else if (option == 'c')
		settings->caution = parse_integer(name, optarg, 0, MAX_CAUTION);
	else if (option == 'b')
		settings->buffer_count = parse_integer(name, optarg, 2, MAX_BUFFER_COUNT);
}

static void parse_run_option(struct options *options, int option, const char *name)
{
	if (option >= OPTION_STAGE)
		pattern_parse(&options->stages[option - OPTION_STAGE], name, optarg);
	else if (option == 'f')
		options->interval_us = parse_rate_as_interval_us(name, optarg);
	else if (option == 'O')
		options->output = optarg;
	else if (option == 'd')
		options->duration_ns =
			max64(parse_duration(name, optarg, SECOND, MAX_RUN_DURATION_NS), 1);
	else if (option == 'w')
		options->warmup_ns = parse_duration(name, optarg, SECOND, MAX_RUN_DURATION_NS);
	else if (option == 'j')
		options->json = true;
	else if (option == 'v')
		exit_with_version();
}

void parse_sample_options(struct options *options, struct settings *settings, int argc, char **argv)
{
	bool has_schedule = false;
	const char *name;

	*settings = (struct settings){ .period = 2,
		                       .caution = DEFAULT_CAUTION,
		                       .buffer_count = DEFAULT_BUFFER_COUNT };
	for (int option;
	     (option = read_next_option(argc, argv, long_options, help, &name)) != -1;) {
		parse_setting(settings, option, name);
		parse_run_option(options, option, name);
		has_schedule |= option == 'p' || option == 'o';
	}
	if (optind < argc)
		exit_with_usage_error("'%s' is not an option; --help lists them", argv[optind]);
	if (has_schedule && settings->pacing != PACING_MANUAL)
		exit_with_usage_error("--period and --offset are for manual pacing; omit --pacing");
	load_apply_defaults(options->stages, settings->load);
	options->name = "sample";
	options->pipelined = true;
	options->z = 1;
	options->caution = (int)settings->caution;
	options->buffer_count = settings->buffer_count;
	options->period = settings->pacing == PACING_AUTOMATIC ? FPX_PERIOD_AUTO : settings->period;
	options->offset_us = settings->offset_us;
}
