/* The command line. */
#pragma once

#include "daemon/config/config.h"

enum action {
	ACTION_RUN,
	ACTION_CHECK_CONFIG,
	ACTION_HELP,
	ACTION_VERSION,
};

struct options {
	enum action action;
	bool is_verbose;
	const char *config_path;
};

/* Fills `config` from the file and then from the options. Call config_finish() even on failure. */
int options_load(int argc, char **argv, struct options *options, struct config *config,
                 struct error *error);

extern const char options_help[];
