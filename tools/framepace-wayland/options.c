#include "tools/framepace-wayland/options.h"

#include "protocol/util/time_units.h"
#include "protocol/wire/plane_name.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"

#include <string.h>
#include <sys/stat.h>

/* Leaves 2 bytes for a layer's suffix, such as ".1". */
#define MAX_BASE_NAME_BYTES (MAX_NAME_BYTES - 2)

static const char help[] =
	"Usage: framepace-wayland [OPTIONS] -- COMMAND [ARGUMENT...]\n"
	"       framepace-wayland [OPTIONS] --socket PATH\n"
	"\n"
	"Runs a Wayland program on a plane, paced by the display scheduler.\n"
	"\n"
	"  --name NAME            the plane's name (default: the command's, or \"wayland\")\n"
	"  --output NAME          the output (default: the first)\n"
	"  --rectangle WxH+X+Y    the plane's geometry (default: the whole output)\n"
	"  --z NUMBER             the plane's z-order; higher is on top (default: 0)\n"
	"  --rate HERTZ           the frame callback rate (default: the display's rate)\n"
	"  --stall-timeout TIME   hide the plane if the program hangs for this long, such as 5s\n"
	"  --group NAME           join this swap group, and show each frame when all have it\n"
	"  --group-loose          make the group loose: only a late member repeats a frame\n"
	"  --group-open           if the bridge creates the group, other users may join\n"
	"  --socket PATH          listen here, for programs that are started separately\n"
	"  --seat NAME            take input from this seat (default: seat0, or on a virtual\n"
	"                         output none)\n"
	"  --input-device PATH    take input only from this device; may be repeated\n"
	"  --no-input             open no input device, and never take the keyboard focus\n"
	"  --render-node PATH     the GPU to draw with (default: the first /dev/dri/renderD*)\n"
	"  --help, --version\n"
	"\n"
	"Exits with the command's status. See framepace-wayland(1).\n";

static const struct option long_options[] = {
	{ "name", required_argument, NULL, 'n' },
	{ "output", required_argument, NULL, 'o' },
	{ "rectangle", required_argument, NULL, 'r' },
	{ "z", required_argument, NULL, 'z' },
	{ "rate", required_argument, NULL, 'f' },
	{ "stall-timeout", required_argument, NULL, 't' },
	{ "group", required_argument, NULL, 'G' },
	{ "group-loose", no_argument, NULL, 'L' },
	{ "group-open", no_argument, NULL, 'O' },
	{ "socket", required_argument, NULL, 's' },
	{ "seat", required_argument, NULL, 'e' },
	{ "input-device", required_argument, NULL, 'i' },
	{ "no-input", no_argument, NULL, 'x' },
	{ "render-node", required_argument, NULL, 'g' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'v' },
	{ 0 },
};

static const char *parse_device(const char *option, const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISCHR(status.st_mode))
		exit_with_usage_error("--%s must name a device, and %s is not one", option, path);
	return path;
}

static const char *parse_socket(const char *path)
{
	struct stat status;

	if (path[0] != '/')
		exit_with_usage_error("--socket needs a path that starts with /, not '%s'", path);
	/* wl_display_add_socket() would unlink the existing file. */
	if (lstat(path, &status) == 0 && !S_ISSOCK(status.st_mode))
		exit_with_usage_error("%s exists and is not a socket; give --socket another path",
		                      path);
	return path;
}

static uint32_t parse_stall_timeout(const char *option, const char *text)
{
	int64_t timeout_ns = parse_duration(option, text, 0, 3600 * SECOND);

	if (timeout_ns < SECOND)
		exit_with_usage_error("--%s must be at least 1s, not %s", option, text);
	return timeout_ns / MILLISECOND;
}

static void apply_option(struct options *options, int option, const char *name)
{
	struct fpx_plane_options *plane = &options->bridge.plane;
	struct input_device_options *devices = &options->devices;

	switch (option) {
	case 'n':
		options->bridge.name = optarg;
		break;
	case 'o':
		plane->output = optarg;
		break;
	case 'r':
		plane->rectangle = parse_rectangle(name, optarg);
		break;
	case 'z':
		plane->z = parse_integer(name, optarg, INT32_MIN, INT32_MAX);
		break;
	case 'f':
		options->bridge.rate_hz = parse_real(name, optarg, 0.1, 1000);
		break;
	case 't':
		plane->stall_timeout_ms = parse_stall_timeout(name, optarg);
		break;
	case 'G':
		if (!plane_name_is_valid(optarg))
			exit_with_usage_error("--group needs a name of 1 to 64 bytes, without "
			                      "control characters");
		plane->group = optarg;
		break;
	case 'L':
	case 'O':
		plane->flags |= option == 'L' ? FPX_PLANE_GROUP_LOOSE : FPX_PLANE_GROUP_OPEN;
		break;
	case 's':
		options->socket = parse_socket(optarg);
		break;
	case 'e':
		devices->seat = optarg;
		break;
	case 'i':
		if (devices->path_count == MAX_INPUT_DEVICES)
			exit_with_usage_error("at most %d input devices can be named; use --seat",
			                      MAX_INPUT_DEVICES);
		devices->paths[devices->path_count++] = parse_device(name, optarg);
		break;
	case 'x':
		options->no_input = true;
		break;
	case 'g':
		options->bridge.render_node = parse_device(name, optarg);
		break;
	default:
		exit_with_version();
	}
}

void options_parse(struct options *options, int argc, char **argv)
{
	const char *name;
	int separator_index = 1, option;

	*options = (struct options){ .bridge.plane.size = sizeof(options->bridge.plane) };
	while (separator_index < argc && strcmp(argv[separator_index], "--") != 0)
		separator_index++;
	while ((option = read_next_option(separator_index, argv, long_options, help, &name)) != -1)
		apply_option(options, option, name);
	if (optind < separator_index)
		exit_with_usage_error("put -- before the command, as in: framepace-wayland -- %s",
		                      argv[optind]);
	if (separator_index + 1 < argc)
		options->command = argv + separator_index + 1;
	else if (!options->socket)
		exit_with_usage_error("give a command after --, or --socket; see --help");
	if (options->no_input + !!options->devices.seat + !!options->devices.path_count > 1)
		exit_with_usage_error("give only one of --seat, --input-device and --no-input");
	if (options->bridge.plane.flags && !options->bridge.plane.group)
		exit_with_usage_error("--group-loose and --group-open need --group NAME");
	if (!options->no_input)
		options->bridge.plane.flags |= FPX_PLANE_KEYBOARD;
	if (!options->bridge.name)
		options->bridge.name = options->command ? basename(options->command[0]) : "wayland";
	if (!plane_name_is_valid(options->bridge.name) ||
	    strlen(options->bridge.name) > MAX_BASE_NAME_BYTES)
		exit_with_usage_error(
			"'%s' cannot name the plane; give --name 1 to %d bytes, without control "
			"characters",
			options->bridge.name, MAX_BASE_NAME_BYTES);
}
