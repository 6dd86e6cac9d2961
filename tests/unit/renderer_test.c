/* The renderer, compared with the floating-point reference. */
#include "daemon/backend/interface.h"
#include "daemon/render/interface.h"
#include "protocol/wire/formats.h"
#include "tests/support/reference.h"
#include "tests/support/suite.h"

#include <drm_fourcc.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WIDTH 96
#define HEIGHT 80
#define FORMAT_COUNT 7
#define LAYER_COUNT 4

static const struct backend_output_impl backend_impl = { .attach = backend_attach_without_device,
	                                                 .detach = backend_detach_without_device };
static struct backend_output backend = { .impl = &backend_impl };
static struct mapped_buffer *buffers[32];
static int buffer_count;
static unsigned seed;

struct screen {
	struct backend_info info;
	struct renderer *renderer;
	int target_index;
};

/* screens[0] draws through a shadow image, and screens[1] draws directly. */
static struct screen screens[2];
static struct composition_job job;

static struct buffer *make_buffer(uint32_t width, uint32_t height, uint32_t format)
{
	struct mapped_buffer **mapped = &buffers[buffer_count++];
	struct error error;

	ck_assert_int_eq(
		backend_allocate_buffer(&backend,
	                                &(struct buffer_attributes){ width, height, format, false },
	                                false, mapped, &error),
		0);
	return &(*mapped)->buffer;
}

static struct buffer *make_noise_buffer(uint32_t width, uint32_t height, uint32_t format)
{
	struct buffer *buffer = make_buffer(width, height, format);

	fill_with_noise(buffer, buffer_count);
	return buffer;
}

static void set_up(void)
{
	ck_assert_int_eq(known_format_count, FORMAT_COUNT);
	for (struct screen *screen = screens; screen < screens + COUNT(screens); screen++) {
		screen->info = (struct backend_info){ .width = WIDTH, .height = HEIGHT };
		for (int i = 0; i < COMPOSITION_BUFFER_COUNT; i++)
			screen->info.composition_buffers[i] =
				make_buffer(WIDTH, HEIGHT, FORMAT_ARGB8888);
		screen->renderer = renderer_create(
			screen->info.composition_buffers, COMPOSITION_BUFFER_COUNT,
			screen == screens ? TARGET_MEMORY_UNCACHED : TARGET_MEMORY_CACHED);
	}
}

static void tear_down(void)
{
	for (int i = 0; i < COUNT(screens); i++)
		renderer_destroy(screens[i].renderer);
	while (buffer_count)
		backend_destroy_buffer(&backend, buffers[--buffer_count]);
}

static uint64_t draw_job(struct screen *screen)
{
	job.target = screen->info.composition_buffers[screen->target_index ^= 1];
	return renderer_draw_layers(screen->renderer, job.target, job.layers, job.layer_count);
}

static uint32_t get_pixel(const struct screen *screen, int x, int y)
{
	const struct buffer *target = screen->info.composition_buffers[screen->target_index];

	return ((uint32_t *)(void *)(target->pixels[0] + y * target->views[0].stride))[x];
}

static void expect_layers(const struct layer_state *layers, int count, int tolerance)
{
	job.layer_count = count;
	for (int i = 0; i < count; i++)
		job.layers[i] = (struct render_layer){ layers[i], i + 1, { .is_full = true } };
	draw_job(screens);
	for (int y = 0; y < HEIGHT; y++) {
		for (int x = 0; x < WIDTH; x++) {
			uint32_t expected = compute_reference_pixel(layers, count, x, y);

			if (get_pixel_distance(get_pixel(screens, x, y), expected) > tolerance)
				ck_abort_msg(
					"%d,%d is %08x, not %08x (%.4s, rotation %u, width %u)", x,
					y, get_pixel(screens, x, y), expected,
					(char *)&layers[count - 1].buffer->format,
					layers[count - 1].rotation,
					layers[count - 1].destination.width);
		}
	}
}

