/* The entry point: options, signals, and systemd's readiness and watchdog notifications. */
#include "daemon/output/manager.h"
#include "daemon/server.h"
#include "daemon/util/log.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define EXIT_USAGE 2
#define PINGS_PER_WATCHDOG_TIMEOUT 3

static void handle_signal(EVENT_ARGUMENTS)
{
	struct server *server = context;
	struct signalfd_siginfo info;
	struct error ignored_error;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return;
	/* A restart: leave the framebuffers, the VT and the fd store to the next daemon. */
	if (info.ssi_signo == SIGQUIT)
		_exit(EXIT_SUCCESS);
	if (info.ssi_signo == SIGHUP)
		server_reload(server, &ignored_error);
	else if (info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT)
		event_base_loopbreak(server->events);
	else
		vt_handle_signal(&server->vt, info.ssi_signo);
}

/* Uses a signalfd, because a signal handler would make sd-bus calls fail with EINTR. */
static struct event *watch_signals(struct server *server)
{
	static const int signals[] = { SIGTERM,           SIGINT,           SIGQUIT, SIGHUP,
		                       VT_ACQUIRE_SIGNAL, VT_RELEASE_SIGNAL };
	sigset_t set;

	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_LENGTH(signals); i++)
		sigaddset(&set, signals[i]);
	pthread_sigmask(SIG_BLOCK, &set, NULL);

	int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? NULL : watch_fd(server->events, fd, handle_signal, server);
}

static void handle_watchdog_timer(EVENT_ARGUMENTS)
{
	if (output_manager_is_healthy(context))
		sd_notify(0, "WATCHDOG=1");
}

static struct event *start_watchdog(struct server *server)
{
	struct event *timer =
		event_new(server->events, -1, EV_PERSIST, handle_watchdog_timer, &server->outputs);
	uint64_t timeout_us = 0;

	if (timer && sd_watchdog_enabled(0, &timeout_us) > 0)
		schedule_event(timer,
		               (int64_t)timeout_us * MICROSECOND / PINGS_PER_WATCHDOG_TIMEOUT);
	return timer;
}

static struct event_base *create_event_base(void)
{
	struct event_config *config = event_config_new();
	struct event_base *events = NULL;

	if (config) {
		event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV | EVENT_BASE_FLAG_NOLOCK);
		events = event_base_new_with_config(config);
		event_config_free(config);
	}
	return events;
}

static void raise_fd_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static void run_server(struct server *server)
{
	struct event *signal_event = watch_signals(server);
	struct error error;

	if (!signal_event) {
		error_set_errno(&error, "listen for signals");
		server_fail(server, &error);
		return;
	}

	struct event *watchdog_timer = start_watchdog(server);
	raise_fd_limit();
	if (server_start(server, &error)) {
		server_fail(server, &error);
	} else if (!server->exit_status) {
		sd_notify(0, "READY=1");
		event_base_dispatch(server->events);
		sd_notify(0, "STOPPING=1");
	}
	server_stop(server);
	destroy_event(&signal_event);
	destroy_event(&watchdog_timer);
}

int main(int argc, char **argv)
{
	struct server server = { .argc = argc, .argv = argv };
	struct options options;
	struct error error;

	if (server_load_config(&server, LOAD_AT_LAUNCH, &options, &server.config, &error)) {
		server_fail(&server, &error);
		server.exit_status = EXIT_USAGE;
	} else if (options.action == ACTION_HELP) {
		fputs(options_help, stdout);
	} else if (options.action == ACTION_VERSION) {
		puts("framepaced " FRAMEPACE_VERSION);
	} else if (options.action == ACTION_CHECK_CONFIG) {
		puts("The configuration is valid.");
	} else if ((server.events = create_event_base())) {
		if (options.is_verbose)
			log_enable_verbose();
		run_server(&server);
		event_base_free(server.events);
	} else {
		error_set_errno(&error, "create the event loop");
		server_fail(&server, &error);
	}
	config_finish(&server.config);
	return server.exit_status;
}
