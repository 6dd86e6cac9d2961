/* Removes the images of exited clients, which are the planes in CLIENT_PLANE_HELD. */
#pragma once

#include "daemon/client/registry.h"

void held_image_remove(struct client_plane *plane);

/* Removes every held image called `name` that `caller` may change. */
int held_images_remove_by_name(const struct client_registry *registry, const struct caller *caller,
                               const char *name, struct error *error);

/* Removes the oldest held images of user `uid` while they leave `output` too few free indices. */
void held_images_trim(const struct client_registry *registry, const struct output *output,
                      uid_t uid);