/* Formats with other than 8 bits a channel are rounded; libyuv's coefficients have 6 bits. */
static int get_rounding_tolerance(uint32_t format)
{
	if (format == FORMAT_NV12)
		return 3;
	return format == FORMAT_RGB565 || format == FORMAT_XRGB2101010;
}

/* An odd-sized crop, rotated, and scaled by thirds/3 so that no sample lies on a pixel edge. */
static struct layer_state make_cropped_layer(uint32_t format, uint32_t rotation, int thirds, int x,
                                             int y)
{
	struct layer_state layer = make_fullscreen_layer(make_noise_buffer(61, 47, format));

	layer.source = (struct fpx_rect){ 3, 5, 57, 39 };
	layer.rotation = rotation;
	layer.destination = (struct fpx_rect){ x, y, (rotation % 2 ? 39 : 57) * thirds / 3,
		                               (rotation % 2 ? 57 : 39) * thirds / 3 };
	return layer;
}

START_TEST(every_format_in_every_rotation)
{
	uint32_t format = known_formats[_i / 4].fourcc;
	const int corners[][2] = { { 7, 9 }, { -11, -6 }, { WIDTH - 20, HEIGHT - 13 } };

	for (int i = 0; i < COUNT(corners); i++) {
		struct layer_state layer =
			make_cropped_layer(format, _i % 4, 3, corners[i][0], corners[i][1]);

		expect_layers(&layer, 1, get_rounding_tolerance(format));
	}
}
END_TEST

START_TEST(both_filters_upscale_and_downscale)
{
	uint32_t format = known_formats[_i / 4].fourcc;
	const int thirds[] = { 1, 5, 9 };

	for (int i = 0; i < COUNT(thirds); i++) {
		struct layer_state layer =
			make_cropped_layer(format, _i % 4, thirds[i], 4 - 3 * i, 3 - 2 * i);

		layer.filter = FPX_FILTER_NEAREST;
		expect_layers(&layer, 1, get_rounding_tolerance(format));
		/* pixman's weights have 7 bits, on each axis. */
		layer.filter = FPX_FILTER_LINEAR;
		expect_layers(&layer, 1, get_rounding_tolerance(format) + 4);
	}
}
END_TEST

START_TEST(every_color_space)
{
	struct layer_state layer =
		make_fullscreen_layer(make_noise_buffer(WIDTH, HEIGHT, FORMAT_NV12));

	layer.color_space = _i;
	expect_layers(&layer, 1, get_rounding_tolerance(FORMAT_NV12));
}
END_TEST

START_TEST(alpha_blends_from_bottom_to_top)
{
	uint32_t format = known_formats[_i].fourcc;
	const uint32_t alphas[] = { 0, OPAQUE / 3, OPAQUE - 1, OPAQUE };
	struct layer_state layers[] = { make_cropped_layer(FORMAT_XRGB8888, 0, 3, 0, 0),
		                        make_cropped_layer(FORMAT_ARGB8888, 1, 3, 30, 10),
		                        make_cropped_layer(format, 2, 3, 20, 25) };

	for (int i = 0; i < COUNT(alphas); i++) {
		layers[2].alpha = alphas[i];
		expect_layers(layers, COUNT(layers), get_rounding_tolerance(format) + 2);
	}
	layers[2] = make_cropped_layer(format, 3, 5, 20, -9);
	layers[2].alpha = OPAQUE / 2;
	layers[2].filter = FPX_FILTER_NEAREST;
	expect_layers(layers, COUNT(layers), get_rounding_tolerance(format) + 2);
}
END_TEST

static int get_random_below(uint32_t limit)
{
	return (int)((uint32_t)(rand_r(&seed) >> 4) % limit);
}

