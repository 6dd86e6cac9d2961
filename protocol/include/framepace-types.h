/*
 * The enums, constants and small structs that libframepace shares with the daemon. Programs include
 * framepace.h, which includes this file.
 */
#ifndef FRAMEPACE_TYPES_H
#define FRAMEPACE_TYPES_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define FPX_INTERVAL_DISPLAY 0 /* as length_us: one refresh */
#define FPX_PERIOD_AUTO 0      /* as period: the pacer chooses the period and the offset */

#define FPX_MAX_VIEWS 4     /* memory planes of a dma-buf */
#define FPX_MAX_SPANS 12    /* of one frame */
#define FPX_HOLDER_BYTES 32 /* of a truncated plane name, with its terminator */

struct fpx_rect {
	int32_t x, y;
	uint32_t width, height;
};

enum fpx_plane_flags {
	/* Has events but no image. The schedule is manual, and may tick several times a refresh. */
	FPX_PLANE_CLOCK_ONLY = 1 << 0,
	/* Direct scanout only: a frame that needs composition is refused. Allows tiled buffers. */
	FPX_PLANE_DIRECT_ONLY = 1 << 1,
	/* fpx_get_frame_statistics() fails with -EIO for a flip whose time was only estimated. */
	FPX_PLANE_STRICT_TIME = 1 << 2,
	/*
	 * Hidden as soon as its client exits or stalls, or the daemon dies. Implies DIRECT_ONLY,
	 * and a default stall timeout of 1 s.
	 */
	FPX_PLANE_NEVER_STALE = 1 << 3,
	/* A candidate for fpx_plane_has_keyboard(). */
	FPX_PLANE_KEYBOARD = 1 << 4,
	/* Frame boundaries follow the shared epoch; see "Swap groups". A group implies this. */
	FPX_PLANE_SHARED_EPOCH = 1 << 5,
	FPX_PLANE_GROUP_LOOSE = 1 << 6, /* a late member does not delay the others */
	FPX_PLANE_GROUP_OPEN = 1 << 7,  /* on a group's first plane: other users may join */
	FPX_PLANE_GROUP_LINK = 1 << 8,  /* with CLOCK_ONLY: carries the group's votes */
};

/* What a plane shows after its client exits or stalls. The configuration overrides it. */
enum fpx_stale_policy {
	FPX_STALE_HIDE,
	FPX_STALE_HOLD,     /* the last frame, until a plane of the same name and user shows one */
	FPX_STALE_FALLBACK, /* the image configured for this name, for as long as HOLD */
};

enum fpx_time_source {
	FPX_TIME_HARDWARE = 1, /* a timestamp from the display driver */
	FPX_TIME_MODEL,        /* estimated from earlier timestamps */
	FPX_TIME_STAND_IN,     /* the headless clock: no display, or a driver without vblank */
	FPX_TIME_VIRTUAL,      /* a timestamp from a virtual display */
};

enum fpx_rotation { /* counter-clockwise, as in KMS */
	FPX_ROTATE_0,
	FPX_ROTATE_90,
	FPX_ROTATE_180,
	FPX_ROTATE_270,
};

enum fpx_event {
	FPX_EVENT_ORIGIN, /* time to start a frame; issues its token */
	FPX_EVENT_VBLANK, /* the next refresh, by the clock model */
	FPX_EVENT_FLIP,   /* a frame of this plane has appeared since the last such wait */
	FPX_EVENT_INPUT,  /* precedes ORIGIN by a configured time */
};

/*
 *            a wait after ORIGIN has passed   a late frame appears     two ready for one refresh
 * PACED      returns at once, flagged         at the next refresh      the newer wins
 * FLOAT      sleeps to the next ORIGIN        at the next refresh      the newer wins
 * LOCK       sleeps to the next ORIGIN        at the next boundary     the newer wins
 * FREE_RUN   waits only for a free buffer     at the next refresh      both, in order
 * LIMIT      the same, never above the rate   at the next refresh      both, in order
 *
 * A wait never targets a refresh on which an earlier, late frame was shown.
 */
enum fpx_phase {
	FPX_PHASE_PACED,
	FPX_PHASE_FLOAT,
	FPX_PHASE_LOCK,
	FPX_PHASE_FREE_RUN,
	FPX_PHASE_LIMIT,
};

enum fpx_frame_flags {
	FPX_FRAME_WAITED_LATE = 1 << 0,      /* ORIGIN had passed when the wait began */
	FPX_FRAME_INTERVAL_CHANGED = 1 << 1, /* by a mode change or rate fallback */
	FPX_FRAME_RATE_FALLBACK = 1 << 2,    /* the interval is longer than was asked for */
	/* In statistics only: */
	FPX_FRAME_TEARING_UNAVAILABLE = 1 << 3, /* it was allowed to tear, but could not */
	FPX_FRAME_CHAIN_TOO_SHORT = 1 << 4,     /* it waited for a buffer; the plane has too few */
	FPX_FRAME_SPLIT = 1 << 5, /* it missed the refresh chosen by its strict group */
};

