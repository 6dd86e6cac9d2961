#include "daemon/backend/headless/headless.h"

#include "daemon/util/shared_memory.h"
#include "protocol/util/timerfd.h"
#include "protocol/wire/formats.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

struct headless_output {
	struct backend_output base;
	struct refresh_clock clock;
	struct vblank_timestamp pending_flip; /* time_ns is NEVER if no commit is pending */
	const int *device_fd;
	device_allocator *allocate;
};

static struct headless_output *headless_output_from_backend(struct backend_output *backend)
{
	return container_of(backend, struct headless_output, base);
}

static int headless_commit(struct backend_output *backend, const struct scanout *scanout,
                           enum commit_kind kind)
{
	struct headless_output *output = headless_output_from_backend(backend);

	(void)scanout;
	if (kind == COMMIT_TEST)
		return 0;
	if (output->pending_flip.time_ns != NEVER)
		return -EBUSY;
	output->pending_flip = make_vblank_timestamp(
		&output->clock, get_refresh_after(&output->clock, get_time_ns()));
	timer_fd_set(backend->event_fd, output->pending_flip.time_ns);
	return 0;
}

static bool headless_read_flip(struct backend_output *backend, struct vblank_timestamp *timestamp)
{
	struct headless_output *output = headless_output_from_backend(backend);

	if (get_time_ns() < output->pending_flip.time_ns)
		return false;
	*timestamp = output->pending_flip;
	output->pending_flip.time_ns = NEVER;
	return true;
}

static int headless_sample_vblank(struct backend_output *backend,
                                  struct vblank_timestamp *timestamp)
{
	*timestamp = get_last_vblank_timestamp(&headless_output_from_backend(backend)->clock,
	                                       get_time_ns());
	return 0;
}

static int headless_allocate(struct backend_output *backend, struct mapped_buffer *mapped,
                             bool is_shared)
{
	const struct headless_output *output = headless_output_from_backend(backend);

	if (!is_shared || *output->device_fd < 0)
		return -ENODEV;
	return output->allocate(*output->device_fd, mapped);
}

static void headless_destroy(struct backend_output *backend)
{
	backend_finish(backend);
	close_fd(&backend->event_fd);
	free(headless_output_from_backend(backend));
}

static const struct backend_output_impl headless_impl = {
	.commit = headless_commit,
	.read_flip = headless_read_flip,
	.sample_vblank = headless_sample_vblank,
	.allocate = headless_allocate,
	.attach = backend_attach_without_device,
	.detach = backend_detach_without_device,
	.destroy = headless_destroy,
};

/* Describes one primary plane that supports the RGB formats, and rotation by 0 and 180 degrees. */
static int add_primary_plane(struct backend_output *backend)
{
	const kms_plane_mask primary = 1u << PRIMARY_PLANE;
	int result = 0;

	backend->info.plane_count = 1;
	backend->info.rotation_plane_masks[FPX_ROTATE_0] = primary;
	backend->info.rotation_plane_masks[FPX_ROTATE_180] = primary;
	for (size_t i = 0; i < known_format_count && !result; i++)
		result = backend_add_format(backend, known_formats[i].fourcc, MODIFIER_LINEAR,
		                            format_is_yuv(&known_formats[i]) ? 0 : primary);
	return result;
}

int headless_backend_create(const char *name, const struct backend_settings *settings,
                            const int *device_fd, device_allocator *allocate,
                            struct backend_output **backend, struct error *error)
{
	struct headless_output *output = malloc(sizeof(*output));

	if (!output)
		return error_set_errno(error, "create a headless output");
	*output = (struct headless_output){
		.base = { .impl = &headless_impl,
		          .info.time_source = FPX_TIME_STAND_IN,
		          .event_fd = timer_fd_create(),
		          .driver = "none",
		          .clock_source = "stand-in",
		          .costs.lateness_ns = INITIAL_TIMER_LATENESS_NS },
		.pending_flip.time_ns = NEVER,
		.device_fd = device_fd,
		.allocate = allocate,
	};

	struct backend_info *info = &output->base.info;
	snprintf(info->name, sizeof(info->name), "%s", name);
	backend_info_apply_settings(info, settings);
	output->clock = (struct refresh_clock){ .vblank_ns = get_time_ns(),
		                                .period_ns = get_nominal_period_ns(info) };
	if (output->base.event_fd < 0 || add_primary_plane(&output->base)) {
		int result = error_set_errno(error, "create a headless output");

		headless_destroy(&output->base);
		return result;
	}
	*backend = &output->base;
	return 0;
}
