#include "daemon/core/scheduler.h"

#include "daemon/core/flip.h"
#include "daemon/core/followers.h"
#include "daemon/core/latch.h"
#include "daemon/core/notify.h"
#include "daemon/core/prepare.h"
#include "daemon/core/present_ring.h"
#include "daemon/core/publication.h"
#include "daemon/core/records.h"
#include "daemon/core/results.h"
#include "daemon/core/stale.h"
#include "daemon/core/swap_group.h"
#include "daemon/core/timing.h"
#include "daemon/core/wakeup.h"

#include <errno.h>

#define MAINTENANCE_INTERVAL_NS (500 * MILLISECOND) /* at least; it causes no wake-up */
#define MAX_PRESENTS_PER_LATCH 4 /* of each plane; the rest are read after the flip */

void scheduler_init(struct scheduler *scheduler, const struct scheduler_ops *ops, void *user_data,
                    struct output_page *page, struct trace_page *trace_page)
{
	scheduler->ops = ops;
	scheduler->user_data = user_data;
	scheduler->page = page;
	scheduler->trace_page = trace_page;
	page->features = trace_page->features = PROTOCOL_FEATURES;
	STAILQ_INIT(&scheduler->unshown_frames);
}

/* Whether the committed state or the prepared commit shows the plane or has a frame for it. */
static bool is_plane_in_use(const struct scheduler *scheduler, const struct plane *plane)
{
	const struct pending_commit *prepared = &scheduler->prepared;

	return is_plane_visible(&scheduler->committed.allocation, plane) ||
	       (pending_commit_is_prepared(prepared) &&
	        (get_selected_frame(prepared, plane) ||
	         is_plane_visible(&prepared->allocation, plane)));
}

static bool are_all_frames_free(const struct frame_queue *queue)
{
	for (int i = 0; i < FRAME_POOL_SIZE; i++)
		if (queue->pool[i].state != FRAME_FREE)
			return false;
	return true;
}

static void release_image_plane(struct scheduler *scheduler, struct plane *plane)
{
	plane_list_remove(&scheduler->planes, plane);
	swap_group_remove_plane(plane);
	for_each_plane(other, &scheduler->planes)
		if (other->lifecycle.successor == plane)
			other->lifecycle.successor = NULL;
	scheduler->ops->release_plane(scheduler->user_data, plane);
}

static void release_removed_planes(struct scheduler *scheduler)
{
	for (int i = scheduler->planes.count - 1; i >= 0; i--) {
		struct plane *plane = scheduler->planes.by_age[i];

		if (plane->lifecycle.state < PLANE_REMOVING || is_plane_in_use(scheduler, plane))
			continue;
		retire_current_frame(scheduler, plane);
		if (are_all_frames_free(&plane->queue))
			release_image_plane(scheduler, plane);
	}
}

static void read_present_rings(struct scheduler *scheduler, int max_count, int64_t now_ns)
{
	for_each_plane(plane, &scheduler->planes)
		if (present_ring_is_readable(plane))
			present_ring_read(scheduler, plane, max_count, now_ns);
}

/* Work that depends on the clock or on a client's late writes, and has no deadline. */
static void run_maintenance(struct scheduler *scheduler, int64_t now_ns)
{
	scheduler->maintenance_ns = now_ns + MAINTENANCE_INTERVAL_NS;
	if (scheduler->saved_clock)
		seqcount_latch_write(&scheduler->saved_clock->latch,
		                     &scheduler->timing.model.clock);
	for_each_plane(plane, &scheduler->planes) {
		retarget_queued_frames(scheduler, plane);
		records_update_trace_data(scheduler, plane);
	}
}

/* Runs the deferred work at the end of every entry point, unless a flip is pending. */
static void finish_dispatch(struct scheduler *scheduler, int64_t now_ns)
{
	if (!scheduler_is_flip_pending(scheduler)) {
		publication_update(scheduler, now_ns);
		if (now_ns >= scheduler->maintenance_ns)
			run_maintenance(scheduler, now_ns);
		apply_stale_policies(scheduler, now_ns);
		if (scheduler->needs_stack_publication)
			publication_update_stack(scheduler);
		scheduler->needs_stack_publication = false;
		complete_unshown_frames(scheduler, now_ns);
		notify_clients(scheduler, now_ns);
		release_removed_planes(scheduler);
		read_present_rings(scheduler, MAX_QUEUED_PRESENTS, now_ns);
	}
	update_wakeup(scheduler, now_ns);
}

