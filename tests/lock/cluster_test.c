/*
 * Membership and the audit, in simulated time: three nodes, each with a minimal model of a daemon.
 */
#include "client-lib/api/vote_conversion.h"
#include "tests/support/suite.h"
#include "tools/common/json.h"
#include "tools/framepace-lock/audit.h"
#include "tools/framepace-lock/membership.h"
#include "tools/framepace-lock/votes.h"

#include <stdlib.h>

#define NODES 3
#define FIRST_FRAME INT64_C(100000000000)
#define VOTE_LEAD_NS (2 * MILLISECOND)
#define NEEDED_BY_NS (-MILLISECOND)

enum {
	A,
	B,
	C
};

struct node {
	struct options options;
	struct cluster cluster;
	int64_t clock_error_ns, phase_ns;
	int64_t released, shown, shown_at;
	struct fpx_group_vote vote_total;
	struct message_buffer buffer;
};

/* The faults of one frame, as bit masks of nodes. */
struct faults {
	unsigned lacking, not_receiving, not_sending, receiving_late, missing_commit, not_voting,
		not_latching;
	unsigned partitioned; /* these cannot reach each other */
};

static const struct epoch_state rate = { .numerator = 60000, .denominator = 1000 };
static struct node nodes[NODES];
static int64_t frame, delay_ns;

static struct clock_sample sample_clocks_at(const struct node *node, int64_t offset_ns)
{
	int64_t time_ns = epoch_get_frame_time(&rate, frame) + offset_ns;

	return (struct clock_sample){ time_ns, time_ns + node->clock_error_ns };
}

static void start_node(int index, const char *name, uint64_t id)
{
	struct node *node = &nodes[index];

	cluster_finish(&node->cluster);
	*node = (struct node){ .options = { .group = "dome",
		                            .copies = 3,
		                            .timeout_ns = 250 * MILLISECOND,
		                            .max_transit_ns = 3 * MILLISECOND } };
	snprintf(node->options.node, sizeof(node->options.node), "%s", name);
	cluster_init(&node->cluster, &node->options, id, rate, sample_clocks_at(node, 0));
	cluster_add_channel(&node->cluster, id, name, "out");
}

static void cast_vote(struct node *node, bool is_not_ready, bool is_voting)
{
	struct clock_sample now = sample_clocks_at(node, -VOTE_LEAD_NS);
	int64_t number = cluster_get_frame(&node->cluster, now.tai_ns) + 1;

	node->vote_total = (struct fpx_group_vote){
		.members = 1,
		.lacking = is_not_ready,
		.frame_number = number,
		.ready = !is_not_ready,
		.needed_by_ns = node->phase_ns + NEEDED_BY_NS,
		.released = node->released,
		.shown = node->shown,
		.shown_at = node->shown_at,
	};
	if (is_voting)
		votes_cast(&node->cluster, node->cluster.channels[0], &node->vote_total);
	votes_write(&node->cluster, node->cluster.channels[0], "view", now, &node->buffer);
}

static void merge_public_vote(struct fpx_group_vote *sum, const struct fpx_group_vote *vote)
{
	struct vote wire_sum = vote_from_public(sum);
	struct vote wire_vote = vote_from_public(vote);

	vote_merge(&wire_sum, &wire_vote);
	*sum = vote_to_public(&wire_sum);
}

static void deliver_message(const struct node *from, struct node *to, bool is_late)
{
	struct fpx_group_vote votes[wire_HISTORY];
	int count = votes_read(&to->cluster, &from->buffer.message,
	                       sample_clocks_at(to, is_late ? -1 : delay_ns - VOTE_LEAD_NS), votes);

	for (int i = 0; i < count && !is_late; i++)
		if (votes[i].frame_number == to->vote_total.frame_number)
			merge_public_vote(&to->vote_total, &votes[i]);
}

static void run_frame(struct faults faults)
{
	frame++;
	for (int i = 0; i < NODES; i++)
		cast_vote(&nodes[i], faults.lacking >> i & 1, !(faults.not_voting >> i & 1));
	for (int from = 0; from < NODES; from++)
		for (int to = 0; to < NODES; to++)
			if (from != to && !(faults.not_sending >> from & 1) &&
			    !(faults.not_receiving >> to & 1) &&
			    !(faults.partitioned >> from & faults.partitioned >> to & 1))
				deliver_message(&nodes[from], &nodes[to],
				                faults.receiving_late >> to & 1);
	for (int i = 0; i < NODES; i++) {
		struct node *node = &nodes[i];

		if (faults.not_latching >> i & 1)
			node->vote_total.ready = 0;
		if (node->vote_total.ready)
			node->released = node->vote_total.frame_number;
		if (node->vote_total.ready && !(faults.missing_commit >> i & 1))
			node->shown = node->shown_at = node->released;
		membership_tick(&node->cluster, sample_clocks_at(node, 0));
		audit_tick(&node->cluster, sample_clocks_at(node, 0));
	}
}

