#include "client-lib/pipeline/load.h"
#include "client-lib/pipeline/state.h"
#include "protocol/util/sized_struct.h"

#include <math.h>

static double get_or_default(double value, double default_value)
{
	return value != 0 ? value : default_value;
}

static struct fpx_stress_filter apply_defaults(struct fpx_stress_filter filter)
{
	return (struct fpx_stress_filter){
		.share = get_or_default(filter.share, 1),
		.low = get_or_default(filter.low, 0.7),
		.high = get_or_default(filter.high, 0.9),
		.scale = get_or_default(filter.scale, 0.25),
		.max_stress = get_or_default(filter.max_stress, 16),
		.resolution_low = get_or_default(filter.resolution_low, 0.85),
		.resolution_high = get_or_default(filter.resolution_high, 1),
		.least_resolution_scale = get_or_default(filter.least_resolution_scale, 0.5),
	};
}

static bool is_in_range(double value, double min, double max)
{
	return isfinite(value) && value >= min && value <= max;
}

static int check_filter(const struct fpx_stress_filter *filter)
{
	if (!is_in_range(filter->share, 0, 1))
		return fail_with(-EINVAL, "share is %g; expected a fraction from 0 to 1",
		                 filter->share);
	if (!is_in_range(filter->low, 0, INFINITY) ||
	    !is_in_range(filter->high, filter->low, INFINITY))
		return fail_with(-EINVAL, "low, %g, must be positive and no more than high, %g",
		                 filter->low, filter->high);
	if (!is_in_range(filter->scale, 0, INFINITY) ||
	    !is_in_range(filter->max_stress, 1, INFINITY))
		return fail_with(-EINVAL,
		                 "scale, %g, must be positive, and max_stress, %g, at least 1",
		                 filter->scale, filter->max_stress);
	if (!is_in_range(filter->resolution_low, 0, 1) ||
	    !is_in_range(filter->resolution_high, 1, INFINITY))
		return fail_with(-EINVAL,
		                 "resolution_low, %g, to resolution_high, %g, must contain 1; for "
		                 "more headroom, lower share",
		                 filter->resolution_low, filter->resolution_high);
	if (!is_in_range(filter->least_resolution_scale, 0, 1))
		return fail_with(-EINVAL, "least_resolution_scale must be from 0 to 1, not %g",
		                 filter->least_resolution_scale);
	return 0;
}

static double clamp(double value, double min, double max)
{
	return fmin(fmax(value, min), max);
}

static void clamp_load(struct channel_state *state)
{
	state->load.stress = clamp(state->load.stress, 1, state->filter.max_stress);
	state->load.resolution_scale =
		clamp(state->load.resolution_scale, state->filter.least_resolution_scale, 1);
}

void load_init(struct fpx_channel *channel)
{
	channel->state->filter = apply_defaults((struct fpx_stress_filter){ 0 });
	channel->state->load = (struct fpx_channel_load){ .stress = 1, .resolution_scale = 1 };
}

void load_update(struct fpx_channel *channel, uint32_t slot, int64_t draw_ns)
{
	struct fpx_pipeline *pipeline = channel->pipeline;
	const struct slot *frame = &pipeline->state->slots[slot];
	struct channel_state *state = channel->state;
	const struct fpx_stress_filter *filter = &state->filter;

	pipeline_lock(pipeline);

	double load = (double)max64(draw_ns, 1) / SECOND * frame->frame_hertz / filter->share;

	state->load.number = frame->number;
	state->load.draw_ns = draw_ns;
	state->load.load = load;
	state->load.stress += filter->scale * load * ((load > filter->high) - (load < filter->low));
	/*
	 * Starts from the scale that this frame was drawn at, so that the frames already in flight
	 * do not apply the same correction again.
	 */
	if (load < filter->resolution_low || load > filter->resolution_high)
		state->load.resolution_scale = state->slots[slot].resolution_scale / sqrt(load);
	clamp_load(state);
	pipeline_unlock(pipeline);
}

int fpx_channel_set_stress_filter(struct fpx_channel *channel,
                                  const struct fpx_stress_filter *user_filter)
{
	struct fpx_stress_filter filter;
	int error = read_user_struct(&filter, user_filter);

	if (!channel)
		return fail_null_argument();
	filter = apply_defaults(filter);
	if (error || (error = check_filter(&filter)))
		return error;
	pipeline_lock(channel->pipeline);
	channel->state->filter = filter;
	clamp_load(channel->state);
	pipeline_unlock(channel->pipeline);
	return 0;
}

int fpx_channel_set_stress(struct fpx_channel *channel, double stress)
{
	if (!channel)
		return fail_null_argument();
	if (!is_in_range(stress, 1, INFINITY))
		return fail_with(-EINVAL, "stress must be 1 or more, not %g", stress);
	pipeline_lock(channel->pipeline);
	channel->state->load.stress = stress;
	clamp_load(channel->state);
	pipeline_unlock(channel->pipeline);
	return 0;
}

int fpx_channel_get_load(struct fpx_channel *channel, struct fpx_channel_load *user_load)
{
	if (!channel || !user_load)
		return fail_null_argument();
	pipeline_lock(channel->pipeline);

	struct fpx_channel_load load = channel->state->load;
	pipeline_unlock(channel->pipeline);
	if (check_user_struct(user_load))
		return -EINVAL;
	write_user_struct(user_load, &load);
	return 0;
}
