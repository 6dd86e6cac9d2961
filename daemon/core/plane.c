#include "daemon/core/plane.h"

#include "protocol/timing/schedule.h"

#define MAX_FIELDS (MAX_INTERVAL_US * MICROSECOND / MIN_REFRESH_NS)

void plane_init(struct plane *plane, struct plane_storage *storage, int64_t refresh_ns,
                uint32_t caution)
{
	STAILQ_INIT(&plane->queue.free_frames);
	LIST_INIT(&plane->followers);
	plane->shared.caution = caution;
	plane->config.status->next_poll_refresh = NEVER;
	if (!storage)
		return;

	plane->queue.pool = storage->pool;
	for (int i = 0; i < FRAME_POOL_SIZE; i++)
		STAILQ_INSERT_TAIL(&plane->queue.free_frames, &storage->pool[i], link);
	plane->prepare.mode = PREPARE_ALWAYS;
	plane->history.traced_frames = storage->traced_frames;
	plane->pacing = &storage->pacing;
	pacing_init(plane->pacing, refresh_ns, caution);
	plane_publish_pacing_params(plane, 0);
}

struct schedule_request plane_read_schedule_request(const struct plane *plane)
{
	struct schedule_request request;

	seqcount_latch_read(&plane->config.request->schedule, &request);
	apply_schedule_override(&request, plane->config.status);
	request.length_us = min64(request.length_us, MAX_INTERVAL_US);
	request.fallback_us = min64(request.fallback_us, MAX_INTERVAL_US);
	request.fields = min64(request.fields, MAX_FIELDS);
	request.period = min64(request.period, MAX_PERIOD);
	request.caution = min64(request.caution, MAX_CAUTION);
	return request;
}

/* The daemon's value holds until the client changes request->caution_serial. */
static uint32_t get_effective_caution(const struct plane_shared *shared,
                                      const struct schedule_request *request)
{
	return shared->caution_serial == request->caution_serial ? shared->caution
	                                                         : request->caution;
}

uint32_t plane_get_caution(const struct plane *plane)
{
	struct schedule_request request = plane_read_schedule_request(plane);

	return get_effective_caution(&plane->shared, &request);
}

void plane_publish_pacing_params(struct plane *plane, int64_t now_ns)
{
	struct schedule_request request = plane_read_schedule_request(plane);
	struct pacing_params *params = &plane->pacing->params;

	pacing_update_params(plane->pacing, get_effective_caution(&plane->shared, &request));
	params->caution_serial = request.caution_serial;
	params->group_margin_ns = plane->group.margin_ns;
	params->needs_prepare = plane_needs_prepare(plane, now_ns);
	seqcount_latch_write(&plane->config.status->pacing_params, params);
}

struct frame *plane_enqueue_frame(struct plane *plane)
{
	struct frame_queue *queue = &plane->queue;
	struct frame *frame = STAILQ_FIRST(&queue->free_frames);

	STAILQ_REMOVE_HEAD(&queue->free_frames, link);
	*frame = (struct frame){
		.plane = plane, .state = FRAME_QUEUED, .fence = -1, .ref_count = 1
	};
	queue->frames[queue->count++] = frame;
	return frame;
}
