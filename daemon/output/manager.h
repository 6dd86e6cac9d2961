/* Operations on all outputs. struct output_manager is in output.h, because outputs refer to it. */
#pragma once

#include "daemon/output/output.h"
#include "daemon/session/udev.h"

/*
 * Creates and starts the configured outputs. The caller first sets `events`, `config`,
 * `restart_store` and `vt`, and adds its listeners.
 */
int output_manager_start(struct output_manager *manager, struct hotplug_monitor *hotplug,
                         struct error *error);

/* Stops the frame threads. Buffers can be destroyed between this and output_manager_finish(). */
void output_manager_stop(struct output_manager *manager);
void output_manager_finish(struct output_manager *manager);

/* Checks, with no side effects, whether `config` could replace manager->config. */
int output_manager_check_config(const struct output_manager *manager, const struct config *config,
                                struct error *error);

/*
 * Reconfigures the outputs whose settings differ between `previous` and manager->config. If a
 * driver rejects the new settings, this fails, and the caller must apply `previous` again.
 */
int output_manager_apply_config(struct output_manager *manager, const struct config *previous,
                                struct error *error);

/* False if an output can recover only through a restart of the daemon. */
bool output_manager_is_healthy(const struct output_manager *manager);
