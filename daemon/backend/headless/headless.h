/* The headless backend: a refresh clock for an output that is disabled or absent. */
#pragma once

#include "daemon/backend/interface.h"

typedef int device_allocator(int device_fd, struct mapped_buffer *mapped);

/*
 * While *device_fd is open, clients' buffers come from `allocate`, so that they can be scanned out
 * when the output is enabled.
 */
int headless_backend_create(const char *name, const struct backend_settings *settings,
                            const int *device_fd, device_allocator *allocate,
                            struct backend_output **backend, struct error *error);
