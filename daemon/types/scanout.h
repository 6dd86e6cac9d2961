/* The arguments and results of a commit. */
#pragma once

#include "daemon/types/composition_job.h"
#include "protocol/timing/refresh_clock.h"

/* The state of each KMS plane, in CRTC coordinates. */
struct scanout {
	kms_plane_mask changed_mask; /* planes to flip, even if their state is unchanged */
	struct layer_state planes[MAX_KMS_PLANES];
};

enum commit_kind {
	COMMIT_TEST,
	COMMIT_AT_VBLANK,
	COMMIT_TEARING,
	COMMIT_REPEAT, /* flips to the current state; takes no scanout */
};

struct commit_result {
	int error;
	int64_t started_ns, finished_ns;
};

struct vblank_timestamp {
	int64_t time_ns;
	uint32_t sequence;
};

static inline struct vblank_timestamp make_vblank_timestamp(const struct refresh_clock *clock,
                                                            int64_t refresh)
{
	return (struct vblank_timestamp){ get_vblank_time(clock, refresh), (uint32_t)refresh };
}

static inline struct vblank_timestamp get_last_vblank_timestamp(const struct refresh_clock *clock,
                                                                int64_t now_ns)
{
	return make_vblank_timestamp(clock, get_refresh_after(clock, now_ns) - 1);
}
