#include "tests/cluster/cluster.h"

#include "protocol/wire/formats.h"
#include "protocol/wire/vote.h"

#include <stdio.h>
#include <stdlib.h>

#define TRUE_OFFSET_NS (1800000000 * SECOND)
#define PACKET_DELAY_NS (150 * MICROSECOND) /* of a packet */
#define TRANSIT_NS (300 * MICROSECOND)
#define MAX_PACKETS 64
#define SIDE 64

struct cluster cluster;

static const struct epoch_state true_epoch = { .numerator = 60, .denominator = 1 };

static struct packet {
	int64_t arrival_ns;
	struct node *receiver;
	struct vote vote;
} packets[MAX_PACKETS];
static unsigned packets_sent, packets_delivered;

static int64_t get_true_frame(int64_t time_ns)
{
	return TRUE_OFFSET_NS / SECOND * 60 + round64((double)time_ns * 60 / SECOND);
}

static struct commit_result submit_commit(void *user_data, const struct scanout *scanout,
                                          enum commit_kind kind)
{
	return (struct commit_result){ simulated_crtc_commit(&((struct node *)user_data)->crtc,
		                                             scanout, kind, cluster.now_ns),
		                       cluster.now_ns, cluster.now_ns };
}

static int sample_vblank(void *user_data, struct vblank_timestamp *timestamp)
{
	*timestamp =
		simulated_crtc_get_last_vblank(&((struct node *)user_data)->crtc, cluster.now_ns);
	return 0;
}

static int64_t get_tai_offset_ns(void *user_data)
{
	return TRUE_OFFSET_NS + ((struct node *)user_data)->clock_error_ns;
}

static void check_vote(struct node *node)
{
	struct vote vote;

	seqcount_latch_read(&node->link_status.vote, &vote);

	bool is_new = vote.shown_at_frame != node->last_vote.shown_at_frame;
	int64_t unchanged_at =
		is_new ? vote.shown_at_frame - 1 : vote.frame_number - VOTE_SHOWN_LAG;

	if (unchanged_at >= node->last_vote.shown_at_frame)
		node->incorrect_vote_count +=
			unchanged_at > node->logged_to ||
			node->shown[unchanged_at % SHOWN_HISTORY] != node->last_vote.shown_frame;
	node->incorrect_vote_count +=
		is_new && node->shown[vote.shown_at_frame % SHOWN_HISTORY] != vote.shown_frame;
	node->last_vote = vote;
}

static void wake_futex(void *user_data, const _Atomic uint32_t *futex)
{
	struct node *node = user_data;

	if (futex == &node->status.result_sequence && node->activity == WAITING_FOR_BUFFER)
		node->due_ns = cluster.now_ns;
	if (futex == &node->link_status.result_sequence)
		check_vote(node);
	for (struct node *receiver = cluster.nodes;
	     futex == &node->link_status.result_sequence && receiver < cluster.nodes + NODES;
	     receiver++) {
		if (receiver == node || node->is_partitioned || node->drops_sent_votes ||
		    receiver->is_partitioned || (cluster.loss > 0 && drand48() < cluster.loss))
			continue;

		struct packet *packet = &packets[packets_sent++ % MAX_PACKETS];
		*packet = (struct packet){ cluster.now_ns + PACKET_DELAY_NS, .receiver = receiver };
		seqcount_latch_read(&node->link_status.vote, &packet->vote);
		packet->vote.transit_ns = cluster.transit_ns ? cluster.transit_ns : TRANSIT_NS;
	}
}

static const struct scheduler_ops ops = { .commit = submit_commit,
	                                  .sample_vblank = sample_vblank,
	                                  .get_tai_offset_ns = get_tai_offset_ns,
	                                  .wake_futex = wake_futex };

static void deliver_packet(const struct packet *packet)
{
	struct request_page *request = &packet->receiver->link_request;
	struct vote sum;

	if (!vote_read(&request->votes, packet->vote.frame_number, &sum))
		sum = (struct vote){ 0 };
	vote_merge(&sum, &packet->vote);
	if (sum.member_count) {
		vote_write(&request->votes, &sum);
		request->latest_vote = sum.frame_number;
	}
}

static void plan_frame(struct node *node)
{
	struct schedule schedule = { .request.phase = node->phase, .shares_epoch = true };

	seqcount_latch_read(&node->page.state, &schedule.output);
	seqcount_latch_read(&node->status.pacing_params, &schedule.params);
	node->frame = (struct frame_start){ .plan = plan_next_frame(&schedule, &node->history,
		                                                    cluster.now_ns),
		                            .wait_call_ns = cluster.now_ns };
	node->request.awaited_refresh = node->frame.plan.refresh;
	node->due_ns = max64(node->frame.plan.origin_ns, cluster.now_ns);
	node->activity = WAITING;
}

