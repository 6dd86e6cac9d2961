/*
 * Simulates a CRTC. It reads no clock: the caller passes now_ns. As on hardware, a commit after the
 * latch misses its refresh, and a second commit before the flip fails with -EBUSY.
 */
#pragma once

#include "daemon/backend/interface.h"

struct simulated_crtc {
	struct simulated_crtc_settings settings;
	struct refresh_clock clock;
	uint64_t commits;

	bool pending;
	bool tearing;
	enum fault_kind fault; /* of the pending commit */
	int64_t flip_refresh, flip_ns;
	int64_t last_timestamp_ns;
	struct scanout scanout; /* of the last accepted commit */
};

/* Also initializes `info`, except for its name and buffers. */
void simulated_crtc_init(struct simulated_crtc *crtc,
                         const struct simulated_crtc_settings *settings,
                         const struct backend_settings *backend_settings, struct backend_info *info,
                         int64_t now_ns);

kms_plane_mask simulated_crtc_get_format_plane_mask(const struct simulated_crtc *crtc,
                                                    uint32_t format);

int simulated_crtc_commit(struct simulated_crtc *crtc, const struct scanout *scanout,
                          enum commit_kind kind, int64_t now_ns);

/* Returns the time of the pending commit's flip event, or NEVER. */
int64_t simulated_crtc_get_event_time(const struct simulated_crtc *crtc);
bool simulated_crtc_read_flip(struct simulated_crtc *crtc, struct vblank_timestamp *timestamp,
                              int64_t now_ns);
struct vblank_timestamp simulated_crtc_get_last_vblank(const struct simulated_crtc *crtc,
                                                       int64_t now_ns);
