/* `framepacectl replay`: runs a recorded trace through the daemon's pacer. */
#include "protocol/wire/limits.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"
#include "tools/framepacectl/replay/load.h"
#include "tools/framepacectl/replay/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CAUTION_STEP 25
#define DEFAULT_RATE_HZ 60
#define MIN_RATE_HZ 1
#define MAX_RATE_HZ 1000

static const char help[] =
	"Usage: framepacectl replay [OPTIONS] FILE\n"
	"\n"
	"Shows the latency and misses that a recorded program would get from the pacer.\n"
	"FILE is a per-frame log from `record`, PresentMon, MangoHud, a game engine or the like,\n"
	"or a list of microseconds, one frame a line. Give - for standard input.\n"
	"\n"
	"  --caution N         try only this caution, from 0 to 100\n"
	"  --process NAME|PID  select this process (default: the one with most frames)\n"
	"  --column NAME       use this column as each frame's work\n"
	"  --unit UNIT         the values are in ns, us, ms, s or fps (default: detected)\n"
	"  --values TYPE       the values are durations or timestamps (default: detected)\n"
	"  --rate HZ           pace at this frame rate (default: the recorded rate, or 60)\n"
	"  --leads             print only each frame's lead, in microseconds\n"
	"  --json              print the results as JSON\n"
	"\n"
	"Examples:\n"
	"  framepacectl replay capture.csv\n"
	"  framepacectl replay --process game.exe --column GPUBusy --rate 144 capture.csv\n"
	"  framepacectl replay --caution 70 --leads work.txt > leads.txt\n";

struct options {
	const char *path;
	struct trace_options trace;
	int caution;    /* -1 if not specified */
	double rate_hz; /* 0 if not specified */
	bool leads, json;
};

static enum unit parse_unit(const char *text)
{
	enum unit unit = unit_parse(text);

	if (!unit)
		exit_with_usage_error("--unit takes ns, us, ms, s or fps, not '%s'", text);
	return unit;
}

static enum value_type parse_value_type(const char *text)
{
	if (strcmp(text, "durations") == 0)
		return VALUES_DURATIONS;
	if (strcmp(text, "timestamps") != 0)
		exit_with_usage_error("--values takes durations or timestamps, not '%s'", text);
	return VALUES_TIMESTAMPS;
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "caution", required_argument, NULL, 'c' },
		{ "rate", required_argument, NULL, 'r' },
		{ "process", required_argument, NULL, 'p' },
		{ "column", required_argument, NULL, 'k' },
		{ "unit", required_argument, NULL, 'u' },
		{ "values", required_argument, NULL, 'v' },
		{ "leads", no_argument, NULL, 'l' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct options options = { .caution = -1 };
	const char *name;

	for (int option;
	     (option = read_next_option(argc, argv, long_options, help, &name)) != -1;) {
		if (option == 'c')
			options.caution = (int)parse_integer(name, optarg, 0, MAX_CAUTION);
		else if (option == 'r')
			options.rate_hz = parse_real(name, optarg, MIN_RATE_HZ, MAX_RATE_HZ);
		else if (option == 'p')
			options.trace.process = optarg;
		else if (option == 'k')
			options.trace.column = optarg;
		else if (option == 'u')
			options.trace.unit = parse_unit(optarg);
		else if (option == 'v')
			options.trace.value_type = parse_value_type(optarg);
		options.leads |= option == 'l';
		options.json |= option == 'j';
	}
	if (options.leads && options.json)
		exit_with_usage_error("give only one of --leads and --json");
	if (options.trace.unit == UNIT_FPS && options.trace.value_type == VALUES_TIMESTAMPS)
		exit_with_usage_error("--values timestamps needs a time unit, not --unit fps");
	if (argc - optind != 1)
		exit_with_usage_error("replay takes one recording, or - for standard input");
	options.path = argv[optind];
	return options;
}

static double get_recorded_rate_hz(const struct trace *trace)
{
	if (!trace->process || trace->process->interval_ms == 0)
		return DEFAULT_RATE_HZ;
	return fmin(fmax(1000 / trace->process->interval_ms, MIN_RATE_HZ), MAX_RATE_HZ);
}

static int64_t get_interval_ns(const struct options *options)
{
	return llround(SECOND / options->rate_hz);
}

static void print_leads(const struct trace *trace, const struct options *options, int32_t *leads)
{
	unsigned caution = options->caution < 0 ? DEFAULT_CAUTION : options->caution;

	print_source(stderr, trace);
	compute_pacer_leads(trace, get_interval_ns(options), caution, leads);
	for (size_t i = 0; i < trace->frames; i++)
		printf("%d\n", leads[i]);
}

static void print_scores(struct trace *trace, const struct options *options, int32_t *leads)
{
	int64_t interval_ns = get_interval_ns(options);
	struct results results = { .trace = trace, .rate_hz = options->rate_hz };
	int min_caution = options->caution < 0 ? 0 : options->caution;
	int max_caution = options->caution < 0 ? MAX_CAUTION : options->caution;

	if (trace->frames <= WARM_UP_FRAMES)
		trace_add_note(trace,
		               "The trace ends within the pacer's warm-up; record for longer.");
	for (int caution = min_caution; caution <= max_caution; caution += CAUTION_STEP) {
		compute_pacer_leads(trace, interval_ns, caution, leads);
		results.pacer[results.pacer_count].caution = caution;
		results.pacer[results.pacer_count++].score = score_leads(trace, interval_ns, leads);
	}
	compute_gdkx_leads(trace, interval_ns, leads);
	results.gdkx = score_leads(trace, interval_ns, leads);
	(options->json ? print_results_as_json : print_results)(&results);
}

static void replay_trace(struct trace *trace, struct options *options)
{
	int32_t *leads = check_allocation(calloc(trace->frames, sizeof *leads));

	if (options->rate_hz == 0)
		options->rate_hz = get_recorded_rate_hz(trace);
	if (options->leads)
		print_leads(trace, options, leads);
	else
		print_scores(trace, options, leads);
	free(leads);
}

int replay_main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	struct trace trace;
	int result = trace_load(&trace, options.path, options.trace);

	if (result < 0)
		print_error("%s: %s", get_source_name(options.path), trace.error.message);
	else
		replay_trace(&trace, &options);
	trace_finish(&trace);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
