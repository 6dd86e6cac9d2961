/*
 * The memory that the daemon and a client share. Every page has one writing side:
 *
 *   output page    daemon -> every client of the output    the clock, the stacking order
 *   status page    daemon -> one plane                     pacing, buffer releases, results
 *   request page   one plane -> daemon                     the schedule, the present ring
 *
 * The first two are sealed against writes by the client. The third is untrusted: the daemon copies
 * from it, then validates the copy. Members have fixed widths and need no implicit padding, so that
 * 32-bit and 64-bit programs agree. version.h says how to extend a page.
 *
 * A present needs no system call. After storing `ring_head` the client reads `next_poll_refresh`,
 * and writes to the doorbell eventfd only if that is too late for its frame. After storing
 * `next_poll_refresh` the daemon reads `ring_head`. All four accesses are sequentially consistent,
 * so at least one side sees the other's store.
 */
#pragma once

#include "protocol/util/seqlock.h"
#include "protocol/wire/clock_state.h"
#include "protocol/wire/damage.h"
#include "protocol/wire/frame_record.h"
#include "protocol/wire/limits.h"
#include "protocol/wire/version.h"
#include "protocol/wire/vote.h"

#include <assert.h>
#include <stdalign.h>

#define CACHE_LINE 64

/* ---- The output page ---- */

struct output_state {
	struct refresh_clock clock;
	struct epoch_state epoch;
	int64_t latch_margin_ns;   /* from a frame's deadline to its vblank */
	int64_t prepare_margin_ns; /* added for a plane that needs composition or a test commit */
	int64_t busy_refresh;      /* a plane's first frame must target a later refresh than this */
	uint64_t nominal_numerator, nominal_denominator;
	uint32_t width, height;
	uint32_t rotation;
	uint32_t can_tear;
	uint32_t time_source;
	char name[MAX_NAME_BYTES + 4];
};

/* The visible planes, from the top down. */
struct plane_stack {
	uint64_t count;
	struct {
		uint32_t index;
		uint32_t accepts_keyboard;
		struct fpx_rect area;
	} planes[MAX_IMAGE_PLANES];
};

struct output_page {
	uint64_t features; /* the daemon's PROTOCOL_FEATURES */
	SEQCOUNT_LATCH(struct output_state, 384) state;
	/* The daemon wakes before this time. After it, clients poll the socket for a hang-up. */
	_Atomic int64_t alive_until_ns;
	SEQCOUNT_LATCH(struct plane_stack, 7168) stack;
	_Atomic uint64_t has_input; /* written by the control thread */
	uint64_t reserved[155];
};

/* ---- The request page ---- */

/* The client's settings. The interval is `fields` if that is nonzero, or else `length_us`. */
struct schedule_request {
	alignas(uint64_t) uint32_t length_us;
	uint32_t fields;
	uint32_t period;
	uint32_t offset_us;
	uint32_t phase;
	uint32_t fallback_us;
	uint32_t caution;
	uint32_t caution_serial; /* counts the client's changes; an administrator may set it too */
};

#define NO_BUFFER UINT32_MAX
#define OPAQUE 0xffff

/*
 * The entries of a present with several planes form a circular list, and the daemon accepts all of
 * them or none. A fence is sent beforehand on the plane's socket, with fence_serial as the payload.
 */
struct present_entry {
	struct client_timestamps timestamps;
	uint64_t required_features; /* bits of PROTOCOL_FEATURES */
	uint32_t buffer_slot;
	uint32_t flags; /* enum fpx_present_flags */
	struct fpx_rect source, destination;
	int32_t z;
	uint32_t rotation, filter, color_space, alpha;
	uint32_t tearing_threshold;
	uint32_t overlapped; /* a later frame had started before this present */
	uint32_t is_multi_plane;
	uint32_t next_plane_index, next_entry_serial; /* the next entry in the circular list */
	uint32_t fence_serial;
	uint32_t reserved;
	struct damage damage;
};

