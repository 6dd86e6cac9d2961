/*
 * Allocates, imports and maps pixel memory. Nothing here depends on a backend.
 *
 * The kernel charges a shmem page to the cgroup of the task that first needs it, so that task must
 * be the client. A memfd's page is allocated at the first access; see sparse_copy.h. A GEM shmem
 * object's pages are all allocated at its first mmap(), fault or pin, so a dma-buf that the daemon
 * allocates stays unmapped and has no framebuffer until the client has mapped it.
 */
#pragma once

#include "daemon/types/buffer.h"
#include "daemon/util/message_queue.h"
#include "protocol/util/error.h"

struct mapping {
	void *address;
	size_t size;
};

struct mapped_buffer {
	struct buffer buffer; /* owns its views' fds */
	struct mapping mappings[FPX_MAX_VIEWS];
	uint64_t bytes;
	bool is_dmabuf;
	bool is_map_deferred;     /* an allocated dma-buf, until buffer_map_deferred() */
	uint32_t memfd_view_mask; /* the views that are stored in a memfd */
	bool imported;
	bool remove_on_exit; /* the kernel must stop scanning it out when the daemon exits */

	uint32_t slot;
	bool is_destroying;
	struct message message;
};

struct buffer_attributes {
	uint32_t width, height;
	uint32_t format;
	bool remove_on_exit;
};

static inline struct mapped_buffer *mapped_buffer_from_buffer(const struct buffer *buffer)
{
	return (struct mapped_buffer *)buffer;
}

/* Checks that the daemon can allocate a buffer of this size and format. */
int buffer_check_attributes(const struct buffer_attributes *attributes, struct error *error);

/* Returns a buffer without memory, or NULL. `attributes` must be valid. */
struct mapped_buffer *buffer_create(const struct buffer_attributes *attributes);

/* Gives a new buffer zeroed memory in a sealed memfd. */
int buffer_allocate_memfd(struct mapped_buffer *mapped, struct error *error);

/* Maps the dma-buf of a buffer that has `is_map_deferred`, and clears that flag. */
int buffer_map_deferred(struct mapped_buffer *mapped, struct error *error);

/* Validates a client's buffer, duplicates its fds, and maps it if the renderer can read it. */
int buffer_import(const struct fpx_dmabuf *dmabuf, bool remove_on_exit,
                  struct mapped_buffer **out_buffer, struct error *error);

void buffer_destroy(struct mapped_buffer *mapped);

/* For allocators: the sum of the views' row counts. */
uint32_t buffer_get_total_row_count(const struct buffer *buffer);

/* For allocators: stores the views consecutively in `size` bytes, with the same stride. */
void buffer_set_contiguous_layout(struct mapped_buffer *mapped, uint32_t stride, size_t size);

/* For allocators: takes ownership of a mapping of the contiguous layout. */
void buffer_set_contiguous_mapping(struct mapped_buffer *mapped, void *address);

/* All views of a buffer that the daemon allocated are in the file of views[0]. */
static inline int buffer_get_view_fd(const struct buffer *buffer, uint32_t view)
{
	return buffer->views[buffer->views[view].fd >= 0 ? view : 0].fd;
}

/* The number of bytes from the view's first pixel to the end of its last. The format is known. */
int64_t buffer_get_view_size(const struct buffer *buffer, uint32_t view);

/*
 * Bracket CPU reads of an imported dma-buf with DMA_BUF_IOCTL_SYNC, for cache coherency.
 * buffer_begin_read() returns a mask of the views that it started, for buffer_end_read().
 */
uint32_t buffer_begin_read(const struct buffer *buffer);
void buffer_end_read(const struct buffer *buffer, uint32_t started_view_mask);
