/* Checks the screen contents. The bridge's plane must be 64x48+16+8. */
#include "tests/support/suite.h"
#include "tests/wayland/client.h"

#define WIDTH 64
#define HEIGHT 48
#define LEFT 16
#define TOP 8

#define expect_pixel(x, y, color) ck_assert_uint_eq(get_pixel(LEFT + (x), TOP + (y)), color)

static struct client *client;

static struct image *create_opaque_image(bool dmabuf, int width, int height, uint32_t color)
{
	return dmabuf ? create_dmabuf_image(client, width, height, color)
	              : create_shm_image(client, width, height, WL_SHM_FORMAT_XRGB8888, color);
}

static struct image *start_client(bool dmabuf, int width, int height, uint32_t color)
{
	client = client_connect(NULL);

	struct image *image = create_opaque_image(dmabuf, width, height, color);
	attach_image(client->surface, image);
	return image;
}

static void present_and_capture(void)
{
	commit_until_presented(client, client->surface);
	capture_screen();
}

START_TEST(a_small_window_is_centered_on_black)
{
	start_client(_i, 16, 8, RED);
	present_and_capture();
	expect_pixel(24, 20, RED);
	expect_pixel(39, 27, RED);
	expect_pixel(23, 20, 0);
	expect_pixel(39, 28, 0);
}
END_TEST

START_TEST(a_large_window_stays_inside_the_plane)
{
	start_client(_i, 128, 128, RED);
	present_and_capture();
	expect_pixel(WIDTH - 1, HEIGHT - 1, RED);
	expect_pixel(WIDTH, 0, 0);
	expect_pixel(0, HEIGHT, 0);
}
END_TEST

/* Each composition buffer must be updated with the damage since its last use, and no more. */
START_TEST(only_damage_is_copied_and_none_is_lost)
{
	struct image *image = start_client(false, WIDTH, HEIGHT, BLUE);

	for (int x = 0; x < 12; x++) {
		/* By frame 6, every composition buffer in use has had its initial full copy. */
		if (x == 6)
			image_fill(image, 30, 30, 1, 1, RED);
		image_fill(image, x, 0, 1, 1, GREEN);
		wl_surface_attach(client->surface, image->buffer, 0, 0);
		wl_surface_damage_buffer(client->surface, x, 0, 1, 1);
		commit_until_presented(client, client->surface);
	}
	capture_screen();
	for (int x = 0; x < 12; x++)
		expect_pixel(x, 0, GREEN);
	expect_pixel(30, 30, BLUE);
}
END_TEST

/* Indexed by transform: the screen corners of the buffer's top left and top right pixels. */
static const struct {
	int first[2], second[2];
} corners[] = {
	{ { 0, 0 }, { 1, 0 } }, { { 1, 0 }, { 1, 1 } }, { { 1, 1 }, { 0, 1 } },
	{ { 0, 1 }, { 0, 0 } }, { { 1, 0 }, { 0, 0 } }, { { 0, 0 }, { 0, 1 } },
	{ { 0, 1 }, { 1, 1 } }, { { 1, 1 }, { 1, 0 } },
};

/* _i selects one of the 8 transforms with shm, then one of the 4 rotations with a dma-buf. */
START_TEST(buffer_transforms_are_inverted)
{
	int transform = _i % COUNT(corners);
	int width = transform & 1 ? HEIGHT : WIDTH, height = transform & 1 ? WIDTH : HEIGHT;
	struct image *image = start_client(_i >= COUNT(corners), width, height, BLUE);
	const int *first = corners[transform].first, *second = corners[transform].second;

	image_fill(image, 0, 0, 1, 1, RED);
	wl_surface_set_buffer_transform(client->surface, transform);
	commit_until_presented(client, client->surface);
	commit_until_presented(client, client->surface);
	image_fill(image, width - 1, 0, 1, 1, GREEN);
	wl_surface_attach(client->surface, image->buffer, 0, 0);
	wl_surface_damage_buffer(client->surface, width - 1, 0, 1, 1);
	present_and_capture();
	expect_pixel(first[0] * (WIDTH - 1), first[1] * (HEIGHT - 1), RED);
	expect_pixel(second[0] * (WIDTH - 1), second[1] * (HEIGHT - 1), GREEN);
}
END_TEST

START_TEST(a_viewport_crops_and_scales)
{
	struct image *image = start_client(_i, 32, 32, RED);
	struct wp_viewport *viewport =
		wp_viewporter_get_viewport(client->viewporter, client->surface);

	image_fill(image, 16, 16, 8, 16, GREEN);
	image_fill(image, 24, 16, 8, 16, BLUE);
	wl_surface_set_buffer_scale(client->surface, 2);
	wp_viewport_set_source(viewport, wl_fixed_from_int(8), wl_fixed_from_int(8),
	                       wl_fixed_from_int(8), wl_fixed_from_int(8));
	wp_viewport_set_destination(viewport, WIDTH, HEIGHT);
	present_and_capture();
	expect_pixel(4, 4, GREEN);
	expect_pixel(WIDTH - 1, HEIGHT - 1, BLUE);
}
END_TEST

