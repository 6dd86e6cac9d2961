/* The parts of protocol/raster that the daemon's renderer does not use. Images are one row. */
#include "protocol/raster/blend.h"
#include "tests/support/suite.h"

#define WIDTH 4
#define STALE 0xff123456
#define TRANSLUCENT 0x80400000

static uint32_t source_pixels[WIDTH] = { 0xff000001, 0xff000002, TRANSLUCENT, 0xff000004 };

static void expect_row(struct blend_layer layer, struct blend_source source,
                       const uint32_t expected[WIDTH])
{
	uint32_t pixels[WIDTH] = { STALE, STALE, STALE, STALE };
	pixman_image_t *target =
		pixman_image_create_bits(PIXMAN_a8r8g8b8, WIDTH, 1, pixels, sizeof(pixels));
	pixman_region32_t region;

	source.image = pixman_image_create_bits(PIXMAN_a8r8g8b8, WIDTH, 1, source_pixels,
	                                        sizeof(source_pixels));
	source.alpha = BLEND_ALPHA_OPAQUE;
	pixman_region32_init_rect(&region, 0, 0, WIDTH, 1);
	blend_begin(target, &region, &layer, 1);
	if (blend_layer_is_visible(&layer))
		blend_draw_layer(target, &layer, &source);
	blend_end(&layer, 1);
	for (int x = 0; x < WIDTH; x++)
		ck_assert_uint_eq(pixels[x], expected[x]);
	pixman_region32_fini(&region);
	pixman_image_unref(source.image);
	pixman_image_unref(target);
}

/* With _i = 1 the layer is copied; with 0 it is blended over cleared pixels. */
START_TEST(only_the_visible_part_is_drawn)
{
	expect_row((struct blend_layer){ { -1, 0, WIDTH, 1 }, { 1, 0, 2, 1 }, .is_opaque = _i },
	           (struct blend_source){ 0 }, (uint32_t[]){ 0, TRANSLUCENT, 0xff000004, 0 });
}
END_TEST

START_TEST(an_empty_visible_part_clears_the_region)
{
	expect_row((struct blend_layer){ { 0, 0, WIDTH, 1 }, .is_opaque = true },
	           (struct blend_source){ 0 }, (uint32_t[WIDTH]){ 0 });
}
END_TEST

START_TEST(a_flipped_transform_mirrors_the_source)
{
	const struct fpx_rect row = { 0, 0, WIDTH, 1 };
	const struct pixman_f_transform flip = { { { -1, 0, WIDTH }, { 0, 1, 0 }, { 0, 0, 1 } } };

	expect_row((struct blend_layer){ row, row, .is_opaque = true },
	           (struct blend_source){ .transform = &flip },
	           (uint32_t[]){ 0xff000004, TRANSLUCENT, 0xff000002, 0xff000001 });
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, only_the_visible_part_is_drawn, 0, 2);
	tcase_add_test(tests, an_empty_visible_part_clears_the_region);
	tcase_add_test(tests, a_flipped_transform_mirrors_the_source);
}
