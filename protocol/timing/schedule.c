/*
 * Frame index k of a timeline is at refresh k * fields / ticks, so planes with equal intervals have
 * the same frame boundaries without any coordination.
 */
#include "protocol/timing/schedule.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* In refreshes. Well above the jitter of the clock model, which must not move a target. */
#define RETARGET_TOLERANCE 0.125
#define LENGTH_TOLERANCE 0.01
/* Frame numbers count from 1970, so even a change from 24 to 23.976 Hz moves them by more. */
#define MAX_EPOCH_STEP_FRAMES 10000000

/* A throttle expires after this many tokens, in case the client waits without presenting. */
#define MAX_THROTTLED_FRAMES 16

struct frame_timeline {
	const struct refresh_clock *clock;
	int64_t epoch_offset; /* added to refresh numbers to align with the epoch */
	struct frame_interval interval;
	int64_t interval_ns;
	int64_t margin_ns;
};

void apply_schedule_override(struct schedule_request *request, const struct status_page *status)
{
	struct schedule_override override;

	if (!status->override.sequence || !seqcount_latch_read(&status->override, &override))
		return;
	/* NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): copied as whole words */
	if (override.length_us != NOT_OVERRIDDEN) {
		request->length_us = override.length_us;
		request->fields = 0;
	}
	if (override.period != NOT_OVERRIDDEN)
		request->period = override.period;
	if (override.offset_us != NOT_OVERRIDDEN)
		request->offset_us = override.offset_us;
	if (override.phase != NOT_OVERRIDDEN)
		request->phase = override.phase;
	/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult) */
}

struct frame_interval get_nearest_interval(double refresh_ns, uint32_t length_us, bool allow_ticks)
{
	double refreshes = (double)length_us * MICROSECOND / refresh_ns;

	if (length_us && allow_ticks && refreshes < 1)
		return (struct frame_interval){ 1, min64(round64(1 / refreshes),
			                                 MAX_TICKS_PER_REFRESH) };
	return (struct frame_interval){ max64(round64(refreshes), 1), 1 };
}

double frame_interval_to_ns(struct frame_interval interval, double refresh_ns)
{
	return refresh_ns * interval.fields / interval.ticks;
}

bool check_interval_length(double refresh_ns, uint64_t length_us, bool allow_ticks, char *message,
                           size_t size)
{
	if (length_us > MAX_INTERVAL_US) {
		snprintf(message, size,
		         "an interval must be from 0 to %d us; length_us is %" PRIu64,
		         MAX_INTERVAL_US, length_us);
		return false;
	}

	struct frame_interval nearest = get_nearest_interval(refresh_ns, length_us, allow_ticks);
	double ratio = (double)length_us * MICROSECOND / frame_interval_to_ns(nearest, refresh_ns);
	if (!length_us || (ratio >= 1 - LENGTH_TOLERANCE && ratio <= 1 + LENGTH_TOLERANCE))
		return true;

	double refresh_us = refresh_ns / MICROSECOND;
	double fields = (double)length_us / refresh_us;
	double below_us = (double)floor64(fields) * refresh_us;
	double above_us = below_us + refresh_us;
	char below[32] = "";

	if (allow_ticks && fields < 1) {
		int64_t ticks = min64(floor64(1 / fields), MAX_TICKS_PER_REFRESH);

		above_us = refresh_us / (double)ticks;
		below_us = ticks < MAX_TICKS_PER_REFRESH ? refresh_us / (double)(ticks + 1) : 0;
	}
	if (below_us > 0)
		snprintf(below, sizeof(below), "%d or ", (int)round64(below_us));
	snprintf(message, size,
	         "an interval of %d us is not a whole %s of refreshes of %d us; use %s%d",
	         (int)length_us, allow_ticks ? "number or fraction" : "number",
	         (int)round64(refresh_us), below, (int)round64(above_us));
	return false;
}

uint32_t get_fields_for_rate(double video_hertz, double hertz)
{
	uint32_t min_fields = max64(floor64(video_hertz / hertz), 1);
	double midpoint = (video_hertz / min_fields + video_hertz / (min_fields + 1)) / 2;

	return hertz >= midpoint ? min_fields : min_fields + 1;
}

struct frame_interval get_requested_interval(const struct schedule_request *request,
                                             double refresh_ns, bool clock_only)
{
	if (request->fields)
		return (struct frame_interval){ request->fields, 1 };
	return get_nearest_interval(refresh_ns, request->length_us, clock_only);
}

static bool is_automatic(const struct schedule *schedule)
{
	return !schedule->clock_only && schedule->request.period == FPX_PERIOD_AUTO;
}

static struct frame_interval get_schedule_requested_interval(const struct schedule *schedule)
{
	return get_requested_interval(&schedule->request, schedule->output.clock.period_ns,
	                              schedule->clock_only);
}