static void run_without_faults(int frames)
{
	while (frames--)
		run_frame((struct faults){ 0 });
}

/* Counts a node's events of a kind, and stores the last. */
static int find_events(int index, const char *kind, const json_t **last)
{
	const json_t *events = nodes[index].cluster.events;
	int count = 0;

	for (size_t i = 0; i < json_array_size(events); i++) {
		if (strcmp(json_get_string(json_array_get(events, i), "event"), kind) != 0)
			continue;
		*last = json_array_get(events, i);
		count++;
	}
	return count;
}

static const json_t *get_only_event(int index, const char *kind)
{
	const json_t *event = NULL;

	ck_assert_int_eq(find_events(index, kind, &event), 1);
	return event;
}

static void form_group(void)
{
	frame = FIRST_FRAME;
	delay_ns = 100 * MICROSECOND;
	start_node(A, "a", 1);
	start_node(B, "b", 2);
	start_node(C, "c", 3);
	run_without_faults(150);
	for (int i = 0; i < NODES; i++) {
		const json_t *event;

		ck_assert_int_eq(find_events(i, "joined", &event), NODES);
		json_array_clear(nodes[i].cluster.events);
	}
}

static void end_group(void)
{
	for (int i = 0; i < NODES; i++) {
		cluster_finish(&nodes[i].cluster);
		nodes[i] = (struct node){ 0 };
	}
}

START_TEST(blocked_frames_and_lost_ready_votes_cause_no_split)
{
	for (int i = 0; i < 1000; i++)
		run_frame((struct faults){ .lacking = i % 7 ? 0 : 1 << i % NODES,
		                           .not_receiving = i % 7 == 3 ? 1 << B : 0 });
	run_without_faults(60);
	for (int i = 0; i < NODES; i++)
		ck_assert_int_eq(json_array_size(nodes[i].cluster.events), 0);
	ck_assert_int_eq(nodes[B].cluster.lost_votes, 2 * 143);
}
END_TEST

static const struct {
	struct faults faults;
	int slip;
	const char *cause;
} splits[] = {
	{ { .lacking = 1 << A, .not_receiving = 1 << B }, 0, "lost-vote" },
	{ { .lacking = 1 << A, .receiving_late = 1 << B }, 0, "late-vote" },
	{ { .missing_commit = 1 << B }, 0, "missed-commit" },
	{ { .not_latching = 1 << B }, 0, "missed-commit" },
	{ { .not_latching = 1 << B, .not_voting = 1 << B }, 0, "stall" },
	{ { .missing_commit = 1 << B, .not_voting = 1 << B }, 1, "clock-slip" },
};

START_TEST(every_node_reports_the_same_frame_node_and_cause)
{
	int64_t split_frame = frame + 1;

	nodes[B].phase_ns += splits[_i].slip * SECOND / 60;
	run_frame(splits[_i].faults);
	run_without_faults(60);
	for (int i = 0; i < NODES; i++) {
		const json_t *event = NULL;

		ck_assert_int_ge(find_events(i, "split", &event), 1);
		ck_assert_int_eq(nodes[i].cluster.split_frames, 1);
		ck_assert_int_eq(nodes[i].cluster.uncertain_frames, 0);
		ck_assert_str_eq(json_get_string(event, "cause"), splits[_i].cause);
		ck_assert_str_eq(json_get_string(event, "node"), "b");
		ck_assert_int_eq(json_get_number(event, "first"), split_frame);
		ck_assert_int_eq(json_get_number(event, "last"), split_frame);
		ck_assert(json_get_boolean(event, "certain"));
	}
}
END_TEST

