/* Every source of memory in every format. On vkms. */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/memory.h"
#include "tests/guest/programs/screen.h"
#include "tests/support/reference.h"

#include <drm_fourcc.h>
#include <string.h>

#define YUV_TOLERANCE 3

static const struct {
	uint32_t format;
	bool direct;
	int tolerance;
} formats[] = {
	{ DRM_FORMAT_XRGB8888, true, 0 },          { DRM_FORMAT_ARGB8888, true, 0 },
	{ DRM_FORMAT_XBGR8888, false, 0 },         { DRM_FORMAT_ABGR8888, false, 0 },
	{ DRM_FORMAT_XRGB2101010, false, 1 },      { DRM_FORMAT_RGB565, true, 1 },
	{ DRM_FORMAT_NV12, false, YUV_TOLERANCE },
};

static struct fpx_plane *create_small_plane(uint32_t flags)
{
	return create_plane(
		open_display(), "small",
		(struct fpx_plane_options){ .flags = flags, .rectangle = { 0, 0, 33, 21 } });
}

static void expect_shown(struct fpx_plane *plane, struct fpx_buffer *buffer, struct buffer *mapped,
                         int format_index, uint32_t placement)
{
	struct layer_state layer = make_fullscreen_layer(mapped);

	layer.filter = FPX_FILTER_NEAREST;
	layer.color_space = FPX_COLOR_BT601_FULL;
	fill_with_noise(mapped, format_index);
	ck_assert_uint_eq(
		present_and_wait((struct fpx_present_plane){ .plane = plane, .buffer = buffer })
			.placement,
		formats[format_index].direct ? placement : FPX_PLACEMENT_FORMAT);
	expect_pixels(capture_screen(), &layer, 1, formats[format_index].tolerance);
}

START_TEST(imported_memory_is_shown)
{
	struct fpx_plane *plane = create_small_plane(0);

	for (int format_index = 0; format_index < COUNT(formats); format_index++) {
		struct external_image image =
			create_external_image(_i, 33, 21, formats[format_index].format);

		image.dmabuf.color_space = FPX_COLOR_BT601_FULL;
		expect_shown(plane, import_buffer(plane, &image.dmabuf), &image.mapped,
		             format_index,
		             _i == SOURCE_MEMFD ? FPX_PLACEMENT_BUFFER : FPX_PLACEMENT_DIRECT);
	}
}
END_TEST

START_TEST(daemon_allocated_buffers_are_shown)
{
	struct fpx_plane *plane = create_small_plane(0);

	for (int format_index = 0; format_index < COUNT(formats); format_index++) {
		struct fpx_buffer *buffer = create_buffer(
			plane, (struct fpx_buffer_options){ .format = formats[format_index].format,
		                                            .color_space = FPX_COLOR_BT601_FULL });
		struct buffer mapped = get_buffer_mapping(buffer);

		expect_shown(plane, buffer, &mapped, format_index, FPX_PLACEMENT_DIRECT);
	}
}
END_TEST

START_TEST(a_direct_plane_is_not_copied)
{
	struct fpx_plane *plane = create_small_plane(0);
	struct external_image image =
		create_external_image(SOURCE_UDMABUF, 33, 21, DRM_FORMAT_XRGB8888);
	struct layer_state layer = make_fullscreen_layer(&image.mapped);
	uint64_t composited_pixels = get_output_counter(plane, "ComposedPixels");

	present_and_wait((struct fpx_present_plane){
		.plane = plane, .buffer = import_buffer(plane, &image.dmabuf) });
	fill_with_noise(&image.mapped, 1);
	expect_pixels(capture_screen(), &layer, 1, 0);
	ck_assert_uint_eq(get_output_counter(plane, "ComposedPixels"), composited_pixels);
}
END_TEST

