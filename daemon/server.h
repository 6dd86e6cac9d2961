/* Owns every module of the control thread, and connects them. Only main.c includes this. */
#pragma once

#include "daemon/client/registry.h"
#include "daemon/config/options.h"
#include "daemon/session/udev.h"

struct server {
	struct event_base *events;
	int argc;
	char **argv;
	struct config config;
	int exit_status;

	struct restart_store restart_store;
	struct vt vt;
	struct hotplug_monitor hotplug;
	struct output_manager outputs;
	struct client_registry clients;
	struct bus *bus;

	struct listener fatal_error_listener, reload_listener;
};

enum load_purpose {
	LOAD_AT_LAUNCH, /* a start, or --check-config */
	LOAD_FOR_RELOAD,
};

/*
 * Parses and validates the options and the file. A setting that cannot take effect is an error,
 * except at a start, where it is a warning. Call config_finish() even on failure.
 */
int server_load_config(const struct server *server, enum load_purpose purpose,
                       struct options *options, struct config *config, struct error *error);

int server_start(struct server *server, struct error *error);

/* Call this once after server_start(), even if that failed. */
void server_stop(struct server *server);

/* Loads and applies the configuration again. On failure the previous one stays in effect. */
int server_reload(struct server *server, struct error *error);

/* Logs `error` and ends the event loop with a failure status. */
void server_fail(struct server *server, const struct error *error);
