#include "tests/live/guards_programs/client.h"

#include <stdlib.h>
#include <sys/eventfd.h>

struct fpx_display *display;

void set_up_guard_test(void)
{
	ck_assert_msg(getenv("FRAMEPACE_DAEMON_PID"), "run this under framepace-run");
	assert_success(fpx_display_open(NULL, &display));
}

void tear_down_guard_test(void)
{
	struct fpx_plane *plane;

	while ((plane = TAILQ_FIRST(&display->planes)))
		fpx_plane_destroy(plane);
	plane = create_small_plane("teardown", 0);
	assert_frame_is_shown(plane);
	fpx_plane_destroy(plane);
	fpx_display_close(display);
}

struct fpx_plane *create_small_plane(const char *name, uint32_t flags)
{
	struct fpx_plane_options options = { sizeof(options), flags,
		                             .rectangle = { 0, 0, 32, 32 } };
	struct fpx_plane *plane;
	struct fpx_buffer *buffer;

	assert_success(fpx_plane_create(display, name, &options, &plane));
	for (int i = 0; i < 2 && !(flags & FPX_PLANE_CLOCK_ONLY); i++)
		assert_success(fpx_buffer_create(plane, NULL, &buffer));
	return plane;
}

struct fpx_present_plane begin_frame(struct fpx_plane *plane)
{
	struct fpx_present_plane part = { sizeof(part), .plane = plane };
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, TIMEOUT_NS, &frame));
	assert_success(fpx_buffer_acquire(plane, TIMEOUT_NS, &part.buffer));
	part.token = frame.token;
	return part;
}

struct fpx_frame_statistics present_and_get_result(const struct fpx_present_plane *part)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };

	assert_success(fpx_present(part, 1, NULL));
	assert_success(fpx_get_frame_statistics(part->plane, part->token, TIMEOUT_NS, &result));
	return result;
}

void assert_frame_is_shown(struct fpx_plane *plane)
{
	struct fpx_present_plane part = begin_frame(plane);
	struct fpx_frame_statistics result = present_and_get_result(&part);

	ck_assert_msg(result.flip_ns && result.placement, "a frame was %s (%s, %s)",
	              fpx_frame_result_name(result.result), fpx_reason_name(result.reason),
	              fpx_placement_name(result.placement));
}

sd_bus *open_bus(void)
{
	sd_bus *bus = NULL;

	ck_assert_int_ge(sd_bus_open_system(&bus), 0);
	return bus;
}

int call_on_new_bus(const char *path, const char *interface, const char *member,
                    sd_bus_message **reply, const char *types, ...)
{
	sd_bus *bus = open_bus();
	va_list arguments;

	va_start(arguments, types);

	int result = sd_bus_call_methodv(bus, BUS_NAME, path, interface, member, NULL, reply, types,
	                                 arguments);
	va_end(arguments);
	sd_bus_close_unref(bus);
	return result < 0 ? result : 0;
}

struct present_entry *forge_entry(struct fpx_plane *plane)
{
	struct request_page *request = plane->connection.request;
	struct present_entry *entry = get_ring_entry(request, request->ring_head);
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_begin_timed_frame(plane, NULL, &frame));
	*entry = (struct present_entry){
		.timestamps.start = plane->state->frames.tokens[frame.token % FRAME_HISTORY].start,
		.source = { 0, 0, 32, 32 },
		.destination = status_page_get_rectangle(plane->connection.status),
		.alpha = OPAQUE,
	};
	return entry;
}

struct fpx_frame_statistics submit_forged_entry(struct fpx_plane *plane)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };

	plane->connection.request->ring_head++;
	eventfd_write(plane->connection.doorbell, 1);
	assert_success(fpx_get_frame_statistics(plane, plane->state->tokens.history.token,
	                                        TIMEOUT_NS, &result));
	return result;
}
