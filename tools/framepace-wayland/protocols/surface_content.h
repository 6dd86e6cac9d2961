/* The mapping from a buffer to a surface: buffer transform, then crop, then scale. */
#pragma once

#include "tools/framepace-wayland/protocols/buffer.h"

struct source_box {
	double x, y, width, height;
};

/* The surface state that determines the mapping. */
struct buffer_viewport {
	int32_t scale;
	uint32_t transform;
	struct source_box source; /* from wp_viewport.set_source; unset if source.width is 0 */
	int32_t width, height;    /* from wp_viewport.set_destination; unset if width is 0 */
};

struct surface_content {
	struct buffer *buffer; /* NULL if the surface has no content */
	uint32_t transform;
	struct source_box source; /* in buffer pixels, after `transform` */
	int32_t width, height;    /* in surface coordinates */
};

enum content_status {
	CONTENT_VALID,
	CONTENT_SMALLER_THAN_SCALE,
	CONTENT_SOURCE_OUT_OF_BUFFER,
	CONTENT_SOURCE_SIZE_FRACTIONAL,
};

/* `buffer` may be NULL. *content is zeroed unless the result is CONTENT_VALID. */
enum content_status surface_content_init(struct surface_content *content, struct buffer *buffer,
                                         const struct buffer_viewport *viewport);

/* Returns the transform from surface coordinates to buffer coordinates. */
struct pixman_f_transform surface_content_get_matrix(const struct surface_content *content);

/* Returns whether the content is scaled or has a fractional source offset. */
bool surface_content_is_resampled(const struct surface_content *content);

bool surface_content_has_same_geometry(const struct surface_content *a,
                                       const struct surface_content *b);
