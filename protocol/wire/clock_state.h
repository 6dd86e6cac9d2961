/* An output's clock as the daemon publishes it. protocol/timing has the arithmetic. */
#pragma once

#include "protocol/util/time_units.h"

/* A linear map from refresh numbers to vblank times. */
struct refresh_clock {
	int64_t refresh;
	int64_t vblank_ns; /* of `refresh` */
	double period_ns;
};

/*
 * The shared epoch: frame N belongs to the time N / rate of CLOCK_TAI, so machines whose clocks are
 * synchronized compute the same frame numbers without communicating.
 */
struct epoch_state {
	int64_t frame_number_offset; /* frame number - refresh number */
	int64_t phase_ns; /* from the last refresh's frame time until that refresh became visible */
	uint32_t numerator, denominator; /* frames a second */
};
