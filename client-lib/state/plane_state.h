/*
 * The part of a plane that all processes which use it share: the creator and its forked children.
 * It is a MAP_SHARED mapping, so it holds no pointers and no fds. `lock` protects all of it.
 */
#pragma once

#include "protocol/timing/schedule.h"
#include "protocol/util/error.h"

#include <pthread.h>
#include <sys/types.h>

/* ---- Tokens ---- */

struct token_state {
	struct frame_start start;
	uint32_t replan_sequence; /* of the status page, when start.plan was made */
	bool is_presented;
	bool has_trace_data;    /* in frame_history.trace_data */
	bool has_cached_result; /* in frame_history.cached_results */
};

struct plane_tokens {
	struct plan_history history; /* history.token is the last token issued */
	uint64_t last_presented;
	uint64_t stall_discard_count;     /* of the status page, at the last present */
	uint64_t first_token_after_stall; /* a stall has removed the frames before it */
};

/* ---- The swapchain ---- */

enum buffer_registration {
	BUFFER_REGISTERED,   /* the daemon has the buffer */
	BUFFER_NEEDS_IMPORT, /* the daemon has restarted; the buffer cannot be acquired */
	BUFFER_REJECTED,     /* the new daemon refused it, so its frames get FPX_REASON_INVALID */
};

struct buffer_slot {
	uint64_t serial; /* of the buffer in this slot; 0 if the slot is empty */
	/* Of a buffer that was destroyed while in use. Its creator keeps the fds for a restart. */
	uint64_t destroyed_serial;
	bool needs_destroy_request; /* the daemon has that buffer, for the saved frames */
	enum buffer_registration registration;
	pid_t creator_pid;  /* 0 after that process has freed the plane */
	pid_t acquirer_pid; /* valid while is_acquired */
	bool is_acquired;
	bool may_be_on_screen;  /* the previous daemon had not released it */
	uint32_t use_count;     /* presents; compared with status_page.releases */
	uint64_t present_index; /* present_count at its last present; 0 if it has had none */
	int64_t wait_start_ns, wait_end_ns; /* of the acquire that returned it; 0 if none waited */
};

struct plane_swapchain {
	uint64_t present_count; /* presents that had a buffer */
	uint64_t last_serial;
	uint32_t slot_count; /* slots from this index on have never been used */
	int64_t acquire_wait_start_ns;
	int64_t next_reclaim_ns;    /* see swapchain_reclaim_buffers() */
	_Atomic uint32_t sequence;  /* futex: the library, not the daemon, has freed a buffer */
	bool has_waiter;            /* on `sequence` */
	bool needs_wake_on_present; /* a waiter is not also waiting for the daemon */
	struct buffer_slot slots[MAX_BUFFERS];
};

/* ---- Events ---- */

/* The plan for the next ORIGIN, which no wait has returned yet. */
struct pending_plan {
	bool is_set;
	struct frame_plan plan;
	int64_t created_ns;
	uint64_t plane_id;          /* of the connection, at created_ns */
	uint32_t replan_sequence;   /* of the status page, at created_ns */
	uint64_t schedule_sequence; /* of the request page, at created_ns */
};

struct tick_sample {
	uint64_t tick_count;
	int64_t time_ns;
};

struct plane_events {
	struct schedule_request schedule; /* the client's settings */
	uint32_t input_lead_us;
	struct pending_plan pending;
	struct frame_plan last_input;

	/* For FPX_FRAME_INTERVAL_CHANGED. All three refer to the last ORIGIN. */
	bool has_client_set_interval;
	uint32_t last_fields;
	double last_nominal_hertz;

	struct tick_sample tick_samples[2];  /* the older one first */
	int64_t awaited_vblank, last_vblank; /* as the API numbers them */
	int64_t last_vote_frame;
	uint64_t last_flip_count;
};

/* ---- Reconnection ---- */

/*
 * CONNECTED -> DISCONNECTED -> RESTORING -> CONNECTED. A second restart leads from RESTORING back
 * to DISCONNECTED. CLOSED follows any state, and is final.
 */
enum connection_state {
	CONNECTION_CONNECTED,
	CONNECTION_DISCONNECTED, /* the socket has hung up; the old pages are still mapped */
	CONNECTION_RESTORING,    /* a buffer needs an import, or a saved frame awaits one */
	CONNECTION_CLOSED,       /* the creator has freed the plane */
};

struct plane_reconnection {
	_Atomic enum connection_state state;
	_Atomic uint64_t plane_id; /* the current one; a process with another has stale pages */
	pid_t owner_pid;           /* reconnects; at first the creator; 0 if there is none */
	uint32_t saved_frame_count;
	bool has_collected_frames;       /* from the ring of the daemon that exited */
	bool has_taken_over;             /* under an earlier daemon; see options.take_over */
	int64_t predecessor_deadline_ns; /* until which a restore waits for that plane; or 0 */
	int64_t disconnected_ns;
	int64_t owner_active_ns; /* the owner's last attempt to restore the plane */
	struct error refusal;    /* why a running daemon refused the plane; otherwise empty */
};

/* What a restart needs besides the ring entry. Written only for a fence or several planes. */
struct present_info {
	uint64_t token;
	uint64_t transaction_id; /* shared by the parts of a multi-plane present; otherwise 0 */
	uint32_t part_count;
	pid_t fence_pid; /* the process that retains the explicit fence; 0 if there is none */
	bool has_implicit_fence;
};

/* See restore/saved_frames.h. */
struct saved_frame {
	struct present_entry entry;
	struct present_info info;
	bool was_displayed; /* so it has a result, and its fence has signalled */
};

/* The displayed frame, a full ring, and as many that an earlier restart has left. */
#define MAX_SAVED_FRAMES (2 * (MAX_QUEUED_PRESENTS + 1))

/* ---- The whole ---- */

struct frame_history {
	struct present_info ring_infos[MAX_QUEUED_PRESENTS]; /* indexed like the ring */
	/* These three are indexed by token % FRAME_HISTORY. */
	struct token_state tokens[FRAME_HISTORY];
	struct trace_data trace_data[FRAME_HISTORY];
	struct frame_record cached_results[FRAME_HISTORY]; /* from before a restart */
	struct saved_frame displayed_frame; /* copied before the ring overwrites it */
	struct saved_frame saved_frames[MAX_SAVED_FRAMES];
};

struct plane_state {
	pthread_mutex_t lock;
	uint32_t fence_serial;   /* of the last fence that was sent on the socket */
	int64_t refresh_offset;  /* see restore/numbering.h */
	uint64_t output_page_id; /* see plane_fds_get_output_page_id() */
	struct plane_tokens tokens;
	struct plane_events events;
	struct plane_reconnection reconnection;
	struct plane_swapchain swapchain;
	struct frame_history frames; /* not mapped for a clock-only plane */
};
