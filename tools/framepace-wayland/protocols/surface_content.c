#include "tools/framepace-wayland/protocols/surface_content.h"

#include <math.h>

static enum content_status apply_viewport(struct surface_content *content,
                                          const struct buffer_viewport *viewport)
{
	struct source_box source = viewport->source;
	int32_t scale = viewport->scale;

	if (source.width) {
		if ((source.x + source.width) * scale > content->source.width ||
		    (source.y + source.height) * scale > content->source.height)
			return CONTENT_SOURCE_OUT_OF_BUFFER;
		if (!viewport->width &&
		    (source.width != floor(source.width) || source.height != floor(source.height)))
			return CONTENT_SOURCE_SIZE_FRACTIONAL;
		content->source =
			(struct source_box){ source.x * scale, source.y * scale,
			                     source.width * scale, source.height * scale };
		content->width = source.width;
		content->height = source.height;
	}
	if (viewport->width) {
		content->width = viewport->width;
		content->height = viewport->height;
	}
	return CONTENT_VALID;
}

enum content_status surface_content_init(struct surface_content *content, struct buffer *buffer,
                                         const struct buffer_viewport *viewport)
{
	*content = (struct surface_content){ .buffer = buffer, .transform = viewport->transform };
	if (!buffer)
		return CONTENT_VALID;

	bool swaps_axes = viewport->transform & WL_OUTPUT_TRANSFORM_90;
	content->source.width = swaps_axes ? buffer->height : buffer->width;
	content->source.height = swaps_axes ? buffer->width : buffer->height;
	content->width = content->source.width / viewport->scale;
	content->height = content->source.height / viewport->scale;

	enum content_status status = content->width && content->height
	                                     ? apply_viewport(content, viewport)
	                                     : CONTENT_SMALLER_THAN_SCALE;
	if (status != CONTENT_VALID)
		*content = (struct surface_content){ 0 };
	return status;
}

struct pixman_f_transform surface_content_get_matrix(const struct surface_content *content)
{
	/* Each 2x2 matrix maps transformed buffer coordinates to untransformed ones. */
	static const int coefficients[][2][2] = {
		[WL_OUTPUT_TRANSFORM_NORMAL] = { { 1, 0 }, { 0, 1 } },
		[WL_OUTPUT_TRANSFORM_90] = { { 0, 1 }, { -1, 0 } },
		[WL_OUTPUT_TRANSFORM_180] = { { -1, 0 }, { 0, -1 } },
		[WL_OUTPUT_TRANSFORM_270] = { { 0, -1 }, { 1, 0 } },
		[WL_OUTPUT_TRANSFORM_FLIPPED] = { { -1, 0 }, { 0, 1 } },
		[WL_OUTPUT_TRANSFORM_FLIPPED_90] = { { 0, 1 }, { 1, 0 } },
		[WL_OUTPUT_TRANSFORM_FLIPPED_180] = { { 1, 0 }, { 0, -1 } },
		[WL_OUTPUT_TRANSFORM_FLIPPED_270] = { { 0, -1 }, { -1, 0 } },
	};
	const struct source_box *source = &content->source;
	const int32_t sides[] = { content->buffer->width, content->buffer->height };
	struct pixman_f_transform matrix = { .m[2][2] = 1 };

	for (int axis = 0; axis < 2; axis++) {
		const int *row = coefficients[content->transform][axis];

		matrix.m[axis][0] = row[0] * source->width / content->width;
		matrix.m[axis][1] = row[1] * source->height / content->height;
		matrix.m[axis][2] = row[0] * source->x + row[1] * source->y +
		                    (row[0] + row[1] < 0 ? sides[axis] : 0);
	}
	return matrix;
}

bool surface_content_is_resampled(const struct surface_content *content)
{
	const struct source_box *source = &content->source;

	return source->width != content->width || source->height != content->height ||
	       source->x != floor(source->x) || source->y != floor(source->y);
}

bool surface_content_has_same_geometry(const struct surface_content *a,
                                       const struct surface_content *b)
{
	return a->transform == b->transform && a->width == b->width && a->height == b->height &&
	       a->source.x == b->source.x && a->source.y == b->source.y &&
	       a->source.width == b->source.width && a->source.height == b->source.height;
}
