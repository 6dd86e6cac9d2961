/* Fluxes, and their membership of sync groups. */
#pragma once

#include "client-lib/pipeline/slot.h"
#include "include/framepace-pipeline.h"

#include <stdbool.h>
#include <sys/queue.h>

#define MAX_OPEN_ACCESSES 16
/* One for each slot, one held and one ready for a sync group, and those being accessed. */
#define BUFFER_COUNT (SLOT_COUNT + 2 + MAX_OPEN_ACCESSES)

enum buffer_status {
	BUFFER_FREE,
	BUFFER_WRITING,
	BUFFER_HELD,     /* written; waiting for fpx_sync_group_ready() */
	BUFFER_READY,    /* waiting for the next frame call */
	BUFFER_COMPLETE, /* visible to readers */
};

struct flux_buffer {
	enum buffer_status status;
	uint32_t reader_count;
	int64_t number;
	uint64_t serial; /* orders writes that have the same frame number */
};

struct flux_state {
	_Atomic bool is_push_mode;
	struct flux_buffer buffers[BUFFER_COUNT];
};

struct dependant {
	TAILQ_ENTRY(dependant) link;
	fpx_flux_dependant *run;
	void *context;
};

struct fpx_flux {
	struct fpx_pipeline *pipeline;
	struct fpx_sync_group *group;
	TAILQ_ENTRY(fpx_flux) group_link;
	TAILQ_HEAD(, dependant) dependants;
	size_t size;
	char *copies;
	struct flux_state *state;
	bool was_completed; /* scratch for sync_groups_complete(), on the application thread */
};

struct sync_group_state {
	bool is_disabled;
	_Atomic bool is_ready;
};

struct fpx_sync_group {
	struct fpx_pipeline *pipeline;
	LIST_ENTRY(fpx_sync_group) link;
	TAILQ_HEAD(, fpx_flux) members;
	struct sync_group_state *state;
};

/* These three functions require the pipeline's lock. */
struct flux_buffer *flux_find_buffer(const struct fpx_flux *flux, enum buffer_status status);
void flux_complete_buffer(const struct fpx_flux *flux, struct flux_buffer *buffer);

/* Sets buffer->status, and frees the buffer that had that status before, if there is one. */
void flux_replace_buffer(const struct fpx_flux *flux, struct flux_buffer *buffer,
                         enum buffer_status status);
