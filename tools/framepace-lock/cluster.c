#include "tools/framepace-lock/cluster.h"

#include "protocol/timing/refresh_clock.h"
#include "tools/common/tool.h"

#include <stdlib.h>

void cluster_init(struct cluster *cluster, const struct options *options, uint64_t id,
                  struct epoch_state rate, struct clock_sample now)
{
	*cluster = (struct cluster){
		.options = options,
		.id = id,
		.rate = rate,
		.discovery_start_ns = now.monotonic_ns,
		.ticked_ns = now.monotonic_ns,
		.events = check_allocation(json_array()),
	};
	cluster->audited_frame = cluster_get_frame(cluster, now.tai_ns) - 1;
}

void cluster_finish(struct cluster *cluster)
{
	while (cluster->count)
		free(cluster->channels[--cluster->count]);
	json_decref(cluster->events);
}

/* Replaces non-printable bytes, because names come from other machines and are logged. */
static void copy_name(char name[MAX_NAME_BYTES + 1], const char *text)
{
	for (int i = 0; i < MAX_NAME_BYTES && text[i]; i++)
		name[i] = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
}

struct channel *cluster_add_channel(struct cluster *cluster, uint64_t id, const char *node,
                                    const char *output)
{
	if (cluster->count == wire_MAX_CHANNELS)
		return NULL;

	struct channel *channel = check_allocation(calloc(1, sizeof(*channel)));
	copy_name(channel->node, node);
	copy_name(channel->output, output);
	channel->id = id;
	channel->is_local = id == cluster->id;
	cluster->local_count += channel->is_local;
	return cluster->channels[cluster->count++] = channel;
}

double cluster_get_period_ns(const struct cluster *cluster)
{
	return (double)SECOND * cluster->rate.denominator / cluster->rate.numerator;
}

int64_t cluster_get_frame(const struct cluster *cluster, int64_t tai_ns)
{
	return floor64((double)tai_ns / cluster_get_period_ns(cluster));
}

int64_t cluster_count_frames(const struct cluster *cluster, int64_t duration_ns)
{
	return ceil64((double)duration_ns / cluster_get_period_ns(cluster));
}

int64_t cluster_get_network_ns(const struct cluster *cluster)
{
	int64_t network_ns = cluster->network_ns;

	for (int i = cluster->local_count; i < cluster->count; i++)
		network_ns = max64(network_ns, cluster->channels[i]->network_ns);
	return min64(network_ns, cluster->options->max_transit_ns);
}

void cluster_emit_event(struct cluster *cluster, const char *event, const struct channel *channel,
                        const char *format, ...)
{
	json_t *object = check_allocation(json_pack("{ss ss ss}", "event", event, "node",
	                                            channel->node, "output", channel->output));
	va_list arguments;

	va_start(arguments, format);
	json_object_update_new(object, json_vpack_ex(NULL, 0, format, arguments));
	va_end(arguments);
	json_array_append_new(cluster->events, object);
}