/* The upper half of the stack forms a grid without overlap. The rest have random positions. */
START_TEST(the_maximum_layer_count_is_drawn)
{
	struct buffer *tiles[] = { make_noise_buffer(5, 5, FORMAT_XRGB8888),
		                   make_noise_buffer(5, 4, FORMAT_ARGB8888),
		                   make_noise_buffer(4, 5, FORMAT_XBGR8888) };
	struct layer_state layers[MAX_IMAGE_PLANES];

	for (int i = 0; i < COUNT(layers); i++) {
		bool is_in_grid = i >= COUNT(layers) / 2;

		layers[i] = make_fullscreen_layer(tiles[i % COUNT(tiles)]);
		layers[i].destination.x = is_in_grid ? i % 16 * 6 : get_random_below(WIDTH) - 2;
		layers[i].destination.y =
			is_in_grid ? i / 16 * 6 - 48 : get_random_below(HEIGHT) - 2;
	}
	expect_layers(layers, COUNT(layers), 2);
}
END_TEST

static struct fpx_rect make_random_rect(struct fpx_rect outer)
{
	int x = get_random_below(outer.width);
	int y = get_random_below(outer.height);

	return (struct fpx_rect){ outer.x + x, outer.y + y, 1 + get_random_below(outer.width - x),
		                  1 + get_random_below(outer.height - y) };
}

static void randomize_layout(struct layer_state *layer)
{
	*layer = make_fullscreen_layer(layer->buffer);
	layer->source = get_random_below(2) ? make_random_rect(layer->source) : layer->source;
	layer->rotation = get_random_below(4);
	layer->filter = get_random_below(2);
	layer->alpha = get_random_below(3) ? OPAQUE : get_random_below(OPAQUE);
	layer->color_space = get_random_below(FPX_COLOR_BT2020_FULL + 1);
	layer->destination = rect_rotate(layer->source, 0, 0, layer->rotation);
	if (get_random_below(2))
		layer->destination = (struct fpx_rect){ 0, 0, 1 + get_random_below(150),
			                                1 + get_random_below(150) };
	layer->destination.x = get_random_below(WIDTH) - 30;
	layer->destination.y = get_random_below(HEIGHT) - 30;
}

/* Fills a random box, and clips its damage to the source rectangle as the scheduler does. */
static void draw_random_box(struct render_layer *layer)
{
	const struct buffer *buffer = layer->state.buffer;
	struct fpx_rect box = make_random_rect(make_fullscreen_layer(layer->state.buffer).source);
	uint32_t bytes = format_find(buffer->format)->bytes_per_pixel;

	for (int64_t y = box.y; y < rect_get_bottom(box); y++) {
		memset(buffer->pixels[0] + y * buffer->views[0].stride + box.x * bytes,
		       get_random_below(256), box.width * bytes);
		if (buffer->view_count > 1)
			memset(buffer->pixels[1] + y / 2 * buffer->views[1].stride + box.x,
			       get_random_below(256), box.width);
	}
	/* One chroma sample covers 2x2 pixels. */
	if (buffer->view_count > 1)
		box = rect_from_edges(box.x & ~1, box.y & ~1, (rect_get_right(box) + 1) & ~1,
		                      (rect_get_bottom(box) + 1) & ~1);
	damage_add(&layer->damage, rect_intersect(box, layer->state.source));
}

static void apply_random_change(void)
{
	struct render_layer *layer = &job.layers[get_random_below(LAYER_COUNT)];
	struct render_layer *other = &job.layers[get_random_below(LAYER_COUNT)];
	struct render_layer swapped = *other;

	switch (get_random_below(8)) {
	case 0:
		randomize_layout(&layer->state);
		break;
	case 1:
		*other = *layer;
		*layer = swapped;
		break;
	case 2:
		job.layer_count = LAYER_COUNT - get_random_below(2);
		break;
	default:
		draw_random_box(layer);
	}
}

