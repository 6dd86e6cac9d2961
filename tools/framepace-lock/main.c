/*
 * framepace-lock: a strict swap group across machines.
 *
 * A vote passes through two threads: the link's thread sends it, and the peer's DDS thread gives it
 * to the daemon there. The main thread does the work that has no deadline: membership, the audit
 * and the log.
 */
#include "protocol/util/system_clock.h"
#include "tools/common/tool.h"
#include "tools/framepace-lock/audit.h"
#include "tools/framepace-lock/links.h"
#include "tools/framepace-lock/membership.h"
#include "tools/framepace-lock/network.h"
#include "tools/framepace-lock/report.h"
#include "tools/framepace-lock/votes.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>

#define TICK_NS (50 * MILLISECOND)
/* An output that casts no votes sends a message at this interval, so that it is not dropped. */
#define HEARTBEAT_NS (30 * MILLISECOND)
#define STATUS_NS SECOND
#define PRIORITY 10 /* below the daemon's */

struct node {
	struct options options;
	struct links links;
	struct network network;
	atomic_bool is_stopping, has_failed;
	pthread_mutex_t mutex; /* for the cluster; never held while sending or printing */
	struct cluster cluster;
};

struct link_thread {
	struct node *node;
	int index;
	pthread_t thread;
};

static struct clock_sample read_clocks(void)
{
	struct timespec tai;

	clock_gettime(CLOCK_TAI, &tai);
	return (struct clock_sample){ get_time_ns(), tai.tv_sec * SECOND + tai.tv_nsec };
}

/* If SCHED_FIFO is denied, votes take longer under load, and network_ns grows accordingly. */
static void request_realtime_priority(void)
{
	static _Thread_local bool has_tried;

	if (!has_tried)
		pthread_setschedparam(pthread_self(), SCHED_FIFO,
		                      &(struct sched_param){ .sched_priority = PRIORITY });
	has_tried = true;
}

static void handle_message(void *context, const wire_message *message)
{
	struct node *node = context;
	struct fpx_group_vote votes[wire_HISTORY];

	request_realtime_priority();
	pthread_mutex_lock(&node->mutex);

	int count = votes_read(&node->cluster, message, read_clocks(), votes);
	pthread_mutex_unlock(&node->mutex);
	for (int i = 0; i < count; i++)
		for (int link = 0; link < node->links.count; link++)
			fpx_group_add_vote(node->links.each[link].plane, &votes[i]);
}

static void *run_link_thread(void *context)
{
	const struct link_thread *link_thread = context;
	struct node *node = link_thread->node;
	const struct link *link = &node->links.each[link_thread->index];
	struct channel *channel = node->cluster.channels[link_thread->index];
	struct fpx_group_vote vote = { .size = sizeof(vote) };
	struct message_buffer buffer;

	request_realtime_priority();
	while (!node->is_stopping) {
		int error = fpx_group_await_vote(link->plane, HEARTBEAT_NS, &vote);
		struct clock_sample now = read_clocks();

		if (error && error != -ETIMEDOUT) {
			print_error("%s", fpx_last_error());
			node->has_failed = true;
			break;
		}

		pthread_mutex_lock(&node->mutex);

		int copies = error ? 1 : votes_cast(&node->cluster, channel, &vote);
		votes_write(&node->cluster, channel, vote.holder, now, &buffer);
		pthread_mutex_unlock(&node->mutex);
		network_send(&node->network, &buffer.message);
		/* Yield first, because receiving other nodes' votes is more urgent than a copy. */
		for (; copies > 1; copies--) {
			sched_yield();
			network_send(&node->network, &buffer.message);
		}
	}
	return NULL;
}

static void print_events(struct node *node)
{
	json_t *events = check_allocation(json_array());

	pthread_mutex_lock(&node->mutex);
	json_array_extend(events, node->cluster.events);
	json_array_clear(node->cluster.events);
	pthread_mutex_unlock(&node->mutex);
	for (size_t i = 0; i < json_array_size(events); i++)
		report_print(json_array_get(events, i), node->options.json);
	json_decref(events);
}

/* Returns false when the program should exit. */
static bool run_tick(struct node *node, int64_t *status_due_ns)
{
	struct cluster *cluster = &node->cluster;
	struct epoch_state rate = links_get_rate(&node->links);

	pthread_mutex_lock(&node->mutex);

	struct clock_sample now = read_clocks();
	/* After a mode change the frame numbers jump, which audit_tick() detects. */
	cluster->rate = rate.numerator ? rate : cluster->rate;
	membership_tick(cluster, now);
	audit_tick(cluster, now);
	if (now.monotonic_ns >= *status_due_ns) {
		report_totals(cluster, false);
		*status_due_ns = now.monotonic_ns + STATUS_NS;
	}

	bool is_leaving = stop_requested;
	if (is_leaving)
		membership_leave(cluster, now);

	bool has_left = is_leaving && membership_has_left(cluster);
	bool is_rejected = cluster->is_rejected;
	pthread_mutex_unlock(&node->mutex);
	print_events(node);
	if (is_rejected) {
		print_error(
			"the group has a node called %s already; stop that one, or give another "
			"--node",
			node->options.node);
		node->has_failed = true;
	}
	return !has_left && !node->has_failed;
}

static void run_threads(struct node *node)
{
	struct link_thread link_threads[MAX_OUTPUTS];
	int64_t status_due_ns = 0;
	int started = 0;

	for (; started < node->links.count; started++) {
		link_threads[started] = (struct link_thread){ .node = node, .index = started };
		if (pthread_create(&link_threads[started].thread, NULL, run_link_thread,
		                   &link_threads[started])) {
			print_error("cannot start a thread");
			node->has_failed = true;
			break;
		}
	}
	while (run_tick(node, &status_due_ns))
		sleep_until(get_time_ns() + TICK_NS);
	node->is_stopping = true;
	while (started--)
		pthread_join(link_threads[started].thread, NULL);
}

static void run_node(struct node *node, uint64_t id)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&node->mutex, &attributes);
	cluster_init(&node->cluster, &node->options, id, links_get_rate(&node->links),
	             read_clocks());
	for (int i = 0; i < node->links.count; i++)
		cluster_add_channel(&node->cluster, id, node->options.node,
		                    node->links.each[i].output);
	node->network = (struct network){ .receive = handle_message, .context = node };
	node->has_failed = network_open(&node->network, &node->options) != 0;
	if (!node->has_failed)
		run_threads(node);
	network_close(&node->network);
	audit_flush(&node->cluster);
	if (node->cluster.join_frame)
		report_totals(&node->cluster, true);
	print_events(node);
	cluster_finish(&node->cluster);
}

int main(int argc, char **argv)
{
	static struct node node;
	uint64_t id;

	options_parse(&node.options, argc, argv);
	catch_stop_signals();
	/* The group must keep running if the reader of standard output exits. */
	signal(SIGPIPE, SIG_IGN);
	if (getrandom(&id, sizeof(id), 0) != sizeof(id)) {
		print_error("the kernel gave no random number for this node's identity");
		return EXIT_FAILURE;
	}
	node.has_failed = links_open(&node.links, &node.options) != 0;
	if (!node.has_failed)
		run_node(&node, id);
	links_close(&node.links);
	return finish_output(node.has_failed ? EXIT_FAILURE : EXIT_SUCCESS);
}
