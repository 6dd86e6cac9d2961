/* The daemon's output and client modules, on virtual or missing displays, with no bus and no VT. */
#pragma once

#include "daemon/client/manager.h"
#include "daemon/config/file.h"
#include "daemon/output/manager.h"
#include "daemon/util/async_close.h"

#include <check.h>
#include <string.h>

struct control_fixture {
	struct event_base *events;
	struct config config;
	struct restart_store restart_store;
	struct vt vt;
	struct hotplug_monitor hotplug;
	struct output_manager outputs;
	struct client_registry clients;
	struct error error;
};

static struct control_fixture fixture;

/* Parses `text` after defaults for a small mode. With virtual_count 0 the device is missing. */
static inline void fixture_parse_config(struct config *config, int virtual_count, const char *text)
{
	char full_text[1024];
	int length =
		snprintf(full_text, sizeof(full_text),
	                 "[daemon]\nconsole = 0\nrealtime-priority = 0\ndevice = /nonexistent\n"
	                 "[output]\nmode = 64x32@100\n%s",
	                 text);
	FILE *file = fmemopen(full_text, length, "r");

	config_init(config);
	config->virtual_count = virtual_count;
	ck_assert_msg(!config_read(config, file, "test.conf", &fixture.error), "%s",
	              fixture.error.message);
	fclose(file);
}

static inline void fixture_start(int virtual_count, const char *text)
{
	struct error *error = &fixture.error;

	memset(&fixture, 0, sizeof(fixture));
	fixture_parse_config(&fixture.config, virtual_count, text);
	fixture.events = event_base_new();
	ck_assert_int_eq(async_close_start(), 0);
	ck_assert_int_eq(restart_store_open(&fixture.restart_store, &fixture.config, error), 0);
	vt_init(&fixture.vt, &fixture.restart_store.state->vt);
	fixture.outputs = (struct output_manager){ .events = fixture.events,
		                                   .config = &fixture.config,
		                                   .restart_store = &fixture.restart_store,
		                                   .vt = &fixture.vt };
	ck_assert_int_eq(client_manager_start(&fixture.clients, &fixture.outputs, error), 0);
	ck_assert_msg(!output_manager_start(&fixture.outputs, &fixture.hotplug, error), "%s",
	              error->message);
}

static inline void fixture_stop(void)
{
	output_manager_stop(&fixture.outputs);
	client_manager_stop(&fixture.clients);
	output_manager_finish(&fixture.outputs);
	restart_store_close(&fixture.restart_store);
	event_base_free(fixture.events);
	config_finish(&fixture.config);
}

/* Blocks until the event loop has handled at least one event. */
static inline void fixture_dispatch(void)
{
	ck_assert_int_eq(event_base_loop(fixture.events, EVLOOP_ONCE), 0);
}
