/* Swap groups and the shared epoch, checked against what the CRTCs scanned out. */
#include "tests/cluster/cluster.h"
#include "tests/support/suite.h"

#include <stdlib.h>

static int64_t slow_frame;
static int64_t slow_ns = 25 * MILLISECOND;

static int64_t get_work_with_one_slow_frame(int node, int64_t frame_number)
{
	return node == 1 && frame_number == slow_frame ? slow_ns : 4 * MILLISECOND;
}

/* Rarely enough that the pacer does not simply start every frame earlier. */
static int64_t get_random_work(int node, int64_t frame_number)
{
	(void)node;
	(void)frame_number;
	return (int64_t)((drand48() < 0.004 ? 90 * drand48() : 3 + drand48()) * MILLISECOND);
}

static void run_refreshes(int64_t frames)
{
	while (frames-- > 0)
		cluster_step();
}

static void start_cluster(int kind, int64_t (*work_ns)(int, int64_t))
{
	srand48(7);
	cluster.kind = kind;
	cluster.work_ns = work_ns;
	cluster_start();
	run_refreshes(300);
}

static bool do_nodes_agree(int64_t at)
{
	return get_shown_frame(0, at) == get_shown_frame(1, at) &&
	       get_shown_frame(0, at) == get_shown_frame(2, at);
}

static const struct {
	int kind;
	int64_t phase_ns, transit_ns;
} topologies[] = { { ONE_MACHINE, 0, 0 },
	           { NETWORK, 0, 0 },
	           { ONE_MACHINE, 3 * MILLISECOND, 0 },
	           { NETWORK, 7 * MILLISECOND, 0 },
	           /* The last node votes more than a refresh before its latch. */
	           { NETWORK, 8 * MILLISECOND, 3 * MILLISECOND } };

static void start_topology(int topology, int64_t (*work_ns)(int, int64_t))
{
	cluster.nodes[0].phase_ns = -topologies[topology].phase_ns;
	cluster.nodes[2].phase_ns = topologies[topology].phase_ns;
	cluster.transit_ns = topologies[topology].transit_ns;
	start_cluster(topologies[topology].kind, work_ns);
}

START_TEST(a_strict_group_waits_for_and_reports_its_slowest_member)
{
	start_topology(_i, get_work_with_one_slow_frame);
	slow_frame = cluster_get_frame() + 10;
	run_refreshes(30);
	for (int64_t at = slow_frame - 100; at <= cluster_get_frame(); at++)
		ck_assert(do_nodes_agree(at));
	ck_assert_int_eq(get_shown_frame(0, slow_frame), slow_frame - 1);
	ck_assert_int_eq(get_shown_frame(0, slow_frame + 1), slow_frame - 1);
	ck_assert_int_eq(get_shown_frame(0, slow_frame + 2), slow_frame);
	ck_assert_int_eq(get_shown_frame(0, slow_frame + 8), slow_frame + 8);
	ck_assert_str_eq(cluster.nodes[0].last_blocking_plane, "channel-1");
	ck_assert_uint_gt(cluster.nodes[2].member.shared.counters.misses[FPX_MISS_GROUP], 0);
}
END_TEST

START_TEST(in_a_loose_group_only_the_late_member_repeats)
{
	start_cluster(LOOSE, get_work_with_one_slow_frame);
	slow_frame = cluster_get_frame() + 10;
	run_refreshes(30);
	ck_assert_int_eq(get_shown_frame(1, slow_frame + 1), slow_frame - 1);
	ck_assert(do_nodes_agree(slow_frame + 5));
	for (int64_t at = slow_frame - 100; at <= cluster_get_frame(); at++)
		ck_assert(get_shown_frame(0, at) == at && get_shown_frame(2, at) == at);
}
END_TEST

START_TEST(a_group_adds_only_transit_time_and_phase_difference)
{
	start_topology(_i, get_work_with_one_slow_frame);
	ck_assert_int_lt(cluster.nodes[0].last_latency_ns,
	                 4500 * MICROSECOND + topologies[_i].transit_ns * 9 / 8);
	ck_assert_int_lt(cluster.nodes[2].last_latency_ns,
	                 4500 * MICROSECOND +
	                         (2 * topologies[_i].phase_ns + topologies[_i].transit_ns) * 9 / 8);
}
END_TEST

START_TEST(members_that_run_late_at_random_never_differ)
{
	const char *length = getenv("CLUSTER_FRAMES");
	int64_t frames = length ? strtol(length, NULL, 10) : 15000;
	int64_t new_frame_count = 0;

	/* A lead of over a refresh keeps one more in the queue. */
	cluster.has_fourth_buffer = topologies[_i].transit_ns;
	start_topology(_i, get_random_work);
	for (int64_t i = 0; i < frames; i++) {
		int64_t at = cluster_step();

		if (!do_nodes_agree(at))
			ck_abort_msg("the nodes show different frames after %lld frames",
			             (long long)i);
		new_frame_count += get_shown_frame(0, at) != get_shown_frame(0, at - 1);
	}
	ck_assert_int_gt(new_frame_count, frames * 8 / 10);
	ck_assert_int_lt(new_frame_count, frames);
	for (int node = 0; node < NODES; node++)
		ck_assert_int_eq(cluster.nodes[node].incorrect_vote_count, 0);
}
END_TEST

