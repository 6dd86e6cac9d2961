#include "daemon/output/backend_creation.h"

#include "daemon/backend/headless/headless.h"
#include "daemon/backend/virtual/virtual.h"

#include <errno.h>

#define DEFAULT_WIDTH 1920
#define DEFAULT_HEIGHT 1080
#define DEFAULT_HERTZ 60

/* The configured settings for connector `name`, with the output's run-time state applied. */
static void get_effective_settings(const struct output *output, const char *name,
                                   struct output_settings *settings)
{
	const struct mode_override *override = &output->saved->mode_override;

	config_get_output_settings(output->manager->config, name, settings);
	if (override->is_set &&
	    mode_request_equal(&override->configured_mode, &settings->backend.mode))
		settings->backend.mode = override->mode;
	/* If the gamma key was removed, reset the table. Another program's table is kept. */
	for (int channel = 0; channel < 3 && output->saved->has_set_gamma; channel++)
		if (!(settings->backend.gamma[channel] > 0))
			settings->backend.gamma[channel] = 1;
}

static void get_backend_settings(const void *output, const char *name,
                                 struct backend_settings *backend_settings)
{
	struct output_settings settings;

	get_effective_settings(output, name, &settings);
	*backend_settings = settings.backend;
}

static void apply_mode_defaults(struct mode_request *mode)
{
	if (!mode->width) {
		mode->width = DEFAULT_WIDTH;
		mode->height = DEFAULT_HEIGHT;
	}
	if (!mode->hertz.denominator)
		mode->hertz = (struct ratio){ DEFAULT_HERTZ, 1 };
}

static int create_virtual_backend(struct output *output, struct backend_output **backend,
                                  struct error *error)
{
	struct output_settings settings;
	const char *name = output->saved->connector.name;

	get_effective_settings(output, name, &settings);
	apply_mode_defaults(&settings.backend.mode);

	double hertz = ratio_to_double(settings.backend.mode.hertz);
	if ((double)settings.virtual.crtc.blanking_ns * hertz > SECOND / 2.0)
		return error_set(error, -EINVAL, "blanking-us of %s must be under half a refresh",
		                 name);
	return virtual_backend_create(name, &settings.backend, &settings.virtual,
	                              &output->virtual_commit_count, backend, error);
}

static int create_kms_backend(struct output *output, struct backend_output **backend,
                              struct error *error)
{
	struct output_manager *manager = output->manager;
	const struct connector_spec *spec = &output->saved->connector;
	struct output_settings settings;

	get_effective_settings(output, spec->name, &settings);

	struct kms_output_config kms_config = {
		.device = spec->device,
		.connector = spec->port[0] ? spec->port : spec->name,
		.is_device_local_name = spec->port[0],
		.name = spec->port[0] && spec->name[0] ? spec->name : NULL,
		.forced_on = settings.forced_on && (spec->name[0] || spec->port[0]),
		.inherits_framebuffer = !output->frame_thread.scheduler.counters.last_flip_ns,
		.all_fds = spec->is_one_of_several ? manager->restart_store->devices : NULL,
		.output_count = spec->is_one_of_several ? manager->output_count : 0,
		.get_settings = get_backend_settings,
		.context = output,
	};
	int result = kms_backend_create(&kms_config, output->device, backend, error);

	restart_store_sync_devices(manager->restart_store);
	return result;
}

/* Keeps those of outputs[1..candidate_count) that are on the same device as outputs[0]. */
static void collect_outputs_on_device(struct modeset_group *group, int candidate_count)
{
	int lessor_fd = group->outputs[0]->device->lessor_fd;
	struct error ignored_error;

	for (int i = 1; i < candidate_count; i++) {
		struct output *other = group->outputs[i];
		struct backend_output *backend = NULL;

		if ((other->device->fd >= 0 && !kms_is_same_device(lessor_fd, other->device->fd)) ||
		    create_kms_backend(other, &backend, &ignored_error))
			continue;
		if (kms_is_same_device(lessor_fd, other->device->fd)) {
			group->outputs[group->count] = other;
			group->backends[group->count++] = backend;
		} else {
			backend_destroy(backend);
		}
	}
}

