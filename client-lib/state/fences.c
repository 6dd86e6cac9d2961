#include "client-lib/state/fences.h"

#include "client-lib/transport/os.h"

int fences_send(struct fpx_plane *plane, struct present_entry *entry, int fence,
                const struct fpx_buffer *buffer, int64_t deadline_ns)
{
	bool is_explicit = fence >= 0;

	if (!is_explicit && buffer)
		fence = os_export_fence(&buffer->dmabuf);
	if (fence < 0)
		return 0;
	entry->flags |= FPX_PRESENT_FENCE;
	entry->fence_serial = ++plane->state->fence_serial;

	int error = os_send_fence(&plane->connection, fence, entry->fence_serial, deadline_ns);

	if (!is_explicit)
		os_close_fd(fence);
	return error;
}

/* Returns the first entry whose frame has a result, or else a new one, or NULL. */
static struct retained_fence *find_unused_entry(struct fpx_plane *plane)
{
	const struct status_page *status = plane->connection.status;
	uint64_t flipped_token = status_page_get_last_flip(status).token;

	for (uint32_t i = 0; i < plane->fence_count; i++) {
		uint64_t token = plane->fences[i].token;

		if (token <= flipped_token ||
		    token <= status->records[token % FRAME_HISTORY].sequence)
			return &plane->fences[i];
	}
	if (plane->fence_count == MAX_SAVED_FRAMES)
		return NULL;
	plane->fences[plane->fence_count].fd = -1;
	return &plane->fences[plane->fence_count++];
}

void fences_retain(struct fpx_plane *plane, uint64_t token, int fence)
{
	struct retained_fence *entry = find_unused_entry(plane);

	if (entry)
		entry->token = os_duplicate_fd(&entry->fd, fence) ? token : 0;
}

int fences_find(const struct fpx_plane *plane, uint64_t token)
{
	for (uint32_t i = 0; i < plane->fence_count; i++)
		if (plane->fences[i].token == token)
			return plane->fences[i].fd;
	return -1;
}

void fences_close_all(struct fpx_plane *plane)
{
	for (uint32_t i = 0; i < plane->fence_count; i++)
		if (plane->fences[i].fd >= 0)
			os_close_fd(plane->fences[i].fd);
}
