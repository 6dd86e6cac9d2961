#include "tests/support/reference.h"

#include <drm_fourcc.h>
#include <math.h>
#include <stdlib.h>

enum {
	BLUE,
	GREEN,
	RED,
	ALPHA,
	CHANNEL_COUNT
};

struct color {
	double channels[CHANNEL_COUNT]; /* from 0 to 1 */
};

void fill_with_noise(const struct buffer *buffer, unsigned seed)
{
	bool has_alpha =
		buffer->format == DRM_FORMAT_ARGB8888 || buffer->format == DRM_FORMAT_ABGR8888;

	for (uint32_t view = 0; view < buffer->view_count; view++) {
		size_t rows = view ? (buffer->height + 1) / 2 : buffer->height;
		size_t size = rows * buffer->views[view].stride;
		uint8_t *bytes = buffer->pixels[view];

		for (size_t i = 0; i < size; i++)
			bytes[i] = rand_r(&seed) >> 8;
		for (size_t i = 0; has_alpha && i < size; i++)
			if (i % 4 != ALPHA)
				bytes[i] = bytes[i] * bytes[i - i % 4 + ALPHA] / 255;
	}
}

static double extract_channel(uint32_t word, int shift, int count)
{
	uint32_t max_value = (1u << count) - 1;

	return (double)(word >> shift & max_value) / max_value;
}

static double clamp_to_unit(double value)
{
	return fmin(fmax(value, 0), 1);
}

/* The equations of ITU-R BT.601, BT.709 and BT.2020. */
static struct color convert_yuv(int y, int u, int v, uint32_t color_space)
{
	static const double weights[][2] = { { 0.299, 0.114 },
		                             { 0.2126, 0.0722 },
		                             { 0.2627, 0.0593 } };
	uint32_t index = (color_space ? color_space : FPX_COLOR_BT709_LIMITED) - 1;
	double red_weight = weights[index / 2][0];
	double blue_weight = weights[index / 2][1];
	bool is_full_range = index % 2;
	double luma = is_full_range ? y / 255.0 : (y - 16) / 219.0;
	double blue = luma + 2 * (1 - blue_weight) * (u - 128) / (is_full_range ? 255 : 224);
	double red = luma + 2 * (1 - red_weight) * (v - 128) / (is_full_range ? 255 : 224);
	double green =
		(luma - red_weight * red - blue_weight * blue) / (1 - red_weight - blue_weight);

	return (struct color){ { clamp_to_unit(blue), clamp_to_unit(green), clamp_to_unit(red),
		                 1 } };
}

static struct color fetch_texel(const struct layer_state *layer, int64_t x, int64_t y)
{
	const struct buffer *buffer = layer->buffer;

	x = layer->source.x + clamp64(x, 0, layer->source.width - 1);
	y = layer->source.y + clamp64(y, 0, layer->source.height - 1);

	const void *row = buffer->pixels[0] + y * buffer->views[0].stride;
	if (buffer->format == DRM_FORMAT_NV12) {
		const uint8_t *chroma =
			buffer->pixels[1] + y / 2 * buffer->views[1].stride + x / 2 * 2;

		return convert_yuv(((const uint8_t *)row)[x], chroma[0], chroma[1],
		                   layer->color_space);
	}

	uint32_t word = buffer->format == DRM_FORMAT_RGB565 ? ((const uint16_t *)row)[x]
	                                                    : ((const uint32_t *)row)[x];
	bool has_alpha =
		buffer->format == DRM_FORMAT_ARGB8888 || buffer->format == DRM_FORMAT_ABGR8888;
	double alpha = has_alpha ? extract_channel(word, 24, 8) : 1;

	switch (buffer->format) {
	case DRM_FORMAT_RGB565:
		return (struct color){ { extract_channel(word, 0, 5), extract_channel(word, 5, 6),
			                 extract_channel(word, 11, 5), 1 } };
	case DRM_FORMAT_XRGB2101010:
		return (struct color){ { extract_channel(word, 0, 10),
			                 extract_channel(word, 10, 10),
			                 extract_channel(word, 20, 10), 1 } };
	case DRM_FORMAT_XBGR8888:
	case DRM_FORMAT_ABGR8888:
		return (struct color){ { extract_channel(word, 16, 8), extract_channel(word, 8, 8),
			                 extract_channel(word, 0, 8), alpha } };
	default:
		return (struct color){ { extract_channel(word, 0, 8), extract_channel(word, 8, 8),
			                 extract_channel(word, 16, 8), alpha } };
	}
}

static struct color add_weighted(struct color a, double weight_a, struct color b, double weight_b)
{
	for (int i = 0; i < CHANNEL_COUNT; i++)
		a.channels[i] = a.channels[i] * weight_a + b.channels[i] * weight_b;
	return a;
}

/* u and v range from 0 to 1 over the destination rectangle. */
static struct color sample_layer(const struct layer_state *layer, double u, double v)
{
	/* Inverts the rotation: each counter-clockwise step moves the top edge to the left. */
	for (uint32_t step = 0; step < layer->rotation; step++) {
		double previous_v = v;

		v = u;
		u = 1 - previous_v;
	}

	double x = u * layer->source.width;
	double y = v * layer->source.height;
	if (layer->filter == FPX_FILTER_NEAREST)
		return fetch_texel(layer, (int64_t)x, (int64_t)y);

	int64_t left = (int64_t)floor(x - 0.5);
	int64_t top = (int64_t)floor(y - 0.5);
	double x_fraction = x - 0.5 - (double)left;
	double y_fraction = y - 0.5 - (double)top;
	struct color rows[2];

	for (int i = 0; i < 2; i++)
		rows[i] = add_weighted(fetch_texel(layer, left, top + i), 1 - x_fraction,
		                       fetch_texel(layer, left + 1, top + i), x_fraction);
	return add_weighted(rows[0], 1 - y_fraction, rows[1], y_fraction);
}

uint32_t compute_reference_pixel(const struct layer_state *layers, int count, int x, int y)
{
	struct color destination = { { 0 } };
	uint32_t pixel = 0;

	for (const struct layer_state *layer = layers; layer < layers + count; layer++) {
		double u = (x + 0.5 - layer->destination.x) / layer->destination.width;
		double v = (y + 0.5 - layer->destination.y) / layer->destination.height;
		double opacity = (double)layer->alpha / OPAQUE;

		if (u < 0 || u > 1 || v < 0 || v > 1)
			continue;

		struct color source = sample_layer(layer, u, v);
		destination = add_weighted(source, opacity, destination,
		                           1 - source.channels[ALPHA] * opacity);
	}
	for (int i = 0; i < CHANNEL_COUNT; i++)
		pixel |= (uint32_t)lround(destination.channels[i] * 255) << 8 * i;
	return pixel;
}

int get_pixel_distance(uint32_t a, uint32_t b)
{
	int max_value = 0;

	for (int shift = 0; shift < 32; shift += 8)
		max_value = max64(max_value, abs((uint8_t)(a >> shift) - (uint8_t)(b >> shift)));
	return max_value;
}
