/*
 * An output's recent frames, for observers. The frame thread appends each frame when it gets its
 * result, and never waits for a reader. A reader that falls a whole ring behind finds a gap in the
 * positions, whose length is the number of records that it lost. A record is rewritten when its GPU
 * times or spans arrive after its result.
 */
#pragma once

#include "protocol/util/macros.h"
#include "protocol/wire/pages.h"

#define TRACE_RECORD_CAPACITY 8192
#define TRACE_SPAN_CAPACITY 8192
#define TRACE_MISS_CAPACITY 256
#define TRACE_NAME_CAPACITY 1024

/* The spans, the GPU times and `record.timestamps` come from the client, and are not validated. */
struct trace_record {
	uint64_t plane_id;
	uint32_t buffer_slot;
	uint32_t buffer_count;
	uint64_t first_span; /* a position in `spans` */
	uint32_t span_count;
	uint32_t owner_uid;
	int64_t gpu_begin_ns, gpu_end_ns;
	struct frame_record record; /* last, so that it can grow */
};

#define TRACE_RECORD_BYTES (offsetof(struct trace_record, record) + FRAME_RECORD_CAPACITY)

struct trace_plane_name {
	uint64_t plane_id;
	uint32_t pid;
	char name[MAX_NAME_BYTES + 4];
};

/*
 * Positions count from 0. A slot's sequence is its position plus one, with the number of times that
 * it has been rewritten in the top byte.
 */
#define TRACE_REVISION_UNIT (UINT64_C(1) << 56)

#define TRACE_RING(type, slot_bytes, slot_count)                                                   \
	struct {                                                                                   \
		_Atomic uint64_t written; /* the position of the next append */                    \
		struct {                                                                           \
			SEQLOCK(type, slot_bytes);                                                 \
		} slots[slot_count];                                                               \
	}

struct trace_page {
	uint64_t features; /* the daemon's PROTOCOL_FEATURES */
	uint64_t reserved[15];
	TRACE_RING(struct trace_record, TRACE_RECORD_BYTES, TRACE_RECORD_CAPACITY) frames;
	/* A span's name may lack its terminator. */
	TRACE_RING(struct fpx_span, sizeof(struct fpx_span), TRACE_SPAN_CAPACITY) spans;
	TRACE_RING(struct trace_record, TRACE_RECORD_BYTES, TRACE_MISS_CAPACITY) misses;
	/* Appended when a plane is created, and again before a live plane's entry is overwritten.
	 */
	TRACE_RING(struct trace_plane_name, 96, TRACE_NAME_CAPACITY) names;
};

#define trace_ring_get_capacity(ring) ARRAY_LENGTH((ring)->slots)
#define trace_ring_get_slot(ring, position)                                                        \
	(&(ring)->slots[(position) % trace_ring_get_capacity(ring)])

/* The oldest position that may not have been overwritten yet. */
#define trace_ring_get_oldest(ring)                                                                \
	((uint64_t)max64((int64_t)(ring)->written - (int64_t)trace_ring_get_capacity(ring), 0))

#define trace_ring_append(ring, item)                                                              \
	do {                                                                                       \
		uint64_t position = atomic_load_explicit(&(ring)->written, memory_order_relaxed);  \
		seqlock_write(trace_ring_get_slot(ring, position), position + 1, item);            \
		atomic_store_explicit(&(ring)->written, position + 1, memory_order_release);       \
	} while (0)

/* False if `position` has not been written yet, or has been overwritten. */
#define trace_ring_read(ring, position, item)                                                      \
	(seqlock_read(trace_ring_get_slot(ring, position), item) % TRACE_REVISION_UNIT ==          \
	 (position) + 1)

/* Replaces an item that trace_ring_read() has just returned. Only the writer may call it. */
#define trace_ring_rewrite(ring, position, item)                                                   \
	seqlock_write(trace_ring_get_slot(ring, position),                                         \
	              trace_ring_get_slot(ring, position)->sequence + TRACE_REVISION_UNIT, item)
