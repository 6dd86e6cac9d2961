/* On a rotated output, checks corner markers in the scanout, a screenshot and TouchMatrix. */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/memory.h"
#include "tests/guest/programs/screen.h"

/* Clockwise from the top left. */
static const uint32_t markers[] = { 0xffff0000, 0xff00ff00, 0xff0000ff, 0xffffff00 };
static const int corners[][2] = { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 } };

static size_t get_corner_index(int corner, uint32_t width, uint32_t height, size_t row_pixels)
{
	return corners[corner][1] * (height - 1) * row_pixels + corners[corner][0] * (width - 1);
}

/* Each counter-clockwise step of `rotation` moves the next marker to the top left. */
static void draw_markers(const struct buffer *target, uint32_t rotation)
{
	for (int i = 0; i < 4; i++)
		((uint32_t *)(void *)target->pixels[0])[get_corner_index(
			i, target->width, target->height, target->views[0].stride / 4)] =
			markers[(i + rotation) % 4];
}

static void expect_markers(struct fpx_plane *plane)
{
	struct capture crtc = capture_screen();
	sd_bus_message *reply = get_output_property(plane, "TouchMatrix", "ad");
	struct screenshot screenshot;
	const double *matrix;
	size_t bytes;

	ck_assert_int_gt(sd_bus_message_read_array(reply, 'd', (const void **)&matrix, &bytes), 0);
	ck_assert_uint_eq(bytes, 6 * sizeof(*matrix));
	ck_assert_int_ge(take_screenshot(plane, &screenshot), 0);
	for (int i = 0; i < 4; i++) {
		int expected_corner = (i + get_plane_info(plane).output_rotation) % 4;
		const int *touch = corners[i];

		ck_assert_uint_eq(
			crtc.pixels[get_corner_index(i, crtc.width, crtc.height, crtc.width)],
			markers[expected_corner]);
		ck_assert_double_eq(matrix[0] * touch[0] + matrix[1] * touch[1] + matrix[2],
		                    corners[expected_corner][0]);
		ck_assert_double_eq(matrix[3] * touch[0] + matrix[4] * touch[1] + matrix[5],
		                    corners[expected_corner][1]);
		ck_assert_uint_eq(
			screenshot.pixels[get_corner_index(i, screenshot.width, screenshot.height,
		                                           screenshot.width)] |
				0xff000000,
			markers[i]);
	}
}

static void show_markers(bool prerotated, uint32_t placement)
{
	struct fpx_plane *plane =
		create_plane(open_display(), "markers", (struct fpx_plane_options){ 0 });
	struct fpx_plane_info info = get_plane_info(plane);
	bool is_transposed = prerotated && info.output_rotation % 2;
	struct fpx_buffer *buffer = create_buffer(
		plane, (struct fpx_buffer_options){
			       .width = is_transposed ? info.output_height : info.output_width,
			       .height = is_transposed ? info.output_width : info.output_height,
		       });
	struct buffer mapped = get_buffer_mapping(buffer);
	struct fpx_present_plane entry = { .plane = plane,
		                           .buffer = buffer,
		                           .flags = prerotated ? FPX_PRESENT_PREROTATED : 0 };

	ck_assert_uint_ne(info.output_rotation, FPX_ROTATE_0);
	ck_assert_int_eq(info.output_height > info.output_width, info.output_rotation % 2);
	draw_markers(&mapped, prerotated ? info.output_rotation : 0);
	ck_assert_uint_eq(present_and_wait(entry).placement,
	                  device_exports_dmabufs() ? placement : FPX_PLACEMENT_BUFFER);
	expect_markers(plane);
}

START_TEST(an_unrotated_buffer_is_rotated_by_the_device_or_the_renderer)
{
	show_markers(false, device_is_vkms() ? FPX_PLACEMENT_DIRECT : FPX_PLACEMENT_ROTATION);
}
END_TEST

START_TEST(a_prerotated_buffer_stays_direct)
{
	show_markers(true, FPX_PLACEMENT_DIRECT);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, an_unrotated_buffer_is_rotated_by_the_device_or_the_renderer);
	tcase_add_test(tests, a_prerotated_buffer_stays_direct);
}
