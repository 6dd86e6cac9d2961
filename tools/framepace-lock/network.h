/* Sends messages to every other node with Cyclone DDS, best-effort and without blocking. */
#pragma once

#include "tools/framepace-lock/options.h"

#include <dds/dds.h>
#include <wire.h>

struct network {
	/* Called on the thread that reads the socket. */
	void (*receive)(void *context, const wire_message *message);
	void *context;
	dds_entity_t domain, writer;
};

/* Prints an error on failure. Call network_close() in either case. */
int network_open(struct network *network, const struct options *options);
void network_close(struct network *network);

void network_send(const struct network *network, const wire_message *message);
