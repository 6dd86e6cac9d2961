#include "daemon/output/backend_switch.h"

#include "daemon/output/screenshot.h"

#include <string.h>

int output_dispatch_messages(struct output *output)
{
	struct message *message = message_queue_take_all(&output->frame_thread.event_queue);
	int commit_error = 0;

	for (struct message *next; message; message = next) {
		next = message->next;
		if (message->type == MESSAGE_PLANE_RELEASED)
			listener_list_emit(&output->manager->plane_released, message);
		else if (message->type == MESSAGE_BUFFER_RELEASED)
			listener_list_emit(&output->manager->buffer_released, message);
		else if (message->type == MESSAGE_COMMIT_ERROR)
			commit_error = output->frame_thread.commit_error;
		else
			screenshot_handle_message(output, message);
	}
	return commit_error;
}

void output_stop(struct output *output, bool should_disable_crtc)
{
	frame_thread_stop(&output->frame_thread);
	if (output->backend && output->backend->impl->blank)
		output->backend->impl->blank(output->backend, should_disable_crtc);
	output_dispatch_messages(output);
}

static void save_mode(struct output_restart_state *saved, const struct backend_info *info)
{
	memcpy(saved->name, info->name, sizeof(saved->name));
	saved->width = info->width;
	saved->height = info->height;
	saved->rotation = info->rotation;
	saved->hertz_numerator = info->hertz_numerator;
	saved->hertz_denominator = info->hertz_denominator;
}

static void configure_coupling(struct output *output)
{
	struct output_manager *manager = output->manager;
	struct coupling *coupling = &output->frame_thread.scheduler.coupling;

	if (manager->output_count > 1 && manager->config->detects_coupling) {
		coupling->shared_state = &manager->shared_commit_state;
		coupling->index = output->index;
	} else {
		*coupling = (struct coupling){ 0 };
	}
}

int output_switch_backend(struct output *output, struct backend_output *backend,
                          bool should_disable_crtc, struct error *error)
{
	struct output_manager *manager = output->manager;
	struct backend_change change = { output, .previous_backend = output->backend };

	output_stop(output, should_disable_crtc);
	output->backend = backend;
	if (backend->info.is_enabled)
		save_mode(output->saved, &backend->info);
	listener_list_emit(&manager->backend_changed, &change);
	backend_destroy(change.previous_backend);
	configure_coupling(output);
	output->frame_thread.scheduler.saved_clock = &output->saved->clock;

	int result = frame_thread_start(&output->frame_thread, backend, manager->config->priority);
	if (result)
		return error_set(error, result, "cannot start the frame thread: %s",
		                 strerror(-result));
	listener_list_emit(&manager->frame_thread_started, output);
	return 0;
}
