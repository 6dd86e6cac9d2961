#pragma once

#include "protocol/wire/limits.h"

#include <netinet/in.h>
#include <stdbool.h>

#define MAX_PEERS 128

struct options {
	const char *group;
	char node[MAX_NAME_BYTES + 1];
	const char *outputs[MAX_OUTPUTS];
	int output_count;

	const char *interface;
	struct in_addr address; /* the interface's */
	unsigned interface_index;
	int port;
	struct sockaddr_in peers[MAX_PEERS];
	int peer_count;
	bool multicast;
	const char *security; /* the directory of the DDS Security keys, or NULL */

	int copies;
	int64_t timeout_ns, max_transit_ns, deadline_ns;
	bool json;
};

/* Exits if the command line is invalid, or names an unknown interface or host. */
void options_parse(struct options *options, int argc, char **argv);
