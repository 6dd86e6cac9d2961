#include "tools/framepace-load/options.h"

#include "protocol/wire/limits.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
	"Usage: framepace-load [OPTIONS]\n"
	"\n"
	"A synthetic client: does timed work each frame, and reports the results of its frames.\n"
	"A TIME has a unit: 500us, 2ms, 1.5s. A PATTERN is a list of them with repeat counts,\n"
	"which cycles: '2ms*300,8ms*300'.\n"
	"\n"
	"Plane:\n"
	"  --name NAME         (default: load-PID)\n"
	"  --output NAME       (default: the first)\n"
	"  --rect WxH+X+Y      (default: the whole output)\n"
	"  --z N               z-order; higher is in front\n"
	"  --buffers N         (default: 3)\n"
	"  --clock-only        no image, only ticks\n"
	"Schedule (default: the display's rate, paced automatically):\n"
	"  --fps RATE, or --interval TIME\n"
	"  --period N          manual: start N intervals before the target refresh,\n"
	"  --offset TIME       plus this much\n"
	"  --phase NAME        paced, float, lock, free-run or limit\n"
	"  --caution N         0 for the least latency to 100 for the fewest misses\n"
	"  --fallback TIME     let the interval grow up to this when the work is too slow\n"
	"Work (default: none):\n"
	"  --work PATTERN      on one thread, from the wait's return to the present\n"
	"  --load NAME         a pipeline: default, glitch, jitter, spike or sawtooth\n"
	"  --update, --render, --lag, --graphics, --compute PATTERN\n"
	"                      replace one stage of that pipeline\n"
	"  --spin              busy-wait instead of sleeping\n"
	"  --realtime          run under SCHED_FIFO\n"
	"Run (default: until interrupted):\n"
	"  --frames N, --duration SECONDS\n"
	"  --warmup SECONDS    run this long first, and leave it out of the statistics\n"
	"  --json              print the statistics as JSON\n"
	"  --frame-log FILE    write a CSV row for each frame\n"
	"  --help, --version\n"
	"\n"
	"Examples:\n"
	"  framepace-load --work 8ms --warmup 2 --duration 10\n"
	"  framepace-load --fps 30 --rect 640x360+0+0 --work '2ms*300,8ms*300' --json\n"
	"  framepace-load --load glitch --period 2 --frames 600\n";

enum {
	OPTION_NAME = 256,
	OPTION_OUTPUT,
	OPTION_RECT,
	OPTION_Z,
	OPTION_BUFFERS,
	OPTION_CLOCK_ONLY,
	OPTION_FPS,
	OPTION_INTERVAL,
	OPTION_PERIOD,
	OPTION_OFFSET,
	OPTION_PHASE,
	OPTION_CAUTION,
	OPTION_FALLBACK,
	OPTION_WORK,
	OPTION_LOAD,
	OPTION_SPIN,
	OPTION_REALTIME,
	OPTION_FRAMES,
	OPTION_DURATION,
	OPTION_WARMUP,
	OPTION_JSON,
	OPTION_FRAME_LOG,
	OPTION_VERSION,
	OPTION_STAGE, /* plus the stage */
};

static const struct option long_options[] = {
	{ "name", required_argument, NULL, OPTION_NAME },
	{ "output", required_argument, NULL, OPTION_OUTPUT },
	{ "rect", required_argument, NULL, OPTION_RECT },
	{ "z", required_argument, NULL, OPTION_Z },
	{ "buffers", required_argument, NULL, OPTION_BUFFERS },
	{ "clock-only", no_argument, NULL, OPTION_CLOCK_ONLY },
	{ "fps", required_argument, NULL, OPTION_FPS },
	{ "interval", required_argument, NULL, OPTION_INTERVAL },
	{ "period", required_argument, NULL, OPTION_PERIOD },
	{ "offset", required_argument, NULL, OPTION_OFFSET },
	{ "phase", required_argument, NULL, OPTION_PHASE },
	{ "caution", required_argument, NULL, OPTION_CAUTION },
	{ "fallback", required_argument, NULL, OPTION_FALLBACK },
	{ "work", required_argument, NULL, OPTION_WORK },
	{ "load", required_argument, NULL, OPTION_LOAD },
	{ "update", required_argument, NULL, OPTION_STAGE + STAGE_UPDATE },
	{ "render", required_argument, NULL, OPTION_STAGE + STAGE_RENDER },
	{ "lag", required_argument, NULL, OPTION_STAGE + STAGE_LAG },
	{ "graphics", required_argument, NULL, OPTION_STAGE + STAGE_GRAPHICS },
	{ "compute", required_argument, NULL, OPTION_STAGE + STAGE_COMPUTE },
	{ "spin", no_argument, NULL, OPTION_SPIN },
	{ "realtime", no_argument, NULL, OPTION_REALTIME },
	{ "frames", required_argument, NULL, OPTION_FRAMES },
	{ "duration", required_argument, NULL, OPTION_DURATION },
	{ "warmup", required_argument, NULL, OPTION_WARMUP },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "frame-log", required_argument, NULL, OPTION_FRAME_LOG },
	{ "version", no_argument, NULL, OPTION_VERSION },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

