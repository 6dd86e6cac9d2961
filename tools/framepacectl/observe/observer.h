/*
 * Reads the trace ring of each output. It polls shared memory, so it cannot delay the frame thread.
 * It reopens the rings after a daemon restart, and opens those of new outputs.
 */
#pragma once

#include "protocol/wire/trace_ring.h"
#include "tools/common/bus/daemon.h"

#include <sys/types.h>

#define OBSERVER_POLL_NS (50 * MILLISECOND)

/* The address is stable until observer_close(). */
struct observed_plane {
	uint64_t ring_serial, id;
	uint32_t number; /* from 1, in order of appearance */
	uint32_t pid;
	char name[MAX_NAME_BYTES + 1], output[MAX_NAME_BYTES + 1];
	/* The times of the plane's previous frame; 0 if unknown. */
	int64_t last_present_ns, last_flip_ns;
	uint64_t last_lost_count;
	void *user_data; /* allocated by the visitor; observer_close() calls free() on it */
};

/* Client-supplied times are clamped, so that their sums and differences cannot overflow. */
struct observed_frame {
	struct observed_plane *plane;
	struct frame_record record;
	int64_t gpu_begin_ns, gpu_end_ns;
	uint32_t buffer_slot, buffer_count;
	uint32_t span_count;
	struct fpx_span spans[FPX_MAX_SPANS]; /* names are printable UTF-8 */
};

typedef void frame_visitor(const struct observed_frame *frame, void *context);

struct trace_reader {
	char output[MAX_NAME_BYTES + 1];
	const struct trace_page *trace_page;
	ino_t inode;
	uint64_t serial, next_position, lost_count;
};

struct observer {
	/* Set by the caller. */
	struct daemon *daemon;
	const char *output, *plane; /* NULL for all */
	/* A frame is visited this long after its flip, so that it includes late trace data. */
	int64_t delay_ns;
	int64_t since_ns; /* frames that ended earlier are skipped */
	frame_visitor *visit;
	void *context;

	uint64_t frame_count, lost_count;
	int64_t oldest_record_ns; /* where a ring starts, if that is after since_ns */
	bool daemon_was_unavailable;

	struct trace_reader readers[MAX_OUTPUTS];
	int reader_count;
	uint64_t opened_ring_count;
	int64_t next_rescan_ns;
	void *planes; /* a tsearch() tree of struct observed_plane */
	uint32_t plane_count;
};

/* Prints errors unless daemon->quiet is set. Call observer_close() even after a failure. */
int observer_open(struct observer *observer);

/* Calls visit for each frame that has completed since the last call. */
void observer_poll(struct observer *observer);

void observer_close(struct observer *observer);

#define NO_TIME INT64_MIN

/* Returns NO_TIME if either timestamp is 0. */
static inline int64_t get_duration_ns(int64_t from_ns, int64_t to_ns)
{
	return from_ns && to_ns ? to_ns - from_ns : NO_TIME;
}

/* These have the definitions of the D-Bus properties, and return NO_TIME if undefined. */
static inline int64_t frame_get_frame_time_ns(const struct observed_frame *frame)
{
	return get_duration_ns(frame->plane->last_flip_ns, frame->record.outcome.flip_ns);
}

static inline int64_t frame_get_latency_ns(const struct observed_frame *frame)
{
	return get_duration_ns(frame->record.timestamps.start.plan.origin_ns,
	                       frame->record.outcome.flip_ns);
}

static inline int64_t frame_get_work_ns(const struct observed_frame *frame)
{
	return get_duration_ns(frame->record.timestamps.start.wait_return_ns +
	                               frame->record.timestamps.buffer_wait_ns,
	                       frame->record.outcome.ready_ns);
}

static inline int64_t frame_get_margin_ns(const struct observed_frame *frame)
{
	const struct frame_record *record = &frame->record;
	bool has_margin = record->outcome.ready_ns && record->timestamps.start.plan.deadline_ns;

	return has_margin ? record_get_margin_ns(record) : NO_TIME;
}
