#include "tools/framepace-lock/options.h"

#include "protocol/util/time_units.h"
#include "protocol/wire/plane_name.h"
#include "tools/common/parse.h"
#include "tools/common/tool.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_PORT 7390
#define MAX_PORT 65532 /* multicast also uses the next three */
#define NODE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

static const char help[] =
	"Usage: framepace-lock --group NAME --interface NAME --peer HOST,... [OPTIONS]\n"
	"\n"
	"Extends a strict swap group to other machines, and reports each split frame.\n"
	"\n"
	"  --group NAME         the swap group\n"
	"  --interface NAME     the only network interface to use\n"
	"  --peer HOST[:PORT]   another node, or several with commas; may repeat\n"
	"  --multicast          find nodes and send votes by multicast\n"
	"  --port N             use UDP ports N and N+1 (default: 7390)\n"
	"  --security DIR       use DDS Security, with the keys in this directory\n"
	"  --node NAME          this node's name (default: the host's)\n"
	"  --output NAME        an output with members; may repeat (default: all)\n"
	"  --timeout TIME       drop a node that is silent for this long (default: 250ms)\n"
	"  --deadline TIME      the group's deadline, if this creates it (default: 200ms)\n"
	"  --max-transit TIME   the maximum latency to add for the network (default: 3ms)\n"
	"  --copies N           of a vote that blocks the group (default: 3)\n"
	"  --json               also write each event to standard output, as a line of JSON\n"
	"  --help, --version\n"
	"\n"
	"Example:\n"
	"  framepace-lock --group dome --interface eth1 --peer 10.0.0.1,10.0.0.2,10.0.0.3\n";

static void add_peer(struct options *options, char *text)
{
	if (strchr(text, ':') != strrchr(text, ':'))
		exit_with_usage_error(
			"--peer takes HOST or HOST:PORT, and no IPv6 address such as '%s'", text);

	const char *host = strsep(&text, ":");
	const struct addrinfo hints = { .ai_family = AF_INET, .ai_socktype = SOCK_DGRAM };
	int port = text ? parse_integer("peer's port", text, 1, MAX_PORT) : options->port;
	struct addrinfo *found;

	if (options->peer_count == MAX_PEERS)
		exit_with_usage_error("there may be at most %d peers", MAX_PEERS);

	int error = getaddrinfo(host, NULL, &hints, &found);
	if (error) {
		print_error("the peer '%s' has no IPv4 address (%s); give its address instead",
		            host, gai_strerror(error));
		exit(EXIT_FAILURE);
	}

	struct sockaddr_in *peer = &options->peers[options->peer_count++];
	memcpy(peer, found->ai_addr, sizeof(*peer));
	peer->sin_port = htons(port);
	freeaddrinfo(found);
}

static void add_peers(struct options *options, const char *list)
{
	char *copy = strdupa(list);
	char *rest;

	for (char *word = strtok_r(copy, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest))
		add_peer(options, word);
}

static void add_output(struct options *options, const char *name)
{
	for (int i = 0; i < options->output_count; i++)
		if (!strcasecmp(options->outputs[i], name))
			return;
	if (options->output_count == MAX_OUTPUTS)
		exit_with_usage_error("there may be at most %d outputs", MAX_OUTPUTS);
	options->outputs[options->output_count++] = name;
}

static void find_interface(struct options *options)
{
	struct ifaddrs *all = NULL;
	const struct ifaddrs *each = getifaddrs(&all) ? NULL : all;

	while (each && (!each->ifa_addr || each->ifa_addr->sa_family != AF_INET ||
	                strcmp(each->ifa_name, options->interface) != 0))
		each = each->ifa_next;
	if (each)
		options->address = ((const struct sockaddr_in *)each->ifa_addr)->sin_addr;
	freeifaddrs(all);
	options->interface_index = if_nametoindex(options->interface);
	if (each)
		return;
	print_error(
		"no interface called '%s' has an IPv4 address; 'ip -4 address' lists those that do",
		options->interface);
	exit(EXIT_FAILURE);
}

