/* dma-bufs and fences from vgem, udmabuf, dma-heap and sw_sync, which simulate a GPU. */
#pragma once

#include "daemon/types/scanout.h"

#include <framepace.h>

enum source {
	SOURCE_VGEM,
	SOURCE_UDMABUF,
	SOURCE_HEAP,
	SOURCE_MEMFD, /* not a dma-buf, so it is always composited */
};

struct external_image {
	struct fpx_dmabuf dmabuf;
	struct buffer mapped;
	int vgem;
	uint32_t vgem_handle;
};

/* Its rows are padded, and each view has a separate file. */
struct external_image create_external_image(enum source source, uint32_t width, uint32_t height,
                                            uint32_t format);

/* These attach an implicit write fence to the image, and signal it. */
uint32_t vgem_begin_writing(const struct external_image *image);
void vgem_end_writing(const struct external_image *image, uint32_t fence);

/* A sw_sync timeline starts at 0. Closing it fails the fences that it has not reached. */
int timeline_open(void);
int timeline_create_fence(int timeline, uint32_t point);
void timeline_advance(int timeline);
int64_t timeline_get_deadline_hint(int timeline, int fence);

/* Describes a daemon-allocated buffer as a struct buffer, for the reference renderer. */
struct buffer get_buffer_mapping(struct fpx_buffer *buffer);
