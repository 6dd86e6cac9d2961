/* Creates the listening socket, runs the command, and forwards signals to it. */
#include "protocol/util/macros.h"
#include "tools/common/process/child.h"
#include "tools/common/tool.h"
#include "tools/framepace-wayland/options.h"
#include "tools/framepace-wayland/util/resource.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static const int handled_signals[] = {
	SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2
};
#define SIGNAL_COUNT ARRAY_LENGTH(handled_signals)

static struct child command = { .not_found_hint = "check its name, and PATH" };
static sigset_t original_mask;
static char runtime_directory[PATH_MAX];

__attribute__((format(printf, 1, 0))) static void log_wayland_message(const char *format,
                                                                      va_list arguments)
{
	char text[512];

	vsnprintf(text, sizeof(text), format, arguments);
	print_error("%.*s", (int)strcspn(text, "\n"), text);
}

/* Must run before libframepace starts its thread, which inherits the signal mask. */
static void block_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < SIGNAL_COUNT; i++)
		sigaddset(&set, handled_signals[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, &original_mask);
}

static int handle_signal(int signal_number, void *data)
{
	struct bridge *bridge = data;

	if (signal_number == SIGCHLD) {
		if (child_reap(&command))
			bridge_stop(bridge);
	} else if (command.pid) {
		kill(command.pid, signal_number);
	} else {
		bridge_stop(bridge);
	}
	return 0;
}

static int create_runtime_directory(void)
{
	const char *configured = getenv("XDG_RUNTIME_DIR");
	bool is_valid = configured && configured[0] == '/';
	const char *parent = is_valid ? configured : "/tmp";

	snprintf(runtime_directory, sizeof(runtime_directory), "%s/framepace-wayland.XXXXXX",
	         parent);
	/* Many programs require XDG_RUNTIME_DIR, so it is replaced if it is unset or relative. */
	if (mkdtemp(runtime_directory))
		return setenv("XDG_RUNTIME_DIR", runtime_directory, !is_valid);
	print_error(
		"cannot create a directory in %s: %s; set XDG_RUNTIME_DIR to a writable directory",
		parent, strerror(errno));
	runtime_directory[0] = '\0';
	return -EIO;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	remove(path);
	return 0;
}

static int listen_for_clients(struct wl_display *display, const struct options *options)
{
	char default_path[PATH_MAX + 16];

	if (options->command && create_runtime_directory() < 0)
		return -EIO;
	snprintf(default_path, sizeof(default_path), "%s/wayland-0", runtime_directory);

	const char *path = options->socket ? options->socket : default_path;
	if (wl_display_add_socket(display, path) < 0) {
		print_error("cannot listen on %s; the path must be shorter than 108 bytes, in a "
		            "writable directory, and not in use",
		            path);
		return -EIO;
	}
	unsetenv("WAYLAND_SOCKET");
	unsetenv("DISPLAY"); /* otherwise a program that supports X11 might prefer it */
	return setenv("WAYLAND_DISPLAY", path, true);
}

static void raise_fd_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int run_server(struct bridge *bridge, const struct options *options)
{
	struct wl_event_source *sources[SIGNAL_COUNT];
	int error = 0;

	for (size_t i = 0; i < SIGNAL_COUNT; i++)
		if (!(sources[i] = wl_event_loop_add_signal(bridge->loop, handled_signals[i],
		                                            handle_signal, bridge)))
			error = -errno;
	if (error)
		print_error("cannot watch for signals: %s", strerror(-error));
	else
		sd_notify(true, "READY=1");
	if (!error && options->command) {
		command.name = options->command[0];
		error = child_start_command(&command, options->command, &original_mask);
	}
	raise_fd_limit();
	if (!error)
		error = bridge_run(bridge);
	for (size_t i = 0; i < SIGNAL_COUNT; i++)
		if (sources[i])
			wl_event_source_remove(sources[i]);
	return error ? EXIT_FAILURE : child_get_exit_status(&command);
}

int main(int argc, char **argv)
{
	struct options options;
	struct bridge bridge;
	int status = EXIT_FAILURE;

	options_parse(&options, argc, argv);
	block_signals();
	wl_log_set_handler_server(log_wayland_message);
	if (bridge_open(&bridge, &options.bridge) == 0 &&
	    (options.no_input || devices_open(bridge.loop, &bridge.plane, &options.devices) == 0) &&
	    listen_for_clients(bridge.display, &options) == 0)
		status = run_server(&bridge, &options);
	devices_close();
	bridge_close(&bridge);
	if (runtime_directory[0])
		nftw(runtime_directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	return status;
}
