/*
 * The handles of a plane and a buffer, which are private to a process, and the plane's lock.
 *
 * The lock is held only for memory accesses and for system calls that cannot block: never across a
 * sleep or a D-Bus request. Functions in state/, plan/ and poll/ need it unless they say otherwise.
 */
#pragma once

#include "client-lib/state/plane_state.h"
#include "client-lib/transport/connection.h"

#include <framepace.h>
#include <sys/queue.h>

/* What a call that timed out was waiting for. FPX_POLL_RESULT reports when to retry it. */
enum poll_condition {
	POLL_CONDITION_BUFFER,
	POLL_CONDITION_RESULT,
	POLL_CONDITION_COUNT,
};

struct timed_out_wait {
	bool is_set;
	uint32_t sequence; /* of the condition, before the call last tested it */
};

struct retained_fence {
	uint64_t token;
	int fd;
};

struct fpx_plane {
	/* Constant after creation. */
	struct fpx_display *display;
	int64_t reconnect_timeout_ns;
	/* Called without the lock when this process, a forked one, may have to restore the plane.
	 */
	int (*reconnect_listener)(struct fpx_display *display);
	pid_t creator_pid;
	char name[MAX_NAME_BYTES + 1];
	char output_name[MAX_NAME_BYTES + 1];
	char leader_name[MAX_NAME_BYTES + 1];
	char predecessor_name[MAX_NAME_BYTES + 1];
	char group_name[MAX_NAME_BYTES + 1];
	struct fpx_plane_options options; /* its strings point to the arrays above */
	struct plane_state *state;

	TAILQ_ENTRY(fpx_plane) link; /* protected by the display's lock */

	/* Protected by state->lock. */
	struct plane_connection connection;
	struct fpx_buffer *buffers[MAX_BUFFERS]; /* by slot; those that this process has */
	struct poll_fd *poll_fd;                 /* NULL until fpx_plane_get_fd() */
	struct timed_out_wait timed_out_waits[POLL_CONDITION_COUNT];
	double video_hertz;       /* 0 unless overridden */
	int64_t video_clock_zero; /* the API's refresh number at which the video clock was 0 */
	struct fpx_buffer *destroyed_buffers[MAX_BUFFERS]; /* see buffer_slot.destroyed_serial */
	pid_t fence_pid; /* the last process that retained a fence */
	uint32_t fence_count;
	struct retained_fence fences[MAX_SAVED_FRAMES];
};

struct fpx_buffer {
	struct fpx_plane *plane;
	pid_t creator_pid;
	uint32_t slot;
	uint64_t serial;          /* the handle is stale if its slot has another serial */
	struct fpx_dmabuf dmabuf; /* owns the fds */
	bool has_implicit_fences;
	int64_t import_retry_ns; /* for BUFFER_REJECTED */
	void *pixels;
	size_t mapped_bytes;
};

/* These four need no lock. */

int plane_map_state(struct fpx_plane *plane);
void plane_unmap_state(struct fpx_plane *plane);

static inline bool plane_is_clock_only(const struct fpx_plane *plane)
{
	return plane->options.flags & FPX_PLANE_CLOCK_ONLY;
}

/* Fails with -EINVAL for a clock-only plane. `feature` completes "so it has no ...". */
int plane_check_has_image(const struct fpx_plane *plane, const char *feature);

/* If another process has reconnected the plane, also maps the pages that it sent. */
void plane_lock(struct fpx_plane *plane);
void plane_unlock(struct fpx_plane *plane);

/* False if another process has reconnected the plane, and this one has not mapped the new pages. */
static inline bool plane_has_current_pages(const struct fpx_plane *plane)
{
	return plane->connection.plane_id == plane->state->reconnection.plane_id;
}

static inline uint32_t plane_get_output_index(const struct fpx_plane *plane)
{
	return plane->connection.status->output_index;
}

/* The order in which the locks of several planes are taken. Needs no lock. */
static inline bool plane_is_locked_before(const struct fpx_plane *a, const struct fpx_plane *b)
{
	return plane_get_output_index(a) != plane_get_output_index(b)
	               ? plane_get_output_index(a) < plane_get_output_index(b)
	               : (uintptr_t)a < (uintptr_t)b;
}

/* Conversions between the daemon's refresh numbers and the API's; see restore/numbering.h. */

static inline int64_t plane_to_api_refresh(const struct fpx_plane *plane, int64_t refresh)
{
	return refresh + plane->state->refresh_offset;
}

static inline int64_t plane_from_api_refresh(const struct fpx_plane *plane, int64_t refresh)
{
	return refresh - plane->state->refresh_offset;
}

/* Consistent copies of what the daemon publishes. The first two need no lock. */

struct output_state plane_get_output_state(const struct fpx_plane *plane);
void plane_read_pacing_params(const struct fpx_plane *plane, struct pacing_params *params);

/* The client's settings, with an administrator's overrides applied. */
struct schedule_request plane_get_schedule_request(const struct fpx_plane *plane);
void plane_read_schedule(const struct fpx_plane *plane, struct schedule *schedule);

/* Applies plan_retarget() with the output's current clock. */
void plane_retarget_plan(const struct fpx_plane *plane, struct frame_plan *plan);

/* Counts the presents in the ring that have no result yet. */
static inline uint32_t plane_count_ring_entries(const struct fpx_plane *plane)
{
	return plane->connection.request->ring_head -
	       plane->connection.status->completed_present_count;
}

static inline struct present_info *plane_get_present_info(const struct fpx_plane *plane,
                                                          uint32_t serial)
{
	return &plane->state->frames.ring_infos[serial % MAX_QUEUED_PRESENTS];
}

/* The entry at ring_head, which the daemon does not read until ring_head is incremented. */
static inline struct present_entry *plane_get_next_entry(const struct fpx_plane *plane)
{
	struct request_page *request = plane->connection.request;

	return get_ring_entry(request, request->ring_head);
}

/* Links the unpublished entries of two planes of one present. `next` is `plane` if it is alone. */
static inline void plane_link_next_entry(const struct fpx_plane *plane,
                                         const struct fpx_plane *next)
{
	struct present_entry *entry = plane_get_next_entry(plane);

	entry->is_multi_plane = next != plane;
	if (next != plane) {
		entry->next_plane_index = next->connection.status->index;
		entry->next_entry_serial = next->connection.request->ring_head;
	}
}
