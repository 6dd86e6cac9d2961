/* The virtual backend: a simulated CRTC that runs in real time, with an optional scanout log. */
#pragma once

#include "daemon/backend/virtual/simulated_crtc.h"

#include <limits.h>

/*
 * The backend continues from *commit_count and updates it when it is destroyed, so that an injected
 * fault does not recur in the output's next backend.
 */
int virtual_backend_create(const char *name, const struct backend_settings *settings,
                           const struct virtual_settings *virtual_settings, uint64_t *commit_count,
                           struct backend_output **backend, struct error *error);
