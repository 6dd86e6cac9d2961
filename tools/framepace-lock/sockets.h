/*
 * Cyclone DDS listens on every interface and replies to any sender, and has no setting to prevent
 * either. Socket filters therefore restrict it to the configured interface and peers.
 */
#pragma once

#include "tools/framepace-lock/options.h"

/* Acts on every UDP socket that the process binds from now on. */
void sockets_confine(const struct options *options);

/* Prints an error and fails if no socket has been confined. */
int sockets_check(void);
