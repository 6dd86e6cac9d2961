#include "daemon/core/margins.h"

#define MIN_GUARD_NS (25 * MICROSECOND)
#define MAX_GUARD_NS (750 * MICROSECOND)
#define MIN_PREPARE_GUARD_NS (200 * MICROSECOND)
#define MAX_PREPARE_NS (250 * MILLISECOND)
#define INITIAL_PREPARE_NS_PER_PIXEL 2
#define COST_SMOOTHING 16

void margins_init(struct margins *margins, const struct latch_costs *costs, int64_t refresh_ns,
                  int64_t pixel_count, int64_t now_ns)
{
	*margins = (struct margins){ .costs = *costs, .refresh_ns = refresh_ns };
	peak_init(&margins->lateness, costs->lateness_ns, now_ns);
	peak_init(&margins->unmeasured_delay, 0, now_ns);
	peak_init(&margins->prepare_time, MILLISECOND + pixel_count * INITIAL_PREPARE_NS_PER_PIXEL,
	          now_ns);
	margins_update(margins, 1, 0);
}

int64_t margins_get_min_lead_ns(const struct margins *margins)
{
	return min64(margins->costs.hardware_latch_lead_ns + margins->unmeasured_delay.value_ns +
	                     margins->costs.per_plane_ns + MIN_GUARD_NS,
	             margins->latch.published_ns);
}

bool margins_commit_was_timely(const struct margins *margins, const struct commit_timing *timing)
{
	return timing->vblank_ns - timing->finished_ns >= margins->costs.hardware_latch_lead_ns;
}

/* With a larger margin, the commit could flip on the previous refresh. */
static int64_t get_max_latch_margin_ns(const struct margins *margins)
{
	return margins->refresh_ns * 7 / 8;
}

bool margins_are_at_maximum(const struct margins *margins)
{
	return margins->costs.hardware_latch_lead_ns + margins->unmeasured_delay.value_ns >=
	       get_max_latch_margin_ns(margins);
}

void margins_reset_unmeasured_delay(struct margins *margins, int64_t now_ns)
{
	peak_init(&margins->unmeasured_delay, 0, now_ns);
}

void margins_observe_lateness(struct margins *margins, int64_t lateness_ns, int64_t now_ns)
{
	peak_observe(&margins->lateness, min64(lateness_ns, margins->refresh_ns), now_ns);
}

void margins_observe_commit(struct margins *margins, const struct commit_timing *timing,
                            bool missed, int64_t now_ns)
{
	int64_t *mean_cost_ns = &margins->costs.per_plane_ns;
	int64_t cost_ns = (timing->finished_ns - timing->started_ns) / timing->changed_planes;
	int64_t slack_ns =
		timing->vblank_ns - timing->finished_ns - margins->costs.hardware_latch_lead_ns;

	/* Preemption counts as lateness, because per_plane_ns is multiplied by the plane count. */
	margins_observe_lateness(margins,
	                         timing->finished_ns - timing->planned_ns -
	                                 *mean_cost_ns * timing->changed_planes,
	                         now_ns);
	*mean_cost_ns +=
		(min64(cost_ns, 2 * *mean_cost_ns + MICROSECOND) - *mean_cost_ns) / COST_SMOOTHING;

	if (missed && slack_ns >= margins->unmeasured_delay.value_ns)
		peak_record_overrun(&margins->unmeasured_delay, now_ns);
	else
		peak_observe(&margins->unmeasured_delay, 0, now_ns);
	margins->unmeasured_delay.value_ns =
		min64(margins->unmeasured_delay.value_ns, margins->refresh_ns);
}

void margins_observe_prepare(struct margins *margins, int64_t duration_ns, int64_t now_ns)
{
	peak_observe(&margins->prepare_time, min64(duration_ns, MAX_PREPARE_NS), now_ns);
}

static bool is_oversized(const struct margin *margin, int64_t required_ns)
{
	return required_ns + required_ns / 8 < margin->published_ns;
}

/* Hysteresis keeps noise from advancing from_refresh indefinitely. */
void margin_update(struct margin *margin, int64_t required_ns, int64_t max_ns, int64_t from_refresh)
{
	int64_t next_ns = min64(required_ns + required_ns / 16, max_ns);

	if (required_ns > margin->published_ns && next_ns > margin->published_ns) {
		margin->previous_ns = margin->published_ns;
		margin->from_refresh = from_refresh;
		margin->published_ns = next_ns;
	} else if (is_oversized(margin, required_ns)) {
		margin->published_ns = next_ns;
	}
}

static int64_t get_measured_latch_ns(const struct margins *margins)
{
	return margins->costs.hardware_latch_lead_ns +
	       margins->costs.per_plane_ns * margins->plane_count + margins->lateness.value_ns;
}

bool margins_are_exceeded(const struct margins *margins)
{
	return get_measured_latch_ns(margins) + margins->unmeasured_delay.value_ns >
	               margins->latch.published_ns ||
	       margins->prepare_time.value_ns > margins->prepare.published_ns;
}

static int64_t get_required_latch_ns(const struct margins *margins)
{
	int64_t latch_ns = get_measured_latch_ns(margins);

	return latch_ns + MIN_GUARD_NS + min64(latch_ns / 2, MAX_GUARD_NS) +
	       margins->unmeasured_delay.value_ns;
}

static int64_t get_required_prepare_ns(const struct margins *margins)
{
	int64_t prepare_ns = margins->prepare_time.value_ns;

	return prepare_ns + MIN_PREPARE_GUARD_NS + prepare_ns / 4;
}

bool margins_can_decrease(const struct margins *margins)
{
	return is_oversized(&margins->latch, get_required_latch_ns(margins)) ||
	       is_oversized(&margins->prepare, get_required_prepare_ns(margins));
}

void margins_update(struct margins *margins, int plane_count, int64_t from_refresh)
{
	margins->plane_count = plane_count;
	margin_update(&margins->latch, get_required_latch_ns(margins),
	              get_max_latch_margin_ns(margins), from_refresh);
	margin_update(&margins->prepare, get_required_prepare_ns(margins), MAX_PREPARE_NS,
	              from_refresh);
}
