/* One scene shown by vkms's planes, by composition, and by both at once. The screen is 64x48. */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/memory.h"
#include "tests/guest/programs/screen.h"
#include "tests/support/reference.h"

#include <drm_fourcc.h>
#include <stdio.h>

#define MAX_LAYERS 12

struct layer_spec {
	uint32_t format;
	struct fpx_rect source; /* of a 70x50 buffer */
	int x, y;
	uint32_t rotation;
};

/* From bottom to top. */
static const struct layer_spec scenes[][4] = {
	{ { DRM_FORMAT_XRGB8888, { 3, 1, 64, 48 }, 0, 0, 0 },
	  { DRM_FORMAT_ARGB8888, { 0, 0, 40, 30 }, 5, 4, 0 },
	  { DRM_FORMAT_RGB565, { 7, 9, 21, 13 }, 30, 20, 0 },
	  { DRM_FORMAT_ARGB8888, { 33, 25, 37, 25 }, 22, 17, 0 } },
	{ { DRM_FORMAT_XRGB8888, { 1, 2, 40, 30 }, -9, -1, 0 },
	  { DRM_FORMAT_ARGB8888, { 5, 6, 40, 30 }, 41, -12, 0 },
	  { DRM_FORMAT_ARGB8888, { 0, 0, 70, 50 }, -1, 25, 0 },
	  { DRM_FORMAT_XRGB8888, { 9, 9, 30, 30 }, 50, 40, 0 } },
	{ { DRM_FORMAT_XRGB8888, { 1, 1, 48, 40 }, 2, 0, FPX_ROTATE_90 },
	  { DRM_FORMAT_ARGB8888, { 5, 6, 31, 22 }, 30, 3, FPX_ROTATE_180 },
	  { DRM_FORMAT_ARGB8888, { 11, 3, 25, 17 }, 35, 20, FPX_ROTATE_270 },
	  { DRM_FORMAT_RGB565, { 3, 4, 15, 9 }, 8, 30, FPX_ROTATE_90 } },
	{ { DRM_FORMAT_XRGB8888, { 1, 1, 48, 40 }, -7, -13, FPX_ROTATE_90 },
	  { DRM_FORMAT_ARGB8888, { 5, 6, 31, 22 }, 45, -5, FPX_ROTATE_180 },
	  { DRM_FORMAT_ARGB8888, { 11, 3, 35, 27 }, 44, 22, FPX_ROTATE_270 },
	  { DRM_FORMAT_ARGB8888, { 3, 4, 25, 19 }, -4, 30, FPX_ROTATE_90 } },
};

static struct {
	int count;
	struct external_image images[MAX_LAYERS];
	struct layer_state layers[MAX_LAYERS];
	uint32_t placements[MAX_LAYERS];
} shown;

static struct fpx_present_plane make_layer(struct fpx_display *display, int index,
                                           const struct layer_spec *spec, enum source source)
{
	struct external_image *image = &shown.images[index];
	struct layer_state *layer = &shown.layers[index];
	struct fpx_rect rotated = rect_rotate(spec->source, 0, 0, spec->rotation);
	char name[32];

	*image = create_external_image(source, 70, 50, spec->format);
	fill_with_noise(&image->mapped, index);
	*layer = (struct layer_state){ &image->mapped,
		                       spec->source,
		                       { spec->x, spec->y, rotated.width, rotated.height },
		                       spec->rotation,
		                       FPX_FILTER_NEAREST,
		                       .alpha = OPAQUE };
	snprintf(name, sizeof(name), "layer %d", index);

	struct fpx_plane *plane = create_plane(display, name, (struct fpx_plane_options){ 0 });
	return (struct fpx_present_plane){ .size = sizeof(struct fpx_present_plane),
		                           .flags = FPX_PRESENT_Z,
		                           .plane = plane,
		                           .buffer = import_buffer(plane, &image->dmabuf),
		                           .source = layer->source,
		                           .destination = layer->destination,
		                           .z = index,
		                           .rotation = layer->rotation };
}

