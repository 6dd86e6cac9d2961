#include "client-lib/state/swapchain.h"

#include "client-lib/transport/os.h"
#include "protocol/util/last_error.h"

#include <errno.h>

#define RECLAIM_INTERVAL_NS (100 * MILLISECOND)

static inline bool is_slot_free(const struct fpx_plane *plane, uint32_t index)
{
	const struct buffer_slot *slot = swapchain_get_slot(plane, index);
	const struct plane_connection *connection = &plane->connection;

	if (slot->is_acquired || swapchain_is_slot_in_use(plane, index) ||
	    slot->registration == BUFFER_NEEDS_IMPORT)
		return false;
	/* The previous daemon's framebuffers stay on screen until the first present completes. */
	return !slot->may_be_on_screen || !connection->request->ring_head ||
	       connection->status->completed_present_count;
}

struct fpx_buffer *swapchain_get_handle(const struct fpx_plane *plane, uint32_t index)
{
	if (index == NO_BUFFER)
		return NULL;

	const struct buffer_slot *slot = swapchain_get_slot(plane, index);
	struct fpx_buffer *buffer =
		slot->serial ? plane->buffers[index] : plane->destroyed_buffers[index];

	return buffer && buffer->serial == (slot->serial ? slot->serial : slot->destroyed_serial)
	               ? buffer
	               : NULL;
}

uint32_t swapchain_count_buffers(const struct fpx_plane *plane)
{
	uint32_t buffer_count = 0;

	for (uint32_t index = 0; index < plane->state->swapchain.slot_count; index++)
		buffer_count += swapchain_get_slot(plane, index)->serial != 0;
	return buffer_count;
}

bool swapchain_has_free_buffer(const struct fpx_plane *plane)
{
	for (uint32_t index = 0; index < plane->state->swapchain.slot_count; index++)
		if (swapchain_get_slot(plane, index)->serial && is_slot_free(plane, index))
			return true;
	return false;
}

uint64_t swapchain_get_empty_slot_mask(const struct fpx_plane *plane)
{
	uint64_t mask = 0;

	for (uint32_t index = 0; index < MAX_BUFFERS; index++) {
		const struct buffer_slot *slot = swapchain_get_slot(plane, index);

		if (!slot->serial &&
		    !(slot->destroyed_serial && swapchain_is_slot_in_use(plane, index)))
			mask |= UINT64_C(1) << index;
	}
	return mask;
}

uint32_t swapchain_count_library_buffers(const struct fpx_plane *plane)
{
	uint32_t buffer_count = 0;

	for (uint32_t index = 0; index < plane->state->swapchain.slot_count; index++) {
		const struct buffer_slot *slot = swapchain_get_slot(plane, index);

		buffer_count += slot->serial &&
		                (slot->is_acquired || slot->registration == BUFFER_NEEDS_IMPORT);
	}
	return buffer_count;
}

__attribute__((noinline)) void swapchain_wake_waiters(struct fpx_plane *plane)
{
	struct plane_swapchain *swapchain = &plane->state->swapchain;

	swapchain->sequence++;
	if (swapchain->has_waiter)
		os_futex_wake(&swapchain->sequence);
	swapchain->has_waiter = swapchain->needs_wake_on_present = false;
}

static bool is_acquired_by_other_process(const struct buffer_slot *slot)
{
	return slot->serial && slot->is_acquired && slot->acquirer_pid != os_get_process_id();
}

bool swapchain_depends_on_other_process(const struct fpx_plane *plane)
{
	for (uint32_t index = 0; index < plane->state->swapchain.slot_count; index++) {
		const struct buffer_slot *slot = swapchain_get_slot(plane, index);

		if (is_acquired_by_other_process(slot) ||
		    (slot->serial && slot->registration == BUFFER_NEEDS_IMPORT &&
		     slot->creator_pid != os_get_process_id()))
			return true;
	}
	return false;
}

void swapchain_reclaim_buffers(struct fpx_plane *plane, int64_t now_ns)
{
	struct plane_swapchain *swapchain = &plane->state->swapchain;

	if (now_ns < swapchain->next_reclaim_ns)
		return;
	swapchain->next_reclaim_ns = now_ns + RECLAIM_INTERVAL_NS;
	for (uint32_t index = 0; index < swapchain->slot_count; index++) {
		struct buffer_slot *slot = &swapchain->slots[index];
		pid_t acquirer_pid = slot->acquirer_pid;

		if (!is_acquired_by_other_process(slot))
			continue;
		plane_unlock(plane);

		bool has_exited = os_has_process_exited(acquirer_pid);

		plane_lock(plane);
		if (has_exited && slot->is_acquired && slot->acquirer_pid == acquirer_pid) {
			slot->is_acquired = false;
			swapchain_wake_waiters(plane);
		}
	}
}

