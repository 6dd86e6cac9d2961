#include "daemon/core/present_ring.h"

#include "protocol/timing/schedule.h"
#include "protocol/util/macros.h"

#define FENCE_TIMEOUT_NS (5 * SECOND)
/* Limits that keep arithmetic on a client's times and refreshes from overflowing. */
#define MAX_FUTURE_NS (400LL * 24 * 3600 * SECOND)
#define MAX_FUTURE_REFRESHES (MAX_FUTURE_NS / MAX_REFRESH_NS * 64)

/* False timestamps within these limits affect only that client's pacing and statistics. */
static void clamp_timestamps(struct client_timestamps *timestamps, int64_t now_ns)
{
	struct frame_plan *plan = &timestamps->start.plan;
	int64_t *times[] = {
		&plan->display_ns,
		&plan->origin_ns,
		&plan->deadline_ns,
		&plan->target_ns,
		&timestamps->start.wait_call_ns,
		&timestamps->start.wait_return_ns,
		&timestamps->input_ns,
		&timestamps->buffer_wait_ns,
		&timestamps->present_ns,
	};

	for (size_t i = 0; i < ARRAY_LENGTH(times); i++)
		*times[i] = clamp64(*times[i], 0, now_ns + MAX_FUTURE_NS);
	timestamps->present_ns = max64(timestamps->present_ns, 1);
	plan->interval_ns =
		clamp64(plan->interval_ns, MIN_REFRESH_NS / 2, 2 * MAX_INTERVAL_US * MICROSECOND);
	plan->frame_number = clamp64(plan->frame_number, 0, INT64_MAX / 2);
	plan->fields = clamp64(plan->fields, 1, INT32_MAX);
}

static bool is_layer_valid(const struct layer_state *layer, const struct plane *plane)
{
	const struct buffer *buffer = layer->buffer;

	return rect_is_valid(layer->source) && rect_is_valid(layer->destination) &&
	       rect_contains((struct fpx_rect){ 0, 0, buffer->width, buffer->height },
	                     layer->source) &&
	       (!plane_is_reserved(plane) ||
	        rect_contains(plane->config.reserved_rect, layer->destination)) &&
	       layer->filter <= FPX_FILTER_NEAREST && layer->alpha <= OPAQUE &&
	       layer->color_space <= FPX_COLOR_BT2020_FULL;
}

static bool accept_layer_state(struct frame *frame, uint32_t output_rotation)
{
	struct present_entry *entry = &frame->entry;
	uint32_t prerotation = entry->flags & FPX_PRESENT_PREROTATED ? output_rotation : 0;

	if (entry->buffer_slot >= MAX_BUFFERS)
		return entry->buffer_slot == NO_BUFFER;

	struct layer_state layer = {
		.buffer = frame->plane->shared.buffers[entry->buffer_slot],
		.source = entry->source,
		.destination = entry->destination,
		.rotation = (entry->rotation - prerotation) % 4,
		.filter = entry->filter,
		.color_space = entry->color_space,
		.alpha = entry->alpha,
	};
	if (!layer.buffer || !is_layer_valid(&layer, frame->plane))
		return false;

	layer.buffer->ref_count++;
	frame->layer = layer;
	entry->damage.count = min64(entry->damage.count, MAX_DAMAGE_BOXES);
	for (uint32_t i = 0; i < entry->damage.count; i++)
		entry->damage.boxes[i] = rect_intersect(entry->damage.boxes[i], layer.source);
	return true;
}

static bool accept_token(struct frame *frame, int64_t current_refresh)
{
	struct plane *plane = frame->plane;
	struct frame_start *start = &frame->entry.timestamps.start;
	uint64_t previous_token = plane->queue.last_start.token
	                                  ? plane->queue.last_start.token
	                                  : plane->config.request->resumed_token;

	start->plan.refresh =
		clamp64(start->plan.refresh, 0, current_refresh + MAX_FUTURE_REFRESHES);
	if (start->token <= plane->queue.last_start.token) {
		start->token = 0; /* so that it overwrites no record */
		return false;
	}
	if (!plane->queue.last_start.token && plane->config.request->was_replaced)
		plane->lifecycle.is_replaced = true;
	/* The tokens between previous_token and this one were abandoned. */
	counter_add(&plane->shared.counters.results[FPX_FRAME_NOT_SHOWN],
	            start->token > previous_token ? start->token - previous_token - 1 : 0);
	plane->queue.last_start = *start;
	return true;
}

static void retarget_frame(const struct scheduler *scheduler, struct frame *frame)
{
	plan_retarget(&frame->entry.timestamps.start.plan, &scheduler->timing.model.clock,
	              &scheduler->epoch.state);
}

void retarget_queued_frames(const struct scheduler *scheduler, const struct plane *plane)
{
	for (int i = 0; i < plane->queue.count; i++)
		if (!plane->queue.frames[i]->is_internal)
			retarget_frame(scheduler, plane->queue.frames[i]);
}

static void read_entry(const struct scheduler *scheduler, struct plane *plane, int64_t now_ns)
{
	struct frame *frame = plane_enqueue_frame(plane);
	struct present_entry *entry = &frame->entry;

	frame->serial = plane->queue.ring_tail++;
	frame->arrived_ns = now_ns;
	load_words(entry, get_ring_entry(plane->config.request, frame->serial), sizeof(*entry));
	clamp_timestamps(&entry->timestamps, now_ns);
	if (!entry->is_multi_plane)
		frame->next_in_transaction = frame;

	bool is_valid = accept_token(frame, scheduler->timing.model.clock.refresh);
	retarget_frame(scheduler, frame);
	is_valid &= accept_layer_state(frame, scheduler->backend.rotation);
	is_valid &= !(entry->required_features & ~PROTOCOL_FEATURES);
	if (entry->flags & FPX_PRESENT_FENCE) {
		frame->fence = scheduler->ops->receive_fence(scheduler->user_data, plane,
		                                             entry->fence_serial);
		is_valid &= frame->fence >= 0;
	} else {
		frame_mark_ready(frame, entry->timestamps.present_ns);
	}
	if (!is_valid)
		frame_mark_discarded(frame, FPX_REASON_INVALID);
}

void present_ring_read(const struct scheduler *scheduler, struct plane *plane, int max_count,
                       int64_t now_ns)
{
	while (max_count-- > 0 && present_ring_is_readable(plane))
		read_entry(scheduler, plane, now_ns);
}

void frame_poll_fence(const struct scheduler *scheduler, struct frame *frame, int64_t now_ns)
{
	if (frame->state != FRAME_QUEUED)
		return;

	enum fence_state state = scheduler->ops->poll_fence(scheduler->user_data, frame->fence,
	                                                    &frame->outcome.fence_ns);
	int64_t due_ns = max64(frame->arrived_ns,
	                       scheduler_get_vblank_time(scheduler, frame_get_target(frame)));

	if (state == FENCE_SIGNALLED)
		frame_mark_ready(
			frame, max64(frame->outcome.fence_ns, frame->entry.timestamps.present_ns));
	else if (state == FENCE_FAILED || now_ns - due_ns > FENCE_TIMEOUT_NS)
		frame_mark_discarded(frame, FPX_REASON_FENCE_FAILED);
}
