/*
 * A flux has a fixed pool of buffers. The lock is held only to select a buffer, never to copy one,
 * so a slow reader or writer blocks no other. A complete buffer is reused once it has no readers
 * and find_buffer_for_frame() selects it for no slot.
 */
#include "client-lib/pipeline/flux.h"
#include "client-lib/pipeline/job.h"
#include "client-lib/pipeline/state.h"
#include "protocol/util/sized_struct.h"

#include <string.h>

#define MAX_PUSH_DEPTH 32

static _Thread_local int push_depth;

/* ---- With the lock held ---- */

static bool is_newer(const struct flux_buffer *a, const struct flux_buffer *b)
{
	return a->number != b->number ? a->number > b->number : a->serial > b->serial;
}

/*
 * Returns the index of the newest complete buffer whose frame is not after `number`. One always
 * exists, because each slot's buffer is retained and new slots have later frames.
 */
static int find_buffer_for_frame(const struct fpx_flux *flux, int64_t number)
{
	const struct flux_buffer *buffers = flux->state->buffers;
	bool found = false;
	int best = 0;

	for (int i = 0; i < BUFFER_COUNT; i++) {
		if (buffers[i].status == BUFFER_COMPLETE && buffers[i].number <= number &&
		    (!found || is_newer(&buffers[i], &buffers[best]))) {
			best = i;
			found = true;
		}
	}
	return best;
}

static int find_unused_buffer(const struct fpx_flux *flux)
{
	const struct slot *slots = flux->pipeline->state->slots;
	const struct flux_buffer *buffers = flux->state->buffers;
	uint32_t retained_mask = 0;

	/* Slots are allocated in index order, so the first with number 0 ends the used ones. */
	for (int i = 0; i < SLOT_COUNT && slots[i].number; i++)
		retained_mask |= 1U << find_buffer_for_frame(flux, slots[i].number);
	for (int i = 0; i < BUFFER_COUNT; i++)
		if (buffers[i].status == BUFFER_FREE ||
		    (buffers[i].status == BUFFER_COMPLETE && !buffers[i].reader_count &&
		     !(retained_mask & 1U << i)))
			return i;
	return -1;
}

struct flux_buffer *flux_find_buffer(const struct fpx_flux *flux, enum buffer_status status)
{
	for (int i = 0; i < BUFFER_COUNT; i++)
		if (flux->state->buffers[i].status == status)
			return &flux->state->buffers[i];
	return NULL;
}

void flux_replace_buffer(const struct fpx_flux *flux, struct flux_buffer *buffer,
                         enum buffer_status status)
{
	struct flux_buffer *older = flux_find_buffer(flux, status);

	if (older)
		older->status = BUFFER_FREE;
	buffer->status = status;
}

void flux_complete_buffer(const struct fpx_flux *flux, struct flux_buffer *buffer)
{
	const struct pipeline_state *shared = flux->pipeline->state;
	const struct job *job = get_current_job(flux->pipeline);

	buffer->status = BUFFER_COMPLETE;
	buffer->number = job && job->worker->pipe ? shared->slots[job->slot].number
	                                          : shared->frame_count + 1;
}

/* ---- Flux ---- */

int fpx_flux_create(struct fpx_pipeline *pipeline, size_t size,
                    const struct fpx_flux_options *user_options, struct fpx_flux **out_flux)
{
	struct fpx_flux_options options;
	char *copies = NULL;
	int error;

	if (!pipeline || !out_flux)
		return fail_null_argument();
	if ((error = pipeline_check_not_started(pipeline)) ||
	    (error = read_user_struct(&options, user_options)))
		return error;
	if (options.flags & ~FPX_FLUX_PUSH)
		return fail_with(-EINVAL, "flags is %#x; expected a combination of FPX_FLUX flags",
		                 options.flags);
	if (options.group && options.group->pipeline != pipeline)
		return fail_with(-EINVAL, "the sync group belongs to another pipeline");
	if ((error = arena_allocate_copies(&pipeline->arena, size, BUFFER_COUNT, &copies)))
		return error;

	struct fpx_flux *flux = arena_allocate(&pipeline->arena, sizeof(*flux));
	if (!flux || !(flux->state = arena_allocate_shared(&pipeline->arena, sizeof(*flux->state))))
		return -ENOMEM;
	flux->pipeline = pipeline;
	flux->group = options.group;
	flux->size = size;
	flux->copies = copies;
	flux->state->is_push_mode = options.flags & FPX_FLUX_PUSH;
	flux->state->buffers[0].status = BUFFER_COMPLETE;
	TAILQ_INIT(&flux->dependants);
	if (options.initial)
		memcpy(copies, options.initial, size);
	if (flux->group)
		TAILQ_INSERT_TAIL(&flux->group->members, flux, group_link);
	*out_flux = flux;
	return 0;
}

static struct flux_buffer *find_buffer_by_data(const struct fpx_flux *flux, const void *data)
{
	for (int i = 0; i < BUFFER_COUNT; i++)
		if (get_copy(flux->copies, flux->size, i) == data)
			return &flux->state->buffers[i];
	return NULL;
}

