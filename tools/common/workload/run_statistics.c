#include "tools/common/workload/run_statistics.h"

#include "protocol/util/time_units.h"
#include "tools/common/json.h"
#include "tools/common/text.h"

#include <math.h>

static void add_rate_sample(struct run_statistics *totals, int64_t time_ns)
{
	if (totals->rate_sample_count++ == 0)
		totals->first_sample_ns = time_ns;
	totals->last_sample_ns = time_ns;
}

static void add_result(struct run_statistics *totals, const struct job *job,
                       const struct fpx_frame_statistics *statistics)
{
	uint32_t result = statistics->result, cause = statistics->miss_cause;

	if (result <= FPX_FRAME_NOT_SHOWN)
		totals->results[result]++;
	totals->miss_count += cause != FPX_MISS_NONE;
	if (cause <= FPX_MISS_COMPOSITION)
		totals->misses_by_cause[cause]++;
	totals->short_chain_stalls += (statistics->flags & FPX_FRAME_CHAIN_TOO_SHORT) != 0;
	if (statistics->ready_ns != 0)
		histogram_add(&totals->margin, statistics->margin_ns);
	if (result != FPX_FRAME_SHOWN && result != FPX_FRAME_LATE && result != FPX_FRAME_TORN)
		return;
	totals->on_promised_refresh += statistics->flip_refresh == job->frame.refresh;
	histogram_add(&totals->latency, statistics->flip_ns - statistics->wait_return_ns);
	histogram_add(&totals->origin_to_flip, statistics->flip_ns - statistics->origin_ns);
	add_rate_sample(totals, statistics->flip_ns);
}

void run_statistics_add_frame(struct run_statistics *totals, const struct job *job,
                              const struct fpx_frame_statistics *statistics)
{
	totals->frame_count++;
	totals->skipped_origins += job->frame.skipped;
	if (job->frame.flags & FPX_FRAME_WAITED_LATE)
		totals->waited_late++;
	else
		histogram_add(&totals->wake_error,
		              statistics->wait_return_ns - statistics->origin_ns);
	if (statistics->ready_ns != 0)
		histogram_add(&totals->work, statistics->ready_ns - statistics->wait_return_ns -
		                                     statistics->buffer_wait_ns);
	if (statistics->result == 0)
		add_rate_sample(totals, statistics->wait_return_ns);
	else
		add_result(totals, job, statistics);
}

static double ns_to_rounded_us(double ns)
{
	return round(ns / 100) / 10;
}

static json_t *histogram_to_json(const struct histogram *histogram)
{
	if (histogram->count == 0)
		return json_null();
	return json_pack("{sf sf sf sf sf}", "min", ns_to_rounded_us(histogram->min_ns), "mean",
	                 ns_to_rounded_us(histogram->sum_ns / histogram->count), "p50",
	                 ns_to_rounded_us(histogram_get_percentile_ns(histogram, 50)), "p99",
	                 ns_to_rounded_us(histogram_get_percentile_ns(histogram, 99)), "max",
	                 ns_to_rounded_us(histogram->max_ns));
}

/* Includes the enum values from 1 to max_value. The value 0 means none. */
static json_t *counts_to_json(const uint64_t *counts, uint32_t max_value,
                              const char *(*name)(uint32_t))
{
	json_t *object = json_object();

	for (uint32_t value = 1; value <= max_value; value++)
		json_object_set_new(object, name(value), json_integer(counts[value]));
	return object;
}

void run_statistics_to_json(const struct run_statistics *totals, json_t *report)
{
	double seconds = (double)(totals->last_sample_ns - totals->first_sample_ns) / SECOND;
	const struct {
		const char *key;
		json_t *value;
	} members[] = {
		{ "frames", json_integer(totals->frame_count) },
		{ "fps", json_real(seconds > 0 ? (totals->rate_sample_count - 1) / seconds : 0) },
		{ "results",
		  counts_to_json(totals->results, FPX_FRAME_NOT_SHOWN, fpx_frame_result_name) },
		{ "on_promised_refresh", json_integer(totals->on_promised_refresh) },
		{ "misses", json_integer(totals->miss_count) },
		{ "misses_by_cause", counts_to_json(totals->misses_by_cause, FPX_MISS_COMPOSITION,
		                                    fpx_miss_cause_name) },
		{ "skipped_origins", json_integer(totals->skipped_origins) },
		{ "waited_late", json_integer(totals->waited_late) },
		{ "short_chain_stalls", json_integer(totals->short_chain_stalls) },
		{ "latency_us", histogram_to_json(&totals->latency) },
		{ "origin_to_flip_us", histogram_to_json(&totals->origin_to_flip) },
		{ "work_us", histogram_to_json(&totals->work) },
		{ "margin_us", histogram_to_json(&totals->margin) },
		{ "wake_error_us", histogram_to_json(&totals->wake_error) },
	};

	for (size_t i = 0; i < sizeof members / sizeof *members; i++)
		json_object_set_new(report, members[i].key, members[i].value);
}

static void print_times(const json_t *report, const char *label, const char *key)
{
	static const char *const columns[] = { "min", "mean", "p50", "p99", "max" };
	const json_t *times = json_object_get(report, key);

	if (json_is_null(times))
		return;
	printf("  %-17s", label);
	for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
		printf(" %8.3f", json_get_number(times, columns[i]) / 1000);
	putchar('\n');
}

static void print_results(json_t *report)
{
	printf("  frames            %.0f", json_get_number(report, "frames"));
	print_breakdown(json_object_get(report, "results"));
	printf("  as promised       %.0f\n", json_get_number(report, "on_promised_refresh"));
	printf("  misses            %.0f", json_get_number(report, "misses"));
	print_breakdown(json_object_get(report, "misses_by_cause"));
	if (json_get_number(report, "short_chain_stalls") > 0)
		printf("  short of buffers  %.0f frames stalled; this schedule needs --buffers "
		       "%.0f\n",
		       json_get_number(report, "short_chain_stalls"),
		       json_get_number(report, "buffers_needed"));
}

void run_statistics_print_report(json_t *report)
{
	bool clock_only = json_get_boolean(report, "clock_only");

	text_print(stdout, json_get_string(report, "name"), 0);
	printf(" on %s: %.2f %s\n", json_get_string(report, "output"),
	       json_get_number(report, "fps"), clock_only ? "ticks a second" : "fps");
	printf("  schedule          %s, %s: interval %.3f ms, period %.0f, offset %.3f ms\n",
	       json_get_boolean(report, "automatic") ? "automatic" : "manual",
	       json_get_string(report, "phase"), json_get_number(report, "interval_us") / 1000,
	       json_get_number(report, "period"), json_get_number(report, "offset_us") / 1000);
	if (clock_only)
		printf("  ticks             %.0f\n", json_get_number(report, "frames"));
	else
		print_results(report);
	printf("  skipped ORIGINs   %.0f\n", json_get_number(report, "skipped_origins"));
	if (json_get_number(report, "frames") == 0)
		return;
	printf("\n  %-17s %8s %8s %8s %8s %8s\n", "milliseconds", "min", "mean", "p50", "p99",
	       "max");
	print_times(report, "start to flip", "latency_us");
	print_times(report, "ORIGIN to flip", "origin_to_flip_us");
	print_times(report, "work", "work_us");
	print_times(report, "margin", "margin_us");
	print_times(report, "wake error", "wake_error_us");
}
