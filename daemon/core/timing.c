#include "daemon/core/timing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PLAN_HORIZON_NS (150 * MILLISECOND) /* the library replans longer waits */

/* The error of the published clock that is left until the end of the window. */
#define CLOCK_TOLERANCE_NS (100 * MICROSECOND)
#define CLOCK_TOLERANCE_DEVIATIONS 4 /* of the timestamps' noise, added to CLOCK_TOLERANCE_NS */
#define UNSETTLED_CLOCK_TOLERANCE_NS MICROSECOND

void publish_output_state(struct scheduler *scheduler)
{
	const struct backend_info *backend = &scheduler->backend;
	struct fpx_rect logical_rect = get_logical_rect(backend);
	struct output_state state = {
		.clock = scheduler->publication.state.clock,
		.epoch = scheduler->publication.state.epoch,
		.latch_margin_ns = scheduler->timing.margins.latch.published_ns,
		.prepare_margin_ns = scheduler->timing.margins.prepare.published_ns,
		.busy_refresh = scheduler->timing.probe_end_refresh,
		.nominal_numerator = backend->hertz_numerator,
		.nominal_denominator = backend->hertz_denominator,
		.width = logical_rect.width,
		.height = logical_rect.height,
		.rotation = backend->rotation,
		.can_tear = backend->can_tear,
		.time_source = backend->time_source,
	};

	memcpy(state.name, backend->name, sizeof(backend->name));
	scheduler->publication.state = state;
	seqcount_latch_write(&scheduler->page->state, &state);
}

static int64_t get_epoch_offset_ns(const struct scheduler *scheduler)
{
	return scheduler->ops->get_tai_offset_ns(scheduler->user_data) +
	       scheduler->backend.delay_ns;
}

void publish_clock(struct scheduler *scheduler, int64_t anchor_refresh)
{
	struct output_state *state = &scheduler->publication.state;

	state->clock = (struct refresh_clock){
		.refresh = anchor_refresh,
		.vblank_ns = scheduler_get_vblank_time(scheduler, anchor_refresh),
		.period_ns = scheduler->timing.model.clock.period_ns,
	};
	epoch_update(&scheduler->epoch, &state->clock, get_epoch_offset_ns(scheduler));
	state->epoch = scheduler->epoch.state;
	publish_output_state(scheduler);
}

static bool is_published_clock_accurate(const struct scheduler *scheduler, int64_t now_ns)
{
	const struct clock_model *model = &scheduler->timing.model;
	int64_t error_ns =
		llabs(get_vblank_time(&scheduler->publication.state.clock, model->clock.refresh) -
	              model->clock.vblank_ns);

	if (!is_timing_settled(scheduler, now_ns))
		return error_ns <= UNSETTLED_CLOCK_TOLERANCE_NS;
	return error_ns <= CLOCK_TOLERANCE_NS ||
	       (double)(error_ns - CLOCK_TOLERANCE_NS) <=
	               CLOCK_TOLERANCE_DEVIATIONS * sqrt(model->noise_variance);
}

void publish_clock_if_stepped(struct scheduler *scheduler, int64_t now_ns)
{
	const struct refresh_clock *clock = &scheduler->timing.model.clock;
	int64_t offset_ns = get_epoch_offset_ns(scheduler);
	bool has_stepped = epoch_has_stepped(&scheduler->epoch, offset_ns);

	/* In a swap group, a deferred slip would delay the other members' frames. */
	if (has_stepped || !LIST_EMPTY(&scheduler->group_outputs))
		epoch_update(&scheduler->epoch, clock, offset_ns);
	else
		epoch_update_phase(&scheduler->epoch, clock, offset_ns);
	if (has_stepped || !is_published_clock_accurate(scheduler, now_ns) ||
	    scheduler->epoch.state.frame_number_offset !=
	            scheduler->publication.state.epoch.frame_number_offset)
		publish_clock(scheduler, clock->refresh);
}

struct vblank observe_vblank(struct scheduler *scheduler, struct vblank_timestamp timestamp,
                             int64_t now_ns)
{
	struct vblank vblank = clock_model_observe(&scheduler->timing.model, timestamp, now_ns);

	counter_add(&scheduler->counters.rejected_timestamps, !vblank.is_valid);
	return vblank;
}

int64_t get_first_unplanned_refresh(const struct scheduler *scheduler, int64_t now_ns)
{
	int64_t horizon =
		get_refresh_after(&scheduler->timing.model.clock, now_ns + MAX_PLAN_HORIZON_NS);
	int64_t last_planned = 0;

	for_each_plane(plane, &scheduler->planes)
		last_planned = max64(last_planned, min64(get_awaited_refresh(plane), horizon));
	return last_planned + 1;
}

int count_kms_planes(const struct scheduler *scheduler)
{
	const struct plane_allocation *allocation = &scheduler->committed.allocation;
	int count = allocation->composition_plane >= 0;

	for_each_plane(plane, &scheduler->planes)
		count += !is_plane_composited(allocation, plane);
	return (int)clamp64(count, 1, scheduler->backend.plane_count);
}

void resize_margins(struct scheduler *scheduler, bool missed, int64_t now_ns)
{
	struct margins *margins = &scheduler->timing.margins;

	margins_update(margins, count_kms_planes(scheduler),
	               get_first_unplanned_refresh(scheduler, now_ns));
	if (missed)
		margins->latch.from_refresh = 0;
}

void update_margins(struct scheduler *scheduler, bool missed, int64_t now_ns)
{
	const struct output_state *published = &scheduler->publication.state;
	const struct margins *margins = &scheduler->timing.margins;

	resize_margins(scheduler, missed, now_ns);
	if (margins->latch.published_ns != published->latch_margin_ns ||
	    margins->prepare.published_ns != published->prepare_margin_ns)
		publish_output_state(scheduler);
}

void reset_margins(struct scheduler *scheduler, const struct latch_costs *costs, int64_t now_ns)
{
	margins_init(&scheduler->timing.margins, costs, scheduler_get_refresh_ns(scheduler),
	             (int64_t)scheduler->backend.width * scheduler->backend.height, now_ns);
	resize_margins(scheduler, true, now_ns);
	publish_clock(scheduler, scheduler->timing.model.clock.refresh);
}

uint32_t get_percent_scanned(const struct scheduler *scheduler, int64_t refresh, int64_t time_ns)
{
	int64_t active_ns = scheduler_get_refresh_ns(scheduler) - scheduler->backend.blanking_ns;
	int64_t elapsed_ns =
		clamp64(time_ns - scheduler_get_vblank_time(scheduler, refresh), 0, 2 * active_ns);

	return (elapsed_ns * 100 + active_ns - 1) / active_ns;
}

void record_missed_refreshes(struct commit_failures *failures, int64_t first, int64_t last,
                             enum fpx_miss_cause cause)
{
	if (first > failures->last_missed_refresh + 1 || cause != failures->miss_cause)
		failures->first_missed_refresh = first;
	failures->last_missed_refresh = last;
	failures->miss_cause = cause;
}
