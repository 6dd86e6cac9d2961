#pragma once

#include "tools/framepace-wayland/bridge.h"
#include "tools/framepace-wayland/input/devices.h"

struct options {
	struct bridge_options bridge;
	struct input_device_options devices;
	bool no_input;
	const char *socket;
	char **command; /* NULL if there is none */
};

/* Exits after a usage error, --help or --version. */
void options_parse(struct options *options, int argc, char **argv);