START_TEST(members_that_show_every_frame_do_so_together)
{
	for (int node = 0; node < (_i % 2 ? 1 : NODES); node++)
		cluster.nodes[node].phase = FPX_PHASE_FREE_RUN;
	start_topology(_i / 2, get_random_work);

	uint64_t flagged = cluster.nodes[0].member.shared.counters.split_frames;

	for (int i = 0; i < 2000; i++) {
		int64_t at = cluster_step();

		ck_assert(do_nodes_agree(at) && at - get_shown_frame(0, at) < 32);
	}
	ck_assert_uint_eq(cluster.nodes[0].member.shared.counters.split_frames, flagged);
}
END_TEST

START_TEST(votes_report_every_flip_while_the_lead_crosses_a_refresh)
{
	start_topology(COUNT(topologies) - 2, get_work_with_one_slow_frame);
	for (int i = 0; i < 1000; i++) {
		cluster.transit_ns = i % 50 < 25 ? 6 * MILLISECOND : 0;
		ck_assert(do_nodes_agree(cluster_step()));
	}
	ck_assert_int_eq(cluster.nodes[2].incorrect_vote_count, 0);
}
END_TEST

START_TEST(one_lost_vote_of_the_earliest_node_does_not_change_the_lead)
{
	start_topology(COUNT(topologies) - 1, get_work_with_one_slow_frame);

	const struct swap_group_output *group_output = cluster.nodes[2].member.config.group_output;
	int64_t lead_ns = group_output->vote_lead.published_ns;

	ck_assert_int_gt(lead_ns, SECOND / 60);
	for (int i = 0; i < 30; i++) {
		cluster.nodes[0].drops_sent_votes = i % 5 == 0;
		cluster_step();
		ck_assert_int_eq(group_output->vote_lead.published_ns, lead_ns);
	}
}
END_TEST

START_TEST(a_stopped_member_is_excluded_at_the_deadline_and_rejoins)
{
	start_topology(_i, get_work_with_one_slow_frame);

	int64_t stopped = cluster_get_frame() + 2;
	cluster.nodes[1].is_stopped = true;
	run_refreshes(100);
	ck_assert_int_lt(get_shown_frame(0, stopped + 8), stopped + 2);
	ck_assert_int_gt(get_shown_frame(0, stopped + 15), stopped + 2);
	ck_assert_int_eq(get_shown_frame(0, cluster_get_frame()), cluster_get_frame());
	ck_assert_uint_ge(cluster.nodes[1].member.shared.counters.group_holds, 10);

	cluster.nodes[1].is_stopped = false;
	run_refreshes(30);
	for (int i = 0; i < 100; i++)
		ck_assert(do_nodes_agree(cluster_step()));
	ck_assert_int_eq(get_shown_frame(1, cluster_get_frame()), cluster_get_frame());
}
END_TEST

START_TEST(lost_votes_and_a_partition_never_stop_a_group)
{
	int64_t repeat_count = 0;
	int64_t splits = 0;

	start_cluster(NETWORK, get_random_work);
	cluster.loss = 0.05;
	for (int i = 0; i < 15000; i++) {
		int64_t at = cluster_step();

		cluster.nodes[2].is_partitioned = i >= 10000 && i < 12000;
		splits += !do_nodes_agree(at) && i < 10000;
		repeat_count =
			get_shown_frame(0, at) == get_shown_frame(0, at - 1) ? repeat_count + 1 : 0;
		ck_assert_int_le(repeat_count, 26);
	}
	ck_assert_int_lt(splits, 200);

	cluster.loss = 0;
	run_refreshes(60);
	for (int i = 0; i < 2000; i++)
		ck_assert(do_nodes_agree(cluster_step()));
}
END_TEST

START_TEST(drifting_displays_stay_within_a_frame_and_count_their_slips)
{
	/* The long form is twelve hours of real crystals. */
	const bool is_long = getenv("CLUSTER_FRAMES");
	const int frames = is_long ? 12 * 3600 * 60 : 20000;
	const int slips = is_long ? 130 : 10;

	cluster.nodes[0].drift_ppm = is_long ? 50 : 500;
	cluster.nodes[2].drift_ppm = -cluster.nodes[0].drift_ppm;
	start_cluster(_i ? NETWORK : LOOSE, get_work_with_one_slow_frame);
	for (int node = 0; node < NODES; node++)
		cluster.nodes[node].repeats = cluster.nodes[node].skips = 0;
	for (int i = 0; i < frames; i++) {
		int64_t at = cluster_step();

		for (int node = 0; node < NODES; node++)
			if (llabs(get_shown_frame(node, at) - at) > 1 + _i)
				ck_abort_msg("node %d is %d frames from the epoch", node,
				             (int)(get_shown_frame(node, at) - at));
	}
	ck_assert_uint_eq(cluster.nodes[0].scheduler.epoch.slip_count, slips);
	ck_assert_uint_eq(cluster.nodes[1].scheduler.epoch.slip_count, 0);
	ck_assert_uint_eq(cluster.nodes[2].scheduler.epoch.slip_count, slips);
	/* In a strict group, each slip also delays every member by one refresh. */
	int delay_count = _i ? 2 * slips : 0;
	ck_assert_int_eq(cluster.nodes[0].repeats, slips + delay_count);
	ck_assert_int_eq(cluster.nodes[0].skips, delay_count);
	ck_assert_int_eq(cluster.nodes[1].repeats + cluster.nodes[1].skips, 2 * delay_count);
	ck_assert_int_eq(cluster.nodes[2].skips - cluster.nodes[2].repeats, slips);
}
END_TEST

