/*
 * The admission policy: checks a request for a plane against names, reservations and quotas, and
 * merges it with the configuration. It changes nothing in the registry.
 */
#pragma once

#include "daemon/client/registry.h"

/* The properties that a new plane is granted. */
struct plane_admission {
	char name[MAX_NAME_BYTES + 1]; /* on D-Bus */
	struct saved_plane *previous;  /* the caller's plane in the previous daemon; may be NULL */
	struct output *output;
	struct client_plane *related_plane; /* to follow or take over; may be NULL */
	struct plane_rule rule;             /* has the default values if no section applies */
	bool is_rule_inherited;             /* the plane is NAME.1 to NAME.9, with NAME's rule */
	struct fpx_rect rectangle;
	uint32_t index; /* among the output's planes with images */
	bool fills_output, is_never_stale, has_reserved_index;
	struct stale_config stale_config; /* `fallback` is not set */
};

/*
 * A request with a nonzero `order` is a restore, which the planes created since the restart must
 * not cause to fail. Only admission->previous exempts it from a quota, and nothing from a
 * reservation.
 */
int validate_plane_request(const struct client_registry *registry, const struct caller *caller,
                           const struct plane_create_request *request,
                           struct plane_admission *admission, struct error *error);

/* The same for the plane that shows the image of the record `previous`. */
int validate_saved_plane(const struct client_registry *registry, const struct caller *caller,
                         const struct plane_create_request *request, struct saved_plane *previous,
                         struct plane_admission *admission, struct error *error);
