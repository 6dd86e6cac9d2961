/* /org/framepace/Scheduler1/plane/NAME */
#include "daemon/bus/caller.h"
#include "daemon/bus/objects.h"
#include "daemon/bus/plane_settings.h"
#include "daemon/bus/subtree.h"

#include <stdlib.h>

static int get_rectangle(PROPERTY_ARGUMENTS)
{
	struct fpx_rect rectangle = status_page_get_rectangle(
		((struct plane_view *)context)->plane->connected.core.config.status);

	return sd_bus_message_append(reply, "(iiuu)", rectangle.x, rectangle.y, rectangle.width,
	                             rectangle.height);
}

static int get_microseconds(PROPERTY_ARGUMENTS)
{
	return sd_bus_message_append(reply, "x",
	                             round64((double)*(int64_t *)context / MICROSECOND));
}

/* Skips counts[0], which is "none" for both results and miss causes. */
static int append_counts(sd_bus_message *reply, const uint64_t *counts, uint32_t size,
                         const char *(*get_name)(uint32_t))
{
	int result = sd_bus_message_open_container(reply, 'a', "{st}");

	for (uint32_t i = 1; i < size && result >= 0; i++)
		result = sd_bus_message_append(reply, "{st}", get_name(i), counts[i]);
	return result < 0 ? result : sd_bus_message_close_container(reply);
}

static int get_results(PROPERTY_ARGUMENTS)
{
	return append_counts(reply, context, RESULT_COUNT, fpx_frame_result_name);
}

static int get_misses(PROPERTY_ARGUMENTS)
{
	return append_counts(reply, context, MISS_CAUSE_COUNT, fpx_miss_cause_name);
}

static int get_buckets(PROPERTY_ARGUMENTS)
{
	const uint64_t *buckets = context;
	int result = sd_bus_message_open_container(reply, 'a', "(xt)");

	for (int i = 0; i < HISTOGRAM_BUCKETS && result >= 0; i++)
		result = sd_bus_message_append(
			reply, "(xt)", i < HISTOGRAM_BUCKETS - 1 ? histogram_bounds_us[i] : -1,
			buckets[i]);
	return result < 0 ? result : sd_bus_message_close_container(reply);
}

#define VIEW_OFFSET(member) offsetof(struct plane_view, member)
#define FIELD(name, type, member) SD_BUS_PROPERTY(name, type, NULL, VIEW_OFFSET(member), 0)
#define DURATION(name, member)                                                                     \
	SD_BUS_PROPERTY(name, "x", get_microseconds, VIEW_OFFSET(summary.member), 0)
#define SETTING(name, type, getter, member)                                                        \
	SD_BUS_WRITABLE_PROPERTY(name, type, getter, bus_set_plane_property, VIEW_OFFSET(member),  \
	                         SD_BUS_VTABLE_UNPRIVILEGED)

