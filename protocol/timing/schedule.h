/* Chooses each frame's target and ORIGIN from what the daemon publishes. Arithmetic only. */
#pragma once

#include "protocol/timing/epoch.h"
#include "protocol/wire/pages.h"

/* An interval: `fields` refreshes, or one of `ticks` parts of a refresh. One of them is 1. */
struct frame_interval {
	uint32_t fields;
	uint32_t ticks;
};

struct schedule {
	struct output_state output;
	struct pacing_params params;
	struct schedule_request request;
	bool clock_only;
	bool shares_epoch;
};

struct plan_history {
	struct frame_plan last; /* zero before the first frame */
	uint64_t token;         /* the last frame's */
	uint32_t timed;         /* bit i: the frame token - i was timed */
	int64_t presented_ns;   /* of the last present */
};

/* Replaces the members of `request` that an administrator has overridden. */
void apply_schedule_override(struct schedule_request *request, const struct status_page *status);

/* The interval nearest to length_us. A length_us of 0 means one refresh. */
struct frame_interval get_nearest_interval(double refresh_ns, uint32_t length_us, bool allow_ticks);
double frame_interval_to_ns(struct frame_interval interval, double refresh_ns);

/*
 * If length_us is not a valid interval, returns false and writes the nearest valid ones to
 * `message`.
 */
bool check_interval_length(double refresh_ns, uint64_t length_us, bool allow_ticks, char *message,
                           size_t size);

/* The whole number of fields whose rate is nearest in hertz. */
uint32_t get_fields_for_rate(double video_hertz, double hertz);

/* The requested interval, and the one in use after rate fallback or following. */
struct frame_interval get_requested_interval(const struct schedule_request *request,
                                             double refresh_ns, bool clock_only);
struct frame_interval schedule_get_interval(const struct schedule *schedule);

int64_t schedule_get_margin_ns(const struct schedule *schedule);

/* The current schedule, expressed as a manual one. */
struct effective_schedule {
	int64_t interval_ns;
	uint32_t fields, period, offset_us;
	bool automatic, uses_fallback_rate;
};

struct effective_schedule schedule_get_effective(const struct schedule *schedule);

/* Writes a lead, from ORIGIN to the target's vblank, as a period and an offset. */
void split_lead(int64_t lead_ns, int64_t interval_ns, uint32_t *period, uint32_t *offset_us);

/* One buffer on the screen, and one for each interval in which a frame is under way. */
static inline uint32_t get_required_buffer_count(uint32_t period)
{
	return period + 1;
}

static inline bool phase_shows_every_frame(uint32_t phase)
{
	return phase == FPX_PHASE_FREE_RUN || phase == FPX_PHASE_LIMIT;
}

/* now_ns, or the end of the daemon's pending probe commit if that is later. */
int64_t get_earliest_start_time(const struct schedule *schedule, int64_t now_ns);

/* The frame that a wait which begins now should start. */
struct frame_plan plan_next_frame(const struct schedule *schedule,
                                  const struct plan_history *history, int64_t now_ns);

/* A frame for a given refresh, which has no ORIGIN to wait for. */
struct frame_plan plan_timed_frame(const struct schedule *schedule, int64_t refresh,
                                   int64_t now_ns);

/* Whether frames have backed up since the plan was made, so that it would start too soon. */
bool plan_is_throttled(const struct pacing_params *params, const struct plan_history *history,
                       const struct frame_plan *plan);

/* False if plan->frame_number was computed for another rate than that of `epoch`. */
bool plan_matches_epoch(const struct frame_plan *plan, const struct epoch_state *epoch);

/*
 * Adapts a plan that was made for another clock, before a mode change or a restart, or long enough
 * ago for the clock to have drifted. It keeps plan->target_ns if that is set, and otherwise
 * plan->refresh. A plan that still matches `clock` is unchanged.
 */
void plan_retarget(struct frame_plan *plan, const struct refresh_clock *clock,
                   const struct epoch_state *epoch);
