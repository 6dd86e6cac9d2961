#include "daemon/backend/kms/vblank.h"

#include "protocol/util/system_clock.h"

#include <errno.h>
#include <unistd.h>
#include <xf86drm.h>

#define MAX_LATE_RETURNS 3

/* A relative wait for 0 vblanks is the only query that takes no modeset lock. */
static int query_vblank(const struct kms_output *output, struct vblank_timestamp *timestamp)
{
	drmVBlank query = {
		.request.type = DRM_VBLANK_RELATIVE | output->crtc.index
		                                              << DRM_VBLANK_HIGH_CRTC_SHIFT,
	};

	if (drmWaitVBlank(output->device.fd, &query))
		return -errno;
	timestamp->time_ns = query.reply.tval_sec * SECOND + query.reply.tval_usec * MICROSECOND;
	timestamp->sequence = query.reply.sequence;
	return 0;
}

void kms_start_clock(struct kms_output *output)
{
	const struct kms_device *device = &output->device;
	struct backend_info *info = &output->base.info;
	struct vblank_timestamp timestamp;
	bool has_vblank = !query_vblank(output, &timestamp);

	output->has_hardware_vblank = has_vblank;
	output->software_clock = (struct refresh_clock){
		.vblank_ns = get_time_ns(),
		.period_ns = get_nominal_period_ns(info),
	};
	output->base.clock_source = has_vblank ? "hardware" : "software";
	info->time_source = has_vblank ? FPX_TIME_HARDWARE : FPX_TIME_STAND_IN;
	info->blanking_ns = has_vblank ? mode_get_blanking_ns(&output->mode) : 0;
	info->can_tear = has_vblank &&
	                 (device->supports_atomic_async_flip || device->supports_legacy_async_flip);
}

int kms_sample_vblank(struct backend_output *backend, struct vblank_timestamp *timestamp)
{
	struct kms_output *output = kms_output_from_backend(backend);

	if (output->has_hardware_vblank)
		return query_vblank(output, timestamp);
	*timestamp = get_last_vblank_timestamp(&output->software_clock, get_time_ns());
	return 0;
}

/*
 * Switches to nonblocking commits after MAX_LATE_RETURNS consecutive blocking commits return more
 * than a quarter of a period after flip_ns, because such a commit delays the next frame.
 */
static void check_commit_return_time(struct kms_output *output, int64_t flip_ns)
{
	bool is_late = flip_ns && (double)(output->commit_return_ns - flip_ns) >
	                                  output->software_clock.period_ns / 4;

	output->late_return_count = is_late ? output->late_return_count + 1 : 0;
	if (output->late_return_count == MAX_LATE_RETURNS)
		output->base.uses_blocking_commit = false;
}

bool kms_read_flip(struct backend_output *backend, struct vblank_timestamp *timestamp)
{
	struct kms_output *output = kms_output_from_backend(backend);
	const struct refresh_clock *clock = &output->software_clock;
	struct drm_event_vblank event;

	/* The daemon requests only flip events, and at most one is pending. */
	if (read(output->device.fd, &event, sizeof(event)) != sizeof(event) ||
	    event.base.type != DRM_EVENT_FLIP_COMPLETE)
		return false;
	timestamp->time_ns = event.tv_sec * SECOND + event.tv_usec * MICROSECOND;
	timestamp->sequence = event.sequence;
	check_commit_return_time(output, timestamp->time_ns);
	/* A driver without vblank flips immediately; report the next software vblank. */
	if (!output->has_hardware_vblank)
		*timestamp =
			make_vblank_timestamp(clock, get_refresh_after(clock, timestamp->time_ns));
	return true;
}