static void set_node_name(struct options *options, const char *name)
{
	char host[256] = "";

	if (!name && !gethostname(host, sizeof(host) - 1))
		host[strcspn(host, ".")] = '\0';
	name = name ? name : host;
	if (!plane_name_is_valid(name) || name[strspn(name, NODE_CHARACTERS)])
		exit_with_usage_error(
			"'%s' cannot name a node; give --node up to 64 letters, digits, dots, "
			"hyphens and underscores",
			name);
	snprintf(options->node, sizeof(options->node), "%.*s", MAX_NAME_BYTES, name);
}

static int64_t parse_time(const char *name, int64_t min_ms, int64_t max_ms)
{
	int64_t time_ns = parse_duration(name, optarg, 0, max_ms * MILLISECOND);

	if (time_ns < min_ms * MILLISECOND)
		exit_with_usage_error("--%s must be at least %dms", name, (int)min_ms);
	return time_ns;
}

static void apply_option(struct options *options, int option, const char *name)
{
	switch (option) {
	case 'g':
		options->group = optarg;
		break;
	case 'i':
		options->interface = optarg;
		break;
	case 'm':
		options->multicast = true;
		break;
	case 'P':
		options->port = parse_integer(name, optarg, 1024, MAX_PORT);
		break;
	case 's':
		options->security = optarg;
		break;
	case 'o':
		add_output(options, optarg);
		break;
	case 't':
		options->timeout_ns = parse_time(name, 100, 1000);
		break;
	case 'd':
		options->deadline_ns = parse_time(name, 1, 1000);
		break;
	case 'x':
		options->max_transit_ns = parse_time(name, 0, 20);
		break;
	case 'c':
		options->copies = parse_integer(name, optarg, 1, 8);
		break;
	case 'j':
		options->json = true;
		break;
	default:
		exit_with_version();
	}
}

void options_parse(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "group", required_argument, NULL, 'g' },
		{ "interface", required_argument, NULL, 'i' },
		{ "peer", required_argument, NULL, 'p' },
		{ "multicast", no_argument, NULL, 'm' },
		{ "port", required_argument, NULL, 'P' },
		{ "security", required_argument, NULL, 's' },
		{ "node", required_argument, NULL, 'n' },
		{ "output", required_argument, NULL, 'o' },
		{ "timeout", required_argument, NULL, 't' },
		{ "deadline", required_argument, NULL, 'd' },
		{ "max-transit", required_argument, NULL, 'x' },
		{ "copies", required_argument, NULL, 'c' },
		{ "json", no_argument, NULL, 'j' },
		{ "version", no_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *name, *node = NULL, *lists[MAX_PEERS];
	int list_count = 0;

	*options = (struct options){ .port = DEFAULT_PORT,
		                     .copies = 3,
		                     .timeout_ns = 250 * MILLISECOND,
		                     .max_transit_ns = 3 * MILLISECOND };
	for (int option; (option = read_next_option(argc, argv, known, help, &name)) != -1;) {
		if (option == 'p' && list_count == MAX_PEERS)
			exit_with_usage_error("there may be at most %d peers", MAX_PEERS);
		if (option == 'p')
			lists[list_count++] = optarg;
		else if (option == 'n')
			node = optarg;
		else
			apply_option(options, option, name);
	}
	if (optind < argc)
		exit_with_usage_error("'%s' is not an option; --help lists them", argv[optind]);
	if (!plane_name_is_valid(options->group))
		exit_with_usage_error("--group must name the swap group, in 1 to 64 bytes");
	if (!options->interface)
		exit_with_usage_error(
			"--interface must name the network interface to use; none is chosen for "
			"you");
	set_node_name(options, node);
	for (int i = 0; i < list_count; i++)
		add_peers(options, lists[i]);
	if (!options->peer_count && !options->multicast)
		exit_with_usage_error("give the other nodes with --peer, or ask for --multicast");
	find_interface(options);
}
