/* After load-gamma, on vkms. The script runs it without --exact too, where it must fail. */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/crc.h"
#include "tests/guest/programs/memory.h"

#include <drm_fourcc.h>
#include <stdlib.h>
#include <string.h>

static struct fpx_plane *plane;
static struct fpx_present_plane entry;
static uint32_t ramp_crc;

static void show_ramp(void)
{
	plane = create_plane(open_display(), "ramp", (struct fpx_plane_options){ 0 });
	entry = (struct fpx_present_plane){
		.plane = plane, .buffer = create_buffer(plane, (struct fpx_buffer_options){ 0 })
	};

	uint32_t *pixels = fpx_buffer_pixels(entry.buffer);
	size_t count = fpx_buffer_width(entry.buffer) * fpx_buffer_height(entry.buffer);

	ck_assert_uint_eq(fpx_buffer_stride(entry.buffer), fpx_buffer_width(entry.buffer) * 4);
	for (size_t i = 0; i < count; i++)
		pixels[i] = (uint8_t)i << 16 | (uint8_t)(i * 3) << 8 | (uint8_t)~i;
	ramp_crc = compute_pixels_crc(pixels, count);
	crc_log_start();
	ck_assert_msg(wait_for_crc(present_and_wait(entry).crtc_sequence) == ramp_crc,
	              "the ramp was altered");
}

static void try_to_create_overlay(struct fpx_display *display, void *unused)
{
	struct fpx_plane *overlay;

	(void)unused;
	ck_assert_int_eq(fpx_plane_create(display, "overlay", NULL, &overlay), -EBUSY);
	ck_assert_ptr_nonnull(strstr(fpx_last_error(), "exact mode"));
}

START_TEST(a_second_plane_is_rejected)
{
	wait_for_client(start_client(try_to_create_overlay, NULL, 0));
	ck_assert_uint_eq(wait_for_crc(present_and_wait(entry).crtc_sequence), ramp_crc);
}
END_TEST

START_TEST(nothing_is_composited)
{
	struct external_image video = create_external_image(SOURCE_HEAP, 32, 32, DRM_FORMAT_NV12);
	struct fpx_buffer *buffer;

	ck_assert_int_eq(fpx_buffer_import(plane, &video.dmabuf, &buffer), -EINVAL);
	entry.token = wait_for_origin(plane).token;
	entry.transparency = 0.5F;
	present_plane(entry);
	ck_assert_uint_eq(wait_for_result(plane, entry.token).reason, FPX_REASON_REFUSED);
	ck_assert_uint_eq(get_output_counter(plane, "ComposedPixels"), 0);
}
END_TEST

START_TEST(uncontrolled_color_stages_are_reported)
{
	char **names;

	ck_assert_int_ge(
		sd_bus_message_read_strv(get_output_property(plane, "Uncontrolled", "as"), &names),
		0);
	ck_assert_pstr_eq(names[0], "dithering");
	for (char **name = names; *name; name++)
		ck_assert_ptr_null(strstr(*name, "gamma"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, show_ramp, NULL);
	tcase_add_test(tests, a_second_plane_is_rejected);
	tcase_add_test(tests, nothing_is_composited);
	tcase_add_test(tests, uncontrolled_color_stages_are_reported);
}
