/* framepace-run: starts a bus, then a daemon, then the command, and stops them in reverse. */
#include "protocol/util/system_clock.h"
#include "tools/common/process/child.h"
#include "tools/common/tool.h"
#include "tools/framepace-run/arguments.h"
#include "tools/framepace-run/bus_config.h"
#include "tools/framepace-run/location.h"
#include "tools/framepace-run/runtime_directory.h"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define START_TIMEOUT_SECONDS 30
#define STOP_TIMEOUT_SECONDS 10

struct run {
	struct runtime_directory directory;
	struct child bus, daemon, command;
	sigset_t original_mask;
	int signal_fd, address_fd, notify_fd;
	char address[512];
	bool bus_ready, daemon_ready;
	int interrupt_signal; /* a signal that arrived before the command started */
};

static int catch_signals(struct run *run)
{
	static const int caught[] = { SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
		                      SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < sizeof caught / sizeof *caught; i++)
		sigaddset(&set, caught[i]);
	signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, exit statuses would be lost */
	sigprocmask(SIG_BLOCK, &set, &run->original_mask);
	run->signal_fd = signalfd(-1, &set, SFD_CLOEXEC);
	if (run->signal_fd < 0)
		print_error("cannot watch for signals: %s", strerror(errno));
	return run->signal_fd;
}

static void read_signal(struct run *run)
{
	struct signalfd_siginfo info;

	if (read(run->signal_fd, &info, sizeof info) != sizeof info || info.ssi_signo == SIGCHLD)
		return;

	/* The terminal sends these to the whole process group, so the command has them already. */
	bool is_from_terminal = info.ssi_code == SI_KERNEL &&
	                        (info.ssi_signo == SIGINT || info.ssi_signo == SIGQUIT);

	if (run->command.pid == 0)
		run->interrupt_signal = info.ssi_signo;
	else if (!is_from_terminal || getpgid(run->command.pid) != getpgrp())
		kill(run->command.pid, info.ssi_signo);
}

/* The bus prints one line, its address, once it is listening. */
static void read_address(struct run *run)
{
	size_t used = strlen(run->address);
	ssize_t length = read(run->address_fd, run->address + used, sizeof run->address - used - 1);

	run->bus_ready = strchr(run->address, '\n') != NULL;
	if (run->bus_ready)
		run->address[strcspn(run->address, ",\n")] = '\0';
	if (run->bus_ready || length <= 0) {
		close(run->address_fd);
		run->address_fd = -1;
	}
}

/* Later notifications are read too, or the daemon would block on a full socket. */
static void read_notification(struct run *run)
{
	char lines[4096] = "\n";

	if (recv(run->notify_fd, lines + 1, sizeof lines - 2, 0) > 0 && strstr(lines, "\nREADY=1"))
		run->daemon_ready = true;
}

/* Waits for one event and handles it. Returns false if deadline_ns passed first. */
static bool dispatch_event(struct run *run, int64_t deadline_ns)
{
	struct pollfd fds[] = {
		{ .fd = run->signal_fd, .events = POLLIN },
		{ .fd = run->address_fd, .events = POLLIN },
		{ .fd = run->notify_fd, .events = POLLIN },
	};
	struct timespec timeout = timespec_from_ns(max64(deadline_ns - get_time_ns(), 0));

	if (ppoll(fds, sizeof fds / sizeof *fds, deadline_ns == NEVER ? NULL : &timeout, NULL) == 0)
		return false;
	if (fds[0].revents)
		read_signal(run);
	if (fds[1].revents)
		read_address(run);
	if (fds[2].revents)
		read_notification(run);
	return true;
}

static int wait_until_ready(struct run *run, struct child *service, const bool *ready)
{
	int64_t deadline_ns = get_time_ns() + START_TIMEOUT_SECONDS * SECOND;

	while (!*ready && !run->interrupt_signal) {
		if (child_reap(service)) {
			child_report_exit(service, "as it started, so the command was not run");
			return -ECHILD;
		}
		if (!dispatch_event(run, deadline_ns)) {
			print_error("%s was not ready after %d s, so the command was not run",
			            service->name, START_TIMEOUT_SECONDS);
			return -ETIMEDOUT;
		}
	}
	return run->interrupt_signal ? -EINTR : 0;
}

