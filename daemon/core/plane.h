/*
 * A client's plane as the frame thread sees it. Other threads may use only `config` and `shared`.
 * State that belongs to one commit is in struct pending_commit.
 */
#pragma once

#include "daemon/core/frame.h"
#include "daemon/core/pacing.h"
#include "daemon/core/plane_config.h"

/* Every queued present, the frame on the screen, and one that a snapshot references. */
#define FRAME_POOL_SIZE (MAX_QUEUED_PRESENTS + 2)

/* The frames that were read from the present ring and that no commit has consumed. */
struct frame_queue {
	struct frame *frames[FRAME_POOL_SIZE]; /* oldest first */
	int count;
	struct frame *pool;
	struct frame_list free_frames;
	uint32_t ring_tail;
	struct frame_start last_start; /* of the newest present */
};

/* A plane's state only increases. */
enum plane_lifecycle_state {
	PLANE_ACTIVE,
	PLANE_ORPHANED, /* its client has exited; config.stale decides how long it stays visible */
	PLANE_REMOVING, /* visible until the next prepare phase */
	PLANE_HIDDEN,   /* excluded from plane allocation; released once no frame is referenced */
};

struct plane_lifecycle {
	enum plane_lifecycle_state state;
	bool is_replaced;        /* `successor` has committed a buffer */
	struct plane *successor; /* takes this plane over, or NULL */
	int64_t added_ns;
	int64_t stale_deadline_ns; /* when config.stale applies to an orphaned plane, or NEVER */
};

enum prepare_mode {
	PREPARE_ALWAYS,           /* the plane is composited, or has had no placement yet */
	PREPARE_UNTIL_EXPIRY,     /* as PREPARE_ALWAYS before expiry_ns */
	PREPARE_ON_LAYOUT_CHANGE, /* its frames are due at the latch */
};

/* Whether the plane's frames are due at the prepare phase, which precedes the latch. */
struct prepare_policy {
	enum prepare_mode mode;
	int64_t expiry_ns;
};

struct group_membership {
	bool is_excluded; /* the swap group does not wait for this plane */
	int64_t last_ready_refresh;
	int64_t margin_ns; /* added to the plane's latch margin */
};

/* Where a frame's record is in trace_page.frames, so that late trace data can be added to it. */
struct traced_frame {
	uint64_t token;
	uint64_t position;
	uint64_t data_sequence; /* of the trace_data_slot that the record has been given */
};

struct plane_history {
	int64_t last_flip_ns;
	uint32_t last_miss_cause;
	uint64_t trace_name_index;          /* of the plane's newest entry in trace_page.names */
	uint64_t trace_data_write_count;    /* as last read from the request page */
	struct traced_frame *traced_frames; /* TRACE_DATA_SLOTS, by token */
};

struct plane {
	struct plane_config config;
	struct plane_shared shared;

	struct plane_lifecycle lifecycle;
	struct frame_queue queue;
	struct frame *current_frame; /* FRAME_ON_SCREEN, or NULL */
	struct damage damage;        /* accumulated since the last composition job */
	struct prepare_policy prepare;
	int64_t direct_retry_ns; /* after a failed test commit, it is composited until this time */
	struct group_membership group;
	struct plane_history history;
	bool needs_notify;

	struct pacing *pacing; /* NULL for a clock-only plane */
	LIST_HEAD(, plane) followers;
	LIST_ENTRY(plane) follower_link;
};

/* Memory that only an image plane needs. */
struct plane_storage {
	struct frame pool[FRAME_POOL_SIZE];
	struct pacing pacing;
	struct traced_frame traced_frames[TRACE_DATA_SLOTS];
};

/* Initializes a zeroed plane whose `config` is set. `storage` is NULL for a clock-only plane. */
void plane_init(struct plane *plane, struct plane_storage *storage, int64_t refresh_ns,
                uint32_t caution);

/* These two may be called from any thread. The request's members are clamped to their limits. */
struct schedule_request plane_read_schedule_request(const struct plane *plane);
uint32_t plane_get_caution(const struct plane *plane);

void plane_publish_pacing_params(struct plane *plane, int64_t now_ns);

/* Appends a cleared frame to the queue and returns it. The queue must have a free frame. */
struct frame *plane_enqueue_frame(struct plane *plane);

static inline bool plane_needs_prepare(const struct plane *plane, int64_t now_ns)
{
	return plane->prepare.mode == PREPARE_ALWAYS ||
	       (plane->prepare.mode == PREPARE_UNTIL_EXPIRY && now_ns < plane->prepare.expiry_ns);
}

/* Whether the prepare phase for `refresh` selects frames from the plane. */
static inline bool plane_joins_prepare_phase(const struct plane *plane, int64_t refresh,
                                             int64_t now_ns)
{
	const struct frame_queue *queue = &plane->queue;

	if (plane_needs_prepare(plane, now_ns))
		return true;
	for (int i = 0; i < queue->count && frame_get_target(queue->frames[i]) <= refresh; i++)
		if (frame_changes_layout(queue->frames[i], plane->current_frame))
			return true;
	return false;
}

static inline void plane_require_prepare_until(struct plane *plane, int64_t expiry_ns)
{
	plane->prepare = (struct prepare_policy){ PREPARE_UNTIL_EXPIRY, expiry_ns };
}

static inline bool plane_is_active(const struct plane *plane)
{
	return plane->lifecycle.state == PLANE_ACTIVE;
}

static inline bool plane_is_reserved(const struct plane *plane)
{
	return !rect_is_empty(plane->config.reserved_rect);
}

static inline bool placement_is_composed(uint32_t placement)
{
	return placement > FPX_PLACEMENT_DIRECT;
}

/* Adds to a counter that has one writer, without a locked instruction. */
static inline void counter_add(_Atomic uint64_t *counter, uint64_t amount)
{
	atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount,
	                      memory_order_relaxed);
}
