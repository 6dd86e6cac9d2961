#include "daemon/backend/interface.h"

#include "protocol/util/system_clock.h"
#include "protocol/wire/formats.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int64_t get_thread_cpu_time_ns(void)
{
	struct timespec cpu_time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu_time);
	return cpu_time.tv_sec * SECOND + cpu_time.tv_nsec;
}

struct commit_result backend_commit(struct backend_output *backend, const struct scanout *scanout,
                                    enum commit_kind kind)
{
	struct commit_result result = { .started_ns = get_time_ns() };
	bool is_blocking = backend->uses_blocking_commit;
	int64_t start_cpu_ns = is_blocking ? get_thread_cpu_time_ns() : 0;

	result.error = backend->impl->commit(backend, scanout, kind);
	/* A blocking commit sleeps until the flip, so only its CPU time counts as its cost. */
	result.finished_ns = is_blocking
	                             ? result.started_ns + get_thread_cpu_time_ns() - start_cpu_ns
	                             : get_time_ns();
	return result;
}

static struct scanout_format *find_format(const struct backend_output *backend, uint32_t format,
                                          uint64_t modifier)
{
	for (size_t i = 0; i < backend->format_count; i++)
		if (backend->formats[i].format == format &&
		    backend->formats[i].modifier == modifier)
			return &backend->formats[i];
	return NULL;
}

int backend_add_format(struct backend_output *backend, uint32_t format, uint64_t modifier,
                       kms_plane_mask plane_mask)
{
	struct scanout_format *entry = find_format(backend, format, modifier);

	if (entry) {
		entry->planes |= plane_mask;
		return 0;
	}

	struct scanout_format *formats =
		reallocarray(backend->formats, backend->format_count + 1, sizeof(*formats));
	if (!formats)
		return -ENOMEM;
	formats[backend->format_count++] = (struct scanout_format){ format, modifier, plane_mask };
	backend->formats = formats;
	return 0;
}

kms_plane_mask backend_get_format_plane_mask(const struct backend_output *backend, uint32_t format,
                                             uint64_t modifier)
{
	const struct scanout_format *entry = find_format(backend, format, modifier);

	return entry ? entry->planes : 0;
}

void backend_attach_buffer(struct backend_output *backend, struct mapped_buffer *mapped)
{
	if (mapped->is_map_deferred)
		return;
	mapped->buffer.format_plane_mask = backend_get_format_plane_mask(
		backend, mapped->buffer.format, mapped->buffer.modifier);
	backend->impl->attach(backend, mapped);
}

int backend_reserve_buffer(struct backend_output *backend,
                           const struct buffer_attributes *attributes, bool is_shared,
                           struct mapped_buffer **out_buffer, struct error *error)
{
	struct mapped_buffer *mapped = buffer_create(attributes);

	if (!mapped)
		return error_set(error, -ENOMEM, "cannot allocate a buffer: %s", strerror(ENOMEM));

	bool has_device_memory =
		backend->impl->allocate && !backend->impl->allocate(backend, mapped, is_shared);
	int result = has_device_memory ? 0 : buffer_allocate_memfd(mapped, error);

	if (result) {
		buffer_destroy(mapped);
		return result;
	}
	backend_attach_buffer(backend, mapped);
	*out_buffer = mapped;
	return 0;
}

int backend_map_deferred_buffer(struct backend_output *backend, struct mapped_buffer *mapped,
                                struct error *error)
{
	int result = buffer_map_deferred(mapped, error);

	if (!result)
		backend_attach_buffer(backend, mapped);
	return result;
}

int backend_allocate_buffer(struct backend_output *backend,
                            const struct buffer_attributes *attributes, bool is_shared,
                            struct mapped_buffer **out_buffer, struct error *error)
{
	int result = backend_reserve_buffer(backend, attributes, is_shared, out_buffer, error);

	if (result || !(*out_buffer)->is_map_deferred)
		return result;
	result = backend_map_deferred_buffer(backend, *out_buffer, error);
	if (result) {
		buffer_destroy(*out_buffer);
		*out_buffer = NULL;
	}
	return result;
}

int backend_import_buffer(struct backend_output *backend, const struct fpx_dmabuf *dmabuf,
                          bool remove_on_exit, struct mapped_buffer **out_buffer,
                          struct error *error)
{
	int result = buffer_import(dmabuf, remove_on_exit, out_buffer, error);

	if (!result)
		backend_attach_buffer(backend, *out_buffer);
	return result;
}

void backend_destroy_buffer(struct backend_output *backend, struct mapped_buffer *mapped)
{
	if (!mapped)
		return;
	backend->impl->detach(backend, mapped);
	buffer_destroy(mapped);
}

void backend_attach_without_device(struct backend_output *backend, struct mapped_buffer *mapped)
{
	(void)backend;
	mapped->buffer.can_scan_out = true;
}

void backend_detach_without_device(struct backend_output *backend, struct mapped_buffer *mapped)
{
	(void)backend;
	mapped->buffer.can_scan_out = false;
}

static int create_internal_buffer(struct backend_output *backend, uint32_t format,
                                  struct buffer **buffer, struct error *error)
{
	struct buffer_attributes attributes = { backend->info.width, backend->info.height,
		                                .format = format };
	struct mapped_buffer *mapped;
	int result = backend_allocate_buffer(backend, &attributes, false, &mapped, error);

	if (result)
		return result;
	*buffer = &mapped->buffer;
	if (!mapped->buffer.can_scan_out)
		return error_set(error, -ENOMEM,
		                 "cannot create a %ux%u %.4s framebuffer on %s: the size is "
		                 "unsupported or the "
		                 "device is out of memory; choose another mode",
		                 attributes.width, attributes.height, (const char *)&format,
		                 backend->info.name);
	return 0;
}

int backend_create_internal_buffers(struct backend_output *backend, struct error *error)
{
	struct backend_info *info = &backend->info;
	int result = create_internal_buffer(backend, FORMAT_XRGB8888, &info->background, error);

	for (int i = 0; i < COMPOSITION_BUFFER_COUNT && !result; i++)
		result = create_internal_buffer(backend, FORMAT_ARGB8888,
		                                &info->composition_buffers[i], error);
	return result;
}

void backend_finish(struct backend_output *backend)
{
	backend_destroy_buffer(backend, mapped_buffer_from_buffer(backend->info.background));
	for (int i = 0; i < COMPOSITION_BUFFER_COUNT; i++)
		backend_destroy_buffer(
			backend, mapped_buffer_from_buffer(backend->info.composition_buffers[i]));
	free(backend->formats);
}
