/* Takes over the planes that the previous daemon recorded in the restart state. */
#pragma once

#include "daemon/client/registry.h"

/* Call this before the outputs start, because it sets how many planes their restart hold awaits. */
void restore_plane_records(struct client_registry *registry);

/* Shows the saved images, and starts the restart hold. The outputs must have started. */
int restore_held_images(struct client_registry *registry, struct error *error);
