/*
 * Every step makes one D-Bus request without the plane's lock, then takes the lock to check that
 * the reply still applies and to install it. The frame path runs in between:
 *
 *   1. The owner process creates the plane again, installs its pages, and sends them to the forked
 *      processes. The state becomes RESTORING, and every buffer needs an import.
 *   2. Each process imports the buffers that it created into their old slots, and the owner also
 *      those that it inherited. Until then a buffer cannot be acquired, and a present of it becomes
 *      a saved frame.
 *   3. Each import submits the saved frames that have waited for it. Those of a multi-plane present
 *      are submitted after a pass over all planes.
 *
 * If the daemon exits again, a request fails or its reply names an old plane_id, and the next call
 * starts at step 1.
 */
#include "client-lib/restore/restore.h"

#include "client-lib/poll/poll_fd.h"
#include "client-lib/restore/destroyed_buffers.h"
#include "client-lib/restore/numbering.h"
#include "client-lib/restore/resubmit.h"
#include "client-lib/restore/saved_frames.h"
#include "client-lib/state/liveness.h"
#include "client-lib/state/sleep.h"
#include "client-lib/state/swapchain.h"
#include "client-lib/state/tokens.h"
#include "client-lib/transport/dmabuf.h"
#include "client-lib/transport/os.h"
#include "protocol/util/last_error.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define RECONNECT_POLL_INTERVAL_NS (10 * MILLISECOND)
#define PREDECESSOR_TIMEOUT_NS (SECOND / 2)
#define REJECTED_IMPORT_RETRY_NS (2 * SECOND)

static bool has_taken_over(const struct fpx_plane *plane)
{
	return plane->state->reconnection.has_taken_over ||
	       (plane->state->swapchain.present_count &&
	        status_page_get_last_flip(plane->connection.status).flip_count);
}

/* Extracts what is needed from the old pages, and resets the state that refers to them. */
static void retire_old_pages(struct fpx_plane *plane)
{
	struct plane_state *state = plane->state;
	const struct status_page *status = plane->connection.status;
	/* Only a new present may put a never-stale or stalled plane back on the screen. */
	bool is_stale = status->is_never_stale ||
	                token_is_removed_by_stall(plane, state->tokens.last_presented);

	if (!plane_is_clock_only(plane)) {
		saved_frames_collect(plane);
		saved_frames_reset_for_restart(plane, os_get_time_ns());
	}
	/* A difference from the new page's count makes fpx_keep_alive() return 1. */
	state->tokens.stall_discard_count =
		is_stale && state->tokens.last_presented ? UINT64_MAX : 0;
	state->reconnection.has_taken_over = has_taken_over(plane);
	state->reconnection.predecessor_deadline_ns = 0;
	state->events.pending.is_set = false;
	state->events.last_flip_count = 0;
	/* The waiters block on the lock, and continue with the new pages. */
	os_futex_wake(&status->replan_sequence);
	os_futex_wake(&status->result_sequence);
}

static void advance_restore(struct fpx_plane *plane)
{
	resubmit_saved_frames(&plane, 1, PLANE_SET_PARTIAL);
}

/* `shared` is the display's numbering for the plane's previous output. */
static int install_new_pages(struct fpx_plane *plane, const struct plane_fds *fds,
                             uint64_t output_page_id, const struct refresh_numbering *shared)
{
	struct plane_state *state = plane->state;
	struct request_page *request = plane->connection.request;
	uint32_t waiter_count = request->result_waiter_count;
	bool is_replaced = request->was_replaced || plane->connection.status->is_replaced;
	struct refresh_numbering numbering =
		shared->output_page_id == output_page_id ? *shared : numbering_get(plane);

	retire_old_pages(plane);

	int error = connection_install(&plane->connection, fds, plane_is_clock_only(plane));

	if (error)
		return error;
	/* After the mapping, so that a concurrent fork gets either the pages or the message. */
	connection_send_to_forks(&plane->connection, fds);
	request->result_waiter_count = waiter_count;
	request->was_replaced = is_replaced;
	request->resumed_token = state->tokens.last_presented;
	seqcount_latch_write(&request->schedule, &state->events.schedule);
	state->output_page_id = output_page_id;
	numbering_continue(plane, &numbering);
	state->reconnection.plane_id = fds->plane_id;
	state->reconnection.state = CONNECTION_RESTORING;
	advance_restore(plane);
	poll_fd_update(plane);
	return 0;
}