static bool uses_fallback_rate(const struct schedule *schedule)
{
	return schedule->request.fallback_us && is_automatic(schedule) &&
	       schedule->params.fallback_fields > get_schedule_requested_interval(schedule).fields;
}

struct frame_interval schedule_get_interval(const struct schedule *schedule)
{
	if (schedule->params.followed_fields)
		return (struct frame_interval){ schedule->params.followed_fields, 1 };
	if (uses_fallback_rate(schedule))
		return (struct frame_interval){ schedule->params.fallback_fields, 1 };
	return get_schedule_requested_interval(schedule);
}

int64_t schedule_get_margin_ns(const struct schedule *schedule)
{
	if (schedule->clock_only)
		return 0;
	return schedule->output.latch_margin_ns + schedule->params.group_margin_ns +
	       (schedule->params.needs_prepare ? schedule->output.prepare_margin_ns : 0);
}

void split_lead(int64_t lead_ns, int64_t interval_ns, uint32_t *period, uint32_t *offset_us)
{
	*period = max64((lead_ns + interval_ns - 1) / interval_ns, 1);
	*offset_us = (*period * interval_ns - lead_ns) / MICROSECOND;
}

static struct frame_timeline make_timeline(const struct schedule *schedule,
                                           struct frame_interval interval)
{
	return (struct frame_timeline){
		.clock = &schedule->output.clock,
		.epoch_offset =
			schedule->shares_epoch ? schedule->output.epoch.frame_number_offset : 0,
		.interval = interval,
		.interval_ns =
			round64(frame_interval_to_ns(interval, schedule->output.clock.period_ns)),
		.margin_ns = schedule_get_margin_ns(schedule),
	};
}

static int64_t get_frame_time(const struct frame_timeline *timeline, int64_t frame_index)
{
	int64_t ticks =
		frame_index * timeline->interval.fields -
		(timeline->clock->refresh + timeline->epoch_offset) * timeline->interval.ticks;

	return timeline->clock->vblank_ns +
	       round64((double)ticks * timeline->clock->period_ns / timeline->interval.ticks);
}

/* The first frame index at or after time_ns. */
static int64_t get_frame_index_from(const struct frame_timeline *timeline, int64_t time_ns)
{
	int64_t tick =
		(timeline->clock->refresh + timeline->epoch_offset) * timeline->interval.ticks +
		ceil64(count_refreshes_until(timeline->clock, time_ns) * timeline->interval.ticks);

	return (tick + timeline->interval.fields - 1) / timeline->interval.fields;
}

/*
 * The frame index after `last` in both time and refresh number, which a mode change shifts apart.
 */
static int64_t get_next_frame_index(const struct frame_timeline *timeline,
                                    const struct frame_plan *last)
{
	struct frame_interval interval = timeline->interval;
	int64_t by_time = get_frame_index_from(
		timeline,
		last->display_ns + round64(timeline->clock->period_ns / interval.ticks / 2));

	if (interval.ticks > 1)
		return by_time;

	int64_t frame_index =
		max64(by_time, (last->refresh + timeline->epoch_offset) / interval.fields + 1);
	/* After a backward slip, this skips the epoch frame that `last` already had. */
	return frame_index +
	       (timeline->epoch_offset && frame_index * interval.fields == last->frame_number);
}

static int64_t get_frame_refresh(const struct frame_timeline *timeline, int64_t frame_index)
{
	return frame_index * timeline->interval.fields / timeline->interval.ticks -
	       timeline->epoch_offset;
}

static struct frame_plan make_frame_plan(const struct frame_timeline *timeline, int64_t frame_index,
                                         int64_t origin_ns)
{
	int64_t display_ns = get_frame_time(timeline, frame_index);

	return (struct frame_plan){
		.refresh = get_frame_refresh(timeline, frame_index),
		.display_ns = display_ns,
		.origin_ns = origin_ns,
		.deadline_ns = display_ns - timeline->margin_ns,
	};
}

static int64_t get_earliest_origin(const struct pacing_params *params,
                                   const struct plan_history *history, int64_t interval_ns)
{
	uint64_t frames = history->token + 1 - params->backlog_token;

	if (!params->backlog_token || frames > MAX_THROTTLED_FRAMES)
		return 0;
	/* Timed frames have no ORIGIN, so they are not counted. */
	if (frames)
		frames -= __builtin_popcount(history->timed & ((1u << (frames - 1)) - 1));
	return params->backlog_origin_ns +
	       (int64_t)frames * max64(params->backlog_spacing_ns, interval_ns);
}

