/* Ways for a client to overload the daemon through its own plane. */
#pragma once

#include "client-lib/state/plane.h"

enum flood {
	FLOOD_DOORBELL,
	FLOOD_PRESENTS, /* valid presents, each with a new destination */
	FLOOD_GARBAGE,  /* random words throughout the request page */
	FLOOD_SOCKET,   /* also requests notifications, and never reads them */
	FLOOD_REQUESTS,
	FLOOD_COUNT,
};

/* The plane needs a buffer of at least 32x32 in slot 0. */
void send_flood_message(struct fpx_plane *plane, enum flood flood);