START_TEST(the_format_list_marks_direct_scanout)
{
	struct fpx_format supported[32];

	ck_assert_int_eq(fpx_plane_get_formats(create_small_plane(0), supported, COUNT(supported)),
	                 COUNT(formats));
	for (int i = 0; i < COUNT(formats); i++) {
		ck_assert_uint_eq(supported[i].format, formats[i].format);
		ck_assert_uint_eq(supported[i].direct, formats[i].direct);
		ck_assert_uint_eq(supported[i].modifier, DRM_FORMAT_MOD_LINEAR);
	}
}
END_TEST

START_TEST(a_direct_only_plane_accepts_the_device_formats)
{
	struct fpx_plane *plane = create_small_plane(FPX_PLANE_DIRECT_ONLY);
	struct external_image image =
		create_external_image(SOURCE_HEAP, 66, 21, DRM_FORMAT_XRGB16161616);
	struct fpx_format supported[32];

	ck_assert_int_eq(fpx_plane_get_formats(plane, supported, COUNT(supported)), 5);
	ck_assert_uint_eq(supported[2].format, DRM_FORMAT_XRGB16161616);
	image.dmabuf.width = 33;
	image.dmabuf.modifier = _i ? DRM_FORMAT_MOD_INVALID : DRM_FORMAT_MOD_LINEAR;
	memset(image.mapped.pixels[0], 0x5a, 8);

	struct fpx_present_plane entry = { .plane = plane,
		                           .buffer = import_buffer(plane, &image.dmabuf) };
	ck_assert_uint_eq(present_and_wait(entry).placement, FPX_PLACEMENT_DIRECT);
	ck_assert_uint_eq(capture_screen().pixels[0], 0xff5a5a5a);

	entry.token = wait_for_origin(plane).token;
	entry.destination = (struct fpx_rect){ 0, 0, 60, 40 };
	present_plane(entry);
	ck_assert_uint_eq(wait_for_result(plane, entry.token).reason, FPX_REASON_REFUSED);
	ck_assert_uint_eq(wait_for_result(plane, entry.token).placement, FPX_PLACEMENT_SCALING);
	ck_assert_uint_eq(capture_screen().pixels[0], 0xff5a5a5a);
}
END_TEST

static void expect_import_error(struct fpx_plane *plane, struct fpx_dmabuf dmabuf,
                                const char *expected_text)
{
	struct fpx_buffer *buffer;

	ck_assert_int_eq(fpx_buffer_import(plane, &dmabuf, &buffer), -EINVAL);
	ck_assert_msg(strstr(fpx_last_error(), expected_text), "unexpected error message: %s",
	              fpx_last_error());
}

START_TEST(buffers_that_cannot_be_shown_are_rejected)
{
	struct fpx_plane *plane = create_small_plane(_i ? FPX_PLANE_DIRECT_ONLY : 0);
	struct fpx_dmabuf valid =
		create_external_image(SOURCE_HEAP, 33, 21, DRM_FORMAT_XRGB8888).dmabuf;
	struct fpx_dmabuf invalid = valid;

	invalid.modifier = I915_FORMAT_MOD_X_TILED;
	expect_import_error(plane, invalid, _i ? "cannot scan out" : "FPX_PLANE_DIRECT_ONLY");
	invalid = valid;
	invalid.height = 2000;
	expect_import_error(plane, invalid, "its file has only");
	present_and_wait((struct fpx_present_plane){ .plane = plane,
	                                             .buffer = import_buffer(plane, &valid) });
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, imported_memory_is_shown, SOURCE_VGEM, SOURCE_MEMFD + 1);
	tcase_add_test(tests, daemon_allocated_buffers_are_shown);
	tcase_add_test(tests, a_direct_plane_is_not_copied);
	tcase_add_test(tests, the_format_list_marks_direct_scanout);
	tcase_add_loop_test(tests, a_direct_only_plane_accepts_the_device_formats, 0, 2);
	tcase_add_loop_test(tests, buffers_that_cannot_be_shown_are_rejected, 0, 2);
}
