#include "daemon/core/records.h"

#include <string.h>

const int64_t histogram_bounds_us[HISTOGRAM_BUCKETS - 1] = {
	1000,  2000,  3000,  5000,  7500,  10000, 12500,  15000,
	17500, 20000, 25000, 35000, 50000, 75000, 100000, 250000,
};

static void histogram_add(struct histogram_counters *histogram, int64_t duration_ns)
{
	int64_t duration_us = max64(duration_ns, 0) / MICROSECOND;
	int bucket = 0;

	while (bucket < HISTOGRAM_BUCKETS - 1 && duration_us > histogram_bounds_us[bucket])
		bucket++;
	counter_add(&histogram->buckets[bucket], 1);
	counter_add(&histogram->sum_us, duration_us);
}

static void update_frame_counters(struct plane *plane, const struct frame *frame)
{
	struct plane_counters *counters = &plane->shared.counters;
	const struct frame_outcome *outcome = &frame->outcome;

	counter_add(&counters->results[outcome->result], 1);
	counter_add(&counters->misses[outcome->miss_cause], 1);
	counter_add(&counters->short_chain_stalls, !!(outcome->flags & FPX_FRAME_CHAIN_TOO_SHORT));
	if (!outcome->flip_ns)
		return;
	histogram_add(&counters->latency,
	              outcome->flip_ns - frame->entry.timestamps.start.plan.origin_ns);
	if (plane->history.last_flip_ns)
		histogram_add(&counters->frame_time,
		              outcome->flip_ns - plane->history.last_flip_ns);
	plane->history.last_flip_ns = outcome->flip_ns;
}

/* Copies the client's trace data for `traced` into `entry`. Returns false if it has nothing new. */
static bool merge_trace_data(struct trace_page *trace_page, const struct plane *plane,
                             struct traced_frame *traced, struct trace_record *entry)
{
	const struct trace_data_slot *slot =
		&plane->config.request->trace_data[traced->token % TRACE_DATA_SLOTS];
	struct trace_data trace_data;
	uint64_t sequence;

	if (slot->sequence == traced->data_sequence ||
	    !(sequence = seqlock_read(slot, &trace_data)) || trace_data.token != traced->token)
		return false;
	traced->data_sequence = sequence;
	entry->gpu_begin_ns = trace_data.gpu_begin_ns;
	entry->gpu_end_ns = trace_data.gpu_end_ns;

	/* A client only appends spans, so an unchanged count means that the ring has them. */
	uint32_t span_count =
		trace_data.span_count < FPX_MAX_SPANS ? trace_data.span_count : FPX_MAX_SPANS;

	if (span_count > entry->span_count) {
		entry->first_span = trace_page->spans.written;
		entry->span_count = span_count;
		for (uint32_t i = 0; i < span_count; i++)
			trace_ring_append(&trace_page->spans, &trace_data.spans[i]);
	}
	return true;
}

void records_update_trace_data(struct scheduler *scheduler, struct plane *plane)
{
	const struct request_page *request = plane->config.request;
	struct trace_page *trace_page = scheduler->trace_page;
	uint64_t previous_count = plane->history.trace_data_write_count;

	plane->history.trace_data_write_count = request->trace_data_write_count;
	if (plane->history.trace_data_write_count == previous_count)
		return;
	for (int i = 0; i < TRACE_DATA_SLOTS; i++) {
		struct traced_frame *traced = &plane->history.traced_frames[i];
		struct trace_record entry;

		if (traced->token && request->trace_data[i].sequence > previous_count &&
		    trace_ring_read(&trace_page->frames, traced->position, &entry) &&
		    merge_trace_data(trace_page, plane, traced, &entry))
			trace_ring_rewrite(&trace_page->frames, traced->position, &entry);
	}
}

void records_add_frame(struct scheduler *scheduler, const struct frame *frame)
{
	struct plane *plane = frame->plane;
	struct trace_page *trace_page = scheduler->trace_page;
	struct trace_record entry = { .plane_id = plane->config.id,
		                      .buffer_slot = frame->entry.buffer_slot,
		                      .buffer_count = plane->shared.buffer_count,
		                      .owner_uid = plane->config.owner_uid,
		                      .record = { frame->entry.timestamps, frame->outcome } };

	update_frame_counters(plane, frame);
	if (!entry.record.timestamps.start.token)
		return;
	record_write(plane->config.status, &entry.record);
	/* Only once per refresh, so that a flood of presents cannot multiply this cost. */
	if (frame->outcome.flip_ns)
		records_update_trace_data(scheduler, plane);

	uint64_t token = entry.record.timestamps.start.token;
	struct traced_frame *traced = &plane->history.traced_frames[token % TRACE_DATA_SLOTS];

	*traced = (struct traced_frame){ .token = token, .position = trace_page->frames.written };
	merge_trace_data(trace_page, plane, traced, &entry);
	trace_ring_append(&trace_page->frames, &entry);
	if (frame->outcome.miss_cause)
		trace_ring_append(&trace_page->misses, &entry);
}

static void append_plane_name(struct trace_page *trace_page, struct plane *plane)
{
	struct trace_plane_name entry = { .plane_id = plane->config.id, .pid = plane->config.pid };

	memcpy(entry.name, plane->config.name, sizeof(plane->config.name));
	plane->history.trace_name_index = trace_page->names.written;
	trace_ring_append(&trace_page->names, &entry);
}

void records_add_plane(struct scheduler *scheduler, struct plane *plane)
{
	struct trace_page *trace_page = scheduler->trace_page;

	append_plane_name(trace_page, plane);
	for_each_plane(other, &scheduler->planes)
		if (trace_page->names.written - other->history.trace_name_index >
		    TRACE_NAME_CAPACITY / 2)
			append_plane_name(trace_page, other);
}
