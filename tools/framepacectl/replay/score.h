/* Computes the lead of each frame of a trace, and the resulting latency and misses. */
#pragma once

#include "tools/framepacectl/replay/trace.h"

/* The work of frame i is first available to the lead of frame i + FEEDBACK_DELAY. */
#define FEEDBACK_DELAY 2
#define WARM_UP_FRAMES 120

struct score {
	double slack_us;   /* mean lead minus work, of the frames that were on time */
	double latency_us; /* mean time from start to the refresh that shows the frame */
	size_t frames, misses;
};

/* Both write trace->frames elements to leads_us. */
void compute_pacer_leads(const struct trace *trace, int64_t interval_ns, unsigned caution,
                         int32_t *leads_us);
void compute_gdkx_leads(const struct trace *trace, int64_t interval_ns, int32_t *leads_us);

/* Excludes the first WARM_UP_FRAMES frames, if the trace is longer than that. */
struct score score_leads(const struct trace *trace, int64_t interval_ns, const int32_t *leads_us);
