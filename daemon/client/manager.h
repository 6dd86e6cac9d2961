/* Operations on all planes, and the handlers of client hangups and of the outputs' events. */
#pragma once

#include "daemon/client/registry.h"

/* Call this before output_manager_start(). `registry` must be zeroed. */
int client_manager_start(struct client_registry *registry, struct output_manager *outputs,
                         struct error *error);

/* Disconnects and frees every plane. The frame threads must be stopped. */
void client_manager_stop(struct client_registry *registry);

/* Updates each plane whose configured caution has changed. Other keys apply only at creation. */
void client_manager_apply_config(struct client_registry *registry, const struct config *previous);
