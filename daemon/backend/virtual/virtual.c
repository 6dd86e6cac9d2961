#include "daemon/backend/virtual/virtual.h"

#include "daemon/util/shared_memory.h"
#include "protocol/timing/epoch.h"
#include "protocol/util/tai_clock.h"
#include "protocol/util/timerfd.h"
#include "protocol/wire/formats.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HANG_DURATION_NS (10 * SECOND) /* the kernel's timeout for a lost flip */

struct virtual_output {
	struct backend_output base;
	struct simulated_crtc crtc;
	uint64_t *saved_commit_count;
	int log_fd;
};

static struct virtual_output *virtual_output_from_backend(struct backend_output *backend)
{
	return container_of(backend, struct virtual_output, base);
}

static int virtual_commit(struct backend_output *backend, const struct scanout *scanout,
                          enum commit_kind kind)
{
	struct simulated_crtc *crtc = &virtual_output_from_backend(backend)->crtc;
	int result = simulated_crtc_commit(crtc, scanout, kind, get_time_ns());

	if (result || kind == COMMIT_TEST)
		return result;
	if (crtc->fault == FAULT_HANG)
		sleep_until(get_time_ns() + HANG_DURATION_NS);
	timer_fd_set(backend->event_fd, simulated_crtc_get_event_time(crtc));
	return 0;
}

static uint32_t read_first_pixel(const struct layer_state *layer)
{
	const struct buffer *buffer = layer->buffer;
	const struct format *format = format_find(buffer->format);
	uint32_t pixel = 0;

	if (buffer->pixels[0])
		memcpy(&pixel,
		       buffer->pixels[0] + (size_t)layer->source.y * buffer->views[0].stride +
		               (size_t)layer->source.x * format->bytes_per_pixel,
		       format->bytes_per_pixel);
	return pixel;
}

/* Appends one CSV row per enabled plane. The log is independent of the scheduler's records. */
static void log_scanout(const struct virtual_output *output)
{
	const struct simulated_crtc *crtc = &output->crtc;
	char text[MAX_KMS_PLANES * 128];
	int length = 0;

	for (int i = 0; i < crtc->settings.plane_count; i++) {
		const struct layer_state *layer = &crtc->scanout.planes[i];
		struct fpx_rect rect = layer->destination;

		if (layer->buffer)
			length += sprintf(
				text + length, "%" PRIu32 ",%" PRId64 ",%d,%d,%d,%d,%u,%u,%08x\n",
				(uint32_t)crtc->flip_refresh, crtc->flip_ns, crtc->tearing, i,
				rect.x, rect.y, rect.width, rect.height, read_first_pixel(layer));
	}
	if (write(output->log_fd, text, length) < 0)
		return;
}

static bool virtual_read_flip(struct backend_output *backend, struct vblank_timestamp *timestamp)
{
	struct virtual_output *output = virtual_output_from_backend(backend);

	if (!simulated_crtc_read_flip(&output->crtc, timestamp, get_time_ns()))
		return false;
	if (output->log_fd >= 0)
		log_scanout(output);
	return true;
}

static int virtual_sample_vblank(struct backend_output *backend, struct vblank_timestamp *timestamp)
{
	*timestamp = simulated_crtc_get_last_vblank(&virtual_output_from_backend(backend)->crtc,
	                                            get_time_ns());
	return 0;
}

static void virtual_destroy(struct backend_output *backend)
{
	struct virtual_output *output = virtual_output_from_backend(backend);

	*output->saved_commit_count = output->crtc.commits;
	backend_finish(backend);
	close_fd(&backend->event_fd);
	close_fd(&output->log_fd);
	free(output);
}

static const struct backend_output_impl virtual_impl = {
	.commit = virtual_commit,
	.read_flip = virtual_read_flip,
	.sample_vblank = virtual_sample_vblank,
	.attach = backend_attach_without_device,
	.detach = backend_detach_without_device,
	.destroy = virtual_destroy,
};

static void set_phase(struct virtual_output *output, int64_t phase_ns)
{
	struct refresh_clock *clock = &output->crtc.clock;
	struct epoch epoch = { 0 };

	epoch_start(&epoch, SECOND / get_nominal_period_ns(&output->base.info));
	epoch_update(&epoch, clock, get_tai_offset_ns());
	clock->vblank_ns += phase_ns - epoch.state.phase_ns;
}

static int open_log(struct virtual_output *output, const char *path, struct error *error)
{
	static const char header[] = "sequence,time_ns,torn,plane,x,y,width,height,first_pixel\n";
	bool is_reopened = output->crtc.commits > 0;

	output->log_fd = open(
		path, O_WRONLY | O_CREAT | O_CLOEXEC | (is_reopened ? O_APPEND : O_TRUNC), 0600);
	if (output->log_fd < 0 ||
	    (!is_reopened && write(output->log_fd, header, sizeof(header) - 1) < 0))
		return error_set(error, -EIO, "cannot write the scanout log %s: %s", path,
		                 strerror(errno));
	return 0;
}

static int add_formats(struct virtual_output *output)
{
	int result = 0;

	for (size_t i = 0; i < known_format_count && !result; i++) {
		uint32_t format = known_formats[i].fourcc;

		result = backend_add_format(
			&output->base, format, MODIFIER_LINEAR,
			simulated_crtc_get_format_plane_mask(&output->crtc, format));
	}
	return result;
}

static int init_output(struct virtual_output *output, const char *name,
                       const struct backend_settings *settings,
                       const struct virtual_settings *virtual_settings, struct error *error)
{
	static _Atomic int64_t device_busy_until_ns;
	const struct simulated_crtc_settings *crtc_settings = &virtual_settings->crtc;
	struct backend_output *backend = &output->base;

	output->log_fd = -1;
	*backend = (struct backend_output){
		.impl = &virtual_impl,
		.event_fd = timer_fd_create(),
		.driver = "virtual",
		.clock_source = "virtual",
		.costs = { .hardware_latch_lead_ns =
		                   crtc_settings->blanking_ns + crtc_settings->commit_ns,
		           .lateness_ns = INITIAL_TIMER_LATENESS_NS },
	};
	simulated_crtc_init(&output->crtc, crtc_settings, settings, &backend->info, get_time_ns());
	snprintf(backend->info.name, sizeof(backend->info.name), "%s", name);
	if (backend->event_fd < 0 || add_formats(output))
		return error_set_errno(error, "create a virtual output");
	if (virtual_settings->has_phase)
		set_phase(output, virtual_settings->phase_ns);
	if (virtual_settings->is_coupled)
		output->crtc.settings.device_busy_until_ns = &device_busy_until_ns;
	return backend_create_internal_buffers(backend, error);
}

int virtual_backend_create(const char *name, const struct backend_settings *settings,
                           const struct virtual_settings *virtual_settings, uint64_t *commit_count,
                           struct backend_output **backend, struct error *error)
{
	struct virtual_output *output = calloc(1, sizeof(*output));

	if (!output)
		return error_set_errno(error, "create a virtual output");

	int result = init_output(output, name, settings, virtual_settings, error);

	output->saved_commit_count = commit_count;
	output->crtc.commits = *commit_count;
	if (!result && virtual_settings->log_path[0])
		result = open_log(output, virtual_settings->log_path, error);
	if (result)
		virtual_destroy(&output->base);
	else
		*backend = &output->base;
	return result;
}
