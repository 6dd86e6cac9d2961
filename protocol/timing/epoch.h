/* Maps each refresh to the nearest frame of the shared epoch. It adjusts no clock. */
#pragma once

#include "protocol/timing/refresh_clock.h"

#include <stdatomic.h>
#include <stdbool.h>

static inline int64_t epoch_get_frame_time(const struct epoch_state *epoch, int64_t number)
{
	int64_t scaled = number * epoch->denominator;

	return scaled / epoch->numerator * SECOND +
	       scaled % epoch->numerator * SECOND / epoch->numerator;
}

struct epoch {
	struct epoch_state state;
	bool is_set;
	int64_t offset_ns;
	_Atomic uint64_t slip_count; /* frames repeated or skipped due to clock drift */
	_Atomic uint64_t step_count; /* of the shared clock */
};

/* Resets the mapping for a new mode. slip_count and step_count are kept. */
void epoch_start(struct epoch *epoch, double nominal_hertz);

/* offset_ns converts a vblank time to the CLOCK_TAI time at which the frame becomes visible. */
void epoch_update(struct epoch *epoch, const struct refresh_clock *clock, int64_t offset_ns);

/* As epoch_update(), but never changes frame_number_offset. */
void epoch_update_phase(struct epoch *epoch, const struct refresh_clock *clock, int64_t offset_ns);

/* Whether offset_ns differs from that of the last update by more than drift can explain. */
bool epoch_has_stepped(const struct epoch *epoch, int64_t offset_ns);