static void present_frame(struct node *node)
{
	struct fpx_rect whole = { 0, 0, SIDE, SIDE };

	node->uses[node->slot]++;
	node->numbers[node->slot] = node->frame.plan.frame_number;
	*get_ring_entry(&node->request, node->request.ring_head++) = (struct present_entry){
		.timestamps = { node->frame, node->buffer_wait_ns, .present_ns = cluster.now_ns },
		.buffer_slot = node->slot,
		.source = whole,
		.destination = whole,
		.alpha = OPAQUE,
	};
	if (node->status.next_poll_refresh > node->frame.plan.refresh)
		node->doorbell_ns = cluster.now_ns;
}

static bool is_throttled(const struct node *node)
{
	struct pacing_params params;

	seqcount_latch_read(&node->status.pacing_params, &params);
	return plan_is_throttled(&params, &node->history, &node->frame.plan);
}

static void run_client(struct node *node)
{
	if (node->activity == WORKING) {
		present_frame(node);
		plan_frame(node);
		return;
	}
	if (node->activity == WAITING && is_throttled(node)) {
		plan_frame(node);
		return;
	}
	if (node->activity == WAITING) {
		node->frame.token = ++node->history.token;
		node->history.last = node->frame.plan;
		node->request.started_refresh = node->frame.plan.refresh;
		node->request.started_token = node->frame.token;
		node->frame.wait_return_ns = cluster.now_ns;
	}
	node->activity = WAITING_FOR_BUFFER;
	node->due_ns = NEVER;
	for (uint32_t slot = 0; slot < 3U + cluster.has_fourth_buffer && node->activity != WORKING;
	     slot++) {
		if (node->uses[slot] != node->status.releases[slot])
			continue;
		node->slot = slot;
		node->activity = WORKING;
		node->buffer_wait_ns = cluster.now_ns - node->frame.wait_return_ns;
		node->due_ns = cluster.now_ns + cluster.work_ns((int)(node - cluster.nodes),
		                                                node->frame.plan.frame_number);
	}
}

static void log_until(struct node *node, int64_t frame_number)
{
	for (; node->logged_to < frame_number; node->logged_to++)
		node->shown[(node->logged_to + 1) % SHOWN_HISTORY] =
			node->shown[node->logged_to % SHOWN_HISTORY];
}

static void handle_flip(struct node *node, struct vblank_timestamp timestamp)
{
	const struct buffer *buffer = node->crtc.scanout.planes[PRIMARY_PLANE].buffer;
	const struct frame *frame = get_selected_frame(&node->scheduler.latched, &node->member);
	int64_t at = get_true_frame(timestamp.time_ns);

	log_until(node, at);
	if (buffer != node->backend_buffers) {
		int64_t number = node->numbers[buffer - node->buffers];

		node->repeats +=
			round64((double)(timestamp.time_ns - node->flipped_ns) * 60 / SECOND) - 1;
		node->skips += number - node->shown[at % SHOWN_HISTORY] - 1;
		node->shown[at % SHOWN_HISTORY] = number;
		node->flipped_ns = timestamp.time_ns;
	}
	if (frame) {
		node->last_latency_ns =
			timestamp.time_ns - frame->entry.timestamps.start.plan.origin_ns;
		if (frame->outcome.blocking_plane[0])
			copy_blocking_plane_name(node->last_blocking_plane,
			                         frame->outcome.blocking_plane);
	}
	scheduler_on_flip(&node->scheduler, timestamp, cluster.now_ns);
}

static int64_t get_client_event_time(const struct node *node)
{
	return node->is_stopped ? NEVER : node->due_ns;
}

static int64_t get_next_event_time(const struct node *node)
{
	const struct wakeup *wakeup = &node->scheduler.wakeup;

	return min64(
		min64(wakeup->time_ns, wakeup->on_doorbell ? node->doorbell_ns : NEVER),
		min64(simulated_crtc_get_event_time(&node->crtc), get_client_event_time(node)));
}

static void run_event(struct node *node)
{
	struct vblank_timestamp timestamp;

	if (get_client_event_time(node) <= cluster.now_ns) {
		run_client(node);
	} else if (simulated_crtc_read_flip(&node->crtc, &timestamp, cluster.now_ns)) {
		handle_flip(node, timestamp);
	} else if (node->scheduler.wakeup.time_ns <= cluster.now_ns) {
		scheduler_on_timer(&node->scheduler, cluster.now_ns);
	} else {
		node->doorbell_ns = NEVER;
		scheduler_on_doorbell(&node->scheduler, cluster.now_ns);
	}
}

