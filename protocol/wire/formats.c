#include "protocol/wire/formats.h"

const struct format known_formats[] = {
	{ FORMAT_XRGB8888, 4, 1, false },    { FORMAT_ARGB8888, 4, 1, true },
	{ FORMAT_XBGR8888, 4, 1, false },    { FORMAT_ABGR8888, 4, 1, true },
	{ FORMAT_XRGB2101010, 4, 1, false }, { FORMAT_RGB565, 2, 1, false },
	{ FORMAT_NV12, 1, 2, false },
};

const size_t known_format_count = sizeof(known_formats) / sizeof(known_formats[0]);

const struct format *format_find(uint32_t fourcc)
{
	for (size_t i = 0; i < known_format_count; i++)
		if (known_formats[i].fourcc == fourcc)
			return &known_formats[i];
	return NULL;
}