/* From ORIGIN to the target's vblank. */
static int64_t get_total_lead(const struct schedule *schedule,
                              const struct frame_timeline *timeline, bool is_idle)
{
	const struct pacing_params *params = &schedule->params;

	if (params->followed_fields)
		return params->followed_lead_ns;
	if (is_automatic(schedule))
		return (is_idle ? params->idle_lead_ns : params->lead_ns) + timeline->margin_ns;
	/* After a change of period or mode, offset_us may exceed period * interval_ns. */
	return max64(max64(schedule->request.period, 1) * timeline->interval_ns -
	                     schedule->request.offset_us * MICROSECOND,
	             MICROSECOND);
}

struct effective_schedule schedule_get_effective(const struct schedule *schedule)
{
	struct frame_timeline timeline = make_timeline(schedule, schedule_get_interval(schedule));
	struct effective_schedule effective = { .interval_ns = timeline.interval_ns,
		                                .fields = timeline.interval.fields,
		                                .automatic = is_automatic(schedule),
		                                .uses_fallback_rate =
		                                        uses_fallback_rate(schedule) };

	split_lead(get_total_lead(schedule, &timeline, false), timeline.interval_ns,
	           &effective.period, &effective.offset_us);
	return effective;
}

/*
 * A frame that starts late keeps frame_index if work_ns still fits. An overloaded client skips
 * frames in any case, so it keeps its whole lead.
 */
static int64_t get_immediate_frame_index(const struct schedule *schedule,
                                         const struct frame_timeline *timeline, int64_t frame_index,
                                         int64_t lead_ns, int64_t now_ns)
{
	const struct pacing_params *params = &schedule->params;
	int64_t needed_ns = params->overloaded ? lead_ns : params->work_ns + timeline->margin_ns;

	return now_ns + needed_ns <= get_frame_time(timeline, frame_index)
	               ? frame_index
	               : get_frame_index_from(timeline, now_ns + lead_ns);
}

static struct frame_plan plan_on_boundaries(const struct schedule *schedule,
                                            const struct frame_timeline *timeline,
                                            const struct plan_history *history, int64_t now_ns)
{
	bool is_first = !history->last.display_ns;
	bool is_idle = !is_first && now_ns - history->last.display_ns > IDLE_NS;
	int64_t lead_ns = get_total_lead(schedule, timeline, is_idle);
	int64_t next_index = is_first ? get_frame_index_from(timeline, now_ns + lead_ns)
	                              : get_next_frame_index(timeline, &history->last);
	int64_t allowed_ns = get_earliest_origin(&schedule->params, history, timeline->interval_ns);
	int64_t frame_index =
		allowed_ns ? max64(next_index, get_frame_index_from(timeline, allowed_ns + lead_ns))
			   : next_index;
	int64_t early_ns = get_frame_time(timeline, frame_index) - lead_ns - now_ns;
	bool is_late = early_ns < 0 && !is_first;
	bool is_paced = schedule->request.phase == FPX_PHASE_PACED;
	bool returns_immediately = is_late && is_paced;
	/* An overloaded client does not sleep, since that would lower its frame rate. */
	bool starts_now =
		is_paced && is_automatic(schedule) &&
		(is_late || (schedule->params.overloaded && early_ns < timeline->interval_ns));

	if (starts_now)
		frame_index =
			get_immediate_frame_index(schedule, timeline, frame_index, lead_ns, now_ns);
	else if (is_late)
		frame_index = max64(frame_index, get_frame_index_from(timeline, now_ns + lead_ns) -
		                                         returns_immediately);
	/* A late frame was shown on this refresh. Targeting it would make each later frame late. */
	if (is_late &&
	    get_frame_refresh(timeline, frame_index) <= schedule->params.last_shown_refresh) {
		frame_index++;
		returns_immediately = false;
	}

	struct frame_plan plan = make_frame_plan(
		timeline, frame_index,
		starts_now ? now_ns : get_frame_time(timeline, frame_index) - lead_ns);
	plan.skipped = min64(frame_index - next_index, UINT32_MAX);
	plan.flags = returns_immediately ? FPX_FRAME_WAITED_LATE : 0;
	return plan;
}

/* FREE_RUN and LIMIT may target any refresh. LIMIT keeps starts and flips an interval apart. */
static struct frame_plan plan_in_order(const struct schedule *schedule,
                                       const struct frame_timeline *rate,
                                       const struct plan_history *history, int64_t now_ns)
{
	struct frame_timeline timeline = make_timeline(schedule, (struct frame_interval){ 1, 1 });
	const struct frame_plan *last = &history->last;
	bool is_limited = schedule->request.phase == FPX_PHASE_LIMIT;
	const struct frame_timeline *step = is_limited ? rate : &timeline;
	int64_t origin_ns =
		is_limited ? max64(now_ns, last->origin_ns + rate->interval_ns) : now_ns;
	int64_t ready_ns =
		max64(origin_ns + schedule->params.work_ns,
	              get_earliest_origin(&schedule->params, history, step->interval_ns));
	int64_t frame_index = get_frame_index_from(&timeline, ready_ns + timeline.margin_ns);

	if (last->display_ns) {
		/* If the last frame was presented late, it will be shown late. */
		int64_t after_last =
			max64(get_next_frame_index(&timeline, last),
		              get_frame_index_from(&timeline,
		                                   history->presented_ns + timeline.margin_ns) +
		                      1);

		frame_index = max64(frame_index, after_last + step->interval.fields - 1);
	}
	return make_frame_plan(&timeline, frame_index, origin_ns);
}

