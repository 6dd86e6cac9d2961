#include "daemon/backend/virtual/simulated_crtc.h"

#include "protocol/wire/formats.h"

#include <errno.h>

static kms_plane_mask get_capable_plane_mask(const struct simulated_crtc *crtc,
                                             uint32_t capabilities)
{
	bool is_capable = (crtc->settings.capabilities & capabilities) == capabilities;

	return is_capable ? (1u << crtc->settings.plane_count) - 1 : 0;
}

void simulated_crtc_init(struct simulated_crtc *crtc,
                         const struct simulated_crtc_settings *settings,
                         const struct backend_settings *backend_settings, struct backend_info *info,
                         int64_t now_ns)
{
	*crtc = (struct simulated_crtc){ .settings = *settings };
	*info = (struct backend_info){
		.blanking_ns = settings->blanking_ns,
		.time_source = FPX_TIME_VIRTUAL,
		.is_enabled = true,
		.can_tear = settings->capabilities & CRTC_CAP_TEARING,
		.plane_count = settings->plane_count,
		.alpha_plane_mask = get_capable_plane_mask(crtc, CRTC_CAP_ALPHA),
	};
	backend_info_apply_settings(info, backend_settings);
	for (int rotation = 0; rotation <= FPX_ROTATE_270; rotation++)
		info->rotation_plane_masks[rotation] = get_capable_plane_mask(
			crtc, rotation_swaps_sides(rotation) ? CRTC_CAP_ROTATION : 0);
	for (int color = 0; color <= FPX_COLOR_BT2020_FULL; color++)
		info->yuv_plane_masks[color] = get_capable_plane_mask(crtc, CRTC_CAP_YUV);
	for (int filter = 0; filter <= FPX_FILTER_NEAREST; filter++)
		info->scaling_plane_masks[filter] = get_capable_plane_mask(crtc, CRTC_CAP_SCALING);

	crtc->clock = (struct refresh_clock){
		.refresh = settings->first_sequence,
		.vblank_ns = now_ns,
		.period_ns = get_nominal_period_ns(info) / (1 + settings->drift_ppm * 1e-6),
	};
}

kms_plane_mask simulated_crtc_get_format_plane_mask(const struct simulated_crtc *crtc,
                                                    uint32_t format)
{
	const struct format *format_info = format_find(format);

	return format_info
	               ? get_capable_plane_mask(crtc, format_is_yuv(format_info) ? CRTC_CAP_YUV : 0)
	               : 0;
}

static int check_layout(const struct simulated_crtc *crtc, const struct scanout *scanout)
{
	uint64_t pixel_count = 0;

	for (int i = 0; i < crtc->settings.plane_count; i++) {
		const struct layer_state *layer = &scanout->planes[i];

		if (!layer->buffer)
			continue;

		uint32_t required_capabilities =
			(layer_is_scaled(layer) ? CRTC_CAP_SCALING : 0) |
			(rotation_swaps_sides(layer->rotation) ? CRTC_CAP_ROTATION : 0) |
			(layer->alpha != OPAQUE ? CRTC_CAP_ALPHA : 0);
		if (!get_capable_plane_mask(crtc, required_capabilities) ||
		    !simulated_crtc_get_format_plane_mask(crtc, layer->buffer->format))
			return -EINVAL;
		pixel_count += (uint64_t)layer->source.width * layer->source.height;
	}
	return crtc->settings.pixel_budget && pixel_count > crtc->settings.pixel_budget ? -ENOSPC
	                                                                                : 0;
}

static enum fault_kind find_fault(const struct simulated_crtc *crtc, uint64_t commit_number)
{
	for (int i = 0; i < MAX_FAULTS; i++) {
		const struct fault *fault = &crtc->settings.faults[i];

		if (commit_number >= fault->first && commit_number <= fault->last)
			return fault->kind;
	}
	return FAULT_NONE;
}

static void schedule_flip(struct simulated_crtc *crtc, int64_t arrival_ns)
{
	if (crtc->tearing) {
		crtc->flip_refresh = get_refresh_after(&crtc->clock, arrival_ns) - 1;
		crtc->flip_ns = arrival_ns;
	} else {
		crtc->flip_refresh =
			get_refresh_after(&crtc->clock, arrival_ns + crtc->settings.blanking_ns) +
			(crtc->fault == FAULT_LATE_FLIP);
		crtc->flip_ns = get_vblank_time(&crtc->clock, crtc->flip_refresh);
	}
}

int simulated_crtc_commit(struct simulated_crtc *crtc, const struct scanout *scanout,
                          enum commit_kind kind, int64_t now_ns)
{
	const struct simulated_crtc_settings *settings = &crtc->settings;
	int result = kind == COMMIT_REPEAT ? 0 : check_layout(crtc, scanout);

	if (result || kind == COMMIT_TEST)
		return result;
	if (kind == COMMIT_TEARING && !(settings->capabilities & CRTC_CAP_TEARING))
		return -EINVAL;

	enum fault_kind fault = find_fault(crtc, ++crtc->commits);
	if (crtc->pending || fault == FAULT_BUSY)
		return -EBUSY;
	if (fault == FAULT_INVALID || fault == FAULT_NOT_MASTER)
		return fault == FAULT_INVALID ? -EINVAL : -EACCES;

	_Atomic int64_t *device_busy_until_ns = settings->device_busy_until_ns;
	int64_t busy_until_ns = device_busy_until_ns ? *device_busy_until_ns : 0;

	crtc->pending = true;
	crtc->fault = fault;
	crtc->tearing = kind == COMMIT_TEARING;
	if (kind != COMMIT_REPEAT)
		crtc->scanout = *scanout;
	do
		schedule_flip(crtc, max64(now_ns, busy_until_ns) + settings->commit_ns);
	while (device_busy_until_ns &&
	       !atomic_compare_exchange_weak(device_busy_until_ns, &busy_until_ns, crtc->flip_ns));
	return 0;
}

int64_t simulated_crtc_get_event_time(const struct simulated_crtc *crtc)
{
	return crtc->pending && crtc->fault != FAULT_LOST_FLIP ? crtc->flip_ns : NEVER;
}

bool simulated_crtc_read_flip(struct simulated_crtc *crtc, struct vblank_timestamp *timestamp,
                              int64_t now_ns)
{
	if (now_ns < simulated_crtc_get_event_time(crtc))
		return false;
	crtc->pending = false;
	timestamp->sequence = (uint32_t)crtc->flip_refresh;
	switch (crtc->fault) {
	case FAULT_ZERO_TIMESTAMP:
		timestamp->time_ns = 0;
		break;
	case FAULT_REPEATED_TIMESTAMP:
		timestamp->time_ns = crtc->last_timestamp_ns;
		break;
	case FAULT_BACKWARD_TIMESTAMP:
		timestamp->time_ns = crtc->last_timestamp_ns - SECOND / 10;
		break;
	default:
		timestamp->time_ns = crtc->last_timestamp_ns =
			get_vblank_time(&crtc->clock, crtc->flip_refresh);
	}
	return true;
}

struct vblank_timestamp simulated_crtc_get_last_vblank(const struct simulated_crtc *crtc,
                                                       int64_t now_ns)
{
	return get_last_vblank_timestamp(&crtc->clock, now_ns);
}
