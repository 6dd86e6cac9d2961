#include "tools/framepacectl/report/recommendations.h"

#include "protocol/timing/schedule.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define TARGET_MARGIN_MS 1.0    /* the margin that a suggested schedule leaves */
#define MIN_FRAME_COUNT 60      /* to evaluate a schedule */
#define MIN_EARLY_START_MS 0.25 /* of work before ORIGIN */

#define FORMAT_TEXT(text, ...) snprintf(text, sizeof(text), __VA_ARGS__)
#define APPEND_TEXT(text, ...)                                                                     \
	snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static struct recommendation *add_recommendation(struct recommendations *list, const char *title,
                                                 bool explains_misses)
{
	struct recommendation *recommendation = &list->items[list->count++];

	*recommendation =
		(struct recommendation){ .title = title, .explains_misses = explains_misses };
	return recommendation;
}

static bool is_majority_schedule(const struct analysis *analysis, enum schedule_kind kind)
{
	return 2 * analysis->schedules[kind] > analysis->plane->count;
}

static size_t count_slow_frames(const struct analysis *analysis)
{
	return analysis->causes[FPX_MISS_CLIENT_CPU] + analysis->causes[FPX_MISS_FENCE];
}

static void check_swapchain_length(const struct analysis *analysis, struct recommendations *list)
{
	const struct recorded_plane *plane = analysis->plane;
	size_t stalls = 0, misses = analysis->causes[FPX_MISS_NO_BUFFER];
	unsigned required_count = 0, buffers = 0;
	double max_wait_ms = 0;

	for (size_t i = 0; i < plane->count; i++) {
		const struct recorded_frame *frame = &plane->frames[i];

		if (frame->schedule == SCHEDULE_OTHER || !(frame->ms[MEASURE_BUFFER_WAIT] > 0) ||
		    frame->buffers >= get_required_buffer_count(frame->period))
			continue;
		stalls++;
		buffers = frame->buffers;
		required_count = max64(required_count, get_required_buffer_count(frame->period));
		max_wait_ms = fmax(max_wait_ms, frame->ms[MEASURE_BUFFER_WAIT]);
	}
	if (stalls == 0)
		return;

	struct recommendation *recommendation =
		add_recommendation(list, "The chain of buffers is too short", misses > 0);

	FORMAT_TEXT(recommendation->evidence,
	            "Frames that waited for a free buffer: %zu, for up to %.2f ms. Misses that "
	            "this caused: %zu.",
	            stalls, max_wait_ms, misses);
	FORMAT_TEXT(recommendation->action,
	            "Create %u buffers instead of %u, which adds no latency, or acquire the buffer "
	            "later in the frame.",
	            required_count, buffers);
}

/* lead_ms is the latency of an on-time frame, which is constant under a manual schedule. */
static void suggest_schedule(const struct analysis *analysis, struct recommendation *recommendation)
{
	const struct recorded_plane *plane = analysis->plane;
	double interval_ms = analysis->distributions[MEASURE_INTERVAL].p50;
	double lead_ms = analysis->distributions[MEASURE_LATENCY].min;
	uint32_t period, offset_us;

	if (analysis->results[FPX_FRAME_SHOWN] == 0 || !(interval_ms >= 1) || isnan(lead_ms)) {
		FORMAT_TEXT(recommendation->action, "Use automatic pacing, with FPX_PERIOD_AUTO.");
		return;
	}
	for (size_t i = 0; i < plane->count; i++) {
		if (plane->frames[i].result == FPX_FRAME_SHOWN &&
		    plane->frames[i].ms[MEASURE_LATENCY] > 0)
			lead_ms = plane->frames[i].ms[MEASURE_LATENCY];
	}
	lead_ms += TARGET_MARGIN_MS - analysis->distributions[MEASURE_MARGIN].p1;
	split_lead(llround(fmin(fmax(lead_ms, TARGET_MARGIN_MS), MAX_PERIOD * interval_ms) *
	                   MILLISECOND),
	           llround(interval_ms * MILLISECOND), &period, &offset_us);
	FORMAT_TEXT(
		recommendation->action,
		"Use automatic pacing, with FPX_PERIOD_AUTO. With a manual schedule, period %u "
		"with an offset of %.1f ms would leave 99%% of these frames a margin of %.0f ms.",
		period, offset_us / 1000.0, TARGET_MARGIN_MS);
}

static void check_schedule(const struct analysis *analysis, struct recommendations *list)
{
	const struct distribution *margin = &analysis->distributions[MEASURE_MARGIN];
	size_t frames = analysis->plane->count, slow = count_slow_frames(analysis);
	bool manual = is_majority_schedule(analysis, SCHEDULE_MANUAL);
	bool is_too_tight = slow >= 3 && 100 * slow >= frames && margin->p1 < 0;
	bool is_too_loose =
		margin->p1 > TARGET_MARGIN_MS + analysis->distributions[MEASURE_INTERVAL].p50 / 4;

	if (frames < MIN_FRAME_COUNT ||
	    !(manual || is_majority_schedule(analysis, SCHEDULE_AUTOMATIC)) ||
	    !(is_too_tight || is_too_loose))
		return;

	struct recommendation *recommendation = add_recommendation(
		list, is_too_tight ? "The schedule is too tight" : "The schedule is too loose",
		is_too_tight);

	if (is_too_tight)
		FORMAT_TEXT(recommendation->evidence,
		            "%.1f%% of the frames needed longer than it allows. The median margin "
		            "is %.2f ms, and the worst 1%% were %.2f ms late or more.",
		            100.0 * (double)slow / (double)frames, margin->p50, -margin->p1);
	else
		FORMAT_TEXT(recommendation->evidence,
		            "99%% of the frames were ready at least %.2f ms before their deadline. "
		            "That margin only adds latency.",
		            margin->p1);
	if (manual)
		suggest_schedule(analysis, recommendation);
	else
		FORMAT_TEXT(recommendation->action,
		            "%s the plane's caution, with fpx_set_caution() or framepacectl set.%s",
		            is_too_tight ? "Raise" : "Lower",
		            is_too_tight
		                    ? " If the work cannot sustain this rate, choose a lower one."
		                    : "");
}