/* The GPU times and spans that a client adds to a frame. */
struct trace_data {
	uint64_t token;
	int64_t gpu_begin_ns, gpu_end_ns;
	uint64_t span_count;
	struct fpx_span spans[FPX_MAX_SPANS];
};

/* Data for a frame reaches the trace ring if fewer than this many later frames have results. */
#define TRACE_DATA_SLOTS 32

/* A slot is rewritten for each span that is added, so its sequence is the write's number. */
struct trace_data_slot {
	SEQLOCK(struct trace_data, 440);
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): avoids false sharing */
struct request_page {
	uint64_t features; /* the library's PROTOCOL_FEATURES */
	SEQCOUNT_LATCH(struct schedule_request, 88) schedule;

	/* The frame that the client is waiting to start, and the one that it started last. */
	alignas(CACHE_LINE) _Atomic int64_t awaited_refresh;
	_Atomic int64_t awaited_lead_ns;
	_Atomic uint64_t started_token;
	_Atomic int64_t started_ns, started_refresh;
	_Atomic uint64_t ticks, overruns, tick_millihertz;
	_Atomic int64_t alive_ns;
	/* After a restart: the last token given to the old daemon, and whether all is restored. */
	_Atomic uint64_t resumed_token, has_resumed;
	_Atomic uint32_t result_waiter_count; /* on the futex `result_sequence` */
	/* Requests one byte on the socket at the next result. The daemon then clears it. */
	_Atomic uint32_t notify_requested;

	/* From other machines, if the plane is a swap group's link. */
	_Atomic int64_t latest_vote;
	struct vote_ring votes;
	_Atomic uint64_t trace_data_write_count; /* incremented after each write to trace_data */
	_Atomic uint64_t was_replaced;           /* status_page.is_replaced of an earlier daemon */
	uint64_t reserved[333];

	alignas(CACHE_LINE) _Atomic uint32_t ring_head;

	/* A clock-only plane's page ends here. */
	alignas(CACHE_LINE) struct {
		RESERVED_STORAGE(struct present_entry, 512);
	} ring[MAX_QUEUED_PRESENTS];
	struct trace_data_slot trace_data[TRACE_DATA_SLOTS];
};

static inline struct present_entry *get_ring_entry(struct request_page *page, uint32_t serial)
{
	return &page->ring[serial % MAX_QUEUED_PRESENTS].value;
}

static inline size_t get_request_page_size(bool clock_only)
{
	return clock_only ? offsetof(struct request_page, ring) : sizeof(struct request_page);
}

/* ---- The status page ---- */

#define NOT_OVERRIDDEN UINT32_MAX

/* An administrator's settings, which take precedence over struct schedule_request. */
struct schedule_override {
	alignas(uint64_t) uint32_t length_us;
	uint32_t period, offset_us, phase;
	/* `caution` applies while the client's caution_serial equals this one. */
	uint32_t caution, caution_serial;
};

#define NO_OVERRIDE                                                                                \
	((struct schedule_override){ NOT_OVERRIDDEN, NOT_OVERRIDDEN, NOT_OVERRIDDEN,               \
	                             NOT_OVERRIDDEN, NOT_OVERRIDDEN, 0 })

/* What the library needs, besides the clock, to compute a plane's next ORIGIN. */
struct pacing_params {
	int64_t work_ns, lead_ns, idle_lead_ns; /* see struct pacer_estimate */
	/* Frame backlog_token + n may not start before backlog_origin_ns + n * backlog_spacing_ns.
	 */
	uint64_t backlog_token;
	int64_t backlog_origin_ns, backlog_spacing_ns;
	int64_t followed_lead_ns;   /* from ORIGIN to vblank, of the plane that this one follows */
	int64_t group_margin_ns;    /* added to the latch margin by its swap group */
	int64_t last_shown_refresh; /* on which one of its frames appeared */
	uint32_t followed_fields;
	uint32_t fallback_fields;
	uint32_t needs_prepare; /* prepare_margin_ns applies */
	uint32_t caution, caution_serial;
	uint32_t overloaded; /* the client works serially, and for longer than its interval */
};

