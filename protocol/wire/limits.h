/* Hard limits and defaults that the daemon and the library agree on. */
#pragma once

#include "protocol/util/time_units.h"

#define MAX_NAME_BYTES 64
#define MAX_OUTPUTS 16
#define MAX_IMAGE_PLANES 256   /* on one output */
#define MAX_BUFFERS 64         /* of one plane */
#define MAX_QUEUED_PRESENTS 32 /* of one plane */
#define FRAME_HISTORY 512      /* records kept for each plane */
#define MAX_OPEN_TOKENS 256    /* the rest of the history is finished frames */

#define MIN_REFRESH_NS MILLISECOND
#define MAX_REFRESH_NS SECOND
#define MAX_INTERVAL_US 10000000
#define MAX_TICKS_PER_REFRESH 32
#define MAX_PERIOD 16
#define MAX_LEAD_NS SECOND

#define DEFAULT_EXIT_DELAY_MS 2000
#define MAX_STALE_DELAY_MS (24 * 3600 * 1000)

#define MAX_CAUTION 100
#define DEFAULT_CAUTION 50

/* A plane that starts no frame for this long is idle: its caches are cold and its CPU and GPU
 * frequencies low, so its next frame takes longer. */
#define IDLE_NS (500 * MILLISECOND)
