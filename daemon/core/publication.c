#include "daemon/core/publication.h"

#include "daemon/core/followers.h"
#include "daemon/core/timing.h"

#include <string.h>

#define SETTLING_TIME_NS SECOND
#define MAX_DEFERRAL_NS (125 * MILLISECOND)
/* Covers a publication that is deferred, or that waits for a stalled flip. */
#define ALIVE_SLACK_NS STALL_CHECK_NS

static int64_t get_due_time(const struct publication *publication)
{
	return get_vblank_time(&publication->state.clock, publication->due_refresh);
}

static void begin_window(struct scheduler *scheduler, int64_t start_ns)
{
	struct publication *publication = &scheduler->publication;

	publication->window_end_ns = get_window_end(start_ns);
	publication->due_refresh =
		get_refresh_after(&publication->state.clock, publication->window_end_ns);
	atomic_store_explicit(&scheduler->page->alive_until_ns,
	                      get_due_time(publication) + ALIVE_SLACK_NS, memory_order_relaxed);
}

void publication_start(struct scheduler *scheduler, int64_t now_ns)
{
	scheduler->publication.settled_ns = now_ns + SETTLING_TIME_NS;
	scheduler->publication.flip_interval = 0;
	begin_window(scheduler, now_ns);
}

void publication_observe_flip(struct scheduler *scheduler, int64_t flip_refresh)
{
	struct publication *publication = &scheduler->publication;
	int64_t interval = flip_refresh - scheduler->timing.flipped_refresh;

	if (interval != publication->flip_interval)
		publication->periodic_since_refresh = flip_refresh;
	publication->flip_interval = interval;
}

bool publication_are_flips_periodic(const struct scheduler *scheduler)
{
	return scheduler->publication.flip_interval &&
	       scheduler->timing.flipped_refresh - scheduler->publication.periodic_since_refresh >=
	               PUBLICATION_WINDOW_NS / scheduler_get_refresh_ns(scheduler);
}

/* Deferring the publication to the next periodic flip saves a wake-up. */
int64_t publication_get_wakeup_time(const struct scheduler *scheduler)
{
	const struct publication *publication = &scheduler->publication;
	int64_t refresh_ns = scheduler_get_refresh_ns(scheduler);
	int64_t last_flip = scheduler->timing.flipped_refresh;
	int64_t next_flip = last_flip + publication->flip_interval;
	bool is_deferred = next_flip > publication->due_refresh &&
	                   publication->flip_interval <= MAX_DEFERRAL_NS / refresh_ns &&
	                   publication_are_flips_periodic(scheduler);

	return is_deferred ? scheduler_get_vblank_time(scheduler, next_flip)
	                   : get_due_time(publication);
}

static void sample_vblank(struct scheduler *scheduler, int64_t now_ns)
{
	struct vblank_timestamp timestamp;

	if (!scheduler->ops->sample_vblank(scheduler->user_data, &timestamp) &&
	    timestamp.time_ns != scheduler->timing.model.last_timestamp_ns)
		observe_vblank(scheduler, timestamp, now_ns);
}

void publication_update(struct scheduler *scheduler, int64_t now_ns)
{
	const struct publication *publication = &scheduler->publication;
	bool has_flipped = scheduler->timing.flipped_refresh >= publication->due_refresh;

	if (!has_flipped && now_ns < get_due_time(publication))
		return;
	if (!has_flipped && !scheduler_is_flip_pending(scheduler))
		sample_vblank(scheduler, now_ns);
	resize_margins(scheduler, false, now_ns);
	/* The model's own anchor may be the refresh of the last flip. */
	publish_clock(scheduler, publication->due_refresh);
	for_each_plane(plane, &scheduler->planes)
		leader_sample_schedule(scheduler, plane);
	/* A flip event can precede its vblank, and so window_end_ns. */
	begin_window(scheduler, max64(now_ns, publication->window_end_ns));
}

void publication_update_stack(struct scheduler *scheduler)
{
	struct plane_stack stack = { 0 };
	const struct output_page *page = scheduler->page;
	const struct plane_stack *published =
		&page->stack.copies[page->stack.sequence / 2 % 2].value;

	sort_plane_stack(&scheduler->planes, &scheduler->latched);
	for (int i = scheduler->planes.count - 1; i >= 0; i--) {
		const struct plane *plane = scheduler->planes.stack[i];

		if (!is_plane_visible(&scheduler->committed.allocation, plane) ||
		    !plane->current_frame->layer.alpha)
			continue;
		stack.planes[stack.count].index = plane->config.index;
		stack.planes[stack.count].accepts_keyboard =
			plane->config.accepts_keyboard && plane_is_active(plane);
		stack.planes[stack.count++].area = plane->current_frame->layer.destination;
	}
	if (memcmp(&stack, published, sizeof(stack)) != 0)
		seqcount_latch_write(&scheduler->page->stack, &stack);
}