static int restore_override(const struct fpx_plane *plane, uint64_t new_plane_id)
{
	const struct status_page *status = plane->connection.status;
	struct schedule_override override;

	if (!status->override.sequence || !seqcount_latch_read(&status->override, &override))
		return 0;
	return request_restore_override(
		(struct remote_plane){ plane->display->bus_address, new_plane_id }, &override);
}

/* The plane to take over may belong to a process that has not reconnected yet. */
static bool should_wait_for_predecessor(struct fpx_plane *plane)
{
	int64_t *deadline_ns = &plane->state->reconnection.predecessor_deadline_ns;

	plane_lock(plane);
	if (!*deadline_ns)
		*deadline_ns = os_get_time_ns() + PREDECESSOR_TIMEOUT_NS;

	bool should_wait = os_get_time_ns() < *deadline_ns;

	plane_unlock(plane);
	return should_wait;
}

/* Creates the plane with the output and stacking that it has now, which it may have inherited. */
static int recreate_plane(struct fpx_plane *plane, struct plane_fds *fds)
{
	const char *bus_address = plane->display->bus_address;
	const struct status_page *status = plane->connection.status;
	struct fpx_plane_options options = plane->options;

	plane_lock(plane);

	struct output_state output = plane_get_output_state(plane);

	options.output = output.name;
	options.z = status->z;
	/* Any other plane's rectangle is as requested, or follows the mode or the configuration. */
	if (options.take_over)
		options.rectangle = status_page_get_rectangle(status);
	if (has_taken_over(plane))
		options.take_over = NULL;
	plane_unlock(plane);

	int error = request_create_plane(bus_address, plane->name, &options, status->order, fds);

	if (options.take_over && error == -ENOENT && should_wait_for_predecessor(plane))
		return error;
	if (options.take_over && (error == -ENOENT || error == -EINVAL || error == -EACCES)) {
		options.take_over = NULL;
		error = request_create_plane(bus_address, plane->name, &options, status->order,
		                             fds);
	}
	/* The output is gone, or the leader is on another, and the client did not choose it. */
	if ((error == -ENOENT || error == -EINVAL) && !plane->options.output) {
		options.output = NULL;
		error = request_create_plane(bus_address, plane->name, &options, status->order,
		                             fds);
	}
	if (!error && (error = restore_override(plane, fds->plane_id)))
		plane_fds_close(fds);
	return error;
}

static int reconnect_plane(struct fpx_plane *plane)
{
	struct plane_reconnection *reconnection = &plane->state->reconnection;
	uint64_t old_plane_id = plane->connection.plane_id;
	struct plane_fds fds;
	int error = recreate_plane(plane, &fds);

	if (error) {
		bool is_refused = error != -ECONNREFUSED && error != -EPIPE;

		plane_lock(plane);
		if (reconnection->state == CONNECTION_DISCONNECTED)
			reconnection->refusal =
				is_refused ? *get_last_error() : (struct error){ "" };
		plane_unlock(plane);
		return error;
	}

	uint64_t output_page_id = plane_fds_get_output_page_id(&fds);
	struct refresh_numbering shared =
		numbering_find(plane->display, plane_get_output_index(plane), output_page_id);

	plane_lock(plane);
	reconnection->refusal.message[0] = '\0';
	/* Another process may have become the owner during the request, and reconnected first. */
	if (reconnection->state == CONNECTION_DISCONNECTED &&
	    reconnection->plane_id == old_plane_id)
		error = install_new_pages(plane, &fds, output_page_id, &shared);
	plane_unlock(plane);
	plane_fds_close(&fds);
	return error;
}

/* A copy of what an import needs, because the buffer may be destroyed during the request. */
struct buffer_import {
	struct remote_plane remote;
	uint32_t slot;
	uint64_t serial;
	struct fpx_dmabuf dmabuf;
};