/* Bit 0 of _i makes the bottom surface a dma-buf, and bit 1 the middle surface. */
START_TEST(subsurfaces_are_stacked_blended_and_removed)
{
	start_client(_i & 1, WIDTH, HEIGHT, BLUE);

	struct wl_surface *middle =
		add_subsurface(client, create_opaque_image(_i & 2, 16, 16, RED), 8, 8);
	add_subsurface(client, create_shm_image(client, 16, 16, WL_SHM_FORMAT_ARGB8888, 0x80008000),
	               16, 16);
	present_and_capture();
	expect_pixel(7, 8, BLUE);
	expect_pixel(8, 8, RED);
	expect_pixel(16, 16, 0x7f8000);
	expect_pixel(31, 31, 0x00807f);

	wl_surface_destroy(middle);
	present_and_capture();
	expect_pixel(8, 8, BLUE);
	expect_pixel(16, 16, 0x00807f);
}
END_TEST

START_TEST(a_destroyed_buffer_stays_on_its_surface)
{
	struct image *image = start_client(_i, WIDTH, HEIGHT, GREEN);
	struct wl_surface *occluder =
		add_subsurface(client, create_opaque_image(false, WIDTH, HEIGHT, RED), 0, 0);

	wl_surface_commit(client->surface);
	client_roundtrip(client);
	wl_buffer_destroy(image->buffer);
	wl_surface_destroy(occluder);
	present_and_capture();
	expect_pixel(5, 5, GREEN);
}
END_TEST

START_TEST(a_dmabuf_is_not_copied_and_is_held_while_on_screen)
{
	struct image *first = start_client(true, WIDTH, HEIGHT, RED);

	ck_assert(commit_until_presented(client, client->surface).flags &
	          WP_PRESENTATION_FEEDBACK_KIND_ZERO_COPY);
	image_fill(first, 0, 0, 1, 1, GREEN);
	capture_screen();
	expect_pixel(0, 0, GREEN);
	client_roundtrip(client);
	ck_assert(first->is_busy);

	struct image *second = create_opaque_image(true, WIDTH, HEIGHT, BLUE);
	attach_image(client->surface, second);
	commit_until_presented(client, client->surface);
	while (first->is_busy)
		client_dispatch(client);
	ck_assert(second->is_busy);
}
END_TEST

START_TEST(a_client_may_exceed_the_buffer_limit_of_a_plane)
{
	struct image *first = start_client(true, WIDTH, HEIGHT, GREEN);

	for (int i = 0; i < 80; i++)
		create_opaque_image(true, WIDTH, HEIGHT, RED);
	attach_image(client->surface, first);
	present_and_capture();
	expect_pixel(0, 0, GREEN);
}
END_TEST

START_TEST(each_commit_of_a_burst_gets_feedback_and_the_last_is_shown)
{
	static struct feedback feedbacks[200];
	struct image *red = start_client(_i, WIDTH, HEIGHT, RED);
	struct image *green = create_opaque_image(_i, WIDTH, HEIGHT, GREEN);
	uint64_t last_refresh = 0;

	for (int i = 0; i < COUNT(feedbacks); i++) {
		attach_image(client->surface, i % 2 ? green : red);
		commit_with_feedback(client, client->surface, &feedbacks[i]);
		client_roundtrip(client);
	}
	for (int i = 0; i < COUNT(feedbacks); i++) {
		wait_for_feedback(client, &feedbacks[i]);
		if (feedbacks[i].is_presented) {
			ck_assert_uint_gt(feedbacks[i].refresh, last_refresh);
			last_refresh = feedbacks[i].refresh;
		}
	}
	ck_assert(feedbacks[COUNT(feedbacks) - 1].is_presented);
	capture_screen();
	expect_pixel(0, 0, GREEN);
}
END_TEST

START_TEST(a_virtual_output_has_no_hardware_flags_and_no_input)
{
	start_client(false, WIDTH, HEIGHT, RED);
	ck_assert_uint_eq(commit_until_presented(client, client->surface).flags,
	                  WP_PRESENTATION_FEEDBACK_KIND_VSYNC);
	wait_for_event(client, "capabilities 0;");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_small_window_is_centered_on_black, 0, 2);
	tcase_add_loop_test(tests, a_large_window_stays_inside_the_plane, 0, 2);
	tcase_add_test(tests, only_damage_is_copied_and_none_is_lost);
	tcase_add_loop_test(tests, buffer_transforms_are_inverted, 0, COUNT(corners) + 4);
	tcase_add_loop_test(tests, a_viewport_crops_and_scales, 0, 2);
	tcase_add_loop_test(tests, subsurfaces_are_stacked_blended_and_removed, 0, 4);
	tcase_add_loop_test(tests, a_destroyed_buffer_stays_on_its_surface, 0, 2);
	tcase_add_test(tests, a_dmabuf_is_not_copied_and_is_held_while_on_screen);
	tcase_add_test(tests, a_client_may_exceed_the_buffer_limit_of_a_plane);
	tcase_add_loop_test(tests, each_commit_of_a_burst_gets_feedback_and_the_last_is_shown, 0,
	                    2);
	tcase_add_test(tests, a_virtual_output_has_no_hardware_flags_and_no_input);
}
