/* Two outputs of a driver that may serialize their commits. */
#include "tests/cluster/cluster.h"
#include "tests/support/suite.h"

#define LATCH_LEAD_NS (500 * MICROSECOND)

static struct node *const first = &cluster.nodes[0], *const second = &cluster.nodes[1];

static int64_t get_steady_work(int node, int64_t frame_number)
{
	(void)node;
	(void)frame_number;
	return 4 * MILLISECOND;
}

static void start_cluster(bool coupled, int64_t phase_difference_ns, int32_t drift_ppm)
{
	static struct shared_commit_state shared_state;
	static _Atomic int64_t busy_until_ns;

	second->phase_ns = phase_difference_ns;
	second->drift_ppm = drift_ppm;
	cluster.nodes[2].is_stopped = true;
	cluster.kind = LOOSE;
	cluster.work_ns = get_steady_work;
	cluster_start();
	for (struct node *node = first; node <= second; node++) {
		node->scheduler.coupling =
			(struct coupling){ &shared_state, .index = (int)(node - first) };
		node->crtc.settings.device_busy_until_ns = coupled ? &busy_until_ns : NULL;
		node->crtc.settings.commit_ns =
			node->scheduler.timing.margins.costs.hardware_latch_lead_ns = LATCH_LEAD_NS;
	}
}

/* Runs `refreshes` refreshes, and returns the higher of the two outputs' repeated-frame counts. */
static int run_refreshes(int refreshes)
{
	int repeats[2] = { 0 };

	while (refreshes-- > 0) {
		int64_t at = cluster_step() - 1;

		for (int node = 0; node < 2; node++)
			repeats[node] += get_shown_frame(node, at) == get_shown_frame(node, at - 1);
	}
	return (int)max64(repeats[0], repeats[1]);
}

static bool is_coupling_detected(void)
{
	return coupling_is_detected(&first->scheduler.coupling, 1) &&
	       coupling_is_detected(&second->scheduler.coupling, 0);
}

static void expect_only_driver_misses(const struct node *node)
{
	for (int cause = FPX_MISS_NONE + 1; cause < MISS_CAUSE_COUNT; cause++)
		ck_assert_msg(!node->member.shared.counters.misses[cause] ==
		                      (cause != FPX_MISS_DRIVER),
		              "%d misses had the cause %d",
		              (int)node->member.shared.counters.misses[cause], cause);
}

/* At 100 ppm, a millisecond takes 600 refreshes. */
START_TEST(drifting_outputs_miss_only_while_their_deadlines_overlap)
{
	start_cluster(true, 3 * MILLISECOND, 100);
	run_refreshes(60);
	for (struct node *node = first; node <= second; node++)
		memset(node->member.shared.counters.misses, 0,
		       sizeof(node->member.shared.counters.misses));
	ck_assert_int_eq(run_refreshes(1300), 0);
	ck_assert(!is_coupling_detected());

	/* From 0.7 ms apart, through the 1 ms where only one can flip, to 0.7 ms beyond. */
	ck_assert_int_le(run_refreshes(880), 600 / 2 + 30);
	ck_assert(is_coupling_detected());
	for (struct node *node = first; node <= second; node++) {
		expect_only_driver_misses(node);
		ck_assert_int_lt(node->scheduler.timing.margins.latch.published_ns,
		                 2 * LATCH_LEAD_NS);
	}
	ck_assert_int_eq(run_refreshes(1800), 0);
}
END_TEST

START_TEST(the_output_that_is_due_first_commits_first)
{
	int repeats = 0;

	start_cluster(true, -400 * MICROSECOND, -300);
	run_refreshes(680);
	ck_assert(is_coupling_detected());
	for (int refresh = 0; refresh < 100; refresh++) {
		/* A thread that has been waking late would latch ahead of the other. */
		second->scheduler.timing.margins.lateness.value_ns = 6 * MILLISECOND;
		repeats += run_refreshes(1);
	}
	ck_assert_int_eq(repeats, 0);
}
END_TEST

/* Slower commits must increase the margin at any phase difference between the outputs. */
START_TEST(a_slow_driver_is_not_detected_as_coupled)
{
	start_cluster(false, _i / 2 * 200 * MICROSECOND, 0);
	run_refreshes(120);
	second->crtc.settings.commit_ns = 5 * MILLISECOND;
	run_refreshes(1);
	if (_i % 2)
		first->crtc.settings.commit_ns = 5 * MILLISECOND;
	run_refreshes(240);
	ck_assert_int_le(run_refreshes(600), 6);
	ck_assert(!is_coupling_detected());
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, drifting_outputs_miss_only_while_their_deadlines_overlap);
	tcase_add_test(tests, the_output_that_is_due_first_commits_first);
	tcase_add_loop_test(tests, a_slow_driver_is_not_detected_as_coupled, 0, 24);
}
