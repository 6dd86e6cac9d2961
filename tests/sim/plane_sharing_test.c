/* One user's planes must leave KMS planes and input to the planes of others. */
#include "tests/sim/sim.h"

#define KMS_PLANE_COUNT 4
#define FIRST_UID 1000
#define SECOND_UID 1001

/* Column 0 is the whole output, which the primary KMS plane needs. */
static struct fpx_plane *create_plane(uint32_t uid, int column, uint32_t flags)
{
	struct fpx_plane_options options = { sizeof(options), .flags = flags };

	if (column)
		options.rectangle = (struct fpx_rect){ column * 32, 0, 32, 32 };

	struct fpx_plane *plane = make_plane(&options, 2);

	sim_core_plane(plane)->config.owner_uid = uid;
	return plane;
}

static bool show_frame(struct fpx_plane *plane, float transparency)
{
	struct fpx_present_plane part = draw_frame(plane, wait_for_origin(plane).token);

	part.transparency = transparency;
	present_frame(part);
	return wait_for_result(plane, part.token).flip_ns;
}

static void take_every_kms_plane(struct fpx_plane *planes[KMS_PLANE_COUNT])
{
	sim.crtc.settings.plane_count = KMS_PLANE_COUNT;
	for (int i = 0; i < KMS_PLANE_COUNT; i++) {
		planes[i] = create_plane(FIRST_UID, i, FPX_PLANE_DIRECT_ONLY);
		ck_assert(show_frame(planes[i], 0));
	}
	ck_assert(!show_frame(create_plane(FIRST_UID, 8, FPX_PLANE_DIRECT_ONLY), 0));
}

START_TEST(second_user_displaces_the_newest_plane_of_the_first)
{
	struct fpx_plane *planes[KMS_PLANE_COUNT];

	take_every_kms_plane(planes);

	struct fpx_plane *newcomer = create_plane(SECOND_UID, 9, _i ? FPX_PLANE_DIRECT_ONLY : 0);

	ck_assert(show_frame(newcomer, 0));
	for (int i = 0; i < KMS_PLANE_COUNT; i++)
		ck_assert_int_eq(show_frame(planes[i], 0), i < KMS_PLANE_COUNT - 1);
	ck_assert(show_frame(newcomer, 0));

	fpx_plane_destroy(newcomer);
	sim_sleep(100 * MS);
	ck_assert(show_frame(planes[KMS_PLANE_COUNT - 1], 0));
}
END_TEST

START_TEST(second_user_gets_no_more_than_half)
{
	struct fpx_plane *planes[KMS_PLANE_COUNT];

	take_every_kms_plane(planes);
	for (int i = 0; i < KMS_PLANE_COUNT; i++)
		ck_assert_int_eq(
			show_frame(create_plane(SECOND_UID, 9 + i, FPX_PLANE_DIRECT_ONLY), 0),
			i < KMS_PLANE_COUNT / 2);
	for (int i = 0; i < KMS_PLANE_COUNT; i++)
		ck_assert_int_eq(show_frame(planes[i], 0), i < KMS_PLANE_COUNT / 2);
}
END_TEST

START_TEST(composited_planes_of_a_second_user_need_one_kms_plane)
{
	struct fpx_plane *planes[KMS_PLANE_COUNT];

	take_every_kms_plane(planes);
	for (int i = 0; i < 6; i++)
		ck_assert(show_frame(create_plane(SECOND_UID, 9 + i, 0), 0));
	for (int i = 0; i < KMS_PLANE_COUNT - 1; i++)
		ck_assert(show_frame(planes[i], 0));
}
END_TEST

START_TEST(reserved_plane_is_shown_when_every_kms_plane_is_taken)
{
	struct fpx_plane *planes[KMS_PLANE_COUNT];

	take_every_kms_plane(planes);
	sim_reserve_next_plane();
	ck_assert(show_frame(create_plane(SECOND_UID, 9, _i ? FPX_PLANE_DIRECT_ONLY : 0), 0));
}
END_TEST

START_TEST(fully_transparent_plane_takes_no_input)
{
	struct fpx_plane *kiosk = create_plane(FIRST_UID, 0, FPX_PLANE_KEYBOARD);
	struct fpx_plane *overlay = create_plane(SECOND_UID, 0, FPX_PLANE_KEYBOARD);
	static const float transparencies[] = { 1, 0.5F, 1, 0 };

	show_frame(kiosk, 0);
	for (int i = 0; i < COUNT(transparencies); i++) {
		bool is_invisible = transparencies[i] == 1;

		ck_assert(show_frame(overlay, transparencies[i]));
		ck_assert_int_eq(fpx_plane_has_keyboard(kiosk), is_invisible);
		ck_assert_int_eq(fpx_plane_is_topmost_at(kiosk, 5, 5), is_invisible);
		ck_assert_int_eq(fpx_plane_has_keyboard(overlay), !is_invisible);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, second_user_displaces_the_newest_plane_of_the_first, 0, 2);
	tcase_add_test(tests, second_user_gets_no_more_than_half);
	tcase_add_test(tests, composited_planes_of_a_second_user_need_one_kms_plane);
	tcase_add_loop_test(tests, reserved_plane_is_shown_when_every_kms_plane_is_taken, 0, 2);
	tcase_add_test(tests, fully_transparent_plane_takes_no_input);
}
