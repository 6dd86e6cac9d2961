/* `framepacectl metrics`: the D-Bus properties in Prometheus's text format. */
#include "tools/common/bus/daemon.h"
#include "tools/common/json.h"
#include "tools/common/tool.h"
#include "tools/framepacectl/atomic_file.h"
#include "tools/framepacectl/commands.h"

#include <stdlib.h>
#include <string.h>

static const char help[] =
	"Usage: framepacectl metrics [FILE.prom]\n"
	"\n"
	"Prints every output's and plane's statistics for Prometheus. A file is replaced\n"
	"atomically, as a textfile collector needs; framepace-metrics.timer does that every 15 s.\n"
	"If the daemon does not answer, the only metric is framepace_up 0.\n"
	"\n"
	"Examples:\n"
	"  framepacectl metrics | grep misses\n"
	"  framepacectl metrics /var/lib/prometheus/node-exporter/framepace.prom\n";

/*
 * A property whose name ends in USec is exported in seconds. A dictionary property needs `label`.
 */
struct metric {
	const char *name, *property, *help;
	const char *label;
	const char *sum; /* the property with a histogram's sum */
};

static const struct metric output_metrics[] = {
	{ "healthy", "Healthy", .help = "1 unless frames cannot reach the connector." },
	{ "powered", "Powered", .help = "0 if it was powered off by request." },
	{ "realtime", "Realtime", .help = "1 if the frame thread has realtime priority." },
	{ "refresh_hertz", "MeasuredHertz", .help = "The measured refresh rate." },
	{ "last_flip_age_seconds", "LastFlipAgeUSec", .help = "Time since the last flip." },
	{ "latch_margin_seconds", "LatchMarginUSec", .help = "From the deadline to the vblank." },
	{ "composition_seconds", "CompositionUSec",
	  .help = "The typical time to composite a frame." },
	{ "commits_total", "Commits", .help = "Commits sent to the display." },
	{ "missed_commits_total", "MissedCommits",
	  .help = "Commits that failed or completed late." },
	{ "rejected_timestamps_total", "RejectedTimestamps",
	  .help = "Vblank timestamps rejected as outliers." },
	{ "composed_pixels_total", "ComposedPixels", .help = "Pixels composited in software." },
	{ 0 },
};

static const struct metric plane_metrics[] = {
	{ "frames_per_second", "FramesPerSecond", .help = "The rate over the last second." },
	{ "interval_seconds", "IntervalUSec", .help = "The scheduled time between frames." },
	{ "work_seconds", "WorkUSec", .help = "From wake to ready; the last second's mean." },
	{ "margin_seconds", "MarginUSec",
	  .help = "From ready to deadline; the last second's mean." },
	{ "stalled", "Stalled", .help = "1 if its keep-alive is overdue." },
	{ "frames_total", "FramesByResult", "Frames, by result.", .label = "result" },
	{ "misses_total", "MissesByCause", "Missed frames, by cause.", .label = "cause" },
	{ "short_chain_stalls_total", "ShortChainStalls",
	  .help = "Frames that waited because the plane has too few buffers." },
	{ "origins_total", "Ticks", .help = "ORIGINs consumed." },
	{ "skipped_origins_total", "Overruns", .help = "ORIGINs skipped." },
	{ "latency_seconds", "LatencyBuckets", "From ORIGIN to flip.", .sum = "LatencySumUSec" },
	{ "frame_time_seconds", "FrameTimeBuckets", "From one flip to the next.",
	  .sum = "FrameTimeSumUSec" },
	{ 0 },
};

struct series {
	FILE *stream;
	const struct object_kind *kind;
	const struct metric *metric;
	const json_t *object;
};

static void write_label(FILE *stream, const char *prefix, const char *name, const char *value)
{
	fprintf(stream, "%s%s=\"", prefix, name);
	for (; *value; value++) {
		if (strchr("\\\"\n", *value))
			fputc('\\', stream);
		fputc(*value == '\n' ? 'n' : *value, stream);
	}
	fputc('"', stream);
}

