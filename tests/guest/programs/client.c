#include "tests/guest/programs/client.h"

#include "protocol/wire/bus.h"

#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT_NS (20 * SECOND)

struct fpx_display *open_display(void)
{
	struct fpx_display *display;

	assert_success(fpx_display_open(NULL, &display));
	return display;
}

struct fpx_plane *create_plane(struct fpx_display *display, const char *name,
                               struct fpx_plane_options options)
{
	struct fpx_plane *plane;

	options.size = sizeof(options);
	options.exit_delay_ms = 1; /* the next test needs an empty screen */
	assert_success(fpx_plane_create(display, name, &options, &plane));
	return plane;
}

struct fpx_plane_info get_plane_info(struct fpx_plane *plane)
{
	struct fpx_plane_info info = { .size = sizeof(info) };

	assert_success(fpx_plane_get_info(plane, &info));
	return info;
}

static struct fpx_buffer *acquire_specific_buffer(struct fpx_plane *plane,
                                                  struct fpx_buffer *requested)
{
	struct fpx_buffer *others[64];
	int count = 0;

	do
		assert_success(fpx_buffer_acquire(plane, TIMEOUT_NS, &others[count]));
	while (others[count] != requested && ++count < COUNT(others));
	while (count--)
		assert_success(fpx_buffer_release(others[count]));
	return requested;
}

struct fpx_buffer *create_buffer(struct fpx_plane *plane, struct fpx_buffer_options options)
{
	struct fpx_buffer *buffer;

	options.size = sizeof(options);
	assert_success(fpx_buffer_create(plane, &options, &buffer));
	return acquire_specific_buffer(plane, buffer);
}

struct fpx_buffer *import_buffer(struct fpx_plane *plane, const struct fpx_dmabuf *dmabuf)
{
	struct fpx_buffer *buffer;

	assert_success(fpx_buffer_import(plane, dmabuf, &buffer));
	return acquire_specific_buffer(plane, buffer);
}

void create_swapchain(struct fpx_plane *plane, int count, uint32_t format)
{
	while (count--)
		assert_success(fpx_buffer_release(
			create_buffer(plane, (struct fpx_buffer_options){ .format = format })));
}

struct fpx_buffer *acquire_filled(struct fpx_plane *plane, uint32_t color)
{
	struct fpx_buffer *buffer;

	assert_success(fpx_buffer_acquire(plane, TIMEOUT_NS, &buffer));

	uint32_t *pixels = fpx_buffer_pixels(buffer);
	for (size_t i = fpx_buffer_stride(buffer) / 4 * fpx_buffer_height(buffer); i--;)
		pixels[i] = color;
	return buffer;
}

struct fpx_frame wait_for_origin(struct fpx_plane *plane)
{
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_ORIGIN, TIMEOUT_NS, &frame));
	return frame;
}

struct fpx_frame begin_timed_frame(struct fpx_plane *plane, uint64_t refresh, uint32_t flags)
{
	struct fpx_frame_target target = { sizeof(target), flags, .refresh = refresh };
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_begin_timed_frame(plane, &target, &frame));
	return frame;
}

void present_plane(struct fpx_present_plane entry)
{
	entry.size = sizeof(entry);
	assert_success(fpx_present(&entry, 1, NULL));
}

void present_color(struct fpx_plane *plane, uint64_t token, uint32_t color)
{
	present_plane((struct fpx_present_plane){
		.plane = plane, .token = token, .buffer = acquire_filled(plane, color) });
}

struct fpx_frame_statistics wait_for_result(struct fpx_plane *plane, uint64_t token)
{
	struct fpx_frame_statistics statistics = { .size = sizeof(statistics) };

	assert_success(fpx_get_frame_statistics(plane, token, TIMEOUT_NS, &statistics));
	return statistics;
}

struct fpx_frame_statistics present_and_wait(struct fpx_present_plane entry)
{
	entry.token = wait_for_origin(entry.plane).token;
	present_plane(entry);

	struct fpx_frame_statistics result = wait_for_result(entry.plane, entry.token);
	ck_assert_msg(result.result <= FPX_FRAME_LATE, "%s: %s, %s",
	              fpx_frame_result_name(result.result), fpx_reason_name(result.reason),
	              fpx_placement_name(result.placement));
	return result;
}

pid_t start_client(void (*run)(struct fpx_display *, void *), void *context, uid_t user)
{
	pid_t client = fork();

	assert_syscall(client);
	if (client)
		return client;
	if (user) {
		const struct group *client_group = getgrnam(CLIENT_GROUP);

		ck_assert_ptr_nonnull(client_group);
		assert_syscall(setgroups(1, &client_group->gr_gid));
		assert_syscall(setgid(user));
		assert_syscall(setuid(user));
	}
	run(open_display(), context);
	_exit(EXIT_SUCCESS);
}

void wait_for_client(pid_t client)
{
	int status;

	/* libcheck reports the last assertion, so one here would replace the client's message. */
	if (waitpid(client, &status, 0) != client || status)
		_exit(EXIT_FAILURE);
}

void kill_client(pid_t client)
{
	int status;

	assert_syscall(kill(client, SIGKILL));
	assert_syscall(waitpid(client, &status, 0));
	ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL,
	              "the client exited before SIGKILL");
}

void *allocate_shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	ck_assert_ptr_ne(memory, MAP_FAILED);
	return memory;
}

static sd_bus *connect_to_output(struct fpx_plane *plane, char **path)
{
	struct fpx_plane_info info = get_plane_info(plane);
	sd_bus *bus;

	ck_assert_int_ge(sd_bus_open_system(&bus), 0);
	ck_assert_int_ge(sd_bus_path_encode(BUS_OUTPUT_PREFIX, info.output, path), 0);
	return bus;
}

sd_bus_message *get_output_property(struct fpx_plane *plane, const char *name, const char *type)
{
	sd_bus_message *reply;
	char *path;
	sd_bus *bus = connect_to_output(plane, &path);

	ck_assert_int_ge(sd_bus_get_property(bus, BUS_NAME, path, BUS_OUTPUT_INTERFACE, name, NULL,
	                                     &reply, type),
	                 0);
	sd_bus_close_unref(bus);
	free(path);
	return reply;
}

uint64_t get_output_counter(struct fpx_plane *plane, const char *name)
{
	sd_bus_message *reply = get_output_property(plane, name, "t");
	uint64_t value;

	ck_assert_int_eq(sd_bus_message_read(reply, "t", &value), 1);
	sd_bus_message_unref(reply);
	return value;
}

int take_screenshot(struct fpx_plane *plane, struct screenshot *screenshot)
{
	sd_bus_message *reply = NULL;
	char *path;
	sd_bus *bus = connect_to_output(plane, &path);
	int result = sd_bus_call_method(bus, BUS_NAME, path, BUS_OUTPUT_INTERFACE, "Screenshot",
	                                NULL, &reply, "");
	uint32_t stride;
	int fd;

	if (result >= 0) {
		ck_assert_int_eq(sd_bus_message_read(reply, "huuut", &fd, &screenshot->width,
		                                     &screenshot->height, &stride,
		                                     &screenshot->refresh),
		                 1);
		ck_assert_uint_eq(stride, screenshot->width * 4);
		screenshot->pixels =
			mmap(NULL, stride * screenshot->height, PROT_READ, MAP_SHARED, fd, 0);
		ck_assert_ptr_ne(screenshot->pixels, MAP_FAILED);
	}
	sd_bus_message_unref(reply);
	sd_bus_close_unref(bus);
	free(path);
	return result;
}
