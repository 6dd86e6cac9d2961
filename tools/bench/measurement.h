/* The measurements of a benchmark probe, and the line of JSON that it prints from them. */
#pragma once

#include "protocol/util/system_clock.h"

#include <err.h>
#include <jansson.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MEASURED_FRAMES 200
#define SCREEN_WIDTH 640
#define SCREEN_HEIGHT 480

struct frame_times {
	int64_t start;
	int64_t flip;   /* 0 for a frame that was never shown */
	int64_t submit; /* the CPU time of the present or commit */
	int64_t wake_error, bare_wake_error;
};

struct run {
	const char *name;
	int64_t work;
	pid_t display_owner; /* the process whose CPU time and memory are reported */
	int64_t cpu_time;
	int64_t first_flip;
	int misses;
	struct frame_times frames[MEASURED_FRAMES];
};

static inline long parse_number(const char *text, const char *what, long low, long high)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < low || value > high)
		errx(2, "%s must be a whole number from %ld to %ld, not '%s'.", what, low, high,
		     text);
	return value;
}

static inline int64_t parse_work(const char *text)
{
	return parse_number(text, "WORK_US", 0, 100000) * MICROSECOND;
}

static inline int64_t get_process_cpu_time(pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
		errx(1, "process %d is not running.", pid);
	return used.tv_sec * SECOND + used.tv_nsec;
}

static inline int64_t get_thread_cpu_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * SECOND + used.tv_nsec;
}

/*
 * Measures CPU time, which excludes any thread that is woken, less the cost of reading the clock.
 */
static inline int64_t stopwatch_start(void)
{
	int64_t before = get_thread_cpu_time();
	int64_t after = get_thread_cpu_time();

	return after + (after - before);
}

static inline int64_t stopwatch_read(int64_t start_ns)
{
	return get_thread_cpu_time() - start_ns;
}

static inline long get_process_rss_kb(pid_t pid)
{
	char path[64], line[256];
	long rss_kb = -1;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	FILE *status = fopen(path, "re");
	if (!status)
		err(1, "cannot read %s", path);
	while (rss_kb < 0 && fgets(line, sizeof(line), status))
		sscanf(line, "VmRSS: %ld", &rss_kb);
	fclose(status);
	if (rss_kb < 0)
		errx(1, "process %d is not running.", pid);
	return rss_kb;
}

static inline int compare_times(const void *a, const void *b)
{
	const int64_t *first = a, *second = b;

	return (*first > *second) - (*first < *second);
}

static inline json_int_t round_to_us(int64_t ns)
{
	return (ns + MICROSECOND / 2) / MICROSECOND;
}

/* By nearest rank. */
static inline int64_t get_percentile(const int64_t *sorted, int count, int percent)
{
	return sorted[(count * percent + 99) / 100 - 1];
}

static inline json_int_t get_percentile_us(const int64_t *sorted, int count, int percent)
{
	return round_to_us(get_percentile(sorted, count, percent));
}

/* Adds a percentile of the member at offset `member` of every struct frame_times. */
static inline void add_percentile(json_t *line, const char *key, const struct run *run,
                                  size_t member, int percent)
{
	int64_t values[MEASURED_FRAMES];

	for (int i = 0; i < MEASURED_FRAMES; i++)
		memcpy(&values[i], (const char *)&run->frames[i] + member, sizeof(values[i]));
	qsort(values, MEASURED_FRAMES, sizeof(*values), compare_times);
	json_object_set_new(line, key,
	                    json_integer(get_percentile(values, MEASURED_FRAMES, percent)));
}

/* Converts to CLOCK_REALTIME, the only precise clock that a shell can read. */
static inline int64_t convert_to_realtime(int64_t monotonic_ns)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	return wall.tv_sec * SECOND + wall.tv_nsec - get_time_ns() + monotonic_ns;
}

static inline void add_costs(json_t *line, const struct run *run)
{
	json_object_set_new(line, "misses", json_integer(run->misses));
	json_object_set_new(line, "first_flip_wall_us",
	                    json_integer(round_to_us(convert_to_realtime(run->first_flip))));
	add_percentile(line, "submit_ns", run, offsetof(struct frame_times, submit), 50);
	add_percentile(line, "wake_p50_ns", run, offsetof(struct frame_times, wake_error), 50);
	add_percentile(line, "wake_p99_ns", run, offsetof(struct frame_times, wake_error), 99);
	add_percentile(line, "bare_wake_p50_ns", run, offsetof(struct frame_times, bare_wake_error),
	               50);
	add_percentile(line, "bare_wake_p99_ns", run, offsetof(struct frame_times, bare_wake_error),
	               99);
}

static inline void run_print(const struct run *run)
{
	int64_t latencies[MEASURED_FRAMES], first_flip = NEVER, last_flip = 0;
	int shown = 0;

	for (int i = 0; i < MEASURED_FRAMES; i++) {
		const struct frame_times *frame = &run->frames[i];

		if (!frame->flip)
			continue;
		latencies[shown++] = frame->flip - frame->start;
		first_flip = min64(first_flip, frame->flip);
		last_flip = max64(last_flip, frame->flip);
	}
	if (shown < 2 || last_flip == first_flip)
		errx(1, "%s showed %d of %d frames, too few to measure.", run->name, shown,
		     MEASURED_FRAMES);
	qsort(latencies, shown, sizeof(*latencies), compare_times);

	double fps = (shown - 1) * (double)SECOND / (double)(last_flip - first_flip);
	json_t *line = json_pack("{ss sI sI sI sf sI sI}", "name", run->name, "work_us",
	                         round_to_us(run->work), "latency_p50_us",
	                         get_percentile_us(latencies, shown, 50), "latency_p99_us",
	                         get_percentile_us(latencies, shown, 99), "fps", fps,
	                         "cpu_per_frame_us", round_to_us(run->cpu_time / MEASURED_FRAMES),
	                         "rss_kb", (json_int_t)get_process_rss_kb(run->display_owner));
	add_costs(line, run);
	if (json_dumpf(line, stdout, JSON_COMPACT | JSON_REAL_PRECISION(4)) < 0 ||
	    putchar('\n') < 0 || fflush(stdout) != 0)
		errx(1, "cannot print the results.");
	json_decref(line);
}