static void write_sample(const struct series *series, const char *suffix, const char *label,
                         const char *label_value, double value)
{
	FILE *stream = series->stream;

	fprintf(stream, "framepace_%s_%s%s", series->kind->noun, series->metric->name, suffix);
	write_label(stream, "{", series->kind->noun, json_get_string(series->object, "Name"));
	if (series->kind == &plane_kind)
		write_label(stream, ",", "output", json_get_string(series->object, "Output"));
	if (label)
		write_label(stream, ",", label, label_value);
	fprintf(stream, "} %.15g\n", value);
}

static void write_histogram(const struct series *series, const json_t *buckets)
{
	double total = 0;

	for (size_t i = 0; i < json_array_size(buckets); i++) {
		const json_t *bucket = json_array_get(buckets, i);
		double bound_us = json_number_value(json_array_get(bucket, 0));
		char bound[32] = "+Inf";

		if (bound_us >= 0)
			snprintf(bound, sizeof bound, "%.15g", bound_us / 1e6);
		total += json_number_value(json_array_get(bucket, 1));
		write_sample(series, "_bucket", "le", bound, total);
	}
	write_sample(series, "_sum", NULL, NULL,
	             json_get_number(series->object, series->metric->sum) / 1e6);
	write_sample(series, "_count", NULL, NULL, total);
}

static void write_series(const struct series *series)
{
	const struct metric *metric = series->metric;
	json_t *value = json_object_get(series->object, metric->property), *member;
	double number = json_is_true(value) ? 1 : json_number_value(value);
	bool never_flipped = strcmp(metric->property, "LastFlipAgeUSec") == 0 && number < 0;
	const char *key;

	if (metric->label) {
		json_object_foreach(value, key, member)
			write_sample(series, "", metric->label, key, json_number_value(member));
	} else if (metric->sum && json_array_size(value) > 0) {
		write_histogram(series, value);
	} else if (!metric->sum && value && !never_flipped) {
		write_sample(series, "", NULL, NULL,
		             strstr(metric->property, "USec") ? number / 1e6 : number);
	}
}

static void write_family(FILE *stream, const struct object_kind *kind, const struct metric *metric,
                         const json_t *objects)
{
	for (; metric->name && json_array_size(objects) > 0; metric++) {
		const char *type = strstr(metric->name, "_total") ? "counter" : "gauge";

		fprintf(stream, "# HELP framepace_%s_%s %s\n# TYPE framepace_%s_%s %s\n",
		        kind->noun, metric->name, metric->help, kind->noun, metric->name,
		        metric->sum ? "histogram" : type);
		for (size_t i = 0; i < json_array_size(objects); i++)
			write_series(&(struct series){ stream, kind, metric,
			                               json_array_get(objects, i) });
	}
}

/* Returns false if the daemon did not reply. */
static bool write_metrics(FILE *stream)
{
	struct daemon daemon;
	json_t *outputs = daemon_open(&daemon) == 0 ? daemon_read_all(&daemon, &output_kind) : NULL;
	json_t *planes = outputs ? daemon_read_all(&daemon, &plane_kind) : NULL;
	bool is_up = planes != NULL;

	fprintf(stream,
	        "# HELP framepace_up 1 if the daemon answered.\n# TYPE framepace_up gauge\n"
	        "framepace_up %d\n",
	        is_up);
	if (is_up) {
		fprintf(stream,
		        "# HELP framepace_held_images Images of exited clients.\n"
		        "# TYPE framepace_held_images gauge\nframepace_held_images %zu\n",
		        json_array_size(json_object_get(daemon.root, "HeldImages")));
		write_family(stream, &output_kind, output_metrics, outputs);
		write_family(stream, &plane_kind, plane_metrics, planes);
	}
	json_decref(outputs);
	json_decref(planes);
	daemon_close(&daemon);
	return is_up;
}

int metrics_main(int argc, char **argv)
{
	static const struct option long_options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	struct atomic_file file;

	read_next_option(argc, argv, long_options, help, NULL);
	if (argc - optind > 1)
		exit_with_usage_error("metrics takes at most one file name");
	if (atomic_file_open(&file, optind < argc ? argv[optind] : "-") < 0)
		return EXIT_FAILURE;

	bool is_up = write_metrics(file.stream);

	return atomic_file_commit(&file, 0) == 0 && is_up ? EXIT_SUCCESS : EXIT_FAILURE;
}