/* The layers in `composited_mask` get memory that vkms cannot scan out. */
static struct capture show_scene(const struct layer_spec *specs, int count,
                                 unsigned composited_mask)
{
	struct fpx_display *display = open_display();
	struct fpx_present_plane entries[MAX_LAYERS];

	/* Creates the planes from top to bottom, to check that z overrides the creation order. */
	for (int i = shown.count = count; i--;)
		entries[i] = make_layer(display, i, &specs[i],
		                        composited_mask >> i & 1 ? SOURCE_MEMFD : SOURCE_UDMABUF);
	for (int i = 0; i < count; i++)
		entries[i].token = begin_timed_frame(entries[i].plane, 0, 0).token;
	assert_success(fpx_present(entries, count, NULL));
	for (int i = 0; i < count; i++) {
		struct fpx_frame_statistics result =
			wait_for_result(entries[i].plane, entries[i].token);

		ck_assert_uint_le(result.result, FPX_FRAME_LATE);
		ck_assert_uint_eq(result.flip_refresh,
		                  wait_for_result(entries[0].plane, entries[0].token).flip_refresh);
		shown.placements[i] = result.placement;
	}

	struct capture screen = capture_screen();
	fpx_display_close(display);
	return screen;
}

static int count_direct_layers(void)
{
	int direct = 0;

	for (int i = 0; i < shown.count; i++)
		direct += shown.placements[i] == FPX_PLACEMENT_DIRECT;
	return direct;
}

START_TEST(composited_and_direct_output_agree)
{
	const int layer_count = COUNT(scenes[0]);
	const unsigned composited_masks[] = { 0xf, 0x1, 0x2, 0x8, 0xa };
	struct capture direct = show_scene(scenes[_i], layer_count, 0);

	ck_assert_int_eq(count_direct_layers(), layer_count);
	expect_pixels(direct, shown.layers, layer_count, 1);
	for (int mask_index = 0; mask_index < COUNT(composited_masks); mask_index++) {
		struct capture mixed =
			show_scene(scenes[_i], layer_count, composited_masks[mask_index]);

		for (int i = 0; i < layer_count; i++)
			ck_assert_int_eq(shown.placements[i] == FPX_PLACEMENT_BUFFER,
			                 composited_masks[mask_index] >> i & 1);
		ck_assert_int_eq(count_direct_layers() > 0, composited_masks[mask_index] != 0xf);
		for (uint32_t index = 0; index < direct.width * direct.height; index++)
			if (get_pixel_distance(direct.pixels[index], mixed.pixels[index]) > 2)
				ck_abort_msg("compositing %#x makes pixel %u %08x, not %08x",
				             composited_masks[mask_index], index,
				             mixed.pixels[index], direct.pixels[index]);
	}
}
END_TEST

START_TEST(planes_beyond_the_hardware_keep_their_order)
{
	struct layer_spec specs[MAX_LAYERS];

	for (int i = 0; i < MAX_LAYERS; i++)
		specs[i] = (struct layer_spec){
			DRM_FORMAT_ARGB8888, { i, i, 20, 20 }, i * 4, i * 3, i % 4
		};
	expect_pixels(show_scene(specs, MAX_LAYERS, 0), shown.layers, MAX_LAYERS, 2);
	ck_assert_int_eq(count_direct_layers(), 7);
}
END_TEST

START_TEST(unsupported_layers_are_composited_with_a_reason)
{
	struct fpx_present_plane entry = make_layer(open_display(), 0, &scenes[0][1], SOURCE_HEAP);
	struct layer_state *layer = shown.layers;

	entry.transparency = 0.25F;
	layer->alpha = OPAQUE * 3 / 4;
	ck_assert_uint_eq(present_and_wait(entry).placement, FPX_PLACEMENT_ALPHA);
	expect_pixels(capture_screen(), layer, 1, 2);

	entry.transparency = 0;
	layer->alpha = OPAQUE;
	entry.filter = FPX_FILTER_NEAREST;
	entry.destination = layer->destination = (struct fpx_rect){ -3, -2, 80, 60 };
	ck_assert_uint_eq(present_and_wait(entry).placement, FPX_PLACEMENT_SCALING);
	expect_pixels(capture_screen(), layer, 1, 0);

	entry.buffer = NULL;
	ck_assert_uint_eq(present_and_wait(entry).placement, FPX_PLACEMENT_HIDDEN);
	expect_pixels(capture_screen(), layer, 0, 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, composited_and_direct_output_agree, 0, COUNT(scenes));
	tcase_add_test(tests, planes_beyond_the_hardware_keep_their_order);
	tcase_add_test(tests, unsupported_layers_are_composited_with_a_reason);
}
