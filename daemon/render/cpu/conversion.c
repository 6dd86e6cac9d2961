#include "daemon/render/cpu/conversion.h"

#include "protocol/wire/formats.h"

#include <libyuv/convert_argb.h>
#include <libyuv/rotate_argb.h>
#include <libyuv/row.h>

/* libyuv rotates column by column, so each call gets only as many rows as fit in the L1 cache. */
#define ROTATION_BAND_HEIGHT 128

typedef int convert_function(const uint8_t *source, int source_stride, uint8_t *destination,
                             int destination_stride, int width, int height);

static convert_function *get_rgb_converter(uint32_t format)
{
	switch (format) {
	case FORMAT_XBGR8888:
	case FORMAT_ABGR8888:
		return ABGRToARGB;
	case FORMAT_XRGB2101010:
		return AR30ToARGB;
	case FORMAT_RGB565:
		return RGB565ToARGB;
	default:
		return ARGBCopy;
	}
}

/* pixman has a fast path for scaling with a mask only if the source has an alpha channel. */
static bool needs_alpha_added(const struct layer_state *layer)
{
	const struct format *format = format_find(layer->buffer->format);

	return !format->has_alpha && !format_is_yuv(format) && layer->alpha != OPAQUE &&
	       layer_is_scaled(layer);
}

bool layer_needs_conversion(const struct layer_state *layer)
{
	uint32_t format = layer->buffer->format;

	return (format != FORMAT_XRGB8888 && format != FORMAT_ARGB8888) || needs_alpha_added(layer);
}

bool layer_has_alpha_after_conversion(const struct layer_state *layer)
{
	const struct format *format = format_find(layer->buffer->format);

	return format->has_alpha || format_is_yuv(format) || needs_alpha_added(layer);
}

/*
 * libyuv's constants clamp the U-to-blue coefficient to 2, an error of up to 16 levels in limited
 * range. Its routines accept the exact `coefficient`, in units of 1/64.
 */
static struct YuvConstants set_blue_coefficient(struct YuvConstants matrix, uint8_t coefficient)
{
#if defined(__aarch64__) || defined(__arm__)
	matrix.kRGBCoeffBias[1] += (coefficient - matrix.kUVCoeff[0]) * 128;
	matrix.kUVCoeff[0] = coefficient;
#else
	for (size_t i = 0; i < sizeof(matrix.kUVToB); i += 2)
		matrix.kUVToB[i] = coefficient;
#endif
	return matrix;
}

static struct YuvConstants get_yuv_matrix(uint32_t color_space)
{
	switch (color_space) {
	case FPX_COLOR_BT601_LIMITED:
		return set_blue_coefficient(kYuvI601Constants, 129);
	case FPX_COLOR_BT601_FULL:
		return kYuvJPEGConstants;
	case FPX_COLOR_BT709_FULL:
		return kYuvF709Constants;
	case FPX_COLOR_BT2020_LIMITED:
		return set_blue_coefficient(kYuv2020Constants, 137);
	case FPX_COLOR_BT2020_FULL:
		return kYuvV2020Constants;
	default:
		return set_blue_coefficient(kYuvH709Constants, 135);
	}
}

static void convert_nv12(const struct layer_state *layer, struct fpx_rect rect,
                         struct argb_image destination)
{
	const struct buffer *buffer = layer->buffer;
	const struct fpx_view *views = buffer->views;
	_Alignas(32) struct YuvConstants matrix = get_yuv_matrix(layer->color_space);
	/* Aligns the origin to a 2x2 chroma sample. */
	size_t x = rect.x & ~1;
	size_t y = rect.y & ~1;

	NV12ToARGBMatrix(buffer->pixels[0] + y * views[0].stride + x, views[0].stride,
	                 buffer->pixels[1] + y / 2 * views[1].stride + x, views[1].stride,
	                 get_pixel_address(destination, x, y), destination.stride, &matrix,
	                 rect_get_right(rect) - x, rect_get_bottom(rect) - y);
}

static void add_alpha(struct argb_image image, struct fpx_rect rect)
{
	for (int64_t y = rect.y; y < rect_get_bottom(rect); y++) {
		uint32_t *row = (void *)get_pixel_address(image, rect.x, y);

		for (size_t x = 0; x < rect.width; x++)
			row[x] |= 0xff000000;
	}
}

void convert_to_argb(const struct layer_state *layer, struct fpx_rect rect,
                     struct argb_image destination)
{
	const struct buffer *buffer = layer->buffer;
	const struct format *format = format_find(buffer->format);
	size_t stride = buffer->views[0].stride;

	if (format_is_yuv(format))
		convert_nv12(layer, rect, destination);
	else
		get_rgb_converter(buffer->format)(
			buffer->pixels[0] + rect.y * stride + rect.x * format->bytes_per_pixel,
			stride, get_pixel_address(destination, rect.x, rect.y), destination.stride,
			rect.width, rect.height);
	if (needs_alpha_added(layer))
		add_alpha(destination, rect);
}

void copy_rotated(struct argb_image source, uint32_t width, uint32_t height, uint32_t rotation,
                  struct argb_image destination)
{
	static const enum RotationMode clockwise[] = { kRotate0, kRotate270, kRotate180,
		                                       kRotate90 };

	for (uint32_t y = 0; y < height; y += ROTATION_BAND_HEIGHT) {
		struct fpx_rect band = { 0, y, width, min64(height - y, ROTATION_BAND_HEIGHT) };
		struct fpx_rect rotated_band = rect_rotate(band, width, height, rotation);

		ARGBRotate(get_pixel_address(source, 0, y), source.stride,
		           get_pixel_address(destination, rotated_band.x, rotated_band.y),
		           destination.stride, band.width, band.height, clockwise[rotation]);
	}
}
