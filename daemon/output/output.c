#include "daemon/output/output.h"

#include <stdlib.h>
#include <strings.h>

#define UNRESPONSIVE_TIMEOUT_NS (200 * MILLISECOND)

int output_create(struct output_manager *manager, struct error *error)
{
	struct output *output = calloc(1, sizeof(*output));

	if (!output)
		return error_set_errno(error, "create an output");
	output->manager = manager;
	output->index = manager->output_count;
	output->saved = &manager->restart_store->state->outputs[output->index];
	output->device = &manager->restart_store->devices[output->index];
	output->page.fd = output->trace_page.fd = -1;
	manager->outputs[manager->output_count++] = output;

	bool has_pages = !shared_memory_create(&output->page, "framepace-output",
	                                       sizeof(struct output_page), SHARE_READ_ONLY) &&
	                 !shared_memory_create(&output->trace_page, "framepace-journal",
	                                       sizeof(struct trace_page), SHARE_READ_ONLY);
	if (frame_thread_init(&output->frame_thread, output->page.address,
	                      output->trace_page.address) ||
	    !has_pages)
		return error_set_errno(error, "create an output");
	prefault_memory(output->trace_page.address, output->trace_page.size);
	return 0;
}

void output_destroy(struct output *output)
{
	backend_destroy(output->backend);
	frame_thread_finish(&output->frame_thread);
	shared_memory_destroy(&output->page);
	shared_memory_destroy(&output->trace_page);
	free(output);
}

struct output *output_find(const struct output_manager *manager, const char *name)
{
	for (int i = 0; i < manager->output_count; i++)
		if (!*name || !strcasecmp(name, output_get_name(manager->outputs[i])))
			return manager->outputs[i];
	return NULL;
}

void output_manager_append_names(const struct output_manager *manager, struct error *error)
{
	for (int i = 0; i < manager->output_count; i++)
		error_append(error, "%s %s", i ? "," : "", output_get_name(manager->outputs[i]));
}

struct output_state output_read_state(const struct output *output)
{
	const struct output_page *page = output->page.address;
	struct output_state state;

	seqcount_latch_read(&page->state, &state);
	return state;
}

bool output_is_responsive(const struct output *output)
{
	return get_time_ns() <
	       output->frame_thread.scheduler.counters.wakeup_ns + UNRESPONSIVE_TIMEOUT_NS;
}
