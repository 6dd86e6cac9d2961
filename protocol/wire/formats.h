/* The pixel formats that the daemon can allocate and composite. */
#pragma once

#include "protocol/include/framepace-types.h"

#include <stdbool.h>
#include <stddef.h>

#define FOURCC(a, b, c, d)                                                                         \
	((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)

#define FORMAT_XRGB8888 FOURCC('X', 'R', '2', '4')
#define FORMAT_ARGB8888 FOURCC('A', 'R', '2', '4')
#define FORMAT_XBGR8888 FOURCC('X', 'B', '2', '4')
#define FORMAT_ABGR8888 FOURCC('A', 'B', '2', '4')
#define FORMAT_XRGB2101010 FOURCC('X', 'R', '3', '0')
#define FORMAT_RGB565 FOURCC('R', 'G', '1', '6')
#define FORMAT_NV12 FOURCC('N', 'V', '1', '2')

#define MODIFIER_LINEAR 0

struct format {
	uint32_t fourcc;
	uint32_t bytes_per_pixel; /* of the first memory plane */
	uint32_t view_count;      /* memory planes; the second is chroma, with half the rows */
	bool has_alpha;
};

extern const struct format known_formats[];
extern const size_t known_format_count;

const struct format *format_find(uint32_t fourcc);

static inline bool format_is_yuv(const struct format *format)
{
	return format->view_count > 1;
}

static inline uint32_t format_get_row_count(uint32_t view, uint32_t height)
{
	return view ? (height + 1) / 2 : height;
}

static inline uint32_t format_get_row_bytes(const struct format *format, uint32_t width)
{
	return format_is_yuv(format) ? (width + 1) & ~1u : width * format->bytes_per_pixel;
}