int64_t cluster_get_frame(void)
{
	return get_true_frame(cluster.now_ns) - 1;
}

int64_t cluster_step(void)
{
	int64_t end_ns =
		epoch_get_frame_time(&true_epoch, cluster_get_frame() + 2) - TRUE_OFFSET_NS;

	while (cluster.now_ns < end_ns) {
		const struct packet *packet = packets_delivered != packets_sent
		                                      ? &packets[packets_delivered % MAX_PACKETS]
		                                      : NULL;
		int64_t earliest_ns = min64(packet ? packet->arrival_ns : NEVER, end_ns);
		struct node *earliest = NULL;

		for (struct node *node = cluster.nodes; node < cluster.nodes + NODES; node++) {
			if (get_next_event_time(node) < earliest_ns) {
				earliest_ns = get_next_event_time(node);
				earliest = node;
			}
		}
		cluster.now_ns = max64(cluster.now_ns, earliest_ns);
		if (earliest)
			run_event(earliest);
		else if (packet && packet->arrival_ns <= cluster.now_ns)
			deliver_packet(&packets[packets_delivered++ % MAX_PACKETS]);
	}
	for (int i = 0; i < NODES; i++)
		log_until(&cluster.nodes[i], cluster_get_frame());
	return cluster_get_frame();
}

int64_t get_shown_frame(int node, int64_t frame_number)
{
	return cluster.nodes[node].shown[frame_number % SHOWN_HISTORY];
}

static void init_output(struct node *node)
{
	const struct buffer blank = { SIDE, SIDE, FORMAT_XRGB8888, .format_plane_mask = ~0u,
		                      .can_scan_out = true };
	struct backend_settings display = { .mode = { SIDE, SIDE, .hertz = { 60, 1 } } };
	struct simulated_crtc_settings settings = DEFAULT_SIMULATED_CRTC_SETTINGS;
	struct backend_info info;

	settings.drift_ppm = node->drift_ppm;
	simulated_crtc_init(&node->crtc, &settings, &display, &info,
	                    cluster.now_ns - SECOND + node->phase_ns);
	for (int i = 0; i <= COMPOSITION_BUFFER_COUNT; i++)
		*(i ? &info.composition_buffers[i - 1] : &info.background) =
			memcpy(&node->backend_buffers[i], &blank, sizeof(blank));
	for (int i = 0; i < BUFFERS; i++)
		node->member.shared.buffers[i] = memcpy(&node->buffers[i], &blank, sizeof(blank));
	scheduler_init(&node->scheduler, &ops, node, &node->page, &node->trace_page);
	scheduler_attach(&node->scheduler, &info, &(struct latch_costs){ 0 },
	                 simulated_crtc_get_last_vblank(&node->crtc, cluster.now_ns),
	                 cluster.now_ns);
}

static void add_plane(struct node *node, struct plane *plane, struct status_page *status,
                      struct request_page *request, struct swap_group_output *group_output)
{
	plane->config.id = 1 + (plane == &node->link);
	plane->config.clock_only = plane == &node->link;
	plane->config.status = status;
	plane->config.request = request;
	plane->config.group_output = group_output;
	request->result_waiter_count = 1;
	snprintf(plane->config.name, sizeof(plane->config.name), "channel-%d",
	         (int)(node - cluster.nodes));
	plane_init(plane, plane->config.clock_only ? NULL : &node->storage, SECOND / 60,
	           DEFAULT_CAUTION);
	scheduler_add_plane(&node->scheduler, plane, cluster.now_ns);
}

void cluster_start(void)
{
	cluster.now_ns = 1000 * SECOND;
	for (int i = 0; i < NODES; i++) {
		struct node *node = &cluster.nodes[i];
		struct swap_group *group =
			&cluster.nodes[cluster.kind == NETWORK ? i : 0].own_group;
		struct swap_group_output *group_output =
			cluster.kind == LOOSE ? NULL : &group->outputs[i];

		group->deadline_ns = 200 * MILLISECOND;
		group->outputs[i].group = group;
		node->logged_to = cluster_get_frame();
		node->doorbell_ns = NEVER;
		init_output(node);
		add_plane(node, &node->member, &node->status, &node->request, group_output);
		if (cluster.kind == NETWORK)
			add_plane(node, &node->link, &node->link_status, &node->link_request,
			          group_output);
		plan_frame(node);
	}
}
