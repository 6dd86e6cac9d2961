#include "daemon/core/backlog.h"

#include <string.h>

#define EPISODE_GAP_NS (SECOND / 2)
#define SATURATION_RETENTION_NS (12 * SECOND)
#define QUEUE_PADDING_NS MILLISECOND

/* The minimum, so that a single stall has no effect. 0 if no spacing is known. */
static int64_t get_min_spacing_ns(const struct backlog *backlog)
{
	int64_t min_ns = backlog->spacings_ns[0];

	for (int i = 1; i < BACKLOG_SPACINGS && backlog->spacings_ns[i]; i++)
		min_ns = min64(min_ns, backlog->spacings_ns[i]);
	return min_ns;
}

/* Whether a delayed start delayed the ready time equally, which means that nothing was queued. */
static bool is_queue_disproved(const struct backlog *backlog, const struct finished_frame *frame)
{
	int64_t started_after_ns = frame->start_ns - backlog->last.start_ns;
	int64_t ready_after_ns = frame->ready_ns - backlog->last.ready_ns;
	int64_t busy_ns = max64(get_min_spacing_ns(backlog), frame->interval_ns);

	return get_min_spacing_ns(backlog) && started_after_ns > busy_ns + frame->interval_ns / 4 &&
	       ready_after_ns > started_after_ns - frame->interval_ns / 8;
}

static bool has_queue(const struct backlog *backlog)
{
	return backlog->queue_ns > backlog->last.interval_ns / 4;
}

static bool is_saturated(const struct backlog *backlog)
{
	int64_t interval_ns = backlog->last.interval_ns;

	return backlog->spacings_ns[BACKLOG_SPACINGS - 1] && has_queue(backlog) &&
	       get_min_spacing_ns(backlog) > interval_ns + interval_ns / 500;
}

/* Records the peak latency, which changes too smoothly for the pacer to detect it as a spike. */
static void record_saturation(struct backlog *backlog)
{
	int64_t now_ns = backlog->last.ready_ns;
	int64_t unsaturated_ns = now_ns - backlog->saturated_ns;

	if (unsaturated_ns > EPISODE_GAP_NS)
		backlog->is_recurring = unsaturated_ns < SATURATION_RETENTION_NS;

	/* A longer queue occurs only at the onset of saturation, before starts are throttled. */
	int64_t latency_ns =
		backlog->unqueued_ns +
		min64(backlog->queue_ns, backlog->is_recurring ? 2 * backlog->last.interval_ns
	                                                       : backlog->last.interval_ns);

	if (now_ns - backlog->max_latency_seen_ns > SATURATION_RETENTION_NS)
		backlog->max_latency_ns = 0;
	if (latency_ns > backlog->max_latency_ns - QUEUE_PADDING_NS) {
		backlog->max_latency_ns = max64(backlog->max_latency_ns, latency_ns);
		backlog->max_latency_seen_ns = now_ns;
	}
	backlog->saturated_ns = now_ns;
	backlog->padding_expiry_ns =
		now_ns + (backlog->is_recurring ? SATURATION_RETENTION_NS : EPISODE_GAP_NS);
}

void backlog_observe(struct backlog *backlog, const struct finished_frame *frame)
{
	int64_t *spacings_ns = backlog->spacings_ns;
	int64_t latency_ns = frame->ready_ns - frame->start_ns;
	bool overlaps = frame->start_ns < backlog->last.ready_ns;

	if (!overlaps || is_queue_disproved(backlog, frame))
		backlog->unqueued_ns = latency_ns;
	else
		backlog->unqueued_ns = min64(backlog->unqueued_ns, latency_ns);
	memmove(spacings_ns + 1, spacings_ns, (BACKLOG_SPACINGS - 1) * sizeof(*spacings_ns));
	spacings_ns[0] = overlaps ? max64(frame->ready_ns - backlog->last.ready_ns, 1) : 0;
	backlog->queue_ns = latency_ns - backlog->unqueued_ns;
	backlog->last = *frame;
	if (is_saturated(backlog))
		record_saturation(backlog);
}

int64_t backlog_get_bottleneck_ns(const struct backlog *backlog)
{
	/* An empty queue just after saturation is an effect of the throttle. */
	bool was_saturated = backlog->last.ready_ns - backlog->saturated_ns < EPISODE_GAP_NS;

	return was_saturated || has_queue(backlog) ? get_min_spacing_ns(backlog) : 0;
}

int64_t backlog_get_lead_ns(const struct backlog *backlog)
{
	if (backlog->last.ready_ns >= backlog->padding_expiry_ns)
		return 0;
	return min64(backlog->max_latency_ns + QUEUE_PADDING_NS, MAX_LEAD_NS);
}
