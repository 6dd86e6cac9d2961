/* Reads the configuration file, which is in INI format. */
#pragma once

#include "daemon/config/config.h"

/* Errors name `path` and the line. `path` must outlive `config`. */
int config_read(struct config *config, FILE *file, const char *path, struct error *error);
