#include "client-lib/pipeline/heartbeat.h"

#include "client-lib/pipeline/state.h"

int heartbeat_update(struct worker *worker)
{
	_Atomic uint32_t *heartbeat = &worker->state->heartbeat;

	atomic_store_explicit(heartbeat, atomic_load_explicit(heartbeat, memory_order_relaxed) + 1,
	                      memory_order_relaxed);
	return worker->pipeline->state->is_stopping ? -ECANCELED : 0;
}

int heartbeat_wait(struct worker *worker, struct event_count *event, uint32_t sequence,
                   int64_t until_ns)
{
	event_count_wait(event, sequence, min64(until_ns, get_time_ns() + HEARTBEAT_INTERVAL_NS));
	return heartbeat_update(worker);
}
