/* The command line. */
#pragma once

#include "tools/common/workload/options.h"

/* Exits on --help, --version or a usage error. */
void options_parse(struct options *options, int argc, char **argv);