struct aligned_rect {
	alignas(uint64_t) struct fpx_rect rect;
};

struct last_flip {
	uint64_t token;
	uint64_t flip_count; /* of the plane, this flip included */
};

/* A token gets one record, so the token serves as the slot's sequence. */
struct record_slot {
	SEQLOCK(struct frame_record, FRAME_RECORD_CAPACITY);
};

struct status_page {
	/* The z-order among planes of equal z. It may decrease once, to that of a predecessor. */
	_Atomic uint64_t order;

	/* Constant after creation. */
	int32_t z;
	uint32_t index; /* among the output's image planes */
	uint32_t output_index;
	uint16_t is_confined; /* to `rectangle` */
	uint16_t is_never_stale;

	/* Changes with the mode if the plane fills its output. Use status_page_get_rectangle(). */
	SEQCOUNT_LATCH(struct aligned_rect, 16) rectangle;
	_Atomic uint32_t is_closed, is_stalled;
	_Atomic uint64_t stall_discard_count; /* how often a stall took its frame off the screen */
	SEQCOUNT_LATCH(struct schedule_override, 48) override;
	_Atomic uint32_t replan_sequence; /* futex: waiters must recompute their ORIGIN */
	_Atomic uint32_t result_sequence; /* futex: there are new results or buffer releases */
	_Atomic uint32_t completed_present_count;
	_Atomic uint32_t may_tear; /* a late present may tear, so it must use the doorbell */
	_Atomic int64_t next_poll_refresh; /* the next refresh for which the ring will be read */
	SEQCOUNT_LATCH(struct last_flip, 32) last_flip;
	SEQCOUNT_LATCH(struct pacing_params, 192) pacing_params;
	SEQCOUNT_LATCH(struct vote, VOTE_CAPACITY) vote; /* for a swap group's link */
	_Atomic uint32_t releases[MAX_BUFFERS];          /* counts, by buffer slot */
	_Atomic uint64_t is_replaced;                    /* another plane has taken this one over */
	uint64_t reserved[362];

	/* A clock-only plane's page ends here. */
	struct record_slot records[FRAME_HISTORY];
};

static inline size_t get_status_page_size(bool clock_only)
{
	return clock_only ? offsetof(struct status_page, records) : sizeof(struct status_page);
}

static inline struct fpx_rect status_page_get_rectangle(const struct status_page *page)
{
	struct aligned_rect copy;

	while (!seqcount_latch_read(&page->rectangle, &copy))
		continue;
	return copy.rect;
}

static inline void status_page_set_rectangle(struct status_page *page, struct fpx_rect rect)
{
	struct aligned_rect copy = { rect };

	seqcount_latch_write(&page->rectangle, &copy);
}

static inline struct last_flip status_page_get_last_flip(const struct status_page *page)
{
	struct last_flip flip;

	while (!seqcount_latch_read(&page->last_flip, &flip))
		continue;
	return flip;
}

static inline void status_page_add_flip(struct status_page *page, uint64_t token)
{
	struct last_flip flip = { token, status_page_get_last_flip(page).flip_count + 1 };

	seqcount_latch_write(&page->last_flip, &flip);
}

static inline void record_write(struct status_page *page, const struct frame_record *record)
{
	uint64_t token = record->timestamps.start.token;

	seqlock_write(&page->records[token % FRAME_HISTORY], token, record);
}

/* Returns the token of the record that was copied, or 0 if the slot is empty or being written. */
static inline uint64_t record_read(const struct record_slot *slot, struct frame_record *record)
{
	return seqlock_read(slot, record);
}

/* A change to any of these needs a new PROTOCOL_VERSION. tests/unit/wire_test.c has the offsets. */
static_assert(sizeof(struct output_page) == 16384, "wire layout");
static_assert(offsetof(struct request_page, ring) == 4096, "wire layout");
static_assert(sizeof(struct request_page) == 34816, "wire layout");
static_assert(offsetof(struct status_page, records) == 4096, "wire layout");
static_assert(sizeof(struct status_page) == 143360, "wire layout");