void swapchain_add_buffer(struct fpx_buffer *buffer)
{
	struct fpx_plane *plane = buffer->plane;
	struct plane_swapchain *swapchain = &plane->state->swapchain;

	buffer->serial = ++swapchain->last_serial;
	swapchain->slots[buffer->slot] = (struct buffer_slot){
		.serial = buffer->serial,
		.creator_pid = buffer->creator_pid,
		.use_count = plane->connection.status->releases[buffer->slot],
	};
	swapchain->slot_count = max64(swapchain->slot_count, buffer->slot + 1);
	plane->buffers[buffer->slot] = buffer;
	swapchain_wake_waiters(plane);
}

/* For a plane that has no free buffer: fails if waiting for one would never end. */
static int check_buffer_can_become_free(const struct fpx_plane *plane)
{
	const struct plane_swapchain *swapchain = &plane->state->swapchain;
	const struct buffer_slot *slot = NULL;
	uint32_t buffer_count = 0;

	for (uint32_t index = 0; index < swapchain->slot_count; index++) {
		if (plane->buffers[index] && !buffer_is_stale(plane->buffers[index])) {
			slot = &swapchain->slots[index];
			buffer_count++;
		}
	}
	if (!buffer_count)
		return fail_with(
			-ENOBUFS,
			"the plane \"%s\" has no buffers; add some with fpx_buffer_create()",
			plane->name);
	if (buffer_count == 1 && !slot->is_acquired && slot->present_index &&
	    slot->present_index == swapchain->present_count)
		return fail_with(
			-EDEADLK,
			"the only buffer of the plane \"%s\" stays on the screen until another "
			"replaces it; create at least two",
			plane->name);
	return 0;
}

int swapchain_find_free_buffer(const struct fpx_plane *plane, const struct fpx_buffer *requested,
                               struct fpx_buffer **out_buffer)
{
	const struct plane_swapchain *swapchain = &plane->state->swapchain;
	struct fpx_buffer *oldest = NULL;
	uint64_t min_present_index = UINT64_MAX;

	for (uint32_t index = 0; index < swapchain->slot_count; index++) {
		const struct buffer_slot *slot = &swapchain->slots[index];
		struct fpx_buffer *buffer = plane->buffers[index];

		if (slot->present_index < min_present_index && buffer &&
		    buffer->serial == slot->serial && (!requested || requested == buffer) &&
		    is_slot_free(plane, index)) {
			oldest = buffer;
			min_present_index = slot->present_index;
		}
	}
	*out_buffer = oldest;
	return oldest ? 0 : check_buffer_can_become_free(plane);
}

void swapchain_mark_acquired(struct fpx_buffer *buffer)
{
	struct plane_swapchain *swapchain = &buffer->plane->state->swapchain;
	struct buffer_slot *slot = &swapchain->slots[buffer->slot];

	slot->is_acquired = true;
	slot->acquirer_pid = os_get_process_id();
	slot->wait_start_ns = swapchain->acquire_wait_start_ns;
	slot->wait_end_ns = swapchain->acquire_wait_start_ns ? os_get_time_ns() : 0;
	swapchain->acquire_wait_start_ns = 0;
}

void swapchain_mark_presented(struct fpx_plane *plane, struct present_entry *entry)
{
	struct plane_swapchain *swapchain = &plane->state->swapchain;
	struct buffer_slot *slot = &swapchain->slots[entry->buffer_slot];
	int64_t start_ns = max64(slot->wait_start_ns, entry->timestamps.start.wait_return_ns);

	entry->timestamps.buffer_wait_ns = max64(slot->wait_end_ns - start_ns, 0);
	slot->wait_end_ns = 0;
	slot->is_acquired = false;
	slot->use_count++;
	slot->present_index = ++swapchain->present_count;
	if (swapchain->needs_wake_on_present)
		swapchain_wake_waiters(plane);
}

void swapchain_reset_for_restart(struct fpx_plane *plane)
{
	const struct status_page *status = plane->connection.status;

	for (uint32_t index = 0; index < MAX_BUFFERS; index++) {
		struct buffer_slot *slot = swapchain_get_slot(plane, index);

		slot->may_be_on_screen =
			swapchain_is_slot_in_use(plane, index) ||
			(slot->may_be_on_screen && !status->completed_present_count);
		slot->use_count = 0;
		slot->needs_destroy_request = false;
		slot->registration = BUFFER_NEEDS_IMPORT;
	}
	swapchain_wake_waiters(plane);
}
