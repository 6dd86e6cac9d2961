/* Creates and removes clients' planes. A plane is active while its client holds its socket. */
#pragma once

#include "daemon/client/registry.h"

enum removal_reason {
	REMOVAL_DESTROYED,     /* by DestroyPlane */
	REMOVAL_CLIENT_EXITED, /* the stale policy applies to its image */
};

int client_plane_create(struct client_registry *registry, const struct caller *caller,
                        const struct plane_create_request *request, struct client_plane **out_plane,
                        struct error *error);

/* Creates a plane in CLIENT_PLANE_HELD for `saved`. The caller sends MESSAGE_ADD_ORPHAN. */
int client_plane_create_held(struct client_registry *registry, const struct caller *owner,
                             const struct plane_create_request *request, struct saved_plane *saved,
                             struct client_plane **out_plane, struct error *error);

/* After the reply to CreatePlane, closes the fds that only the client needs. */
void client_plane_close_sent_fds(struct client_plane *plane);

/* Frees the name immediately, and the plane as soon as the frame thread does not use it. */
void client_plane_remove(struct client_plane *plane, enum removal_reason reason);

/* The frame thread must have released the plane, never have had it, or be stopped for exit. */
void client_plane_free(struct client_plane *plane);

void client_plane_set_override(struct client_plane *plane,
                               const struct schedule_override *override);

enum caution_source {
	CAUTION_FROM_CONFIG,   /* a restarted daemon reads it from the configuration again */
	CAUTION_FROM_OVERRIDE, /* the client gives it to a restarted daemon */
};

/* The value applies until the client next sets a caution. */
void client_plane_set_caution(struct client_plane *plane, uint32_t caution,
                              enum caution_source source);

/* Wakes every thread of the client that waits for an ORIGIN or a result. */
void client_plane_wake(struct client_plane *plane);
