/* On a driver with no vblank and one plane, at 60 Hz. */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/memory.h"
#include "tests/guest/programs/screen.h"
#include "tests/support/reference.h"

#include <drm_fourcc.h>

#define WARM_UP_FRAME_COUNT 40
#define FRAME_COUNT 60

/* Presents all entries at the first plane's ORIGIN, and expects one frame per refresh. */
static void expect_full_rate(struct fpx_present_plane *entries, int count, uint32_t placement)
{
	if (!device_exports_dmabufs())
		placement = FPX_PLACEMENT_BUFFER;
	for (int i = 0; i < WARM_UP_FRAME_COUNT + FRAME_COUNT; i++) {
		entries[0].token = wait_for_origin(entries[0].plane).token;
		sleep_until(get_time_ns() + 2 * MILLISECOND);
		assert_success(fpx_present(entries, count, NULL));
	}

	struct fpx_frame_statistics last = wait_for_result(entries[0].plane, entries[0].token);
	for (int age = 0; age < FRAME_COUNT; age++) {
		struct fpx_frame_statistics result =
			wait_for_result(entries[0].plane, last.token - age);

		ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
		ck_assert_uint_eq(result.placement, placement);
		ck_assert_uint_eq(result.time_source, FPX_TIME_STAND_IN);
		ck_assert_uint_eq(result.flip_refresh, last.flip_refresh - age);
		ck_assert_double_eq_tol(last.flip_ns - result.flip_ns, age * 1e9 / 60, MILLISECOND);
	}
}

static struct fpx_present_plane create_noise_plane(struct fpx_display *display, const char *name,
                                                   struct fpx_rect rectangle, uint32_t format,
                                                   struct buffer *mapped)
{
	struct fpx_present_plane entry = { .size = sizeof(entry) };

	entry.plane =
		create_plane(display, name, (struct fpx_plane_options){ .rectangle = rectangle });
	entry.buffer = create_buffer(entry.plane, (struct fpx_buffer_options){ .format = format });
	*mapped = get_buffer_mapping(entry.buffer);
	fill_with_noise(mapped, format);
	return entry;
}

static struct layer_state make_layer(struct buffer *buffer, struct fpx_rect destination)
{
	struct layer_state layer = make_fullscreen_layer(buffer);

	layer.destination = destination;
	layer.filter = FPX_FILTER_NEAREST;
	return layer;
}

START_TEST(one_plane_is_direct_at_the_full_rate)
{
	struct buffer mapped;
	struct fpx_present_plane entry = create_noise_plane(
		open_display(), "whole", (struct fpx_rect){ 0 }, DRM_FORMAT_XRGB8888, &mapped);
	struct layer_state layer = make_layer(&mapped, get_plane_info(entry.plane).rectangle);
	const char *clock;

	sd_bus_message_read(get_output_property(entry.plane, "ClockSource", "s"), "s", &clock);
	ck_assert_str_eq(clock, "software");
	ck_assert_uint_eq(get_plane_info(entry.plane).time_source, FPX_TIME_STAND_IN);
	expect_full_rate(&entry, 1, FPX_PLACEMENT_DIRECT);
	expect_pixels(capture_screen(), &layer, 1, 0);
}
END_TEST

START_TEST(two_planes_are_composited_at_the_full_rate)
{
	const struct fpx_rect rectangles[] = { { 3, 2, 40, 40 }, { 25, 15, 50, 36 } };
	struct fpx_display *display = open_display();
	struct buffer mapped[2];
	struct fpx_present_plane entries[] = {
		create_noise_plane(display, "under", rectangles[0], DRM_FORMAT_XRGB8888,
		                   &mapped[0]),
		create_noise_plane(display, "over", rectangles[1], DRM_FORMAT_ARGB8888, &mapped[1]),
	};
	struct layer_state layers[] = { make_layer(&mapped[0], rectangles[0]),
		                        make_layer(&mapped[1], rectangles[1]) };

	expect_full_rate(entries, 2, FPX_PLACEMENT_OUT_OF_PLANES);
	expect_pixels(capture_screen(), layers, 2, 1);
}
END_TEST

START_TEST(a_vgem_buffer_is_shown_once_it_is_written)
{
	struct fpx_plane *plane =
		create_plane(open_display(), "vgem", (struct fpx_plane_options){ 0 });
	struct fpx_rect bounds = get_plane_info(plane).rectangle;
	struct external_image image = create_external_image(SOURCE_VGEM, bounds.width,
	                                                    bounds.height, DRM_FORMAT_XRGB8888);
	struct fpx_present_plane entry = { .plane = plane,
		                           .buffer = import_buffer(plane, &image.dmabuf) };
	struct layer_state layer = make_layer(&image.mapped, bounds);
	uint32_t write_fence = vgem_begin_writing(&image);

	entry.token = wait_for_origin(plane).token;
	present_plane(entry);
	sleep_until(get_time_ns() + 100 * MILLISECOND);
	fill_with_noise(&image.mapped, 1);

	int64_t written_ns = get_time_ns();
	vgem_end_writing(&image, write_fence);

	struct fpx_frame_statistics result = wait_for_result(plane, entry.token);
	ck_assert_uint_eq(result.result, FPX_FRAME_LATE);
	ck_assert_int_ge(result.fence_ns, written_ns);
	/* Neither driver imports another's memory. */
	ck_assert_uint_eq(result.placement, FPX_PLACEMENT_BUFFER);
	expect_pixels(capture_screen(), &layer, 1, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, one_plane_is_direct_at_the_full_rate);
	tcase_add_test(tests, two_planes_are_composited_at_the_full_rate);
	tcase_add_test(tests, a_vgem_buffer_is_shown_once_it_is_written);
}
