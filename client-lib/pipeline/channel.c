#include "client-lib/pipeline/channel.h"

#include "client-lib/pipeline/job.h"

int fpx_channel_set_active(struct fpx_channel *channel, int active)
{
	if (!channel)
		return fail_null_argument();
	channel->state->is_inactive = !active;
	return 0;
}

void *fpx_channel_data(struct fpx_channel *channel)
{
	return channel ? passed_data_get_copy(&channel->data, FPX_STAGE_APP) : NULL;
}

int fpx_channel_pass_data(struct fpx_channel *channel)
{
	if (!channel)
		return fail_null_argument();
	if (!channel->data.size)
		return fail_with(-EINVAL, "channel %u has no data to pass: its data_size is 0",
		                 channel->index);

	struct job *job = get_current_job(channel->pipeline);
	if (!job || job->stage == FPX_STAGE_APP)
		channel->state->is_pass_requested = true;
	else if (job->channel == channel && job->stage < FPX_STAGE_DRAW)
		job->should_pass_data = true;
	else
		return fail_with(
			-EPERM,
			"this %s callback cannot pass the data of channel %u; only APP and that "
			"channel's CULL and LPOINT can; use a flux",
			fpx_stage_name(job->stage), channel->index);
	return 0;
}
