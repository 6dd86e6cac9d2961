/* The command line. */
#pragma once

#include "tools/common/workload/options.h"
#include "tools/framepace-sample/settings.h"

/* Exits on --help, --version or a usage error. */
void parse_sample_options(struct options *options, struct settings *settings, int argc,
                          char **argv);