/* Twelve hours at 50 parts in a million, with jitter at every boundary. */
START_TEST(a_crystal_slips_once_in_333_seconds)
{
	struct refresh_clock clock = { .period_ns = SECOND / 60.0 / (_i ? 1 + 50e-6 : 1 - 50e-6) };
	struct epoch epoch = { 0 };

	epoch_start(&epoch, 60);
	for (; clock.refresh < 12 * 3600 * 60; clock.refresh += 10) {
		clock.vblank_ns = round64((double)clock.refresh * clock.period_ns +
		                          drand48() * 100 * MICROSECOND);
		epoch_update(&epoch, &clock, 1800000000 * SECOND);
		if (llabs(epoch.state.phase_ns) > 9400 * MICROSECOND)
			ck_abort_msg("the phase is %lld", (long long)epoch.state.phase_ns);
	}
	ck_assert(epoch.slip_count == 129 || epoch.slip_count == 130);
	ck_assert_uint_eq(epoch.step_count, 0);
}
END_TEST

START_TEST(modes_of_one_nominal_rate_have_equal_frame_numbers)
{
	struct epoch a = { 0 };
	struct epoch b = { 0 };

	epoch_start(&a, 25175000.0 / (800 * 525));
	epoch_start(&b, 148352000.0 / (2200 * 1125));
	ck_assert(a.state.numerator == 60000 && b.state.numerator == 60000 &&
	          b.state.denominator == 1001);
	ck_assert_int_eq(epoch_get_frame_time(&a.state, 60000LL * 1800000),
	                 1001 * SECOND * 1800000);
}
END_TEST

static const int64_t steps_ns[] = { 3600 * SECOND, -3600 * SECOND, -100 * MILLISECOND,
	                            37 * SECOND };

START_TEST(a_clock_step_stalls_no_node)
{
	start_cluster(NETWORK, get_work_with_one_slow_frame);
	for (int node = 0; node < NODES; node++) {
		cluster.nodes[node].clock_error_ns = steps_ns[_i];
		run_refreshes(60);
		for (int any = 0; any < NODES; any++)
			ck_assert_int_ne(get_shown_frame(any, cluster_get_frame()),
			                 get_shown_frame(any, cluster_get_frame() - 1));
	}

	int64_t at = cluster_step();
	ck_assert(do_nodes_agree(at));
	ck_assert_int_eq(get_shown_frame(0, at), at + steps_ns[_i] * 60 / SECOND);
	ck_assert(cluster.nodes[0].scheduler.epoch.step_count == 1 &&
	          !cluster.nodes[0].scheduler.epoch.slip_count);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_strict_group_waits_for_and_reports_its_slowest_member, 0,
	                    COUNT(topologies));
	tcase_add_test(tests, in_a_loose_group_only_the_late_member_repeats);
	tcase_add_loop_test(tests, a_group_adds_only_transit_time_and_phase_difference, 0,
	                    COUNT(topologies));
	tcase_add_loop_test(tests, members_that_run_late_at_random_never_differ, 0,
	                    COUNT(topologies));
	tcase_add_loop_test(tests, a_stopped_member_is_excluded_at_the_deadline_and_rejoins, 0,
	                    COUNT(topologies));
	tcase_add_loop_test(tests, members_that_show_every_frame_do_so_together, 0,
	                    2 * COUNT(topologies));
	tcase_add_test(tests, votes_report_every_flip_while_the_lead_crosses_a_refresh);
	tcase_add_test(tests, one_lost_vote_of_the_earliest_node_does_not_change_the_lead);
	tcase_add_test(tests, lost_votes_and_a_partition_never_stop_a_group);
	tcase_add_loop_test(tests, drifting_displays_stay_within_a_frame_and_count_their_slips, 0,
	                    2);
	tcase_add_loop_test(tests, a_crystal_slips_once_in_333_seconds, 0, 2);
	tcase_add_test(tests, modes_of_one_nominal_rate_have_equal_frame_numbers);
	tcase_add_loop_test(tests, a_clock_step_stalls_no_node, 0, COUNT(steps_ns));
}
