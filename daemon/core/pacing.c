#include "daemon/core/pacing.h"

#include "protocol/timing/schedule.h"

#include <stdlib.h>

void pacing_init(struct pacing *pacing, int64_t refresh_ns, uint32_t caution)
{
	pacing->interval_ns = refresh_ns;
	pacing->params.caution = caution;
	pacer_init(&pacing->pacer, refresh_ns, caution);
}

/* Excludes the time before a late wait call, and the time spent waiting for a buffer. */
static struct finished_frame get_work_interval(const struct frame *frame)
{
	const struct client_timestamps *timestamps = &frame->entry.timestamps;
	int64_t start_ns = max64(timestamps->start.plan.origin_ns, timestamps->start.wait_call_ns);

	return (struct finished_frame){
		.token = timestamps->start.token,
		.start_ns = start_ns,
		.ready_ns = max64(frame->outcome.ready_ns - timestamps->buffer_wait_ns, start_ns),
		.interval_ns = timestamps->start.plan.interval_ns,
	};
}

/* Whether the client had started another frame before this one was ready. */
static bool was_overlapped(const struct request_page *page, const struct frame *frame)
{
	uint64_t newer_frame_count = page->started_token - frame->entry.timestamps.start.token;

	return frame->entry.overlapped ||
	       (frame->outcome.fence_ns > frame->entry.timestamps.present_ns &&
	        (newer_frame_count > 1 ||
	         (newer_frame_count == 1 && page->started_ns < frame->outcome.ready_ns)));
}

static void throttle_starts(struct pacing_params *params, uint64_t token, int64_t origin_ns,
                            int64_t spacing_ns)
{
	params->backlog_token = token;
	params->backlog_origin_ns = origin_ns;
	params->backlog_spacing_ns = spacing_ns;
}

static void update_throttle(struct pacing *pacing, const struct frame *frame, bool overlapped)
{
	const struct frame_start *start = &frame->entry.timestamps.start;
	const struct backlog *backlog = &pacing->backlog;
	int64_t late_ns = frame->outcome.ready_ns - start->plan.deadline_ns;
	bool is_automatic = start->plan.flags & PLAN_AUTOMATIC;
	bool waited_for_buffer = frame->entry.timestamps.buffer_wait_ns >= late_ns;

	if (phase_shows_every_frame(start->plan.phase)) {
		/* Each later frame needs its own refresh, so it is delayed as much as this one. */
		int64_t delay_ns = frame->outcome.vblank_ns - start->plan.display_ns;

		throttle_starts(&pacing->params, start->token,
		                start->plan.deadline_ns + delay_ns -
		                        start->plan.interval_ns / 2 / start->plan.fields,
		                0);
	} else if (late_ns > 0 && (waited_for_buffer || (overlapped && !is_automatic))) {
		/* Earlier frames made this one late, so the next start is delayed by late_ns. */
		throttle_starts(&pacing->params, start->token, start->plan.origin_ns + late_ns, 0);
	} else if (overlapped && is_automatic) {
		throttle_starts(&pacing->params, start->token,
		                backlog->last.ready_ns - backlog->unqueued_ns -
		                        start->plan.interval_ns,
		                backlog_get_bottleneck_ns(backlog));
	} else {
		throttle_starts(&pacing->params, 0, 0, 0);
	}
}

static void update_rate_fallback(struct pacing *pacing, const struct frame *frame,
                                 const struct schedule_request *request, int64_t cost_ns,
                                 int64_t refresh_ns)
{
	struct rate_range range = {
		.requested_fields =
			get_requested_interval(request, (double)refresh_ns, false).fields,
		.max_fields = request->fallback_us * MICROSECOND * 101 / 100 / refresh_ns,
		.refresh_ns = refresh_ns,
	};

	rate_fallback_observe(&pacing->fallback, &range, cost_ns, frame->outcome.ready_ns);
	pacing->params.fallback_fields = pacing->fallback.fields;
}

void pacing_observe_frame(struct pacing *pacing, const struct frame *frame,
                          const struct request_page *page, const struct schedule_request *request,
                          int64_t refresh_ns)
{
	const struct frame_start *start = &frame->entry.timestamps.start;

	if (frame->outcome.flip_ns)
		pacing->params.last_shown_refresh = frame->outcome.flip_refresh;
	if (start->plan.flags & PLAN_TIMED || !frame->outcome.ready_ns)
		return;

	struct finished_frame finished = get_work_interval(frame);
	int64_t work_ns = finished.ready_ns - finished.start_ns;
	int64_t loop_ns = start->wait_call_ns - pacing->backlog.last.start_ns;
	bool is_consecutive = loop_ns < IDLE_NS && start->token == pacing->backlog.last.token + 1;
	bool overlapped = was_overlapped(page, frame);

	if (llabs(finished.interval_ns - pacing->interval_ns) > pacing->interval_ns / 64) {
		pacing->interval_ns = finished.interval_ns;
		pacer_configure(&pacing->pacer, pacing->interval_ns, pacing->params.caution);
	}
	pacer_observe(&pacing->pacer, finished.start_ns, work_ns);
	backlog_observe(&pacing->backlog, &finished);
	update_throttle(pacing, frame, overlapped);

	pacing->params.overloaded =
		!overlapped &&
		min64(pacing->pacer.estimate.work_ns, work_ns) > finished.interval_ns &&
		frame->outcome.ready_ns == frame->entry.timestamps.present_ns;

	pacing->is_pipelined |= overlapped;
	int64_t stage_ns =
		pacing->is_pipelined ? backlog_get_bottleneck_ns(&pacing->backlog) : work_ns;
	update_rate_fallback(pacing, frame, request, max64(stage_ns, is_consecutive ? loop_ns : 0),
	                     refresh_ns);
}

void pacing_update_params(struct pacing *pacing, uint32_t caution)
{
	const struct pacer_estimate *estimate = &pacing->pacer.estimate;
	struct pacing_params *params = &pacing->params;

	if (caution != params->caution)
		pacer_configure(&pacing->pacer, pacing->interval_ns, caution);
	params->caution = caution;
	params->work_ns = estimate->work_ns;
	params->lead_ns = max64(estimate->lead_ns, backlog_get_lead_ns(&pacing->backlog));
	params->idle_lead_ns = estimate->idle_lead_ns;
}