START_TEST(unreachable_node_is_dropped_at_one_frame_and_rejoins)
{
	int64_t last_received = frame;

	for (int i = 0; i < 40; i++) {
		run_frame((struct faults){
			.not_sending = 1 << C, .not_receiving = 1 << C, .lacking = 1 << C });
		ck_assert_int_eq(nodes[A].shown, frame);
	}
	run_without_faults(60);
	for (int i = A; i <= B; i++) {
		const struct cluster *cluster = &nodes[i].cluster;

		/* Its last vote did not report the flip of that frame. */
		ck_assert_int_eq(cluster->split_frames + cluster->uncertain_frames, 41);
		ck_assert_int_eq(json_get_number(get_only_event(i, "dropped"), "frame"),
		                 last_received + 14);
		ck_assert_str_eq(json_get_string(get_only_event(i, "returned"), "node"), "c");
	}
}
END_TEST

/* The frames for which C is partitioned from both, and the further frames from B alone. */
static const int partitions[][2] = { { 40, 0 }, { 40, 5 }, { 40, 9 }, { 900, 60 } };

START_TEST(node_rejoins_at_the_same_frame_everywhere)
{
	int64_t first_blocked[NODES] = { 0 };

	for (int i = 0; i < partitions[_i / 2][0]; i++)
		run_frame((struct faults){ .not_sending = 1 << C, .not_receiving = 1 << C });
	for (int i = 0; i < 150; i++) {
		run_frame((struct faults){
			.lacking = 1 << (_i % 2 ? B : C),
			.partitioned = i < partitions[_i / 2][1] ? 1 << B | 1 << C : 0 });
		for (int node = 0; node < NODES; node++)
			if (!first_blocked[node] && nodes[node].shown != frame)
				first_blocked[node] = frame;
	}

	int64_t agreed = (int64_t)json_get_number(get_only_event(A, "returned"), "frame");
	const json_t *event = NULL;

	ck_assert_int_eq(json_get_number(get_only_event(B, "returned"), "frame"), agreed);
	ck_assert_int_eq(find_events(C, "returned", &event), 2);
	ck_assert_int_eq(json_get_number(event, "frame"), agreed);
	ck_assert_int_eq(first_blocked[_i % 2 ? C : A], agreed);
	ck_assert_int_eq(first_blocked[_i % 2 ? C : B], agreed);
	find_events(A, "split", &event);
	ck_assert_str_eq(json_get_string(event, "cause"), "partition");
}
END_TEST

START_TEST(a_flip_whose_vote_was_never_sent_is_no_certain_split)
{
	for (int i = 0; i < 200; i++)
		run_frame((struct faults){ .not_voting = i % 10 ? 0 : 1 << B });
	run_without_faults(60);
	ck_assert_int_eq(nodes[A].cluster.split_frames, 0);
	ck_assert_int_eq(nodes[A].cluster.uncertain_frames, 20);
}
END_TEST

START_TEST(new_node_blocks_the_group_from_its_join_frame)
{
	int64_t first_blocked = 0;

	start_node(C, "c", 4);
	for (int i = 0; i < 150 && !first_blocked; i++) {
		run_frame((struct faults){ .lacking = 1 << C });
		ck_assert_int_eq(nodes[A].shown, nodes[B].shown);
		first_blocked = nodes[A].shown == frame ? 0 : frame;
	}
	run_without_faults(1);
	for (int i = A; i <= B; i++)
		ck_assert_int_eq(json_get_number(get_only_event(i, "joined"), "frame"),
		                 first_blocked);
}
END_TEST

START_TEST(frames_since_a_missed_join_announcement_are_reported)
{
	const json_t *split = NULL;

	start_node(C, "d", 4);
	for (int i = 0; i < 400; i++)
		run_frame((struct faults){ .not_sending = 1 << C });
	json_array_clear(nodes[A].cluster.events);
	run_without_faults(1);
	find_events(A, "split", &split);
	ck_assert_str_eq(json_get_string(split, "node"), "d");
	ck_assert_str_eq(json_get_string(split, "cause"), "partition");
	ck_assert_int_eq(json_get_number(split, "first"), nodes[C].cluster.join_frame);
}
END_TEST

START_TEST(duplicate_name_is_rejected_regardless_of_id)
{
	start_node(C, "b", 0);
	run_frame((struct faults){ .lacking = 1 << C });
	ck_assert(nodes[C].cluster.is_rejected);
	ck_assert(!nodes[B].cluster.is_rejected);
	ck_assert_int_eq(nodes[A].shown, frame);
	ck_assert_str_eq(json_get_string(get_only_event(A, "refused"), "reason"), "duplicate-name");
}
END_TEST

