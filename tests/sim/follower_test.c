/* A follower while its leader comes and goes. */
#include "tests/sim/sim.h"

static struct fpx_plane *create_plane(const char *name, const struct fpx_plane_options *options,
                                      uint32_t fields)
{
	struct fpx_plane *plane;

	assert_success(fpx_plane_create(sim.connection, name, options, &plane));
	assert_success(fpx_set_field_rate(plane, fields));
	return plane;
}

static struct fpx_plane *start_image_plane(const char *name, uint32_t fields)
{
	struct fpx_plane *plane = create_plane(name, NULL, fields);
	struct fpx_buffer *buffer;

	for (int i = 0; i < 2; i++)
		assert_success(fpx_buffer_create(plane, NULL, &buffer));
	run_frames(plane, 3, MS);
	return plane;
}

static uint32_t get_fields(struct fpx_plane *plane)
{
	struct fpx_plane_info info = { .size = sizeof(info) };

	assert_success(fpx_plane_get_info(plane, &info));
	return info.fields;
}

START_TEST(follower_tracks_the_plane_that_has_the_name)
{
	struct fpx_plane_options options = { sizeof(options), FPX_PLANE_CLOCK_ONLY,
		                             .follow = "leader" };

	sim_start();

	struct fpx_plane *leader = start_image_plane("leader", 4);
	struct fpx_plane *follower = create_plane("follower", &options, 2);

	run_frame(leader, MS);
	ck_assert_uint_eq(get_fields(follower), 4);
	fpx_plane_destroy(leader);
	ck_assert_uint_eq(get_fields(follower), 2);
	start_image_plane("other", 5);
	ck_assert_uint_eq(get_fields(follower), 2);
	start_image_plane("leader", 3);
	ck_assert_uint_eq(get_fields(follower), 3);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_test(tests, follower_tracks_the_plane_that_has_the_name);
}
