/*
 * Bounds the queue inside a pipelined client. If a pipeline stage is slower than the interval, each
 * frame waits longer for the previous one, and a pacer that counted that wait as work would start
 * frames ever earlier. This estimates a frame's latency without queueing, so that starts can be
 * throttled to keep the queue within one interval, which still keeps the slowest stage busy.
 */
#pragma once

#include "protocol/wire/pages.h"

#define BACKLOG_SPACINGS 3

struct finished_frame {
	uint64_t token;
	int64_t start_ns, ready_ns;
	int64_t interval_ns;
};

struct backlog {
	struct finished_frame last;
	int64_t unqueued_ns;
	int64_t spacings_ns[BACKLOG_SPACINGS]; /* between the last few ready times */
	/* The maximum latency under saturation, and when it was last seen. */
	int64_t max_latency_ns, max_latency_seen_ns;
	int64_t saturated_ns, padding_expiry_ns;
	bool is_recurring;
	int64_t queue_ns; /* how long the last frame waited in the pipeline */
};

void backlog_observe(struct backlog *backlog, const struct finished_frame *frame);

/* The slowest pipeline stage's time per frame, or 0 if nothing is queued for it. */
int64_t backlog_get_bottleneck_ns(const struct backlog *backlog);

/* The lead that the bounded queue needs, while saturation lasts or keeps coming back; else 0. */
int64_t backlog_get_lead_ns(const struct backlog *backlog);