/* Whether this process must import the buffer in `slot`, now or at its import_retry_ns. */
static bool should_import_slot(const struct fpx_plane *plane, uint32_t index)
{
	const struct fpx_buffer *buffer = swapchain_get_handle(plane, index);
	const struct buffer_slot *slot = swapchain_get_slot(plane, index);

	return buffer && slot->registration != BUFFER_REGISTERED &&
	       (slot->serial || saved_frames_use_slot(plane, index)) &&
	       (buffer->creator_pid == getpid() || slot->registration == BUFFER_REJECTED ||
	        plane->state->reconnection.owner_pid == getpid());
}

static bool can_import_slot_now(const struct fpx_plane *plane, uint32_t index, int64_t now_ns)
{
	return should_import_slot(plane, index) &&
	       (swapchain_get_slot(plane, index)->registration != BUFFER_REJECTED ||
	        now_ns >= swapchain_get_handle(plane, index)->import_retry_ns);
}

/* Prefers the buffers of the saved frames, in order, so that the screen is restored first. */
static const struct fpx_buffer *find_buffer_to_import(const struct fpx_plane *plane, int64_t now_ns,
                                                      enum import_scope scope)
{
	for (uint32_t i = 0; i < saved_frames_get_count(plane); i++) {
		uint32_t slot = saved_frames_get(plane, i)->entry.buffer_slot;

		if (slot != NO_BUFFER && can_import_slot_now(plane, slot, now_ns))
			return swapchain_get_handle(plane, slot);
	}
	for (uint32_t slot = 0; scope == IMPORT_ALL && slot < MAX_BUFFERS; slot++)
		if (can_import_slot_now(plane, slot, now_ns))
			return swapchain_get_handle(plane, slot);
	return NULL;
}

/* True for a failure that does not depend on the buffer. */
static bool is_transient_error(int error)
{
	return error == -EAGAIN || error == -EPIPE || error == -ECONNREFUSED || error == -EMFILE ||
	       error == -ENFILE;
}

/* Records the daemon's reply. Returns false if the buffer is no longer needed. */
static bool finish_import(struct fpx_plane *plane, const struct buffer_import *import, int error)
{
	struct buffer_slot *slot = swapchain_get_slot(plane, import->slot);
	struct fpx_buffer *buffer = swapchain_get_handle(plane, import->slot);
	bool is_destroyed = slot->serial != import->serial;

	if (is_destroyed && (slot->destroyed_serial != import->serial ||
	                     !saved_frames_use_slot(plane, import->slot)))
		return false;
	/* The owner and the creator of an inherited buffer may both have imported it. */
	if (import->remote.id != plane->state->reconnection.plane_id ||
	    slot->registration == BUFFER_REGISTERED)
		return true;
	slot->registration = error ? BUFFER_REJECTED : BUFFER_REGISTERED;
	slot->needs_destroy_request = is_destroyed && !error;
	if (buffer)
		buffer->import_retry_ns = os_get_time_ns() + REJECTED_IMPORT_RETRY_NS;
	advance_restore(plane);
	swapchain_wake_waiters(plane);
	poll_fd_update(plane);
	return true;
}

/* Drops the lock during the request. Returns only transient errors. */
static int import_buffer(struct fpx_plane *plane, const struct fpx_buffer *buffer)
{
	struct buffer_import import = {
		plane_get_remote(plane), buffer->slot, buffer->serial, { 0 }
	};
	int error = dmabuf_duplicate(&import.dmabuf, &buffer->dmabuf);
	uint32_t slot;

	plane_unlock(plane);
	if (!error)
		error = request_import_buffer(import.remote, UINT64_C(1) << import.slot,
		                              &import.dmabuf, &slot);
	dmabuf_close(&import.dmabuf);
	plane_lock(plane);
	if (is_transient_error(error))
		return error;
	if (!finish_import(plane, &import, error) && !error) {
		plane_unlock(plane);
		request_destroy_buffer(import.remote, import.slot);
		plane_lock(plane);
	}
	return 0;
}

