#include "daemon/output/manager.h"

#include "daemon/output/backend_switch.h"
#include "daemon/output/screenshot.h"
#include "daemon/output/state_machine.h"
#include "daemon/util/log.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

static void handle_vt_change(struct listener *listener, UNUSED void *data)
{
	struct output_manager *manager = container_of(listener, struct output_manager, vt_listener);

	for (int i = 0; i < manager->output_count; i++)
		output_handle_vt_change(manager->outputs[i]);
}

static void handle_hotplug(struct listener *listener, UNUSED void *data)
{
	struct output_manager *manager =
		container_of(listener, struct output_manager, hotplug_listener);

	for (int i = 0; i < manager->output_count; i++)
		output_handle_hotplug(manager->outputs[i]);
}

/* With no connector list, the name is known only after a connector has been enabled. */
static bool are_output_names_known(const struct output_manager *manager)
{
	for (int i = 0; i < manager->output_count; i++) {
		const struct output *output = manager->outputs[i];

		if (!output->backend ||
		    (!output->saved->connector.name[0] && !output_has_enabled_backend(output)))
			return false;
	}
	return true;
}

static bool is_first_entry_of_section(const struct config *config, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (!strcasecmp(config->output_entries[i].output,
		                config->output_entries[index].output))
			return false;
	return true;
}

/* Logs each [output NAME] section that matches no output, once for each configuration. */
static void warn_about_unused_sections(struct output_manager *manager)
{
	const struct config *config = manager->config;

	if (manager->has_checked_sections || !are_output_names_known(manager))
		return;
	manager->has_checked_sections = true;
	for (size_t i = 0; i < config->output_entry_count; i++) {
		const char *name = config->output_entries[i].output;
		struct error warning;

		if (output_find(manager, name) || !is_first_entry_of_section(config, i))
			continue;
		error_format(&warning, "[output %s] has no effect; the outputs are", name);
		output_manager_append_names(manager, &warning);
		log_line(LOG_WARNING, FAULT_SOURCE_SETUP, "%s", warning.message);
	}
}

static void handle_frame_thread_start(struct listener *listener, UNUSED void *output)
{
	warn_about_unused_sections(container_of(listener, struct output_manager, start_listener));
}

int output_manager_start(struct output_manager *manager, struct hotplug_monitor *hotplug,
                         struct error *error)
{
	int result = 0;

	listener_add(&manager->vt->activity_changed, &manager->vt_listener, handle_vt_change);
	listener_add(&hotplug->device_changed, &manager->hotplug_listener, handle_hotplug);
	listener_add(&manager->frame_thread_started, &manager->start_listener,
	             handle_frame_thread_start);
	restart_store_apply_config(manager->restart_store, manager->config);
	/* The initial status depends on whether the previous daemon's VT is still active. */
	if (manager->vt->saved->number)
		vt_acquire(manager->vt);
	for (int i = 0; i < config_get_output_count(manager->config) && !result; i++) {
		result = output_create(manager, error);
		if (!result)
			result = output_state_machine_init(manager->outputs[i], error);
	}
	for (int i = 0; i < manager->output_count && !result; i++)
		result = output_start(manager->outputs[i], error);
	return result;
}

void output_manager_stop(struct output_manager *manager)
{
	for (int i = 0; i < manager->output_count; i++)
		output_stop(manager->outputs[i], false);
}

void output_manager_finish(struct output_manager *manager)
{
	listener_remove(&manager->vt_listener);
	listener_remove(&manager->hotplug_listener);
	for (int i = 0; i < manager->output_count; i++) {
		screenshot_cancel_all(manager->outputs[i]);
		output_state_machine_finish(manager->outputs[i]);
		output_destroy(manager->outputs[i]);
		restart_store_close_device(manager->restart_store, i);
	}
	manager->output_count = 0;
}

static bool has_same_connector(const struct output *output, const struct config *config)
{
	struct connector_spec connector;

	config_get_connector_spec(config, output->index, &connector);
	return !memcmp(&connector, &output->saved->connector, sizeof(connector));
}

int output_manager_check_config(const struct output_manager *manager, const struct config *config,
                                struct error *error)
{
	int result = 0;

	if (config_get_output_count(config) != manager->output_count)
		return error_set(
			error, -EINVAL,
			"the number of connectors cannot change from %d to %d in a reload; "
			"restart the daemon instead",
			manager->output_count, config_get_output_count(config));
	for (int i = 0; i < manager->output_count && !result; i++) {
		const struct output *output = manager->outputs[i];
		struct output_settings settings;

		config_get_output_settings(config, output_get_name(output), &settings);
		if (has_same_connector(output, config))
			result = output_check_mode(output, &settings.backend.mode, error);
	}
	return result;
}

static bool needs_reconfiguration(const struct output *output, const struct config *previous)
{
	const struct config *config = output->manager->config;

	return !has_same_connector(output, config) || output->saved->mode_override.is_set ||
	       config->priority != previous->priority ||
	       config->detects_coupling != previous->detects_coupling ||
	       !config_has_same_output_settings(config, previous, output_get_name(output));
}

int output_manager_apply_config(struct output_manager *manager, const struct config *previous,
                                struct error *error)
{
	bool was_enabled[MAX_OUTPUTS] = { 0 };
	bool is_changed[MAX_OUTPUTS] = { 0 };

	for (int i = 0; i < manager->output_count; i++) {
		struct output *output = manager->outputs[i];

		was_enabled[i] = output_has_enabled_backend(output);
		is_changed[i] = needs_reconfiguration(output, previous);
		if (is_changed[i])
			output_begin_reconfiguration(output,
			                             !has_same_connector(output, manager->config));
	}
	restart_store_apply_config(manager->restart_store, manager->config);
	for (int i = 0; i < manager->output_count; i++) {
		int result = output_try_enable(manager->outputs[i], is_changed[i], error);

		/* Other errors, such as a missing monitor, may be transient. */
		if (was_enabled[i] && (result == -EINVAL || result == -ENOMEM))
			return -EINVAL;
	}
	manager->has_checked_sections = false;
	warn_about_unused_sections(manager);
	return 0;
}

bool output_manager_is_healthy(const struct output_manager *manager)
{
	for (int i = 0; i < manager->output_count; i++)
		if (!output_is_responsive(manager->outputs[i]) ||
		    output_has_failed(manager->outputs[i]))
			return false;
	return true;
}
