#include "tests/sim/sim.h"

#include <stdio.h>

#define TIMEOUT_NS (20 * SECOND)

struct fpx_plane *make_plane(const struct fpx_plane_options *options, int buffers)
{
	static int created_count;
	struct fpx_plane *plane;
	struct fpx_buffer *buffer;
	char name[24];

	if (!sim.connection)
		sim_start();
	snprintf(name, sizeof(name), "plane-%d", ++created_count);
	assert_success(fpx_plane_create(sim.connection, name, options, &plane));
	while (buffers-- > 0)
		assert_success(fpx_buffer_create(plane, NULL, &buffer));
	return plane;
}

struct fpx_plane *make_tile(int column, int buffers)
{
	struct fpx_plane_options options = {
		.size = sizeof(options),
		.rectangle = { column % 10 * 64, column / 10 * 64, 64, 64 },
	};

	return make_plane(&options, buffers);
}

struct fpx_frame wait_for_origin(struct fpx_plane *plane)
{
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, TIMEOUT_NS, &frame));
	return frame;
}

struct fpx_frame begin_timed_frame(struct fpx_plane *plane, int64_t refresh, uint32_t flags)
{
	struct fpx_frame_target target = { sizeof(target), flags, .refresh = refresh };
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_begin_timed_frame(plane, &target, &frame));
	return frame;
}

struct fpx_present_plane draw_frame(struct fpx_plane *plane, uint64_t token)
{
	struct fpx_present_plane entry = { .size = sizeof(entry), .plane = plane, .token = token };

	assert_success(fpx_buffer_acquire(plane, TIMEOUT_NS, &entry.buffer));
	*(uint32_t *)fpx_buffer_pixels(entry.buffer) = token;
	return entry;
}

void present_frame(struct fpx_present_plane entry)
{
	assert_success(fpx_present(&entry, 1, NULL));
}

struct fpx_frame run_frame(struct fpx_plane *plane, int64_t work_ns)
{
	struct fpx_frame frame = wait_for_origin(plane);
	struct fpx_present_plane entry = draw_frame(plane, frame.token);

	sim_sleep(work_ns);
	present_frame(entry);
	return frame;
}

struct fpx_frame run_frames(struct fpx_plane *plane, int count, int64_t work_ns)
{
	while (--count > 0)
		run_frame(plane, work_ns);
	return run_frame(plane, work_ns);
}

struct fpx_frame_statistics wait_for_result(struct fpx_plane *plane, uint64_t token)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };

	assert_success(fpx_get_frame_statistics(plane, token, TIMEOUT_NS, &result));
	if (!result.flip_ns)
		return result;

	/* A buffer that is repeated keeps the mark of an earlier token. */
	uint32_t mark = sim_get_mark(plane, (int64_t)result.flip_refresh);
	if (result.flip_refresh < result.target_refresh ||
	    sim_get_mark(plane, (int64_t)result.flip_refresh - 1) == token ||
	    (result.placement && !mark && sim.flip_count && sim.flips[0].time_ns <= result.flip_ns))
		ck_abort_msg("token %d was not first scanned out on its flip_refresh", (int)token);
	return result;
}

uint64_t count_misses(struct fpx_plane *plane)
{
	uint64_t misses = 0;

	for (int cause = FPX_MISS_NONE + 1; cause < MISS_CAUSE_COUNT; cause++)
		misses += sim_core_plane(plane)->shared.counters.misses[cause];
	return misses;
}

static void run_steady_client(void *argument)
{
	struct steady_client *client = argument;

	while (!client->stop)
		client->last = run_frame(client->plane, client->work_ns);
}

void steady_client_start(struct steady_client *client)
{
	sim_spawn(run_steady_client, client);
}

void steady_client_stop(struct steady_client *client)
{
	client->stop = true;
	sim_sleep(SECOND);
}