/* If no process will import a buffer, the frames that use it must not block the others. */
static void reject_orphaned_buffers(struct fpx_plane *plane)
{
	for (uint32_t index = 0; index < plane->state->swapchain.slot_count; index++) {
		struct buffer_slot *slot = swapchain_get_slot(plane, index);

		if (slot->registration == BUFFER_NEEDS_IMPORT &&
		    !swapchain_get_handle(plane, index) &&
		    ((!slot->serial && !slot->destroyed_serial) ||
		     os_has_process_exited(slot->creator_pid)))
			slot->registration = BUFFER_REJECTED;
	}
}

static int import_buffers(struct fpx_plane *plane, enum import_scope scope)
{
	const struct fpx_buffer *buffer;
	int error = 0;

	plane_lock(plane);
	if (plane->state->reconnection.state == CONNECTION_RESTORING &&
	    plane->state->reconnection.owner_pid == getpid())
		reject_orphaned_buffers(plane);
	while (!error && plane_has_current_pages(plane) &&
	       (buffer = find_buffer_to_import(plane, os_get_time_ns(), scope)))
		error = import_buffer(plane, buffer);
	for (uint32_t slot = 0; slot < MAX_BUFFERS && !error; slot++)
		if (should_import_slot(plane, slot))
			error = -EAGAIN;
	advance_restore(plane);
	plane_unlock(plane);
	return error;
}

int restore_plane(struct fpx_plane *plane, enum import_scope scope)
{
	struct plane_reconnection *reconnection = &plane->state->reconnection;
	bool is_owner = plane_claim_reconnection(plane);

	plane_lock(plane);

	enum connection_state state =
		plane->connection.status->is_closed ? CONNECTION_CLOSED : reconnection->state;

	plane_unlock(plane);
	if (state == CONNECTION_CLOSED)
		return 0;

	int error = state != CONNECTION_DISCONNECTED ? 0
	            : is_owner                       ? reconnect_plane(plane)
	                                             : -EAGAIN;

	if (!error)
		error = import_buffers(plane, scope);
	return error || !destroyed_buffers_collect(plane) ? error : -EAGAIN;
}

static bool is_plane_restored(const struct fpx_plane *plane)
{
	enum connection_state state = plane->state->reconnection.state;

	return state == CONNECTION_CONNECTED || state == CONNECTION_CLOSED ||
	       plane->connection.status->is_closed;
}

static int compare_lock_order(const void *a, const void *b)
{
	return plane_is_locked_before(*(struct fpx_plane *const *)a, *(struct fpx_plane *const *)b)
	               ? -1
	               : 1;
}

bool restore_multi_plane_frames(struct fpx_display *display)
{
	struct fpx_plane *plane;
	size_t plane_count = 0, unrestored_count = 0;

	TAILQ_FOREACH(plane, &display->planes, link) {
		plane_count++;
		unrestored_count += !is_plane_restored(plane);
	}
	if (!unrestored_count)
		return true;

	struct fpx_plane **planes = calloc(plane_count, sizeof(struct fpx_plane *));

	if (!planes)
		return false;
	plane_count = 0;
	/* A present may save a frame on any plane meanwhile, so the restored ones are included. */
	TAILQ_FOREACH(plane, &display->planes, link)
		if (!plane_is_clock_only(plane) && !plane->connection.status->is_closed)
			planes[plane_count++] = plane;
	qsort(planes, plane_count, sizeof(struct fpx_plane *), compare_lock_order);
	for (size_t i = 0; i < plane_count; i++)
		plane_lock(planes[i]);
	resubmit_saved_frames(planes, plane_count, PLANE_SET_COMPLETE);
	for (size_t i = 0; i < plane_count; i++)
		plane_unlock(planes[i]);
	free(planes);
	return false;
}

int plane_wait_for_reconnection(struct fpx_plane *plane)
{
	int error;

	while (!(error = plane_poll_connection(plane, os_get_time_ns())) &&
	       os_has_socket_hung_up(&plane->connection)) {
		plane_lock(plane);
		sleep_until_replan(plane, plane->connection.status->replan_sequence,
		                   os_get_time_ns() + RECONNECT_POLL_INTERVAL_NS);
		plane_unlock(plane);
	}
	return error;
}
