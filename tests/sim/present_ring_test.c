/* Validation of ring entries that the library itself never writes. */
#include "tests/sim/sim.h"

/* The loop index is a bit of required_features. */
START_TEST(an_entry_that_requires_an_unknown_feature_is_invalid)
{
	uint64_t feature = UINT64_C(1) << _i;
	bool is_known = feature & PROTOCOL_FEATURES;
	struct fpx_plane *plane = make_plane(NULL, 2);
	struct request_page *request = sim_core_plane(plane)->config.request;
	uint64_t previous = run_frame(plane, MS).token;
	uint64_t token = run_frame(plane, MS).token;

	/* The daemon does not run until this thread sleeps. */
	get_ring_entry(request, request->ring_head - 1)->required_features = feature;
	ck_assert_uint_eq(wait_for_result(plane, token).reason,
	                  is_known ? FPX_REASON_NONE : FPX_REASON_INVALID);
	ck_assert_uint_eq(wait_for_result(plane, previous).result, FPX_FRAME_SHOWN);
	ck_assert_uint_eq(sim_get_mark(plane, NEVER), is_known ? token : previous);

	/* With two buffers, this frame needs the release of the invalid frame's buffer. */
	token = run_frame(plane, MS).token;
	ck_assert_uint_eq(wait_for_result(plane, token).result, FPX_FRAME_SHOWN);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, an_entry_that_requires_an_unknown_feature_is_invalid, 0, 64);
}
