/*
 * Needs counted time, and a 60 Hz virtual output that can tear and shows only the bridge's plane.
 * Each commit is made in the middle of a refresh, so its result is deterministic.
 */
#include "protocol/util/system_clock.h"
#include "tests/support/suite.h"
#include "tests/wayland/client.h"

#include <stdlib.h>

#define REFRESH_NS (SECOND / 60)
#define WARM_UP_FRAME_COUNT 10

static struct client *client;
static struct image *image;
static int64_t first_vblank_ns;

static void start_client(void)
{
	client = client_connect(NULL);
	image = create_shm_image(client, 64, 48, WL_SHM_FORMAT_XRGB8888, RED);
	for (int i = 0; i < WARM_UP_FRAME_COUNT; i++) {
		attach_image(client->surface, image);
		first_vblank_ns = commit_until_presented(client, client->surface).time_ns;
	}
}

/* Commits once at each of 20% to 60% of a refresh, and checks whether and when each frame flips. */
static void expect_tearing(bool expected)
{
	for (int percent = 20; percent <= 60; percent += 5) {
		int64_t refresh_index = (get_time_ns() - first_vblank_ns) / REFRESH_NS + 2;
		int64_t vblank_ns = first_vblank_ns + refresh_index * REFRESH_NS;
		int64_t commit_ns = vblank_ns + REFRESH_NS * percent / 100;
		struct feedback feedback;

		sleep_until(commit_ns);
		attach_image(client->surface, image);
		commit_with_feedback(client, client->surface, &feedback);
		wait_for_feedback(client, &feedback);
		ck_assert(feedback.is_presented);

		bool is_torn = !(feedback.flags & WP_PRESENTATION_FEEDBACK_KIND_VSYNC);
		ck_assert_msg(is_torn == expected,
		              "commit at %d%% of a refresh: is_torn is %d, expected %d", percent,
		              is_torn, expected);

		int64_t expected_flip_ns = expected ? commit_ns : vblank_ns + REFRESH_NS;
		ck_assert_int_lt(llabs(feedback.time_ns - expected_flip_ns), REFRESH_NS / 10);
	}
}

START_TEST(frames_tear_exactly_while_the_client_allows_it)
{
	start_client();

	struct wp_tearing_control_v1 *control =
		wp_tearing_control_manager_v1_get_tearing_control(client->tearing, client->surface);
	expect_tearing(false);
	wp_tearing_control_v1_set_presentation_hint(control,
	                                            WP_TEARING_CONTROL_V1_PRESENTATION_HINT_ASYNC);
	expect_tearing(true);
	wp_tearing_control_v1_set_presentation_hint(control,
	                                            WP_TEARING_CONTROL_V1_PRESENTATION_HINT_VSYNC);
	expect_tearing(false);
	wp_tearing_control_v1_set_presentation_hint(control,
	                                            WP_TEARING_CONTROL_V1_PRESENTATION_HINT_ASYNC);
	expect_tearing(true);
	wp_tearing_control_v1_destroy(control);
	expect_tearing(false);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, frames_tear_exactly_while_the_client_allows_it);
}