/* Each time that the commit fails, removes the last output, which is retried separately later. */
static int commit_joint_modeset(struct modeset_group *group, struct error *error)
{
	const struct output *first = group->outputs[0];
	const struct output_manager *manager = first->manager;
	int result;

	do {
		result = kms_commit_joint_modeset(
			group->backends, group->count, first->device->lessor_fd,
			manager->restart_store->devices, manager->output_count, error);
		if (result)
			backend_destroy(group->backends[--group->count]);
	} while (result && group->count);
	return result;
}

/*
 * A framebuffer of the previous daemon stays until image_plane_count planes have a frame, or for
 * restart_hold_ms. Any other, such as a boot splash, stays until the first plane has a frame.
 */
static void hold_inherited_framebuffer(struct output *output, struct backend_info *info)
{
	info->inherited_plane_count = max64(output->saved->image_plane_count, 1);
	info->inherited_until_ns = NEVER;
	if (output->saved->has_had_image_planes)
		info->inherited_until_ns =
			get_time_ns() + output->manager->config->restart_hold_ms * MILLISECOND;
}

/*
 * A blocking commit holds modeset locks until the flip, which would delay the other outputs of its
 * device. An output's device can become known later than theirs, so this updates them too.
 */
static void disable_blocking_commits_if_shared(const struct output *output,
                                               struct backend_output *backend)
{
	const struct output_manager *manager = output->manager;

	for (int i = 0; i < manager->output_count; i++) {
		const struct output *other = manager->outputs[i];

		if (other == output || !kms_is_same_device(output->device->fd, other->device->fd))
			continue;
		backend->uses_blocking_commit = false;
		if (other->backend)
			other->backend->uses_blocking_commit = false;
	}
}

void output_configure_commit_timing(struct output *output, struct backend_output *backend)
{
	struct deadline_calibration *calibration = &output->saved->deadline_calibration;
	int64_t refresh_ns = round64(get_nominal_period_ns(&backend->info));
	struct output_settings settings;

	get_effective_settings(output, backend->info.name, &settings);
	backend->uses_blocking_commit = settings.allows_blocking_commits;
	disable_blocking_commits_if_shared(output, backend);

	if (!settings.calibrates_deadline || !backend->has_inherited_framebuffer ||
	    !calibration->has_measurement)
		deadline_calibration_init(calibration, backend->info.blanking_ns, refresh_ns);
	backend->costs = calibration->costs;
	backend->info.deadline_calibration = settings.calibrates_deadline ? calibration : NULL;
	/* Without calibration the initial estimate is never corrected, so it must be pessimistic.
	 */
	if (!settings.calibrates_deadline)
		backend->costs.hardware_latch_lead_ns =
			max64(backend->costs.hardware_latch_lead_ns, refresh_ns / 2);
}

static void configure_kms_backend(struct output *output, struct backend_output *backend)
{
	struct output_settings settings;

	get_effective_settings(output, backend->info.name, &settings);
	output->saved->has_set_gamma = settings.backend.gamma[0] > 0;
	if (backend->has_inherited_framebuffer)
		hold_inherited_framebuffer(output, &backend->info);
	output_configure_commit_timing(output, backend);
}

int modeset_group_create_backends(struct modeset_group *group, struct error *error)
{
	struct output *first = group->outputs[0];
	int candidate_count = group->count;

	group->count = 1;
	if (first->manager->config->virtual_count)
		return create_virtual_backend(first, group->backends, error);

	int result = create_kms_backend(first, group->backends, error);
	if (!result && first->saved->connector.is_one_of_several) {
		collect_outputs_on_device(group, candidate_count);
		result = commit_joint_modeset(group, error);
	}
	if (result)
		return result;
	for (int i = 0; i < group->count; i++)
		configure_kms_backend(group->outputs[i], group->backends[i]);
	vt_acquire(first->manager->vt);
	return 0;
}

int output_create_headless_backend(struct output *output, struct backend_output **backend,
                                   struct error *error)
{
	const struct output_restart_state *saved = output->saved;
	const char *name = saved->connector.name[0] ? saved->connector.name : "none";
	struct backend_settings settings;

	get_backend_settings(output, name, &settings);
	apply_mode_defaults(&settings.mode);
	if (saved->width) {
		name = saved->name;
		settings.mode = (struct mode_request){ saved->width, saved->height,
			                               .hertz = { saved->hertz_numerator,
			                                          saved->hertz_denominator } };
		settings.rotation = saved->rotation;
	}
	return headless_backend_create(name, &settings, &output->device->fd,
	                               kms_allocate_dumb_buffer, backend, error);
}