/* Without spans, infers early work from a long present-to-wait time and a short work time. */
static void check_early_work(const struct analysis *analysis, struct recommendations *list)
{
	const struct distribution *distributions = analysis->distributions;
	double before_ms = distributions[MEASURE_BEFORE_WAIT].p50,
	       work_ms = distributions[MEASURE_WORK].p50;
	double interval_ms = distributions[MEASURE_INTERVAL].p50;
	bool has_early_spans = distributions[MEASURE_EARLY_START].p50 > MIN_EARLY_START_MS;
	bool has_work_before_wait = isnan(distributions[MEASURE_EARLY_START].p50) &&
	                            before_ms > interval_ms / 8 && before_ms > 8 * work_ms &&
	                            distributions[MEASURE_FRAME_TIME].p50 < 1.5 * interval_ms;

	if (is_majority_schedule(analysis, SCHEDULE_OTHER) ||
	    !(has_early_spans || has_work_before_wait))
		return;

	struct recommendation *recommendation = add_recommendation(
		list,
		has_early_spans ? "Work begins before ORIGIN" : "Work may begin before ORIGIN",
		false);

	if (has_early_spans)
		FORMAT_TEXT(recommendation->evidence,
		            "The client's own spans typically begin %.2f ms before ORIGIN, so what "
		            "a frame shows is that much older than its latency indicates.",
		            distributions[MEASURE_EARLY_START].p50);
	else
		FORMAT_TEXT(recommendation->evidence,
		            "The client typically spends %.2f ms between a present and its next "
		            "wait, but only %.2f ms between the wait and the present.",
		            before_ms, work_ms);
	FORMAT_TEXT(recommendation->action,
	            "Wait for ORIGIN first; then read the input, update and draw.");
}

struct cause_label {
	enum fpx_miss_cause cause;
	const char *name;
};

/* Appends the miss count of each cause that occurred. The last label has a NULL name. */
static void append_miss_causes(struct recommendation *recommendation, const size_t *causes,
                               const struct cause_label *label)
{
	for (; label->name; label++) {
		if (causes[label->cause])
			APPEND_TEXT(recommendation->evidence, "%s %s for %zu",
			            recommendation->evidence[0] ? "," : "The cause was",
			            label->name, causes[label->cause]);
	}
	APPEND_TEXT(recommendation->evidence, ".");
}

static void check_late_presents(const struct analysis *analysis, struct recommendations *list)
{
	static const struct cause_label labels[] = {
		{ FPX_MISS_CLIENT_CPU, "the client's CPU" },
		{ FPX_MISS_FENCE, "a fence" },
		{ FPX_MISS_WOKE_LATE, "a late wake-up" },
		{ 0 },
	};
	const size_t *causes = analysis->causes;
	size_t late = count_slow_frames(analysis) + causes[FPX_MISS_WOKE_LATE];

	if (late == 0)
		return;

	struct recommendation *recommendation =
		add_recommendation(list, "Frames were presented late", true);

	append_miss_causes(recommendation, causes, labels);
	APPEND_TEXT(recommendation->evidence,
	            " The median frame is %.2f ms of work, and the longest %.2f ms.",
	            analysis->distributions[MEASURE_WORK].p50,
	            analysis->distributions[MEASURE_WORK].max);
	if (2 * causes[FPX_MISS_WOKE_LATE] > late)
		FORMAT_TEXT(recommendation->action,
		            "The waiting thread was still busy, or was not scheduled. Shorten its "
		            "loop, or give it realtime priority.");
	else
		FORMAT_TEXT(recommendation->action,
		            "Mark the frame's parts with fpx_mark_span(), and look for the worst "
		            "frames' tokens in framepacectl trace.");
}

static void check_system_misses(const struct analysis *analysis, struct recommendations *list)
{
	static const struct cause_label labels[] = {
		{ FPX_MISS_DAEMON, "the daemon" },
		{ FPX_MISS_DRIVER, "the driver" },
		{ FPX_MISS_COMPOSITION, "composition" },
		{ FPX_MISS_GROUP, "another plane of the same present" },
		{ 0 },
	};
	size_t delayed = 0;

	for (const struct cause_label *label = labels; label->name; label++)
		delayed += analysis->causes[label->cause];
	if (delayed == 0)
		return;

	struct recommendation *recommendation =
		add_recommendation(list, "Frames that were ready in time appeared late", true);

	append_miss_causes(recommendation, analysis->causes, labels);
	FORMAT_TEXT(recommendation->action,
	            "The cause is outside this plane. framepacectl selftest checks the daemon's "
	            "priority and the driver.");
}

void find_recommendations(const struct analysis *analysis, struct recommendations *list)
{
	list->count = 0;
	check_swapchain_length(analysis, list);
	check_schedule(analysis, list);
	check_late_presents(analysis, list);
	check_early_work(analysis, list);
	check_system_misses(analysis, list);
}