static void fill_plan_schedule(struct frame_plan *plan, const struct schedule *schedule,
                               const struct frame_timeline *timeline)
{
	plan->frame_number = plan->refresh + schedule->output.epoch.frame_number_offset;
	plan->interval_ns = timeline->interval_ns;
	plan->fields = timeline->interval.fields;
	plan->phase = schedule->request.phase;
	plan->flags |= (is_automatic(schedule) ? PLAN_AUTOMATIC : 0) |
	               (uses_fallback_rate(schedule) ? FPX_FRAME_RATE_FALLBACK : 0);
	split_lead(max64(plan->display_ns - plan->origin_ns, 0), timeline->interval_ns,
	           &plan->period, &plan->offset_us);
}

int64_t get_earliest_start_time(const struct schedule *schedule, int64_t now_ns)
{
	const struct output_state *output = &schedule->output;

	return output->busy_refresh && !schedule->clock_only
	               ? max64(now_ns, get_vblank_time(&output->clock, output->busy_refresh))
	               : now_ns;
}

struct frame_plan plan_next_frame(const struct schedule *schedule,
                                  const struct plan_history *history, int64_t now_ns)
{
	struct frame_timeline timeline = make_timeline(schedule, schedule_get_interval(schedule));

	if (!history->last.display_ns)
		now_ns = get_earliest_start_time(schedule, now_ns);

	struct frame_plan plan = phase_shows_every_frame(schedule->request.phase)
	                                 ? plan_in_order(schedule, &timeline, history, now_ns)
	                                 : plan_on_boundaries(schedule, &timeline, history, now_ns);

	fill_plan_schedule(&plan, schedule, &timeline);
	plan.target_ns = plan.display_ns;
	return plan;
}

struct frame_plan plan_timed_frame(const struct schedule *schedule, int64_t refresh, int64_t now_ns)
{
	struct frame_timeline timeline = make_timeline(schedule, (struct frame_interval){ 1, 1 });
	struct frame_plan plan =
		make_frame_plan(&timeline, refresh + timeline.epoch_offset, now_ns);

	fill_plan_schedule(&plan, schedule, &timeline);
	plan.flags = PLAN_TIMED;
	return plan;
}

/*
 * Whether only the phase of the clock has changed, and by less than a refresh towards later. The
 * frame then keeps its refresh, rather than appear on a lower number than its client was given.
 */
static bool is_slightly_late(const struct frame_plan *plan, const struct refresh_clock *clock)
{
	double rate_ratio = (double)plan->interval_ns / plan->fields / clock->period_ns;
	int64_t delay_ns = get_vblank_time(clock, plan->refresh) - plan->target_ns;

	return rate_ratio > 1 - LENGTH_TOLERANCE && rate_ratio < 1 + LENGTH_TOLERANCE &&
	       delay_ns >= 0 && (double)delay_ns < clock->period_ns;
}

bool plan_matches_epoch(const struct frame_plan *plan, const struct epoch_state *epoch)
{
	return llabs(plan->refresh + epoch->frame_number_offset - plan->frame_number) <=
	       MAX_EPOCH_STEP_FRAMES;
}

void plan_retarget(struct frame_plan *plan, const struct refresh_clock *clock,
                   const struct epoch_state *epoch)
{
	int64_t error_ns = get_vblank_time(clock, plan->refresh) - plan->display_ns;

	if ((double)llabs(error_ns) <= clock->period_ns * RETARGET_TOLERANCE &&
	    plan_matches_epoch(plan, epoch))
		return;
	if (plan->target_ns && !is_slightly_late(plan, clock))
		plan->refresh = max64(get_target_refresh(clock, plan->target_ns), 0);

	int64_t display_ns = get_vblank_time(clock, plan->refresh);

	plan->deadline_ns += display_ns - plan->display_ns;
	plan->display_ns = display_ns;
	plan->frame_number = plan->refresh + epoch->frame_number_offset;
}

bool plan_is_throttled(const struct pacing_params *params, const struct plan_history *history,
                       const struct frame_plan *plan)
{
	/* The tolerance keeps jitter of the clock model from counting as a backlog. */
	int64_t tolerance_ns = plan->interval_ns / 64;

	return !phase_shows_every_frame(plan->phase) &&
	       get_earliest_origin(params, history, plan->interval_ns) >
	               plan->origin_ns + tolerance_ns;
}
