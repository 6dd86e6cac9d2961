/* The state of one output's scheduler, shared by the files of core. scheduler.h has the API. */
#pragma once

#include "daemon/core/clock_model.h"
#include "daemon/core/coupling.h"
#include "daemon/core/pending_commit.h"
#include "daemon/types/fence.h"
#include "protocol/timing/epoch.h"
#include "protocol/wire/trace_ring.h"

/* The interval between timeout checks while a flip is pending. */
#define STALL_CHECK_NS (200 * MILLISECOND)

/* All of the scheduler's I/O. */
struct scheduler_ops {
	struct commit_result (*commit)(void *user_data, const struct scanout *scanout,
	                               enum commit_kind kind);
	int (*sample_vblank)(void *user_data, struct vblank_timestamp *timestamp);
	int64_t (*get_tai_offset_ns)(void *user_data); /* CLOCK_TAI minus CLOCK_MONOTONIC */
	void (*start_composition)(void *user_data, struct composition_job *job);

	/* Returns a negative value if the plane's socket has no fence with this serial. */
	int (*receive_fence)(void *user_data, struct plane *plane, uint32_t serial);
	enum fence_state (*poll_fence)(void *user_data, int fence, int64_t *signalled_ns);
	void (*close_fence)(void *user_data, int fence);

	void (*wake_futex)(void *user_data, const _Atomic uint32_t *futex);
	void (*notify_client)(void *user_data, struct plane *plane);

	/* The scheduler holds no more references. Releasing a plane releases its buffers too. */
	void (*release_plane)(void *user_data, struct plane *plane);
	void (*release_buffer)(void *user_data, struct plane *plane, struct buffer *buffer);
};

struct output_timing {
	struct clock_model model;
	struct margins margins;
	int64_t probe_end_refresh; /* the last refresh that a pending probe may occupy, or 0 */
	/* The last refresh for which each step ran. */
	int64_t prepared_refresh, latched_refresh, flipped_refresh;
	bool skipped_last_latch;
};

/* What the followers of a plane receive from it. */
struct leader_schedule {
	int64_t lead_ns;
	uint32_t fields;
};

/* publication.h explains the windows. */
struct publication {
	struct output_state state; /* as in the output page */
	int64_t settled_ns;        /* the end of the first second on this backend */
	int64_t window_end_ns;     /* a multiple of PUBLICATION_WINDOW_NS */
	int64_t due_refresh;       /* the first one after window_end_ns */
	/* In refreshes: the interval between the last two flips, and since when it is constant. */
	int64_t flip_interval, periodic_since_refresh;
	struct leader_schedule leaders[MAX_IMAGE_PLANES]; /* at the last window's end, by index */
};

struct commit_failures {
	/* The latest range of refreshes that got no commit, and its enum fpx_miss_cause. */
	int64_t first_missed_refresh, last_missed_refresh;
	uint32_t miss_cause;
	/* A negative errno while commits fail or do not flip, and since when. Otherwise both 0. */
	int error;
	int64_t error_since_ns;
};

/* The events that the owner must wait for. */
struct wakeup {
	int64_t time_ns;
	enum step step;
	int64_t refresh;
	struct swap_group_output *group_output; /* for STEP_VOTE */
	bool on_doorbell;
	int on_fence; /* -1 for none */
};

struct output_counters {
	_Atomic uint64_t commits, missed_commits, failed_commits, rejected_timestamps;
	_Atomic int64_t wakeup_ns;    /* when the frame thread must next run at the latest */
	_Atomic int64_t last_flip_ns; /* on an enabled output */
};

struct scheduler {
	const struct scheduler_ops *ops;
	void *user_data;
	struct output_page *page;
	struct trace_page *trace_page;
	struct saved_clock *saved_clock; /* the owner may set it before scheduler_attach() */
	struct backend_info backend;

	/* The control thread reads the atomics in these three. */
	struct coupling coupling; /* the owner sets shared_state and index */
	struct epoch epoch;
	struct output_counters counters;

	struct output_timing timing;
	struct commit_failures failures;
	struct publication publication;

	struct plane_list planes;
	LIST_HEAD(, plane) leaderless_followers;
	LIST_HEAD(, swap_group_output) group_outputs;

	struct committed_state committed;
	struct pending_commit prepared;         /* from a prepare phase until a latch includes it */
	struct pending_commit latched;          /* from a latch until its flip */
	struct composition_job composition_job; /* of `prepared` */
	uint64_t selection_pass;

	/* Deferred work. */
	struct frame_list unshown_frames; /* superseded or discarded, and without a result yet */
	bool needs_plane_allocation;
	bool needs_stack_publication;
	int64_t stale_check_ns;
	int64_t maintenance_ns;

	int doorbell_count; /* since the last latch */
	struct wakeup wakeup;
};

/* True from a commit until its flip. Meanwhile only timer and flip events may be dispatched. */
static inline bool scheduler_is_flip_pending(const struct scheduler *scheduler)
{
	return scheduler->latched.state == COMMIT_STATE_FLIP_PENDING;
}

static inline int64_t scheduler_get_vblank_time(const struct scheduler *scheduler, int64_t refresh)
{
	return get_vblank_time(&scheduler->timing.model.clock, refresh);
}

static inline int64_t scheduler_get_refresh_ns(const struct scheduler *scheduler)
{
	return round64(scheduler->timing.model.clock.period_ns);
}
