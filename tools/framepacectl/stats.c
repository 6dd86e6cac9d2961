#include "tools/common/bus/daemon.h"
#include "tools/common/json.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"

#include <stdlib.h>

#define LABEL "  %-18s"

static const char help[] = "Usage: framepacectl stats [--json] PLANE\n"
			   "\n"
			   "Shows a plane's schedule, its last second, and its totals.\n"
			   "\n"
			   "  --json  print every D-Bus property of the plane\n"
			   "\n"
			   "Examples:\n"
			   "  framepacectl stats my-plane\n"
			   "  framepacectl stats my-plane --json | jq .MissesByCause\n";

static void print_time(const json_t *plane, const char *label, const char *property)
{
	printf(LABEL "%.3f ms\n", label, json_get_number(plane, property) / 1000);
}

static void print_count(const json_t *plane, const char *label, const char *property,
                        const char *breakdown)
{
	printf(LABEL "%.0f", label, json_get_number(plane, property));
	print_breakdown(breakdown ? json_object_get(plane, breakdown) : NULL);
}

static void print_heading(const json_t *plane)
{
	json_int_t x = 0, y = 0, width = 0, height = 0;

	text_print(stdout, json_get_string(plane, "Name"), 0);
	printf(" on %s: ", json_get_string(plane, "Output"));
	json_unpack(json_object_get(plane, "Rectangle"), "[IIII]", &x, &y, &width, &height);
	if (json_get_boolean(plane, "ClockOnly"))
		printf("clock only");
	else
		printf("%lldx%lld%+lld%+lld, %s", width, height, x, y,
		       json_get_string(plane, "Placement"));
	printf(", process %.0f of user %.0f\n", json_get_number(plane, "OwnerPid"),
	       json_get_number(plane, "OwnerUid"));
}

static void print_schedule(const json_t *plane)
{
	printf("\nSchedule\n" LABEL, "pacing");
	if (json_get_boolean(plane, "Automatic"))
		printf("automatic, caution %.0f%s\n", json_get_number(plane, "Caution"),
		       json_get_boolean(plane, "RateFallback") ? ", at a fallback rate" : "");
	else
		puts("manual");
	printf(LABEL "%s\n", "phase", json_get_string(plane, "Phase"));
	print_time(plane, "interval", "IntervalUSec");
	print_count(plane, "period", "Period", NULL);
	print_time(plane, "ORIGIN offset", "OriginOffsetUSec");
	if (!json_get_boolean(plane, "ClockOnly"))
		printf(LABEL "%.0f (needs %.0f)\n", "buffers", json_get_number(plane, "Buffers"),
		       json_get_number(plane, "BuffersNeeded"));
}

static void print_last_second(const json_t *plane)
{
	puts("\nLast second");
	if (json_get_number(plane, "FramesPerSecond") == 0) {
		puts("  no frames");
		return;
	}
	printf(LABEL "%.2f fps\n", "rate", json_get_number(plane, "FramesPerSecond"));
	print_time(plane, "total latency", "TotalLatencyUSec");
	if (json_get_number(plane, "InputToFlipUSec") != 0)
		print_time(plane, "input to flip", "InputToFlipUSec");
	print_time(plane, "work", "WorkUSec");
	print_time(plane, "present to flip", "PresentToFlipUSec");
	print_time(plane, "margin", "MarginUSec");
	print_time(plane, "wait time", "WaitTimeUSec");
}

static void print_text(const json_t *plane)
{
	bool has_image = !json_get_boolean(plane, "ClockOnly");

	print_heading(plane);
	print_schedule(plane);
	if (has_image)
		print_last_second(plane);
	puts("\nSince it was created");
	if (has_image) {
		print_count(plane, "frames", "Frames", "FramesByResult");
		print_count(plane, "misses", "Misses", "MissesByCause");
		print_count(plane, "buffer stalls", "ShortChainStalls", NULL);
	}
	print_count(plane, "ORIGINs consumed", "Ticks", NULL);
	print_count(plane, "ORIGINs skipped", "Overruns", NULL);
}

int stats_main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool json = false;
	struct daemon daemon;
	json_t *plane = NULL;

	while (read_next_option(argc, argv, long_options, help, NULL) != -1)
		json = true;
	if (argc - optind != 1)
		exit_with_usage_error(
			"stats takes the name of one plane; `framepacectl status` lists them");
	if (daemon_open(&daemon) == 0)
		plane = daemon_read_object(&daemon, &plane_kind, argv[optind]);
	daemon_close(&daemon);
	if (!plane)
		return EXIT_FAILURE;
	(json ? print_json : print_text)(plane);
	json_decref(plane);
	return EXIT_SUCCESS;
}
