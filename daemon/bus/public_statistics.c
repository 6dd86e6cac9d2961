#include "daemon/bus/public_statistics.h"

#include "daemon/core/publication.h"
#include "daemon/util/event_loop.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#define READER_TIMEOUT_NS (10 * SECOND) /* from the last read until the timer stops */

struct cached_plane {
	const struct client_plane *plane;
	struct plane_summary summary;
	LIST_ENTRY(cached_plane) link;
};

struct public_statistics {
	/* Both are NULL before the first unprivileged read. */
	const struct output_manager *manager;
	struct event *timer;
	int64_t next_snapshot_ns; /* 0 while the timer is stopped */
	int64_t last_read_ns;

	struct output_statistics outputs[MAX_OUTPUTS];
	LIST_HEAD(, cached_plane) planes;
};

struct public_statistics *public_statistics_create(void)
{
	return calloc(1, sizeof(struct public_statistics));
}

void public_statistics_destroy(struct public_statistics *cache)
{
	if (!cache)
		return;
	for (struct cached_plane *entry = LIST_FIRST(&cache->planes), *next; entry; entry = next) {
		next = LIST_NEXT(entry, link);
		free(entry);
	}
	destroy_event(&cache->timer);
	free(cache);
}

static struct output_statistics read_live_output(const struct output *output)
{
	const struct frame_thread *thread = &output->frame_thread;
	const struct output_counters *counters = &thread->scheduler.counters;
	int64_t last_flip_ns = counters->last_flip_ns;
	struct output_statistics statistics = {
		.state = output_read_state(output),
		.slip_count = thread->scheduler.epoch.slip_count,
		.step_count = thread->scheduler.epoch.step_count,
		.commits = counters->commits,
		.missed_commits = counters->missed_commits + counters->failed_commits,
		.wakeups = thread->wakeups,
		.last_flip_age_us =
			last_flip_ns ? (get_time_ns() - last_flip_ns) / MICROSECOND : -1,
		.rejected_timestamps = counters->rejected_timestamps,
		.composed_pixels = thread->composition_thread.pixel_count,
		.composition_us = thread->composition_thread.mean_duration_ns / MICROSECOND,
	};

	for (int i = 0; i < output->manager->output_count; i++)
		statistics.is_coupled[i] = coupling_is_detected(&thread->scheduler.coupling, i);
	return statistics;
}

static void read_live_plane(const struct client_plane *plane, struct plane_summary *summary)
{
	struct output_state state = output_read_state(plane->output);

	plane_get_summary(&plane->connected.core, &state, get_time_ns(), summary);
}

static int64_t truncate_to_seconds(int64_t duration_us)
{
	return duration_us - duration_us % (SECOND / MICROSECOND);
}

static void take_output_snapshot(struct public_statistics *cache, const struct output *output)
{
	struct output_statistics *statistics = &cache->outputs[output->index];

	*statistics = read_live_output(output);
	/* The exact age would give the time of the last flip. */
	if (statistics->last_flip_age_us > 0)
		statistics->last_flip_age_us = truncate_to_seconds(statistics->last_flip_age_us);
}

/* The exact frame rate and sum of frame times would both give the intervals between flips. */
static void take_plane_snapshot(struct cached_plane *entry)
{
	struct plane_summary *summary = &entry->summary;

	read_live_plane(entry->plane, summary);
	summary->frames_per_second = summary->flip_count && summary->flip_count < FRAME_HISTORY
	                                     ? summary->flip_count
	                                     : round(summary->frames_per_second);
	summary->frame_times.sum_us = truncate_to_seconds(summary->frame_times.sum_us);
}

static void take_snapshot(struct public_statistics *cache)
{
	struct cached_plane *entry;

	for (int i = 0; i < cache->manager->output_count; i++)
		if (cache->manager->outputs[i]->backend)
			take_output_snapshot(cache, cache->manager->outputs[i]);
	LIST_FOREACH(entry, &cache->planes, link)
		take_plane_snapshot(entry);
}

static void schedule_snapshot(struct public_statistics *cache, int64_t time_ns)
{
	cache->next_snapshot_ns = time_ns;
	schedule_event(cache->timer, max64(time_ns - get_time_ns(), 0));
}

static void handle_snapshot_timer(EVENT_ARGUMENTS)
{
	struct public_statistics *cache = context;
	/* libevent's clock is coarse, so the timer can expire early. */
	int64_t now_ns = max64(get_time_ns(), cache->next_snapshot_ns);

	if (now_ns - cache->last_read_ns > READER_TIMEOUT_NS) {
		cache->next_snapshot_ns = 0;
		return;
	}
	take_snapshot(cache);
	schedule_snapshot(cache, get_window_end(now_ns));
}

/* Starts the timer if it is stopped. Without a timer, the snapshot is never updated. */
static void track_reader(struct public_statistics *cache, const struct output_manager *manager)
{
	cache->manager = manager;
	cache->last_read_ns = get_time_ns();
	if (!cache->timer)
		cache->timer = evtimer_new(manager->events, handle_snapshot_timer, cache);
	if (cache->next_snapshot_ns || !cache->timer)
		return;
	take_snapshot(cache);
	schedule_snapshot(cache, get_window_end(cache->last_read_ns + PUBLICATION_WINDOW_NS));
}

static bool is_same_mode(const struct output_state *a, const struct output_state *b)
{
	return a->nominal_numerator == b->nominal_numerator &&
	       a->nominal_denominator == b->nominal_denominator && a->width == b->width &&
	       a->height == b->height && a->rotation == b->rotation &&
	       a->time_source == b->time_source;
}

struct output_statistics public_statistics_read_output(struct public_statistics *cache,
                                                       const struct caller *caller,
                                                       const struct output *output)
{
	struct output_statistics live = read_live_output(output);
	struct output_statistics *snapshot = &cache->outputs[output->index];

	if (caller->is_administrator)
		return live;
	track_reader(cache, output->manager);
	if (!is_same_mode(&snapshot->state, &live.state))
		take_output_snapshot(cache, output);
	return *snapshot;
}

static struct cached_plane *find_cached_plane(const struct public_statistics *cache,
                                              const struct client_plane *plane)
{
	struct cached_plane *entry;

	LIST_FOREACH(entry, &cache->planes, link)
		if (entry->plane == plane)
			return entry;
	return NULL;
}

int public_statistics_read_plane(struct public_statistics *cache, const struct caller *caller,
                                 const struct client_plane *plane, struct plane_summary *summary)
{
	/* The InterfacesAdded signal reads each new plane, so no reader chooses this moment. */
	struct cached_plane *entry = find_cached_plane(cache, plane);

	if (!entry) {
		entry = calloc(1, sizeof(*entry));
		if (!entry)
			return -ENOMEM;
		entry->plane = plane;
		LIST_INSERT_HEAD(&cache->planes, entry, link);
		take_plane_snapshot(entry);
	}
	if (caller_may_change(caller, plane)) {
		read_live_plane(plane, summary);
		return 0;
	}
	/* A signal may have no caller. */
	if (caller->uid != INVALID_UID)
		track_reader(cache, plane->output->manager);
	*summary = entry->summary;
	return 0;
}

void public_statistics_remove_plane(struct public_statistics *cache,
                                    const struct client_plane *plane)
{
	struct cached_plane *entry = find_cached_plane(cache, plane);

	if (entry)
		LIST_REMOVE(entry, link);
	free(entry);
}