enum fpx_target_flags {
	FPX_TARGET_DROP_IF_LATE = 1 << 0, /* the default is to show it late */
};

/* The YCbCr encoding and range. RGB buffers are sent to the display unchanged. */
enum fpx_color_space {
	FPX_COLOR_DEFAULT, /* in a present, the buffer's; for a buffer, BT709_LIMITED */
	FPX_COLOR_BT601_LIMITED,
	FPX_COLOR_BT601_FULL,
	FPX_COLOR_BT709_LIMITED,
	FPX_COLOR_BT709_FULL,
	FPX_COLOR_BT2020_LIMITED,
	FPX_COLOR_BT2020_FULL,
};

struct fpx_view {
	int fd;
	uint32_t offset, stride;
};

struct fpx_dmabuf {
	uint32_t size;
	uint32_t width, height;
	uint32_t format;
	uint64_t modifier; /* 0 is linear */
	uint32_t color_space;
	uint32_t view_count; /* the format's memory planes: two for NV12 */
	struct fpx_view views[FPX_MAX_VIEWS];
};

enum fpx_present_flags {
	/* fence_fd is set. Without it, an imported or described dma-buf's implicit fences count. */
	FPX_PRESENT_FENCE = 1 << 0,
	FPX_PRESENT_Z = 1 << 1,          /* z is set */
	FPX_PRESENT_PREROTATED = 1 << 2, /* the buffer already has the output's rotation */
};

enum fpx_filter {
	FPX_FILTER_LINEAR,
	FPX_FILTER_NEAREST,
};

enum fpx_frame_result {
	FPX_FRAME_SHOWN = 1, /* on its target refresh */
	FPX_FRAME_LATE,
	FPX_FRAME_TORN,
	FPX_FRAME_REPLACED,
	FPX_FRAME_NOT_SHOWN,
};

enum fpx_not_shown_reason {
	FPX_REASON_NONE,
	FPX_REASON_OUTPUT_OFF,
	FPX_REASON_REFUSED,   /* for the reason in `placement` */
	FPX_REASON_ABANDONED, /* never presented */
	FPX_REASON_DAEMON_RESTARTED,
	FPX_REASON_FENCE_FAILED, /* with an error, or by not signalling within 5 s of the target */
	FPX_REASON_TOO_LATE,     /* FPX_TARGET_DROP_IF_LATE, or its swap group skipped it */
	FPX_REASON_TAKEN_OVER,
	FPX_REASON_INVALID, /* the daemon rejected the present as invalid */
};

/* A miss is a negative margin, or a flip after the target. */
enum fpx_miss_cause {
	FPX_MISS_NONE,
	FPX_MISS_WOKE_LATE,
	FPX_MISS_CLIENT_CPU,
	FPX_MISS_FENCE,
	FPX_MISS_NO_BUFFER,
	FPX_MISS_DAEMON,
	FPX_MISS_DRIVER,
	FPX_MISS_GROUP, /* delayed by another plane of its present or swap group */
	FPX_MISS_COMPOSITION,
};

/* Whether a frame was scanned out directly, or else the reason that it was not. */
enum fpx_placement {
	FPX_PLACEMENT_HIDDEN,
	FPX_PLACEMENT_DIRECT,
	FPX_PLACEMENT_OUT_OF_PLANES,
	FPX_PLACEMENT_STACKING, /* it lies between composited planes */
	FPX_PLACEMENT_BUFFER,   /* the device cannot scan out this memory */
	FPX_PLACEMENT_FORMAT,
	FPX_PLACEMENT_SCALING,
	FPX_PLACEMENT_ROTATION,
	FPX_PLACEMENT_ALPHA,
	FPX_PLACEMENT_DEVICE_REFUSED, /* a test commit failed */
};

struct fpx_span {
	char name[16];
	int64_t begin_ns, end_ns;
};

/* Each returns the lower-case name of a value of the enum beside it, or "unknown". */
const char *fpx_frame_result_name(uint32_t result); /* enum fpx_frame_result */
const char *fpx_reason_name(uint32_t reason);       /* enum fpx_not_shown_reason */
const char *fpx_miss_cause_name(uint32_t cause);    /* enum fpx_miss_cause */
const char *fpx_placement_name(uint32_t placement); /* enum fpx_placement */
const char *fpx_time_source_name(uint32_t source);  /* enum fpx_time_source */
const char *fpx_phase_name(uint32_t phase);         /* enum fpx_phase */

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
