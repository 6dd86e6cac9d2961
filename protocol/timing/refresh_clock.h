/* Conversions between refresh numbers and times. */
#pragma once

#include "protocol/wire/clock_state.h"

/* The library does not link libm, so it cannot call floor(). */
static inline int64_t floor64(double value)
{
	int64_t whole = (int64_t)value;

	return whole - (value < (double)whole);
}

static inline int64_t ceil64(double value)
{
	return -floor64(-value);
}

static inline int64_t round64(double value)
{
	return floor64(value + 0.5);
}

static inline int64_t get_vblank_time(const struct refresh_clock *clock, int64_t refresh)
{
	return clock->vblank_ns + round64((double)(refresh - clock->refresh) * clock->period_ns);
}

static inline double count_refreshes_until(const struct refresh_clock *clock, int64_t time_ns)
{
	return (double)(time_ns - clock->vblank_ns) / clock->period_ns;
}

static inline int64_t get_nearest_refresh(const struct refresh_clock *clock, int64_t time_ns)
{
	return clock->refresh + round64(count_refreshes_until(clock, time_ns));
}

/* The first refresh whose vblank is later than time_ns. */
static inline int64_t get_refresh_after(const struct refresh_clock *clock, int64_t time_ns)
{
	int64_t nearest = get_nearest_refresh(clock, time_ns);

	return nearest + (get_vblank_time(clock, nearest) <= time_ns);
}

/*
 * In refreshes. Every second frame of 24 Hz content lies midway between two refreshes at 60 Hz.
 * The bias rounds those up consistently, whatever the jitter of the clock model.
 */
#define TARGET_ROUNDING_BIAS 0.03

/* The refresh that shows a frame whose target is time_ns. */
static inline int64_t get_target_refresh(const struct refresh_clock *clock, int64_t time_ns)
{
	return clock->refresh +
	       round64(count_refreshes_until(clock, time_ns) + TARGET_ROUNDING_BIAS);
}
