/*
 * Reading a hole of a memfd through a mapping allocates a page and charges it to the reader, and a
 * client can punch holes at any time. pread() returns zeros for a hole and allocates nothing, so a
 * view that has holes is read from a temporary copy. libframepace leaves no holes.
 */
#pragma once

#include "daemon/buffer/mapped_buffer.h"

struct sparse_copy {
	struct buffer buffer; /* its `pixels` point to the copy for each view that has one */
	struct mapping mappings[FPX_MAX_VIEWS];
};

/* Returns a mask of the views that have holes in the rows of `read_rect`; usually 0. */
uint32_t buffer_find_sparse_views(const struct buffer *buffer, struct fpx_rect read_rect);

/* Copies the views in `view_mask`. Call sparse_copy_finish() even if this fails. */
int sparse_copy_init(struct sparse_copy *copy, const struct buffer *source, uint32_t view_mask);
void sparse_copy_finish(struct sparse_copy *copy);
