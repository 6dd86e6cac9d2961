#include "protocol/timing/epoch.h"

#include <math.h>
#include <stdlib.h>

#define STANDARD_TOLERANCE 0.002
#define HYSTERESIS (1.0 / 16) /* in refreshes; prevents oscillation at the boundary */
#define MIN_STEP_NS MILLISECOND

/* Rounds to a standard rate, so that modes such as 59.940 and 59.941 Hz number frames equally. */
void epoch_start(struct epoch *epoch, double nominal_hertz)
{
	double integer_hertz = round(nominal_hertz);
	double ntsc_hertz = round(nominal_hertz * 1.001) / 1.001;
	bool is_ntsc = fabs(ntsc_hertz - nominal_hertz) < fabs(integer_hertz - nominal_hertz);
	double hertz = is_ntsc ? ntsc_hertz : integer_hertz;

	if (fabs(hertz / nominal_hertz - 1) > STANDARD_TOLERANCE) {
		hertz = nominal_hertz;
		is_ntsc = false;
	}
	epoch->state.denominator = is_ntsc ? 1001 : 1000;
	epoch->state.numerator = round64(hertz * epoch->state.denominator);
	epoch->is_set = false;
}

bool epoch_has_stepped(const struct epoch *epoch, int64_t offset_ns)
{
	return llabs(offset_ns - epoch->offset_ns) >= MIN_STEP_NS;
}

void epoch_update_phase(struct epoch *epoch, const struct refresh_clock *clock, int64_t offset_ns)
{
	struct epoch_state *state = &epoch->state;

	state->phase_ns = clock->vblank_ns + offset_ns -
	                  epoch_get_frame_time(state, clock->refresh + state->frame_number_offset);
	epoch->offset_ns = offset_ns;
}

void epoch_update(struct epoch *epoch, const struct refresh_clock *clock, int64_t offset_ns)
{
	struct epoch_state *state = &epoch->state;
	double period_ns = (double)SECOND * state->denominator / state->numerator;
	int64_t visible_ns = clock->vblank_ns + offset_ns;
	bool has_stepped = epoch_has_stepped(epoch, offset_ns);

	/* The offset of another rate may give a frame number whose time overflows. */
	if (!epoch->is_set)
		state->frame_number_offset =
			round64((double)visible_ns / period_ns) - clock->refresh;

	double error_frames =
		(double)(visible_ns -
	                 epoch_get_frame_time(state, clock->refresh + state->frame_number_offset)) /
		period_ns;

	if (!epoch->is_set || has_stepped || fabs(error_frames) > 0.5 + HYSTERESIS) {
		state->frame_number_offset += round64(error_frames);
		if (epoch->is_set && has_stepped)
			epoch->step_count++;
		else if (epoch->is_set)
			epoch->slip_count += llabs(round64(error_frames));
	}
	epoch_update_phase(epoch, clock, offset_ns);
	epoch->is_set = true;
}