static int start_bus(struct run *run)
{
	char *argv[] = { "dbus-daemon",
		         "--nofork",
		         "--print-address",
		         "--config-file",
		         run->directory.bus_config,
		         NULL };
	int pipe_fds[2];

	if (!getpwuid(geteuid())) {
		print_error(
			"user %u has no entry in /etc/passwd, and dbus-daemon admits no such user; "
			"add one, or run as another user",
			geteuid());
		return -ESRCH;
	}
	if (bus_config_write(run->directory.bus_config, run->directory.bus_socket) < 0)
		return -EIO;
	if (pipe2(pipe_fds, O_CLOEXEC) < 0) {
		print_error("cannot make a pipe: %s", strerror(errno));
		return -EIO;
	}
	int result = child_start_service(&run->bus, argv, pipe_fds[1], NULL);

	close(pipe_fds[1]);
	run->address_fd = pipe_fds[0];
	return result < 0 ? result : wait_until_ready(run, &run->bus, &run->bus_ready);
}

static int start_daemon(struct run *run, char **argv)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	memcpy(address.sun_path, run->directory.notify_socket, sizeof run->directory.notify_socket);
	run->notify_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (run->notify_fd < 0 || fchmod(run->notify_fd, 0600) < 0 ||
	    bind(run->notify_fd, (struct sockaddr *)&address, sizeof address) < 0) {
		print_error("cannot listen on %s: %s", address.sun_path, strerror(errno));
		return -EIO;
	}
	setenv("DBUS_SYSTEM_BUS_ADDRESS", run->address, 1);
	argv[0] = find_daemon_path();

	int result = child_start_service(&run->daemon, argv, STDERR_FILENO, address.sun_path);

	return result < 0 ? result : wait_until_ready(run, &run->daemon, &run->daemon_ready);
}

/* The command keeps running if a service dies, because it may be testing that case. */
static int run_command(struct run *run, char **argv)
{
	char pid[16];

	snprintf(pid, sizeof pid, "%d", run->daemon.pid);
	setenv("FRAMEPACE_DAEMON_PID", pid, 1);
	export_build_paths();
	fprintf(stderr, "DBUS_SYSTEM_BUS_ADDRESS=%s\n", run->address);
	run->command.name = argv[0];
	if (child_start_command(&run->command, argv, &run->original_mask) < 0)
		return EXIT_RUN_FAILED;
	while (!child_reap(&run->command)) {
		dispatch_event(run, NEVER);
		if (child_reap(&run->bus))
			child_report_exit(&run->bus, "while the command ran");
		if (child_reap(&run->daemon))
			child_report_exit(&run->daemon, "while the command ran");
	}
	return child_get_exit_status(&run->command);
}

static void stop_service(struct run *run, struct child *service)
{
	int64_t deadline_ns = get_time_ns() + STOP_TIMEOUT_SECONDS * SECOND;

	if (service->pid == 0)
		return;
	kill(service->pid, SIGTERM);
	while (!child_reap(service)) {
		child_continue_if_stopped(service);
		if (!dispatch_event(run, deadline_ns)) {
			print_error("%s did not stop within %d s", service->name,
			            STOP_TIMEOUT_SECONDS);
			kill(service->pid, SIGKILL);
			deadline_ns = NEVER;
		}
	}
	if (child_get_exit_status(service) != 0 && child_get_exit_status(service) != 128 + SIGTERM)
		child_report_exit(service, "at the end");
}

int main(int argc, char **argv)
{
	struct arguments arguments;
	struct run run = {
		/* In a container it warns about RLIMIT_NOFILE, which is high enough here. */
		.bus = { .name = "dbus-daemon",
		         .not_found_hint = "install the package dbus-daemon",
		         .quiet = true },
		.daemon = { .name = "framepaced",
		            .not_found_hint = "put it beside this program, or on PATH" },
		.command = { .not_found_hint = "check its name, or give its path" },
		.address_fd = -1,
		.notify_fd = -1,
	};
	int status = EXIT_RUN_FAILED;

	arguments_parse(&arguments, argc, argv);
	if (catch_signals(&run) >= 0 && runtime_directory_create(&run.directory) == 0) {
		if (start_bus(&run) == 0 && start_daemon(&run, arguments.daemon) == 0)
			status = run_command(&run, arguments.command);
		else if (run.interrupt_signal)
			status = 128 + run.interrupt_signal;
		stop_service(&run, &run.daemon);
		stop_service(&run, &run.bus);
		runtime_directory_remove(&run.directory);
	}
	free(arguments.daemon);
	return status;
}
