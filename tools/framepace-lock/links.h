/* A link is the clock-only plane that exchanges votes with the daemon. Each output has one. */
#pragma once

#include "protocol/timing/epoch.h"
#include "tools/framepace-lock/options.h"

#include <framepace.h>

struct link {
	struct fpx_plane *plane;
	char output[sizeof(((struct fpx_plane_info *)0)->output)];
};

struct links {
	struct fpx_display *display;
	struct link each[MAX_OUTPUTS];
	int count;
};

/* Prints an error on failure. Call links_close() in either case. */
int links_open(struct links *links, const struct options *options);
void links_close(struct links *links);

/* The current epoch rate of the first output. */
struct epoch_state links_get_rate(const struct links *links);
