/* The options and the capture loop that `trace` and `record` share. */
#pragma once

#include "tools/framepacectl/observe/observer.h"

#define CAPTURE_OPTIONS_HELP                                                                       \
	"  --duration SECONDS  capture for this long (default: until interrupted)\n"               \
	"  --last SECONDS      begin this far in the past; alone, it stops at the present\n"       \
	"  --plane NAME        only this plane\n"                                                  \
	"  --output NAME       only this output\n"

/* The context argument of capture_format.add. */
struct capture {
	FILE *stream;
	const struct observer *observer;
};

struct capture_format {
	const char *help;
	const char *example_file;
	void (*begin)(struct capture *capture);
	frame_visitor *add;
	void (*end)(struct capture *capture); /* may be NULL */
};

/* Returns the exit status. */
int capture_main(int argc, char **argv, const struct capture_format *format);
