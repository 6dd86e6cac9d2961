/* The configured image that a plane shows after its client has exited or stalled. */
#pragma once

#include "daemon/backend/interface.h"
#include "daemon/config/config.h"

/* Reads the header of every fallback image in `config`. Errors name the file and the line. */
int fallback_image_check_all(const struct config *config, struct error *error);

int fallback_image_load(struct backend_output *backend, const char *path,
                        struct mapped_buffer **out_buffer, struct error *error);