/* Reports the committed and prepared frames as not shown. The next backend starts with them. */
static void discard_pending_frames(struct scheduler *scheduler, int64_t now_ns)
{
	const struct frame_outcome outcome = { .reason = FPX_REASON_OUTPUT_OFF };

	scheduler->committed.allocation = (struct plane_allocation){ .composition_plane = -1 };
	scheduler->committed.is_valid = false;
	complete_commit(scheduler, &scheduler->latched, &outcome, now_ns);
	complete_commit(scheduler, &scheduler->prepared, &outcome, now_ns);
	for_each_plane(plane, &scheduler->planes) {
		plane->prepare.mode = PREPARE_ALWAYS;
		plane->needs_notify = true;
	}
	scheduler->needs_stack_publication = true;
	scheduler->failures.error_since_ns = scheduler->failures.error = 0;
}

/* The number of a new backend's vblank at vblank_ns, which continues the earlier numbering. */
static int64_t get_continued_refresh(const struct scheduler *scheduler, int64_t vblank_ns,
                                     int64_t now_ns)
{
	struct refresh_clock clock = scheduler->timing.model.clock;

	if (clock.period_ns > 0)
		return max64(get_refresh_after(&clock, now_ns) - 1,
		             scheduler->timing.flipped_refresh);
	if (scheduler->saved_clock && seqcount_latch_read(&scheduler->saved_clock->latch, &clock) &&
	    clock.period_ns > 0)
		return get_nearest_refresh(&clock, vblank_ns);
	/* No refresh is shorter than MIN_REFRESH_NS, so this exceeds every earlier number. */
	return vblank_ns / MIN_REFRESH_NS;
}

void scheduler_attach(struct scheduler *scheduler, const struct backend_info *backend,
                      const struct latch_costs *costs, struct vblank_timestamp timestamp,
                      int64_t now_ns)
{
	int64_t refresh = get_continued_refresh(scheduler, timestamp.time_ns, now_ns);

	discard_pending_frames(scheduler, now_ns);
	scheduler->backend = *backend;
	scheduler->needs_plane_allocation = backend->inherited_until_ns != NEVER;
	scheduler->timing.probe_end_refresh = 0;
	scheduler->timing.latched_refresh = refresh;
	/* A frame that was prepared for the previous backend must not appear before its target. */
	scheduler->timing.prepared_refresh = max64(refresh, scheduler->timing.prepared_refresh - 1);
	clock_model_init(&scheduler->timing.model, get_nominal_period_ns(backend), refresh,
	                 timestamp);
	epoch_start(&scheduler->epoch, SECOND / get_nominal_period_ns(backend));
	reset_margins(scheduler, costs, now_ns);
	publication_start(scheduler, now_ns);
	run_maintenance(scheduler, now_ns);
	finish_dispatch(scheduler, now_ns);
}

void scheduler_add_plane(struct scheduler *scheduler, struct plane *plane, int64_t now_ns)
{
	struct plane *related = plane_list_find(&scheduler->planes, plane->config.related_id);

	if (plane->config.group_output)
		swap_group_add_plane(scheduler, plane);
	if (plane->config.clock_only) {
		follower_add(scheduler, plane);
	} else {
		if (related)
			related->lifecycle.successor = plane;
		plane->lifecycle.added_ns = now_ns;
		link_predecessors(scheduler, plane);
		records_add_plane(scheduler, plane);
		plane_list_add(&scheduler->planes, plane);
		leader_attach_followers(scheduler, plane);
		update_margins(scheduler, false, now_ns);
	}
	finish_dispatch(scheduler, now_ns);
}

void scheduler_remove_plane(struct scheduler *scheduler, struct plane *plane, bool destroyed,
                            int64_t now_ns)
{
	if (plane->config.clock_only) {
		follower_remove(plane);
		swap_group_remove_plane(plane);
		scheduler->ops->release_plane(scheduler->user_data, plane);
		finish_dispatch(scheduler, now_ns);
		return;
	}
	leader_detach_followers(scheduler, plane);
	records_update_trace_data(scheduler, plane);
	if (destroyed) {
		plane_begin_removal(scheduler, plane);
	} else {
		present_ring_read(scheduler, plane, MAX_QUEUED_PRESENTS, now_ns);
		plane_mark_orphaned(scheduler, plane, now_ns);
	}
	scheduler->needs_stack_publication = true;
	finish_dispatch(scheduler, now_ns);
}

