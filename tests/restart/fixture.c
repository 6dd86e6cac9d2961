#include "tests/restart/fixture.h"

#include "protocol/wire/bus.h"
#include "tests/restart/fd_store.h"

#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <systemd/sd-bus.h>
#include <unistd.h>

#define AUTO_BUS __attribute__((cleanup(sd_bus_flush_close_unrefp))) sd_bus *

struct fpx_display *display;

static char directory[32];
static pid_t bus_pid, daemon_pid;

/* The path is valid until the next call. */
static const char *get_path(const char *name)
{
	static char path[64];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return path;
}

static const char *write_file(const char *name, const char *text)
{
	FILE *file = fopen(get_path(name), "we");

	ck_assert_ptr_nonnull(file);
	fputs(text, file);
	fclose(file);
	return get_path(name);
}

static pid_t bind_to_parent(pid_t pid)
{
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	else
		ck_assert_int_gt(pid, 0);
	return pid;
}

pid_t fork_child(void)
{
	return bind_to_parent(fork());
}

static pid_t spawn_program(const char *const *arguments)
{
	pid_t pid = bind_to_parent(fd_store_fork());

	if (!pid) {
		execvp(arguments[0], (char *const *)arguments);
		_exit(127);
	}
	return pid;
}

void kill_child(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

void start_daemon(const char *config)
{
	char text[512], test_path[PATH_MAX], program[PATH_MAX + 32];

	ck_assert_ptr_nonnull(realpath("/proc/self/exe", test_path));
	snprintf(program, sizeof(program), "%s/../../bin/framepaced", dirname(test_path));
	snprintf(text, sizeof(text), "[daemon]\nrealtime-priority = 0\n%s", config);
	daemon_pid = spawn_program((const char *[]){ program, "--virtual=64x64@60",
	                                             "--virtual=64x64@60", "--config",
	                                             write_file("daemon.conf", text), NULL });
}

void stop_daemon(int signal_number)
{
	kill(daemon_pid, signal_number);
	waitpid(daemon_pid, NULL, 0);
}

void restart_daemon(const char *config)
{
	stop_daemon(SIGKILL);
	start_daemon(config);
}

void open_display(int64_t reconnect_timeout_ns)
{
	struct fpx_display_options options = { sizeof(options),
		                               .reconnect_timeout_ns = reconnect_timeout_ns };

	while (fpx_display_open(&options, &display) == -ECONNREFUSED) {
		ck_assert_msg(waitpid(daemon_pid, NULL, WNOHANG) <= 0, "framepaced has exited");
		usleep(POLL_INTERVAL_US);
	}
	ck_assert_ptr_nonnull(display);
}

void fixture_start(const char *config, bool has_fd_store)
{
	char address[80], bus_config[512];

	snprintf(directory, sizeof(directory), "/tmp/framepace-restart.XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(directory));
	snprintf(address, sizeof(address), "unix:path=%s", get_path("bus"));
	snprintf(bus_config, sizeof(bus_config),
	         "<busconfig><listen>%s</listen><policy context='default'><allow own='*'/>"
	         "<allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>",
	         address);
	setenv("DBUS_SYSTEM_BUS_ADDRESS", address, true);
	bus_pid = spawn_program((const char *[]){ "dbus-daemon", "--config-file",
	                                          write_file("bus.conf", bus_config), NULL });
	while (access(get_path("bus"), F_OK))
		usleep(POLL_INTERVAL_US);
	if (has_fd_store)
		fd_store_start(get_path("notify"));
	start_daemon(config);
	open_display(TIMEOUT_NS);
}

void fixture_stop(void)
{
	static const char *const names[] = { "bus", "bus.conf", "daemon.conf", "notify" };

	fpx_display_close(display);
	kill_child(daemon_pid);
	kill_child(bus_pid);
	for (int i = 0; i < COUNT(names); i++)
		unlink(get_path(names[i]));
	ck_assert_int_eq(rmdir(directory), 0);
}

/* `argument` is a string, or NULL for a method that has none. */
static void call_output_method(int output, const char *method, const char *argument,
                               sd_bus_message **reply)
{
	AUTO_BUS bus = NULL;
	sd_bus_error error = SD_BUS_ERROR_NULL;
	char path[128];

	snprintf(path, sizeof(path), BUS_ROOT "/output/Virtual_2d%d", output);
	ck_assert_int_ge(sd_bus_open_system(&bus), 0);
	sd_bus_call_method(bus, BUS_NAME, path, BUS_NAME ".Output", method, &error, reply,
	                   argument ? "s" : "", argument);
	ck_assert_msg(!error.name, "%s: %s", method, error.message);
}

void set_mode(int output, const char *mode)
{
	call_output_method(output, "SetMode", mode, NULL);
}

void set_plane_property(const char *plane_name, const char *property, uint32_t value)
{
	AUTO_BUS bus = NULL;
	sd_bus_error error = SD_BUS_ERROR_NULL;
	char path[128];

	snprintf(path, sizeof(path), BUS_ROOT "/plane/%s", plane_name);
	ck_assert_int_ge(sd_bus_open_system(&bus), 0);
	sd_bus_set_property(bus, BUS_NAME, path, BUS_NAME ".Plane", property, &error, "u", value);
	ck_assert_msg(!error.name, "%s: %s", property, error.message);
}

uint64_t hash_screen(int output)
{
	sd_bus_message *reply = NULL;
	uint32_t pixels[64], width, height, stride;
	uint64_t hash = 0;
	int fd;

	call_output_method(output, "Screenshot", NULL, &reply);
	ck_assert_int_gt(sd_bus_message_read(reply, "huuu", &fd, &width, &height, &stride), 0);
	for (uint32_t y = 0; y < height; y++) {
		ck_assert_int_eq(pread(fd, pixels, sizeof(pixels), (off_t)y * stride),
		                 sizeof(pixels));
		for (int x = 0; x < COUNT(pixels); x++)
			hash = hash * 1000003 + (pixels[x] & 0xffffff);
	}
	sd_bus_message_unref(reply);
	return hash;
}

struct fpx_buffer *create_buffer(struct fpx_plane *plane)
{
	struct fpx_buffer *buffer;

	assert_success(fpx_buffer_create(plane, NULL, &buffer));
	return buffer;
}

struct fpx_frame begin_frame(struct fpx_plane *plane, struct fpx_frame_target target)
{
	struct fpx_frame frame = { .size = sizeof(frame) };

	target.size = sizeof(target);
	assert_success(fpx_begin_timed_frame(plane, &target, &frame));
	return frame;
}

struct fpx_frame wait_for_event(struct fpx_plane *plane, enum fpx_event event)
{
	struct fpx_frame frame = { .size = sizeof(frame) };

	assert_success(fpx_wait_frame_event(plane, event, TIMEOUT_NS, &frame));
	return frame;
}

void present_buffer(struct fpx_plane *plane, uint64_t token, struct fpx_buffer *buffer)
{
	struct fpx_present_plane part = { sizeof(part), .plane = plane, token, buffer };

	assert_success(fpx_present(&part, 1, NULL));
}

struct fpx_frame present_at(struct fpx_plane *plane, struct fpx_buffer *buffer, int64_t time_ns)
{
	struct fpx_frame frame =
		begin_frame(plane, (struct fpx_frame_target){ .time_ns = time_ns });

	present_buffer(plane, frame.token, buffer);
	return frame;
}

struct fpx_frame_statistics wait_for_result(struct fpx_plane *plane, uint64_t token)
{
	struct fpx_frame_statistics result = { .size = sizeof(result) };

	assert_success(fpx_get_frame_statistics(plane, token, TIMEOUT_NS, &result));
	return result;
}

void show_buffer(struct fpx_plane *plane, struct fpx_buffer *buffer)
{
	assert_success(fpx_buffer_claim(buffer, TIMEOUT_NS));

	struct fpx_frame_statistics result =
		wait_for_result(plane, present_at(plane, buffer, 0).token);

	ck_assert_msg(result.flip_ns, "buffer %u was not shown: %s", fpx_buffer_index(buffer),
	              fpx_reason_name(result.reason));
}

void wait_for_reconnection(struct fpx_plane *plane)
{
	assert_success(fpx_plane_get_formats(plane, NULL, 0));
}

uint64_t wait_for_flip(struct fpx_plane *plane)
{
	return wait_for_event(plane, FPX_EVENT_FLIP).token;
}
