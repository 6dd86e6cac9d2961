/* `framepacectl selftest`: tests the capabilities of each output, and prints a report. */
#include "tools/common/bus/daemon.h"
#include "tools/common/json.h"
#include "tools/common/text.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"
#include "tools/framepacectl/selftest/checks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char help[] =
	"Usage: framepacectl selftest [--output NAME]\n"
	"\n"
	"Checks vblank timing, the latch point, planes, rotation, import, tearing and realtime\n"
	"priority, in about 5 s an output. It shows black squares in the top left corner and,\n"
	"where the driver can tear, a black screen for half a second. For the group framepace.\n"
	"It exits with 1 if a check fails; a limit is a feature that uses a slower path.\n"
	"\n"
	"  --output NAME  only this one (default: all)\n"
	"\n"
	"Examples:\n"
	"  framepacectl selftest\n"
	"  framepace-run --device /dev/dri/card0 -- framepacectl selftest\n";

static const struct {
	const char *name;
	struct check_result (*run)(struct probe *probe);
} checks[] = {
	{ "vblank", check_vblank },     { "latch point", check_latch },
	{ "realtime", check_realtime }, { "planes", check_planes },
	{ "rotation", check_rotation }, { "scaling", check_scaling },
	{ "alpha", check_alpha },       { "video", check_video },
	{ "import", check_import },     { "tearing", check_tearing },
};

static void print_result(const char *name, struct check_result result,
                         int status_counts[CHECK_FAILED + 1])
{
	static const char *const status_names[] = { "ok", "limit", "FAIL" };

	status_counts[result.status]++;
	printf("  %-5s  %-11s  ", status_names[result.status], name);
	text_print(stdout, result.text, 0);
	putchar('\n');
	fflush(stdout);
}

static void check_output(struct probe *probe, int status_counts[CHECK_FAILED + 1])
{
	const json_t *output = probe->output;

	putchar('\n');
	text_print(stdout, probe->output_name, 0);
	printf(": %s driver, %.0fx%.0f at %.3f Hz, rotated %.0f degrees\n",
	       json_get_string(output, "Driver"), json_get_number(output, "Width"),
	       json_get_number(output, "Height"), json_get_number(output, "MeasuredHertz"),
	       json_get_number(output, "RotationDegrees"));
	if (strcmp(json_get_string(output, "State"), "on") != 0) {
		print_result("display",
		             make_result(CHECK_FAILED, "nothing can be shown: %s",
		                         json_get_string(output, "State")),
		             status_counts);
		return;
	}
	for (size_t i = 0; i < sizeof checks / sizeof *checks; i++)
		print_result(checks[i].name, checks[i].run(probe), status_counts);
}

static int check_outputs(const struct daemon *daemon, const json_t *outputs)
{
	size_t other_plane_count = json_array_size(json_object_get(daemon->root, plane_kind.list));
	struct probe probe = { 0 };
	struct utsname system;
	int status_counts[CHECK_FAILED + 1] = { 0 };

	if (fpx_display_open(NULL, &probe.display) < 0) {
		print_error("cannot open the display: %s", fpx_last_error());
		return EXIT_FAILURE;
	}
	uname(&system);
	printf("framepaced %s, framepacectl %s, %s %s on %s, %ld CPUs\n",
	       json_get_string(daemon->root, "Version"), FRAMEPACE_VERSION, system.sysname,
	       system.release, system.machine, sysconf(_SC_NPROCESSORS_ONLN));
	if (other_plane_count)
		printf("Other clients have planes (%zu), which may occupy KMS planes.\n",
		       other_plane_count);
	for (size_t i = 0; i < json_array_size(outputs); i++) {
		probe.output = json_array_get(outputs, i);
		probe.output_name = json_get_string(probe.output, "Name");
		check_output(&probe, status_counts);
	}
	printf("\n%d ok, %d limited, %d failed\n", status_counts[CHECK_OK],
	       status_counts[CHECK_LIMITED], status_counts[CHECK_FAILED]);
	fpx_display_close(probe.display);
	return status_counts[CHECK_FAILED] ? EXIT_FAILURE : EXIT_SUCCESS;
}

int selftest_main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *output_name = NULL;
	struct daemon daemon;

	while (read_next_option(argc, argv, long_options, help, NULL) != -1)
		output_name = optarg;
	if (optind < argc)
		exit_with_usage_error(
			"selftest takes no operand; for one output, use --output '%s'",
			argv[optind]);
	prctl(PR_SET_TIMERSLACK, 1);

	json_t *outputs =
		daemon_open(&daemon) == 0 ? daemon_read_outputs(&daemon, output_name) : NULL;
	int status = outputs ? check_outputs(&daemon, outputs) : EXIT_FAILURE;

	json_decref(outputs);
	daemon_close(&daemon);
	return status;
}
