/*
 * Statistics, filtered by caller. Polling live values would reveal the time of each frame, and so
 * of keystrokes, so unprivileged callers read a snapshot. A timer takes it at the end of each
 * window of daemon/core/publication.h, so that a reader cannot choose the windows.
 *
 * To let an idle daemon sleep, the timer stops when there are no such readers. The next read then
 * takes one snapshot, which is served for at least a whole window.
 */
#pragma once

#include "daemon/client/registry.h"
#include "daemon/core/summary.h"

struct output_statistics {
	struct output_state state;
	bool is_coupled[MAX_OUTPUTS];
	uint64_t slip_count, step_count;
	uint64_t commits, missed_commits, wakeups, rejected_timestamps, composed_pixels;
	int64_t composition_us, last_flip_age_us;
};

struct public_statistics;

/* Returns NULL on failure. */
struct public_statistics *public_statistics_create(void);
void public_statistics_destroy(struct public_statistics *cache);

struct output_statistics public_statistics_read_output(struct public_statistics *cache,
                                                       const struct caller *caller,
                                                       const struct output *output);

/* `plane` must be active, because the timer reads it until it is removed. Returns 0 or -ENOMEM. */
int public_statistics_read_plane(struct public_statistics *cache, const struct caller *caller,
                                 const struct client_plane *plane, struct plane_summary *summary);

/* Call this before `plane` is freed. */
void public_statistics_remove_plane(struct public_statistics *cache,
                                    const struct client_plane *plane);
