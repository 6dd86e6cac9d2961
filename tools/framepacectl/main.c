/* framepacectl: inspects and controls a running daemon. */
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
	const char *example;
} commands[] = {
	{ "status", status_main, "list the outputs and their planes", "status" },
	{ "stats", stats_main, "show one plane's schedule, latency and misses",
	  "stats my-plane --json" },
	{ "top", top_main, "watch every plane, live", "top" },
	{ "health", health_main, "fail if frames are not reaching the display", "health" },
	{ "metrics", metrics_main, "print the statistics for Prometheus",
	  "metrics framepace.prom" },
	{ "trace", trace_main, "save a timeline for Perfetto", "trace --last 10 glitch.json" },
	{ "record", record_main, "save a row of CSV for each frame",
	  "record --duration 60 frames.csv" },
	{ "report", report_main, "convert a recording to HTML with plots and recommendations",
	  "report frames.csv frames.html" },
	{ "set", set_main, "change a plane's schedule, or an output's mode or power",
	  "set my-plane --fps 30" },
	{ "remove", remove_main, "remove the held image of an exited client", "remove my-plane" },
	{ "selftest", selftest_main, "check what this hardware can do", "selftest" },
	{ "screenshot", screenshot_main, "save what an output shows", "screenshot screen.png" },
	{ "replay", replay_main, "run recorded frame times through the pacer, with no daemon",
	  "replay presentmon.csv" },
};

#define COMMAND_COUNT (sizeof commands / sizeof *commands)

static int print_help(void)
{
	puts("Usage: framepacectl COMMAND [OPTIONS]\n\nCommands:");
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		printf("  %-12s%s\n", commands[i].name, commands[i].summary);
	puts("\nExamples:");
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		printf("  framepacectl %s\n", commands[i].example);
	puts("\n`framepacectl COMMAND --help` has a command's options; --version, the version.");
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		exit_with_usage_error(
			"give a command, such as `framepacectl status`; --help lists them");
	if (strcmp(argv[1], "help") == 0 && argc > 2) {
		argv[1] = argv[2];
		argv[2] = "--help";
	}
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
	    strcmp(argv[1], "help") == 0)
		return finish_output(print_help());
	if (strcmp(argv[1], "--version") == 0)
		exit_with_version();
	for (size_t i = 0; i < COMMAND_COUNT; i++) {
		if (strcmp(argv[1], commands[i].name) == 0)
			return finish_output(commands[i].run(argc - 1, argv + 1));
	}
	exit_with_usage_error("'%s' is not a command; --help lists them", argv[1]);
}