void scheduler_remove_buffer(struct scheduler *scheduler, struct plane *plane, uint32_t slot,
                             int64_t now_ns)
{
	/* Presents that precede the buffer's removal are still shown. */
	present_ring_read(scheduler, plane, MAX_QUEUED_PRESENTS, now_ns);

	struct buffer *buffer = atomic_exchange(&plane->shared.buffers[slot], NULL);
	buffer->removed = true;
	if (!buffer->ref_count)
		scheduler->ops->release_buffer(scheduler->user_data, plane, buffer);
	finish_dispatch(scheduler, now_ns);
}

static void check_flip_timeout(struct scheduler *scheduler, int64_t now_ns)
{
	const struct commit_timing *timing = &scheduler->latched.timing;

	publication_update(scheduler, now_ns);
	if (now_ns - timing->vblank_ns <= scheduler_get_refresh_ns(scheduler))
		return;
	scheduler->failures.error = -ETIMEDOUT;
	scheduler->failures.error_since_ns = timing->finished_ns;
}

void scheduler_on_timer(struct scheduler *scheduler, int64_t now_ns)
{
	struct wakeup wakeup = scheduler->wakeup;

	if (wakeup.step != STEP_IDLE && wakeup.step != STEP_PROBE)
		read_present_rings(scheduler,
		                   wakeup.step == STEP_PREPARE ? MAX_QUEUED_PRESENTS
		                                               : MAX_PRESENTS_PER_LATCH,
		                   now_ns);
	switch (wakeup.step) {
	case STEP_IDLE:
		if (scheduler_is_flip_pending(scheduler))
			check_flip_timeout(scheduler, now_ns);
		break;
	case STEP_PROBE:
		run_probe(scheduler, wakeup.refresh, wakeup.time_ns);
		break;
	case STEP_VOTE:
		swap_group_vote(scheduler, wakeup.group_output, wakeup.refresh, now_ns);
		break;
	case STEP_PREPARE:
		run_prepare_phase(scheduler, wakeup.refresh, wakeup.time_ns, now_ns);
		break;
	case STEP_LATCH:
		run_latch(scheduler, wakeup.refresh, wakeup.time_ns, now_ns);
		break;
	case STEP_TEAR:
		try_tearing_commit(scheduler, now_ns);
		break;
	}
	finish_dispatch(scheduler, now_ns);
}

void scheduler_on_doorbell(struct scheduler *scheduler, int64_t now_ns)
{
	scheduler->doorbell_count++;
	if (!scheduler_is_flip_pending(scheduler) && get_tearing_plane(scheduler)) {
		read_present_rings(scheduler, MAX_PRESENTS_PER_LATCH, now_ns);
		try_tearing_commit(scheduler, now_ns);
	}
	finish_dispatch(scheduler, now_ns);
}

void scheduler_on_flip(struct scheduler *scheduler, struct vblank_timestamp timestamp,
                       int64_t now_ns)
{
	if (!scheduler_is_flip_pending(scheduler))
		return;

	struct frame_outcome flip = observe_flip(scheduler, timestamp, now_ns);

	flip.crtc_sequence = timestamp.sequence;
	publication_observe_flip(scheduler, flip.flip_refresh);
	scheduler->timing.flipped_refresh = flip.flip_refresh;
	if (scheduler->backend.is_enabled)
		scheduler->counters.last_flip_ns = now_ns;
	scheduler->failures.error_since_ns = scheduler->failures.error = 0;
	complete_commit(scheduler, &scheduler->latched, &flip, now_ns);
	finish_dispatch(scheduler, now_ns);
}

void scheduler_take_snapshot(struct scheduler *scheduler, struct snapshot *snapshot, int64_t now_ns)
{
	sort_plane_stack(&scheduler->planes, &scheduler->latched);
	snapshot->refresh = max64(get_refresh_after(&scheduler->timing.model.clock, now_ns) - 1,
	                          scheduler->timing.flipped_refresh);
	snapshot->count = 0;
	for (int i = 0; i < scheduler->planes.count; i++) {
		struct plane *plane = scheduler->planes.stack[i];

		if (!is_plane_visible(&scheduler->committed.allocation, plane))
			continue;
		plane->current_frame->ref_count++;
		snapshot->frames[snapshot->count++] = plane->current_frame;
	}
}

void scheduler_release_snapshot(struct scheduler *scheduler, struct snapshot *snapshot,
                                int64_t now_ns)
{
	for (int i = 0; i < snapshot->count; i++)
		frame_unref(scheduler, snapshot->frames[i]);
	snapshot->count = 0;
	finish_dispatch(scheduler, now_ns);
}
