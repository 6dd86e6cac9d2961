#include "daemon/core/summary.h"

#include <string.h>

struct mean {
	double sum;
	int count;
};

struct window {
	struct mean latency, input, work, present, wait, margin;
	int64_t first_flip_ns, last_flip_ns;
};

static void add_sample(struct mean *mean, int64_t value)
{
	mean->sum += (double)value;
	mean->count++;
}

static int64_t get_mean(const struct mean *mean)
{
	return mean->count ? round64(mean->sum / mean->count) : 0;
}

static void add_record(struct window *window, const struct frame_record *record)
{
	const struct client_timestamps *timestamps = &record->timestamps;
	const struct frame_start *start = &timestamps->start;
	const struct frame_outcome *outcome = &record->outcome;

	add_sample(&window->wait, start->wait_return_ns - start->wait_call_ns);
	if (outcome->ready_ns) {
		add_sample(&window->work,
		           outcome->ready_ns - start->wait_return_ns - timestamps->buffer_wait_ns);
		add_sample(&window->margin, start->plan.deadline_ns - outcome->ready_ns);
	}
	if (!outcome->flip_ns)
		return;
	add_sample(&window->latency, outcome->flip_ns - start->plan.origin_ns);
	add_sample(&window->present, outcome->flip_ns - outcome->ready_ns);
	if (timestamps->input_ns)
		add_sample(&window->input, outcome->flip_ns - timestamps->input_ns);
	window->first_flip_ns = min64(window->first_flip_ns, outcome->flip_ns);
	window->last_flip_ns = max64(window->last_flip_ns, outcome->flip_ns);
}

/* The rate from the intervals between flips. It decays once the next flip is overdue. */
static double get_flip_rate(const struct window *window, int64_t now_ns)
{
	int interval_count = window->latency.count - 1;
	int64_t span_ns = window->last_flip_ns - window->first_flip_ns;

	if (interval_count < 1 || span_ns <= 0)
		return interval_count + 1;
	span_ns = max64(span_ns, now_ns - window->first_flip_ns - 2 * span_ns / interval_count);
	return (double)interval_count * SECOND / (double)span_ns;
}

static void summarize_records(const struct status_page *status, int64_t now_ns,
                              struct plane_summary *summary)
{
	struct window window = { .first_flip_ns = NEVER };
	struct frame_record record;
	uint64_t last_blocked_token = 0;

	for (int i = 0; i < FRAME_HISTORY; i++) {
		uint64_t token = record_read(&status->records[i], &record);

		if (token && max64(record.outcome.flip_ns, record.timestamps.present_ns) >
		                     now_ns - SUMMARY_WINDOW_NS)
			add_record(&window, &record);
		if (token > last_blocked_token && record.outcome.blocking_plane[0]) {
			last_blocked_token = token;
			memcpy(summary->last_blocking_plane, record.outcome.blocking_plane,
			       FPX_HOLDER_BYTES);
		}
	}
	summary->frames_per_second = get_flip_rate(&window, now_ns);
	summary->flip_count = window.latency.count;
	summary->latency_ns = get_mean(&window.latency);
	summary->input_to_flip_ns = get_mean(&window.input);
	summary->work_ns = get_mean(&window.work);
	summary->present_to_flip_ns = get_mean(&window.present);
	summary->wait_ns = get_mean(&window.wait);
	summary->margin_ns = get_mean(&window.margin);
}

static struct histogram_summary read_histogram(const struct histogram_counters *counters)
{
	struct histogram_summary histogram = { .sum_us = (int64_t)counters->sum_us };

	for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
		histogram.buckets[i] = counters->buckets[i];
	return histogram;
}

void plane_get_summary(const struct plane *plane, const struct output_state *output, int64_t now_ns,
                       struct plane_summary *summary)
{
	const struct request_page *request = plane->config.request;
	struct schedule schedule = { .output = *output,
		                     .request = plane_read_schedule_request(plane),
		                     .clock_only = plane->config.clock_only };

	seqcount_latch_read(&plane->config.status->pacing_params, &schedule.params);
	*summary = (struct plane_summary){
		.schedule = schedule_get_effective(&schedule),
		.phase = schedule.request.phase,
		.placement = plane->shared.placement,
		.caution = plane_get_caution(plane),
		.buffer_count = plane->shared.buffer_count,
		.is_stalled = plane->config.status->is_stalled,
		.short_chain_stalls = plane->shared.counters.short_chain_stalls,
		.group_holds = plane->shared.counters.group_holds,
		.split_frames = plane->shared.counters.split_frames,
		.ticks = request->ticks,
		.overruns = request->overruns,
		.latencies = read_histogram(&plane->shared.counters.latency),
		.frame_times = read_histogram(&plane->shared.counters.frame_time),
	};
	for (int i = 0; i < RESULT_COUNT; i++)
		summary->results[i] = plane->shared.counters.results[i];
	for (int i = 0; i < MISS_CAUSE_COUNT; i++)
		summary->misses[i] = plane->shared.counters.misses[i];

	if (!plane->config.clock_only)
		summarize_records(plane->config.status, now_ns, summary);
	else if (request->started_ns > now_ns - SUMMARY_WINDOW_NS - summary->schedule.interval_ns)
		summary->frames_per_second = (double)request->tick_millihertz / 1000;
}
