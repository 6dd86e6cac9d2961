/*
 * The buffer slots of a plane. A buffer is free, acquired by the client, or in use by the daemon.
 * It is in use while its use_count differs from its release count in the status page.
 */
#pragma once

#include "client-lib/state/plane.h"

static inline struct buffer_slot *swapchain_get_slot(const struct fpx_plane *plane, uint32_t index)
{
	return &plane->state->swapchain.slots[index];
}

/* True if the process that created the buffer has destroyed it. */
static inline bool buffer_is_stale(const struct fpx_buffer *buffer)
{
	return buffer->serial != swapchain_get_slot(buffer->plane, buffer->slot)->serial;
}

/* True while the daemon or a saved frame has the buffer in this slot. */
static inline bool swapchain_is_slot_in_use(const struct fpx_plane *plane, uint32_t index)
{
	return swapchain_get_slot(plane, index)->use_count !=
	       plane->connection.status->releases[index];
}

/* This process's handle of the buffer in a slot, even a destroyed one; or NULL. */
struct fpx_buffer *swapchain_get_handle(const struct fpx_plane *plane, uint32_t index);

/* These include the buffers of other processes, which this process cannot acquire. */
uint32_t swapchain_count_buffers(const struct fpx_plane *plane);
bool swapchain_has_free_buffer(const struct fpx_plane *plane);
uint64_t swapchain_get_empty_slot_mask(const struct fpx_plane *plane);

/* Changes whenever the daemon or the library may have freed a buffer. */
static inline uint32_t swapchain_get_sequence(const struct fpx_plane *plane)
{
	return plane->connection.status->result_sequence + plane->state->swapchain.sequence;
}

/* Counts the buffers that the daemon cannot free: those that are acquired or need an import. */
uint32_t swapchain_count_library_buffers(const struct fpx_plane *plane);

/* Call after the library has made a buffer free. */
void swapchain_wake_waiters(struct fpx_plane *plane);

/* True if another process has acquired a buffer, or has yet to import one. */
bool swapchain_depends_on_other_process(const struct fpx_plane *plane);

/*
 * Releases the buffers that were acquired by processes which have exited. Does nothing before
 * next_reclaim_ns, and drops the lock while it asks the kernel.
 */
void swapchain_reclaim_buffers(struct fpx_plane *plane, int64_t now_ns);

/* Adds a buffer that the daemon has in buffer->slot. */
void swapchain_add_buffer(struct fpx_buffer *buffer);

/*
 * Finds this process's least recently presented free buffer, or tests only `requested` if that is
 * not NULL. Stores NULL if none is free, and fails if none can become free.
 */
int swapchain_find_free_buffer(const struct fpx_plane *plane, const struct fpx_buffer *requested,
                               struct fpx_buffer **out_buffer);

void swapchain_mark_acquired(struct fpx_buffer *buffer);

/* Passes entry->buffer_slot to the daemon, and sets entry->timestamps.buffer_wait_ns. */
void swapchain_mark_presented(struct fpx_plane *plane, struct present_entry *entry);

/* For a restart, while the old status page is mapped. Every buffer then needs an import. */
void swapchain_reset_for_restart(struct fpx_plane *plane);