START_TEST(redrawing_damage_equals_a_full_redraw)
{
	uint64_t redrawn_pixel_count = 0;

	seed = _i;
	job.layer_count = LAYER_COUNT;
	for (int i = 0; i < LAYER_COUNT; i++) {
		job.layers[i].plane_id = i + 1;
		job.layers[i].state.buffer =
			make_noise_buffer(20 + get_random_below(60), 20 + get_random_below(60),
		                          known_formats[(_i + i) % FORMAT_COUNT].fourcc);
		randomize_layout(&job.layers[i].state);
	}
	for (int step = 0; step < 100; step++) {
		for (int changes = get_random_below(3); changes >= 0; changes--)
			apply_random_change();
		redrawn_pixel_count += draw_job(screens);

		int count = job.layer_count;
		job.layer_count = 0;
		draw_job(screens + 1);
		job.layer_count = count;
		draw_job(screens + 1);
		for (int index = 0; index < WIDTH * HEIGHT; index++)
			if (get_pixel(screens, index % WIDTH, index / WIDTH) !=
			    get_pixel(screens + 1, index % WIDTH, index / WIDTH))
				ck_abort_msg("step %d differs at %d,%d", step, index % WIDTH,
				             index / WIDTH);
		for (int i = 0; i < LAYER_COUNT; i++)
			job.layers[i].damage.count = 0;
	}
	ck_assert_uint_lt(redrawn_pixel_count, 100 * WIDTH * HEIGHT / 2);
}
END_TEST

START_TEST(only_damaged_pixels_are_redrawn)
{
	job.layer_count = 1;
	job.layers[0] = (struct render_layer){
		make_fullscreen_layer(make_noise_buffer(WIDTH, HEIGHT, FORMAT_XRGB8888)), 1, { 0 }
	};
	ck_assert_uint_eq(draw_job(screens), WIDTH * HEIGHT);
	ck_assert_uint_eq(draw_job(screens), 0);
	damage_add(&job.layers[0].damage, (struct fpx_rect){ 1, 2, 3, 4 });
	damage_add(&job.layers[0].damage, (struct fpx_rect){ 50, 60, 5, 6 });
	ck_assert_uint_eq(draw_job(screens), 3 * 4 + 5 * 6);
}
END_TEST

START_TEST(a_tiled_buffer_is_never_read)
{
	const uint64_t modifiers[] = { I915_FORMAT_MOD_X_TILED, DRM_FORMAT_MOD_INVALID };
	int fd = memfd_create("tiled", MFD_ALLOW_SEALING);
	struct fpx_dmabuf tiled = { .width = WIDTH,
		                    .height = HEIGHT,
		                    .format = FORMAT_XRGB8888,
		                    .modifier = modifiers[_i],
		                    .view_count = 1,
		                    .views[0] = { fd, 0, WIDTH * 4 } };
	struct mapped_buffer **mapped = &buffers[buffer_count++];
	struct error error;

	ck_assert_int_eq(ftruncate(fd, WIDTH * HEIGHT * 4), 0);
	ck_assert_int_eq(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	ck_assert_int_eq(backend_import_buffer(&backend, &tiled, false, mapped, &error), 0);
	close(fd);
	ck_assert_ptr_null((*mapped)->mappings[0].address);
	job.layer_count = 1;
	job.layers[0].state = make_fullscreen_layer(&(*mapped)->buffer);
	draw_job(screens);
	ck_assert_uint_eq(get_pixel(screens, WIDTH - 1, HEIGHT - 1), 0xff808080);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, every_format_in_every_rotation, 0, FORMAT_COUNT * 4);
	tcase_add_loop_test(tests, both_filters_upscale_and_downscale, 0, FORMAT_COUNT * 4);
	tcase_add_loop_test(tests, every_color_space, 0, FPX_COLOR_BT2020_FULL + 1);
	tcase_add_loop_test(tests, alpha_blends_from_bottom_to_top, 0, FORMAT_COUNT);
	tcase_add_loop_test(tests, redrawing_damage_equals_a_full_redraw, 0, 4 * FORMAT_COUNT);
	tcase_add_test(tests, the_maximum_layer_count_is_drawn);
	tcase_add_test(tests, only_damaged_pixels_are_redrawn);
	tcase_add_loop_test(tests, a_tiled_buffer_is_never_read, 0, 2);
}