static int fail_invalid_pointer(const char *begin_call)
{
	return fail_with(-EINVAL, "data is not a pointer from an unfinished %s() on this flux",
	                 begin_call);
}

int fpx_flux_begin_write(struct fpx_flux *flux, void **data)
{
	if (!flux || !data)
		return fail_null_argument();
	pipeline_lock(flux->pipeline);

	int index = find_unused_buffer(flux);
	if (index >= 0)
		flux->state->buffers[index].status = BUFFER_WRITING;
	pipeline_unlock(flux->pipeline);
	if (index < 0)
		return fail_with(
			-ENOBUFS,
			"a flux has over %d unfinished reads and writes; end each that you begin",
			MAX_OPEN_ACCESSES);
	*data = get_copy(flux->copies, flux->size, index);
	return 0;
}

int fpx_flux_end_write(struct fpx_flux *flux, void *data)
{
	if (!flux)
		return fail_null_argument();

	struct flux_buffer *buffer = find_buffer_by_data(flux, data);
	pipeline_lock(flux->pipeline);

	bool is_valid = buffer && buffer->status == BUFFER_WRITING;
	bool is_held = flux->group && !flux->group->state->is_disabled;

	if (is_valid) {
		buffer->serial = ++flux->pipeline->state->flux_serial;
		if (is_held)
			flux_replace_buffer(flux, buffer, BUFFER_HELD);
		else
			flux_complete_buffer(flux, buffer);
	}
	pipeline_unlock(flux->pipeline);
	if (!is_valid)
		return fail_invalid_pointer("fpx_flux_begin_write");
	return !is_held && flux->state->is_push_mode ? fpx_flux_run_dependants(flux) : 0;
}

int fpx_flux_begin_read(struct fpx_flux *flux, const void **data)
{
	if (!flux || !data)
		return fail_null_argument();
	pipeline_lock(flux->pipeline);

	const struct slot *slot = &flux->pipeline->state->slots[get_current_slot(flux->pipeline)];
	int index = find_buffer_for_frame(flux, slot->number);

	flux->state->buffers[index].reader_count++;
	pipeline_unlock(flux->pipeline);
	*data = get_copy(flux->copies, flux->size, index);
	return 0;
}

int fpx_flux_end_read(struct fpx_flux *flux, const void *data)
{
	if (!flux)
		return fail_null_argument();

	struct flux_buffer *buffer = find_buffer_by_data(flux, data);
	pipeline_lock(flux->pipeline);

	bool is_valid = buffer && buffer->reader_count;
	if (is_valid)
		buffer->reader_count--;
	pipeline_unlock(flux->pipeline);
	return is_valid ? 0 : fail_invalid_pointer("fpx_flux_begin_read");
}

int fpx_flux_write(struct fpx_flux *flux, const void *data)
{
	void *buffer = NULL;
	int error = flux && data ? fpx_flux_begin_write(flux, &buffer) : fail_null_argument();

	if (error)
		return error;
	memcpy(buffer, data, flux->size);
	return fpx_flux_end_write(flux, buffer);
}

int fpx_flux_read(struct fpx_flux *flux, void *data)
{
	const void *buffer = NULL;
	int error = flux && data ? fpx_flux_begin_read(flux, &buffer) : fail_null_argument();

	if (error)
		return error;
	memcpy(data, buffer, flux->size);
	return fpx_flux_end_read(flux, buffer);
}

/* ---- Push mode ---- */

int fpx_flux_add_dependant(struct fpx_flux *flux, fpx_flux_dependant *run, void *context)
{
	int error = flux && run ? pipeline_check_not_started(flux->pipeline) : fail_null_argument();

	if (error)
		return error;

	struct dependant *dependant = arena_allocate(&flux->pipeline->arena, sizeof(*dependant));
	if (!dependant)
		return -ENOMEM;
	*dependant = (struct dependant){ .run = run, .context = context };
	TAILQ_INSERT_TAIL(&flux->dependants, dependant, link);
	return 0;
}

int fpx_flux_set_push(struct fpx_flux *flux, int push)
{
	if (!flux)
		return fail_null_argument();
	flux->state->is_push_mode = push;
	return 0;
}

int fpx_flux_run_dependants(struct fpx_flux *flux)
{
	const struct dependant *dependant;
	int result = 0;

	if (!flux)
		return fail_null_argument();
	if (push_depth == MAX_PUSH_DEPTH)
		result = -ELOOP;
	push_depth++;
	TAILQ_FOREACH(dependant, &flux->dependants, link)
		if (result >= 0)
			result = dependant->run(flux, dependant->context);
	push_depth--;
	if (result == -ELOOP)
		return fail_with(result,
		                 "flux dependants recursed %d levels deep; the fluxes in push mode "
		                 "form a loop",
		                 MAX_PUSH_DEPTH);
	return result < 0 ? fail_with(result, "a dependant of a flux failed: %s", strerror(-result))
	                  : 0;
}
