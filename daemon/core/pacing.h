/* Computes a plane's struct pacing_params from its completed frames. */
#pragma once

#include "daemon/core/backlog.h"
#include "daemon/core/frame.h"
#include "daemon/core/rate_fallback.h"
#include "protocol/timing/pacer.h"

struct pacing {
	struct pacer pacer;
	struct backlog backlog;
	struct rate_fallback fallback;
	struct pacing_params params;
	int64_t interval_ns;
	bool is_pipelined; /* the client has overlapped two frames at least once */
};

void pacing_init(struct pacing *pacing, int64_t refresh_ns, uint32_t caution);

/* Updates the estimates with a frame that has its result. `request` must be validated. */
void pacing_observe_frame(struct pacing *pacing, const struct frame *frame,
                          const struct request_page *page, const struct schedule_request *request,
                          int64_t refresh_ns);

/* Applies `caution`, and copies the current estimates to pacing->params. */
void pacing_update_params(struct pacing *pacing, uint32_t caution);