static void parse_plane_option(struct options *options, int option, const char *name)
{
	if (option == OPTION_NAME)
		options->name = optarg;
	else if (option == OPTION_OUTPUT)
		options->output = optarg;
	else if (option == OPTION_RECT)
		options->rectangle = parse_rectangle(name, optarg);
	else if (option == OPTION_Z)
		options->z = parse_integer(name, optarg, INT32_MIN, INT32_MAX);
	else if (option == OPTION_BUFFERS) /* a single buffer would never be released */
		options->buffer_count = parse_integer(name, optarg, 2, MAX_BUFFERS);
	else if (option == OPTION_CLOCK_ONLY)
		options->clock_only = true;
}

static void parse_schedule_option(struct options *options, int option, const char *name)
{
	if (option == OPTION_FPS)
		options->interval_us = parse_rate_as_interval_us(name, optarg);
	else if (option == OPTION_INTERVAL)
		options->interval_us = parse_interval_us(name, optarg);
	else if (option == OPTION_PERIOD)
		options->period = parse_period(name, optarg);
	else if (option == OPTION_OFFSET)
		options->offset_us = parse_offset_us(name, optarg);
	else if (option == OPTION_PHASE)
		options->phase = parse_phase(optarg);
	else if (option == OPTION_CAUTION)
		options->caution = parse_integer(name, optarg, 0, MAX_CAUTION);
	else if (option == OPTION_FALLBACK)
		options->fallback_us = parse_interval_us(name, optarg);
}

static void parse_run_option(struct options *options, int option, const char *name)
{
	if (option == OPTION_WORK)
		pattern_parse(&options->work, name, optarg);
	else if (option == OPTION_SPIN)
		options->spin = true;
	else if (option == OPTION_REALTIME)
		options->realtime = true;
	else if (option == OPTION_FRAMES)
		options->frame_limit = parse_integer(name, optarg, 1, INT64_C(1000000000000));
	else if (option == OPTION_DURATION) /* 0 would mean no limit */
		options->duration_ns =
			max64(parse_duration(name, optarg, SECOND, MAX_RUN_DURATION_NS), 1);
	else if (option == OPTION_WARMUP)
		options->warmup_ns = parse_duration(name, optarg, SECOND, MAX_RUN_DURATION_NS);
	else if (option == OPTION_JSON)
		options->json = true;
	else if (option == OPTION_FRAME_LOG)
		options->frame_log = optarg;
	else if (option == OPTION_VERSION)
		exit_with_version();
}

static void check_option_conflicts(const struct options *options)
{
	if (options->pipelined && options->work.count > 0)
		exit_with_usage_error(
			"--work is for a client with one thread; with --load, set a stage such as "
			"--update instead");
	if (options->pipelined && options->clock_only)
		exit_with_usage_error(
			"--clock-only presents nothing, so it has no pipeline; use --work");
	if (options->offset_us > 0 && options->period == FPX_PERIOD_AUTO)
		exit_with_usage_error("--offset belongs to a manual schedule; give --period too");
	if (options->period != FPX_PERIOD_AUTO && (options->fallback_us || options->caution >= 0))
		exit_with_usage_error(
			"--caution and --fallback apply to automatic pacing, which --period and "
			"--clock-only turn off");
}

void options_parse(struct options *options, int argc, char **argv)
{
	const char *name;
	size_t load = 0;
	int option;

	memset(options, 0, sizeof *options);
	snprintf(options->default_name, sizeof options->default_name, "load-%d", getpid());
	options->name = options->default_name;
	options->buffer_count = DEFAULT_BUFFER_COUNT;
	options->caution = -1;
	while ((option = read_next_option(argc, argv, long_options, help, &name)) != -1) {
		parse_plane_option(options, option, name);
		parse_schedule_option(options, option, name);
		parse_run_option(options, option, name);
		if (option == OPTION_LOAD)
			load = load_parse(optarg);
		if (option >= OPTION_STAGE)
			pattern_parse(&options->stages[option - OPTION_STAGE], name, optarg);
		options->pipelined |= option == OPTION_LOAD || option >= OPTION_STAGE;
	}
	if (optind < argc)
		exit_with_usage_error("'%s' is not an option; --help lists them", argv[optind]);
	load_apply_defaults(options->stages, load);
	if (options->clock_only && options->period == FPX_PERIOD_AUTO)
		options->period = 1;
	check_option_conflicts(options);
}
