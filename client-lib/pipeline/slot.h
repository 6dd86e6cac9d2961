/*
 * A slot stores the data of one frame in flight. The application fills an unused slot and posts the
 * frame's number; from then on, only the stage that is processing the frame writes to the slot.
 * Pipes, channels and cycle buffers have per-slot arrays with the same index.
 */
#pragma once

#include <stdint.h>

/* The next frame, four in the chain, the last one presented, and one each for ISECT and DBASE. */
#define SLOT_COUNT 8

struct span {
	int64_t begin_ns, end_ns;
};

struct slot {
	int64_t number; /* of the frame; written under the pipeline's lock */
	int64_t time_stamp_ns;
	uint32_t phase; /* may include FPX_SPIN_DRAW */
	double frame_hertz;
	struct span app_span;
};
