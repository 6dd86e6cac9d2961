#include "daemon/server.h"

#include "daemon/bus/bus.h"
#include "daemon/client/fallback_image.h"
#include "daemon/client/manager.h"
#include "daemon/client/restore.h"
#include "daemon/config/consistency.h"
#include "daemon/output/manager.h"
#include "daemon/sync/sync_file.h"
#include "daemon/util/async_close.h"
#include "daemon/util/log.h"
#include "daemon/util/thread.h"

#include <errno.h>
#include <stdlib.h>

void server_fail(struct server *server, const struct error *error)
{
	log_line(LOG_ERR, FAULT_SOURCE_SETUP, "%s", error->message);
	server->exit_status = EXIT_FAILURE;
	if (server->events)
		event_base_loopbreak(server->events);
}

static void handle_fatal_error(struct listener *listener, void *error)
{
	server_fail(container_of(listener, struct server, fatal_error_listener), error);
}

static void handle_reload_request(struct listener *listener, void *data)
{
	struct reload_request *request = data;

	request->result = server_reload(container_of(listener, struct server, reload_listener),
	                                &request->error);
}

int server_load_config(const struct server *server, enum load_purpose purpose,
                       struct options *options, struct config *config, struct error *error)
{
	int result = options_load(server->argc, server->argv, options, config, error);

	if (!result)
		result = fallback_image_check_all(config, error);
	if (result || !config_check_consistency(config, error))
		return result;
	if (purpose == LOAD_FOR_RELOAD || options->action == ACTION_CHECK_CONFIG)
		return -EINVAL;
	/* There is no previous configuration to keep, and exiting would leave the screen black. */
	log_line(LOG_WARNING, FAULT_SOURCE_SETUP, "%s", error->message);
	return 0;
}

static void configure_vt(struct server *server)
{
	vt_configure(&server->vt, server->config.console, server->config.console_switching);
}

static void warn_if_not_realtime(const struct server *server)
{
	if (server->config.priority && !server->outputs.outputs[0]->frame_thread.realtime)
		log_line(server->config.virtual_count ? LOG_INFO : LOG_WARNING, FAULT_SOURCE_SETUP,
		         "realtime priority %d was not granted, so margins will be wider; raise "
		         "LimitRTPRIO, or ulimit -r",
		         server->config.priority);
}

int server_start(struct server *server, struct error *error)
{
	lock_process_memory();
	preallocate_fd_table();

	int result = restart_store_open(&server->restart_store, &server->config, error);
	if (result)
		return result;
	if (async_close_start())
		return error_set_errno(error, "start the thread that closes client fds");
	vt_init(&server->vt, &server->restart_store.state->vt);
	configure_vt(server);
	server->outputs = (struct output_manager){ .events = server->events,
		                                   .config = &server->config,
		                                   .restart_store = &server->restart_store,
		                                   .vt = &server->vt };
	listener_add(&server->outputs.fatal_error, &server->fatal_error_listener,
	             handle_fatal_error);

	result = client_manager_start(&server->clients, &server->outputs, error);
	/* Connect before any modeset, so that a missing bus leaves the screen unchanged. */
	if (!result)
		result = bus_create(server->events, &server->clients, &server->bus, error);
	if (!result && !server->config.virtual_count)
		result = hotplug_monitor_start(&server->hotplug, server->events, error);
	if (!result)
		result = output_manager_start(&server->outputs, &server->hotplug, error);
	if (!result)
		result = restore_held_images(&server->clients, error);
	if (result)
		return result;
	bus_add_reload_listener(server->bus, &server->reload_listener, handle_reload_request);
	result = bus_acquire_name(server->bus, error);
	if (!result)
		warn_if_not_realtime(server);
	return result;
}

void server_stop(struct server *server)
{
	output_manager_stop(&server->outputs);
	client_manager_stop(&server->clients);
	output_manager_finish(&server->outputs);
	vt_restore(&server->vt);
	hotplug_monitor_stop(&server->hotplug);
	bus_destroy(server->bus);
	restart_store_close(&server->restart_store);
}

/* Exchanges server->config with `*other`, and reconfigures the outputs. */
static int swap_config(struct server *server, struct config *other, struct error *error)
{
	struct config previous = server->config;

	server->config = *other;
	*other = previous;
	return output_manager_apply_config(&server->outputs, other, error);
}

int server_reload(struct server *server, struct error *error)
{
	struct options options;
	struct config config;
	struct error ignored_error;
	int result = server_load_config(server, LOAD_FOR_RELOAD, &options, &config, error);

	if (!result)
		result = output_manager_check_config(&server->outputs, &config, error);
	if (!result && (result = swap_config(server, &config, error)))
		swap_config(server, &config, &ignored_error);
	if (result) {
		log_line(LOG_ERR, FAULT_SOURCE_SETUP, "keeping the old configuration: %s",
		         error->message);
	} else {
		client_manager_apply_config(&server->clients, &config);
		configure_vt(server);
		log_line(LOG_INFO, FAULT_SOURCE_NONE, "the configuration was reloaded");
	}
	config_finish(&config);
	return result;
}
