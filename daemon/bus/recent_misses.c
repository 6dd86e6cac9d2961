#include "daemon/bus/recent_misses.h"

#include "daemon/bus/caller.h"

#include <stdlib.h>

struct miss {
	const struct trace_page *trace_page;
	struct trace_record frame;
};

static int64_t get_target_ns(const struct miss *miss)
{
	return miss->frame.record.timestamps.start.plan.display_ns;
}

static int compare_targets(const void *a, const void *b)
{
	return (get_target_ns(a) > get_target_ns(b)) - (get_target_ns(a) < get_target_ns(b));
}

static size_t collect_misses(const struct output_manager *manager, const struct caller *caller,
                             struct miss *misses)
{
	size_t count = 0;

	for (int i = 0; i < manager->output_count; i++) {
		const struct trace_page *trace_page = manager->outputs[i]->trace_page.address;
		uint64_t oldest = trace_ring_get_oldest(&trace_page->misses);

		for (uint64_t position = oldest; position < oldest + TRACE_MISS_CAPACITY;
		     position++) {
			misses[count].trace_page = trace_page;
			count += trace_ring_read(&trace_page->misses, position,
			                         &misses[count].frame) &&
			         (caller->is_administrator ||
			          caller->uid == misses[count].frame.owner_uid);
		}
	}
	qsort(misses, count, sizeof(*misses), compare_targets);
	return count;
}

static const char *find_plane_name(const struct miss *miss, struct trace_plane_name *entry)
{
	const struct trace_page *trace_page = miss->trace_page;

	for (uint64_t position = trace_page->names.written;
	     position-- > trace_ring_get_oldest(&trace_page->names);)
		if (trace_ring_read(&trace_page->names, position, entry) &&
		    entry->plane_id == miss->frame.plane_id)
			return entry->name;
	return "";
}

static int append_miss(sd_bus_message *reply, const struct miss *miss, int64_t to_wall_ns)
{
	const struct client_timestamps *timestamps = &miss->frame.record.timestamps;
	const struct frame_outcome *outcome = &miss->frame.record.outcome;
	int64_t times[] = { timestamps->start.wait_return_ns, timestamps->present_ns,
		            outcome->ready_ns, timestamps->start.plan.deadline_ns,
		            outcome->flip_ns };
	struct trace_plane_name name;

	for (size_t i = 0; i < sizeof(times) / sizeof(times[0]); i++)
		times[i] =
			times[i] ? (times[i] - timestamps->start.plan.origin_ns) / MICROSECOND : 0;
	return sd_bus_message_append(
		reply, "(xstssxxxxx)", (get_target_ns(miss) + to_wall_ns) / MICROSECOND,
		find_plane_name(miss, &name), timestamps->start.token,
		fpx_miss_cause_name(outcome->miss_cause), fpx_frame_result_name(outcome->result),
		times[0], times[1], times[2], times[3], times[4]);
}

int bus_get_recent_misses(PROPERTY_ARGUMENTS)
{
	struct bus *bus = context;
	const struct caller *caller = bus_get_current_caller(bus);
	struct miss *misses =
		calloc((size_t)bus->outputs->output_count * TRACE_MISS_CAPACITY, sizeof(*misses));
	struct timespec wall;

	if (!misses)
		return -ENOMEM;
	clock_gettime(CLOCK_REALTIME, &wall);

	int64_t to_wall_ns = wall.tv_sec * SECOND + wall.tv_nsec - get_time_ns();
	size_t count = collect_misses(bus->outputs, caller, misses);
	int result = sd_bus_message_open_container(reply, 'a', "(xstssxxxxx)");

	for (size_t i = count > TRACE_MISS_CAPACITY ? count - TRACE_MISS_CAPACITY : 0;
	     i < count && result >= 0; i++)
		result = append_miss(reply, &misses[i], to_wall_ns);
	free(misses);
	return result < 0 ? result : sd_bus_message_close_container(reply);
}