static const sd_bus_vtable vtable[] = {
	SD_BUS_VTABLE_START(0),
	FIELD("Name", "s", name),
	FIELD("Output", "s", output),
	FIELD("OwnerUid", "u", uid),
	FIELD("OwnerPid", "u", pid),
	FIELD("ClockOnly", "b", clock_only),
	SD_BUS_PROPERTY("Rectangle", "(iiuu)", get_rectangle, 0, 0),
	SETTING("Phase", "s", NULL, phase),
	FIELD("Automatic", "b", automatic),
	SETTING("Caution", "u", NULL, caution),
	SETTING("IntervalUSec", "x", get_microseconds, summary.schedule.interval_ns),
	SETTING("Period", "u", NULL, summary.schedule.period),
	SETTING("OriginOffsetUSec", "x", NULL, offset_us),
	FIELD("RateFallback", "b", uses_fallback_rate),
	FIELD("Buffers", "u", buffers),
	FIELD("BuffersNeeded", "u", buffers_needed),
	FIELD("Placement", "s", placement),
	FIELD("FramesPerSecond", "d", summary.frames_per_second),
	DURATION("TotalLatencyUSec", latency_ns),
	DURATION("InputToFlipUSec", input_to_flip_ns),
	DURATION("WorkUSec", work_ns),
	DURATION("PresentToFlipUSec", present_to_flip_ns),
	DURATION("WaitTimeUSec", wait_ns),
	DURATION("MarginUSec", margin_ns),
	FIELD("Frames", "t", frames),
	SD_BUS_PROPERTY("FramesByResult", "a{st}", get_results, VIEW_OFFSET(summary.results), 0),
	FIELD("Misses", "t", misses),
	SD_BUS_PROPERTY("MissesByCause", "a{st}", get_misses, VIEW_OFFSET(summary.misses), 0),
	FIELD("ShortChainStalls", "t", summary.short_chain_stalls),
	SD_BUS_PROPERTY("LatencyBuckets", "a(xt)", get_buckets,
	                VIEW_OFFSET(summary.latencies.buckets), 0),
	FIELD("LatencySumUSec", "x", summary.latencies.sum_us),
	SD_BUS_PROPERTY("FrameTimeBuckets", "a(xt)", get_buckets,
	                VIEW_OFFSET(summary.frame_times.buckets), 0),
	FIELD("FrameTimeSumUSec", "x", summary.frame_times.sum_us),
	FIELD("Group", "s", group),
	FIELD("GroupHeldBy", "s", blocking_plane),
	FIELD("GroupHolds", "t", summary.group_holds),
	FIELD("SplitFrames", "t", summary.split_frames),
	FIELD("Stalled", "b", stalled),
	SD_BUS_METHOD("ResetSchedule", "", "", bus_reset_schedule, SD_BUS_VTABLE_UNPRIVILEGED),
	FIELD("Ticks", "t", summary.ticks),
	FIELD("Overruns", "t", summary.overruns),
	SD_BUS_VTABLE_END,
};

static uint64_t sum_counts(const uint64_t *counts, int size)
{
	uint64_t sum = 0;

	for (int i = 1; i < size; i++)
		sum += counts[i];
	return sum;
}

static int fill_view(struct bus *bus, struct client_plane *plane)
{
	struct plane *core = &plane->connected.core;
	struct plane_summary summary;
	int result = public_statistics_read_plane(bus->public_statistics,
	                                          bus_get_current_caller(bus), plane, &summary);

	if (result)
		return result;
	bus->plane_view = (struct plane_view){
		.bus = bus,
		.plane = plane,
		.summary = summary,
		.name = client_plane_get_name(plane),
		.output = output_get_name(plane->output),
		.phase = fpx_phase_name(summary.phase),
		.placement = fpx_placement_name(summary.placement),
		.group = plane->group ? plane->group->settings.name : "",
		.blocking_plane = bus->plane_view.summary.last_blocking_plane,
		.uid = core->config.owner_uid,
		.pid = plane->connected.core.config.pid,
		.caution = summary.caution,
		.buffers = summary.buffer_count,
		.buffers_needed = core->config.clock_only
		                          ? 0
		                          : get_required_buffer_count(summary.schedule.period),
		.clock_only = core->config.clock_only,
		.stalled = summary.is_stalled,
		.automatic = summary.schedule.automatic,
		.uses_fallback_rate = summary.schedule.uses_fallback_rate,
		.offset_us = summary.schedule.offset_us,
		.frames = sum_counts(summary.results, RESULT_COUNT),
		.misses = sum_counts(summary.misses, MISS_CAUSE_COUNT),
	};
	return 0;
}

static int find_plane(FIND_ARGUMENTS)
{
	struct bus *bus = context;
	char *name = NULL;
	struct client_plane *plane = sd_bus_path_decode(path, BUS_PLANE_PREFIX, &name) > 0
	                                     ? client_plane_find_by_name(bus->clients, name)
	                                     : NULL;

	free(name);
	if (!plane)
		return 0;
	*found = &bus->plane_view;

	int result = fill_view(bus, plane);
	return result ? result : 1;
}

static int enumerate_planes(ENUMERATE_ARGUMENTS)
{
	const struct client_plane *plane;
	size_t count = 0;
	int result = 0;

	TAILQ_FOREACH(plane, &((struct bus *)context)->clients->planes, link)
		if (client_plane_is_active(plane) && result >= 0)
			result = bus_append_path(paths, &count, BUS_PLANE_PREFIX,
			                         client_plane_get_name(plane));
	return result;
}

int bus_add_plane_objects(struct bus *bus)
{
	return bus_add_subtree(bus, BUS_PLANE_PREFIX, BUS_PLANE_INTERFACE, vtable, find_plane,
	                       enumerate_planes);
}
