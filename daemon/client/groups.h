/* Swap groups by name. A group is created with its first plane and freed with its last. */
#pragma once

#include "daemon/client/registry.h"

/* Does nothing if `request` names no group. */
int client_plane_join_group(struct client_plane *plane, const struct caller *caller,
                            const struct plane_create_request *request, struct error *error);
void client_plane_leave_group(struct client_plane *plane);
