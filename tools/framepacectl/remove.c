#include "protocol/wire/bus.h"
#include "tools/common/bus/daemon.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/commands.h"

#include <stdlib.h>

static const char help[] =
	"Usage: framepacectl remove NAME...\n"
	"\n"
	"Removes the held or fallback image that an exited client's plane has left on the screen.\n"
	"`framepacectl status` lists these images. Root and their owner may remove them.\n"
	"\n"
	"Examples:\n"
	"  framepacectl remove my-plane\n";

static bool remove_held_image(struct daemon *daemon, const char *name)
{
	sd_bus_error error = SD_BUS_ERROR_NULL;
	int result = sd_bus_call_method(daemon->bus, BUS_NAME, BUS_ROOT, BUS_NAME,
	                                "RemoveHeldImage", &error, NULL, "s", name);

	if (result < 0)
		print_error("%s", error.message ? error.message : error.name);
	sd_bus_error_free(&error);
	return result >= 0;
}

int remove_main(int argc, char **argv)
{
	static const struct option long_options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	struct daemon daemon;

	read_next_option(argc, argv, long_options, help, NULL);
	if (optind == argc)
		exit_with_usage_error(
			"give the name of a held image; `framepacectl status` lists them");

	bool is_open = daemon_open(&daemon) == 0;
	bool succeeded = is_open;

	for (int i = optind; i < argc && is_open; i++)
		succeeded &= remove_held_image(&daemon, argv[i]);
	daemon_close(&daemon);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
