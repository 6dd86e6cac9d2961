#include "tools/common/bus/daemon.h"
#include "tools/common/json.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
	"Usage: framepacectl status [--json | --names output|plane]\n"
	"\n"
	"Lists each output, its planes, and the held images of exited clients. Rates and times\n"
	"are means over the last second.\n"
	"\n"
	"  --json        print every D-Bus property of every output and plane\n"
	"  --names KIND  print only the names of the outputs or planes, one a line\n"
	"\n"
	"Examples:\n"
	"  watch framepacectl status\n"
	"  framepacectl status --json | jq '.Planes[] | {Name, Misses}'\n";

static bool is_on_output(const json_t *plane, const json_t *output)
{
	return strcmp(json_get_string(plane, "Output"), json_get_string(output, "Name")) == 0;
}

static void print_plane(const json_t *plane, int name_width)
{
	static const char *const times[] = { "TotalLatencyUSec", "WorkUSec", "MarginUSec" };
	bool clock_only = json_get_boolean(plane, "ClockOnly");
	double rate = json_get_number(plane, "FramesPerSecond");

	fputs("  ", stdout);
	text_print(stdout, json_get_string(plane, "Name"), name_width);
	printf(" %7.2f", rate);
	for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
		if (clock_only || rate == 0)
			printf(" %9s", "-");
		else
			printf(" %6.2f ms", json_get_number(plane, times[i]) / 1000);
	}
	printf(" %8.0f %7.0f  %-9s  %s\n", json_get_number(plane, clock_only ? "Ticks" : "Frames"),
	       json_get_number(plane, clock_only ? "Overruns" : "Misses"),
	       json_get_boolean(plane, "Automatic") ? "automatic" : "manual",
	       clock_only ? "clock only" : json_get_string(plane, "Placement"));
}

static void print_planes(const json_t *planes, const json_t *output)
{
	int name_width = strlen("PLANE");
	bool has_planes = false;
	json_t *plane;
	size_t i;

	json_array_foreach(planes, i, plane) {
		int width = text_get_width(json_get_string(plane, "Name"));

		has_planes |= is_on_output(plane, output);
		if (width > name_width)
			name_width = width;
	}
	if (!has_planes) {
		puts("  no planes");
		return;
	}
	printf("\n  %-*s %7s %9s %9s %9s %8s %7s  %-9s  %s\n", name_width, "PLANE", "FPS",
	       "LATENCY", "WORK", "MARGIN", "FRAMES", "MISSES", "SCHEDULE", "PLACEMENT");
	json_array_foreach(planes, i, plane) {
		if (is_on_output(plane, output))
			print_plane(plane, name_width);
	}
}

static void print_held_images(const json_t *images, const json_t *output)
{
	json_t *image;
	size_t i;

	json_array_foreach(images, i, image) {
		if (!is_on_output(image, output))
			continue;
		fputs("  held image: ", stdout);
		text_print(stdout, json_get_string(image, "Name"), 0);
		printf(", of user %.0f, when-stale = %s\n", json_get_number(image, "OwnerUid"),
		       json_get_string(image, "WhenStale"));
	}
}

static void print_output(const json_t *output)
{
	text_print(stdout, json_get_string(output, "Name"), 0);
	printf(": %s, %.0fx%.0f at %.3f Hz, %s driver, %s clock\n",
	       json_get_string(output, "State"), json_get_number(output, "Width"),
	       json_get_number(output, "Height"), json_get_number(output, "MeasuredHertz"),
	       json_get_string(output, "Driver"), json_get_string(output, "ClockSource"));
	printf("  latch margin %.2f ms, %s, %.0f of %.0f commits missed\n",
	       json_get_number(output, "LatchMarginUSec") / 1000,
	       json_get_boolean(output, "Realtime") ? "realtime" : "not realtime",
	       json_get_number(output, "MissedCommits"), json_get_number(output, "Commits"));
}

static void print_text(const json_t *status)
{
	const json_t *outputs = json_object_get(status, output_kind.list);
	json_t *output;
	size_t i;

	if (json_array_size(outputs) == 0)
		puts("no outputs");
	json_array_foreach(outputs, i, output) {
		if (i > 0)
			putchar('\n');
		print_output(output);
		print_planes(json_object_get(status, plane_kind.list), output);
		print_held_images(json_object_get(status, "HeldImages"), output);
	}
}

/* Replaces the root's list of names with the objects themselves. */
static bool expand_objects(struct daemon *daemon, const struct object_kind *kind)
{
	return json_object_set_new(daemon->root, kind->list, daemon_read_all(daemon, kind)) == 0;
}

static const struct object_kind *parse_kind(const char *text)
{
	if (strcmp(text, output_kind.noun) != 0 && strcmp(text, plane_kind.noun) != 0)
		exit_with_usage_error("--names takes output or plane, not '%s'", text);
	return strcmp(text, output_kind.noun) == 0 ? &output_kind : &plane_kind;
}

static void print_names(const json_t *names)
{
	for (size_t i = 0; i < json_array_size(names); i++) {
		text_print(stdout, json_string_value(json_array_get(names, i)), 0);
		putchar('\n');
	}
}

int status_main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "names", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const struct object_kind *names_kind = NULL;
	struct daemon daemon;
	bool json = false;

	for (int option; (option = read_next_option(argc, argv, long_options, help, NULL)) != -1;) {
		json |= option == 'j';
		names_kind = option == 'n' ? parse_kind(optarg) : names_kind;
	}
	if (optind < argc)
		exit_with_usage_error(
			"status takes no name; for one plane, use `framepacectl stats PLANE`");

	bool succeeded = daemon_open(&daemon) == 0 &&
	                 (names_kind || (expand_objects(&daemon, &output_kind) &&
	                                 expand_objects(&daemon, &plane_kind)));

	if (succeeded && names_kind)
		print_names(json_object_get(daemon.root, names_kind->list));
	else if (succeeded)
		(json ? print_json : print_text)(daemon.root);
	daemon_close(&daemon);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