START_TEST(wrong_tai_offset_is_reported_and_blocks_no_node)
{
	const json_t *split = NULL;

	nodes[C].clock_error_ns = 37 * SECOND;
	for (int i = 0; i < 300; i++)
		run_frame((struct faults){ .lacking = 1 << C });
	ck_assert_int_eq(nodes[A].shown, frame);
	ck_assert_int_le(
		llabs((int64_t)json_get_number(get_only_event(A, "clocks-disagree"), "ahead_us") -
	              37000000),
		1000);
	get_only_event(C, "jumped");
	find_events(A, "split", &split);
	ck_assert_str_eq(json_get_string(split, "cause"), "clocks-disagree");
	ck_assert_str_eq(json_get_string(split, "node"), "c");

	nodes[C].clock_error_ns = 0;
	nodes[C].shown = nodes[C].shown_at = nodes[C].released = 0;
	run_without_faults(200);
	get_only_event(A, "clocks-agree");
	run_frame((struct faults){ .lacking = 1 << C });
	ck_assert_int_eq(nodes[A].shown, frame - 1);
}
END_TEST

START_TEST(transit_time_rises_immediately_and_decays_slowly)
{
	ck_assert_int_lt(nodes[A].vote_total.transit_ns, 200 * MICROSECOND);
	delay_ns = 900 * MICROSECOND;
	run_without_faults(1);
	ck_assert_int_ge(nodes[A].vote_total.transit_ns, delay_ns);
	delay_ns = 100 * MICROSECOND;
	run_without_faults(60);
	ck_assert_int_gt(nodes[A].vote_total.transit_ns, 500 * MICROSECOND);
	run_without_faults(600);
	ck_assert_int_lt(nodes[A].vote_total.transit_ns, 200 * MICROSECOND);
}
END_TEST

START_TEST(losing_the_earliest_vote_keeps_the_vote_timing)
{
	nodes[C].phase_ns = -500 * MICROSECOND;
	run_without_faults(1);
	run_frame((struct faults){ .not_sending = 1 << C });
	ck_assert_int_eq(nodes[A].vote_total.needed_by_ns, nodes[C].phase_ns + NEEDED_BY_NS);
}
END_TEST

START_TEST(numbers_out_of_range_give_no_vote)
{
	static const int64_t numbers[] = { INT64_MIN, -1, 0, INT64_MAX / 4, INT64_MAX };
	struct fpx_group_vote votes[wire_HISTORY];
	struct message_buffer *buffer = &nodes[B].buffer;
	wire_vote *last = &buffer->votes[wire_HISTORY - 1];
	int64_t *fields[] = { &buffer->message.sent_ns, &last->frame,   &last->needed_by_ns,
		              &last->transit_ns,        &last->members, &last->lacking };

	frame++;
	for (int i = 0; i < COUNT(fields) * COUNT(numbers); i++) {
		int field = i % COUNT(fields);
		int64_t number = numbers[i / COUNT(fields)];

		if (field > 1 && (number == 0 || number == -1))
			continue;
		cast_vote(&nodes[B], true, true);
		*fields[field] = number;
		ck_assert_int_eq(votes_read(&nodes[A].cluster, &buffer->message,
		                            sample_clocks_at(&nodes[A], -VOTE_LEAD_NS), votes),
		                 0);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, form_group, end_group);
	tcase_add_test(tests, blocked_frames_and_lost_ready_votes_cause_no_split);
	tcase_add_loop_test(tests, every_node_reports_the_same_frame_node_and_cause, 0,
	                    COUNT(splits));
	tcase_add_test(tests, unreachable_node_is_dropped_at_one_frame_and_rejoins);
	tcase_add_loop_test(tests, node_rejoins_at_the_same_frame_everywhere, 0,
	                    2 * COUNT(partitions));
	tcase_add_test(tests, a_flip_whose_vote_was_never_sent_is_no_certain_split);
	tcase_add_test(tests, new_node_blocks_the_group_from_its_join_frame);
	tcase_add_test(tests, frames_since_a_missed_join_announcement_are_reported);
	tcase_add_test(tests, duplicate_name_is_rejected_regardless_of_id);
	tcase_add_test(tests, wrong_tai_offset_is_reported_and_blocks_no_node);
	tcase_add_test(tests, transit_time_rises_immediately_and_decays_slowly);
	tcase_add_test(tests, losing_the_earliest_vote_keeps_the_vote_timing);
	tcase_add_test(tests, numbers_out_of_range_give_no_vote);
}
