/* The parts of struct plane that the control thread may access. */
#pragma once

#include "daemon/types/layer_state.h"

#define RESULT_COUNT (FPX_FRAME_NOT_SHOWN + 1)
#define MISS_CAUSE_COUNT (FPX_MISS_COMPOSITION + 1)

#define HISTOGRAM_BUCKETS 17

/* The last bucket has no bound. */
extern const int64_t histogram_bounds_us[HISTOGRAM_BUCKETS - 1];

struct histogram_counters {
	_Atomic uint64_t buckets[HISTOGRAM_BUCKETS];
	_Atomic uint64_t sum_us;
};

/* Written by the frame thread, read by any. */
struct plane_counters {
	_Atomic uint64_t results[RESULT_COUNT];
	_Atomic uint64_t misses[MISS_CAUSE_COUNT];
	_Atomic uint64_t short_chain_stalls, group_holds, split_frames;
	struct histogram_counters latency, frame_time;
};

struct stale_config {
	uint32_t policy; /* enum fpx_stale_policy */
	int64_t exit_delay_ns;
	int64_t stall_timeout_ns; /* 0 disables stall detection */
	struct buffer *fallback;  /* only under FPX_STALE_FALLBACK */
};

/* Whether the image of a client that exits during a restart must stay after the restart hold. */
static inline bool stale_config_outlasts_restart(const struct stale_config *config)
{
	return config->policy != FPX_STALE_HIDE ||
	       config->exit_delay_ns > DEFAULT_EXIT_DELAY_MS * MILLISECOND;
}

enum layer_content {
	LAYER_EMPTY,
	LAYER_CLIENT_BUFFER,
	LAYER_FALLBACK,
};

/* What a plane shows, with no pointers. */
struct shown_layer {
	uint64_t order;
	int32_t z;
	uint32_t content; /* enum layer_content */
	/* Only for LAYER_CLIENT_BUFFER. */
	uint32_t slot;
	struct fpx_rect source, destination;
	uint32_t rotation, filter, color_space, alpha;
};

/* Part of the restart state; a change needs a new RESTART_STATE_VERSION. */
struct saved_layer {
	SEQCOUNT_LATCH(struct shown_layer, 72) latch;
};

/* Set by the control thread before the plane is added to a scheduler, and constant afterwards. */
struct plane_config {
	uint64_t id;
	char name[MAX_NAME_BYTES + 1];
	uint32_t owner_uid, pid;
	uint32_t index;                /* among the output's image planes */
	uint64_t order;                /* z-order among planes of equal z */
	struct fpx_rect reserved_rect; /* empty unless the configuration reserves the plane */
	bool clock_only, direct_only, accepts_keyboard;
	struct swap_group_output *group_output; /* NULL unless it is in a strict swap group */
	struct stale_config stale;
	struct status_page *status;
	struct request_page *request;
	uint64_t related_id;                  /* of the plane that it takes over, or 0 */
	char leader_name[MAX_NAME_BYTES + 1]; /* of the plane that it follows, or empty */

	struct saved_layer *saved_layer;  /* written by the frame thread; may be NULL */
	struct shown_layer initial_layer; /* of an orphan that the previous daemon left */
	bool awaits_restore; /* such an orphan's client was connected to the previous daemon */
	bool is_restore;     /* its client had this plane in the previous daemon */
};

/* Accessed by both the frame thread and the control thread. */
struct plane_shared {
	_Atomic(struct buffer *) buffers[MAX_BUFFERS];
	_Atomic uint32_t buffer_count;
	_Atomic uint32_t caution, caution_serial;
	_Atomic uint32_t placement;
	_Atomic bool is_removal_requested; /* of an orphan, whatever its stale policy */
	const struct frame *saved_frame;   /* in config.saved_layer; only for the frame thread */
	struct plane_counters counters;
};
