#include "tools/framepace-lock/network.h"

#include "tools/common/tool.h"
#include "tools/framepace-lock/sockets.h"

#include <arpa/inet.h>
#include <dds/ddsrt/log.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DOMAIN 0
#define TOPIC "framepace_votes"
#define PROTOCOL_TAG "framepace-lock-3"

/*
 * The XML contains only numbers, so nothing needs escaping. The ports are fixed, for firewalls. The
 * discovery interval is short because it bounds the recovery from a long partition.
 */
static char *format_domain_config(const struct options *options)
{
	char *text = NULL;
	size_t length;
	FILE *stream = check_allocation(open_memstream(&text, &length));

	fprintf(stream,
	        "<CycloneDDS><Domain id='any'><General>"
	        "<Interfaces><NetworkInterface address='%s' multicast='%s'/></Interfaces>"
	        "<AllowMulticast>%s</AllowMulticast><MulticastTimeToLive>1</MulticastTimeToLive>"
	        "</General>"
	        "<Internal><MultipleReceiveThreads>false</MultipleReceiveThreads></Internal>"
	        "<Discovery><Tag>" PROTOCOL_TAG "</Tag><ParticipantIndex>0</ParticipantIndex>"
	        "<SPDPInterval>1 s</SPDPInterval><Ports><Base>%d</Base>"
	        "<UnicastMetaOffset>0</UnicastMetaOffset><UnicastDataOffset>1</UnicastDataOffset>"
	        "<MulticastMetaOffset>2</MulticastMetaOffset>"
	        "<MulticastDataOffset>3</MulticastDataOffset></Ports><Peers>",
	        inet_ntoa(options->address), options->multicast ? "true" : "default",
	        options->multicast ? "true" : "false", options->port);
	for (int i = 0; i < options->peer_count; i++)
		fprintf(stream, "<Peer address='%s:%d'/>", inet_ntoa(options->peers[i].sin_addr),
		        ntohs(options->peers[i].sin_port));
	fputs("</Peers></Discovery></Domain></CycloneDDS>", stream);
	fclose(stream);
	return check_allocation(text);
}

static int add_security(dds_qos_t *qos, const char *directory)
{
	static const char *const files[][2] = {
		{ "dds.sec.auth.identity_ca", "identity_ca.cert.pem" },
		{ "dds.sec.auth.identity_certificate", "cert.pem" },
		{ "dds.sec.auth.private_key", "key.pem" },
		{ "dds.sec.access.permissions_ca", "permissions_ca.cert.pem" },
		{ "dds.sec.access.governance", "governance.p7s" },
		{ "dds.sec.access.permissions", "permissions.p7s" },
	};
	static const char *const plugins[][2] = {
		{ "dds.sec.auth.library.path", "dds_security_auth" },
		{ "dds.sec.auth.library.init", "init_authentication" },
		{ "dds.sec.auth.library.finalize", "finalize_authentication" },
		{ "dds.sec.access.library.path", "dds_security_ac" },
		{ "dds.sec.access.library.init", "init_access_control" },
		{ "dds.sec.access.library.finalize", "finalize_access_control" },
		{ "dds.sec.crypto.library.path", "dds_security_crypto" },
		{ "dds.sec.crypto.library.init", "init_crypto" },
		{ "dds.sec.crypto.library.finalize", "finalize_crypto" },
	};

	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++) {
		char uri[PATH_MAX + 32];
		const char *path = uri + strlen("file:");

		snprintf(uri, sizeof(uri), "file:%s/%s", directory, files[i][1]);
		if (access(path, R_OK)) {
			print_error(
				"cannot read %s: %s; framepace-lock(1) lists what --security needs",
				path, strerror(errno));
			return -EACCES;
		}
		dds_qset_prop(qos, files[i][0], uri);
	}
	for (size_t i = 0; i < sizeof(plugins) / sizeof(*plugins); i++)
		dds_qset_prop(qos, plugins[i][0], plugins[i][1]);
	return 0;
}

/* Logs failed sends at most once a second, because every send fails while the link is down. */
static void log_from_dds(void *context, const dds_log_data_t *data)
{
	static _Atomic dds_time_t last_failed_send;
	dds_time_t second = dds_time() / DDS_NSECS_IN_SEC;

	(void)context;
	if (!strstr(data->message, "conn_write") ||
	    atomic_exchange(&last_failed_send, second) != second)
		print_error("DDS: %.*s", (int)strcspn(data->message, "\n"), data->message);
}

static void read_messages(dds_entity_t reader, void *context)
{
	const struct network *network = context;
	dds_sample_info_t info;

	for (void *sample = NULL; dds_take(reader, &sample, &info, 1, 1) > 0; sample = NULL) {
		if (info.valid_data)
			network->receive(network->context, sample);
		dds_return_loan(reader, &sample, 1);
	}
}

static dds_entity_t create_endpoints(struct network *network, dds_entity_t participant)
{
	dds_qos_t *qos = dds_create_qos();
	dds_listener_t *listener = dds_create_listener(network);
	dds_entity_t result = dds_create_topic(participant, &wire_message_desc, TOPIC, NULL, NULL);
	dds_entity_t topic = result;

	/* A retransmitted vote would arrive after the decision. */
	dds_qset_reliability(qos, DDS_RELIABILITY_BEST_EFFORT, 0);
	dds_qset_history(qos, DDS_HISTORY_KEEP_LAST, wire_MAX_CHANNELS);
	dds_qset_ignorelocal(qos, DDS_IGNORELOCAL_PARTICIPANT);
	dds_lset_data_available(listener, read_messages);
	if (result > 0)
		result = network->writer = dds_create_writer(participant, topic, qos, NULL);
	if (result > 0)
		result = dds_create_reader(participant, topic, qos, listener);
	dds_delete_listener(listener);
	dds_delete_qos(qos);
	return result;
}

static int create_participant(struct network *network, const struct options *options,
                              const dds_qos_t *qos)
{
	char *description = format_domain_config(options);

	sockets_confine(options);
	/* A domain with an explicit configuration does not read CYCLONEDDS_URI. */
	network->domain = dds_create_domain(DOMAIN, description);
	free(description);
	if (network->domain < 0) {
		print_error(
			"cannot use UDP ports %d and %d on %s; check that it is up, or give --port",
			options->port, options->port + 1, options->interface);
		return -EADDRNOTAVAIL;
	}

	int error = sockets_check();
	if (error)
		return error;

	dds_entity_t result = dds_create_participant(DOMAIN, qos, NULL);
	if (result > 0)
		result = create_endpoints(network, result);
	if (result > 0)
		return 0;
	print_error("DDS failed to start (%s)%s", dds_strretcode(result),
	            options->security ? "; check the files of --security, and their dates" : "");
	return -EIO;
}

int network_open(struct network *network, const struct options *options)
{
	dds_qos_t *qos = dds_create_qos();
	int error = options->security ? add_security(qos, options->security) : 0;

	dds_set_log_sink(log_from_dds, NULL);
	if (!error)
		error = create_participant(network, options, qos);
	dds_delete_qos(qos);
	return error;
}

void network_close(struct network *network)
{
	if (network->domain > 0)
		dds_delete(network->domain);
}

/* A failed send is treated as packet loss. */
void network_send(const struct network *network, const wire_message *message)
{
	dds_write(network->writer, message);
}
