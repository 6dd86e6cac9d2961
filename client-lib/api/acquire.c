/* Acquires and releases buffers. */
#include "client-lib/api/arguments.h"
#include "client-lib/poll/poll_fd.h"
#include "client-lib/state/sleep.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/transport/os.h"

/* `requested` is NULL to accept any buffer. */
static int acquire_buffer(struct fpx_plane *plane, const struct fpx_buffer *requested,
                          int64_t timeout_ns, struct fpx_buffer **out_buffer)
{
	struct plane_swapchain *swapchain = &plane->state->swapchain;
	int64_t deadline_ns = 0;

	plane_lock(plane);

	uint32_t sequence = swapchain_get_sequence(plane);
	int error = swapchain_find_free_buffer(plane, requested, out_buffer);

	if (timeout_ns < 0 || (!error && !*out_buffer))
		error = deadline_from_timeout(timeout_ns, os_get_time_ns(), &deadline_ns);
	while (!error && !*out_buffer) {
		int64_t now_ns = os_get_time_ns();

		if (!swapchain->acquire_wait_start_ns)
			swapchain->acquire_wait_start_ns = now_ns;
		error = sleep_until_buffer_release(plane, sequence, now_ns, deadline_ns);
		if (!error) {
			sequence = swapchain_get_sequence(plane);
			error = swapchain_find_free_buffer(plane, requested, out_buffer);
		}
	}
	if (!error)
		swapchain_mark_acquired(*out_buffer);
	poll_fd_finish_condition_wait(plane, POLL_CONDITION_BUFFER, error, sequence);
	plane_unlock(plane);
	return error;
}

int fpx_buffer_acquire(struct fpx_plane *plane, int64_t timeout_ns, struct fpx_buffer **out_buffer)
{
	if (!plane || !out_buffer)
		return fail_null(plane ? "buffer" : "plane");

	int error = plane_check_has_image(plane, "buffers");
	if (error || (error = acquire_buffer(plane, NULL, timeout_ns, out_buffer)))
		*out_buffer = NULL;
	return error;
}

int fpx_buffer_claim(struct fpx_buffer *buffer, int64_t timeout_ns)
{
	struct fpx_buffer *acquired;

	if (!buffer)
		return fail_null("buffer");
	return acquire_buffer(buffer->plane, buffer, timeout_ns, &acquired);
}

int fpx_buffer_release(struct fpx_buffer *buffer)
{
	if (!buffer)
		return fail_null("buffer");

	struct fpx_plane *plane = buffer->plane;
	struct buffer_slot *slot = swapchain_get_slot(plane, buffer->slot);

	plane_lock(plane);

	bool was_acquired = slot->is_acquired && !buffer_is_stale(buffer);

	if (was_acquired) {
		slot->is_acquired = false;
		swapchain_wake_waiters(plane);
		poll_fd_update(plane);
	}
	plane_unlock(plane);
	if (!was_acquired)
		return fail_with(-EINVAL, "buffer %u was not acquired, so it cannot be released",
		                 buffer->slot);
	return 0;
}

uint32_t fpx_buffer_age(struct fpx_buffer *buffer)
{
	if (!buffer)
		return 0;

	struct fpx_plane *plane = buffer->plane;

	plane_lock(plane);

	uint64_t present_index = swapchain_get_slot(plane, buffer->slot)->present_index;
	uint64_t age =
		present_index ? plane->state->swapchain.present_count - present_index + 1 : 0;

	plane_unlock(plane);
	return age <= UINT32_MAX ? age : 0;
}
