#include "daemon/output/state_machine.h"

#include "daemon/output/backend_creation.h"
#include "daemon/output/backend_switch.h"
#include "daemon/session/fd_store.h"
#include "daemon/util/log.h"

#include <errno.h>
#include <string.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define HOTPLUG_DEBOUNCE_NS (100 * MILLISECOND)
#define MIN_RETRY_DELAY_NS (100 * MILLISECOND)
#define MAX_RETRY_DELAY_NS (4 * SECOND)
#define MASTER_RELEASE_TIMEOUT_NS (3 * SECOND) /* for a desktop, after a VT switch */
#define FRAMEBUFFER_RELEASE_INTERVAL_NS (5 * SECOND)
#define WARM_UP_NS SECOND
#define WARM_UP_PRIORITY 1

enum disable_flag {
	DISABLE_CRTC = 1 << 0,             /* so that the next enable is a full modeset */
	DISABLE_REPLACE_HEADLESS = 1 << 1, /* its name or mode may be outdated */
};

static bool has_flipped_since_error(const struct output *output)
{
	return output->frame_thread.scheduler.counters.last_flip_ns >=
	       output->state_machine.commit_error_ns;
}

bool output_has_failed(const struct output *output)
{
	return output->state_machine.recovery_count >= MAX_RECOVERY_COUNT &&
	       !has_flipped_since_error(output);
}

static bool is_suspended(enum output_status status)
{
	return status == OUTPUT_POWERED_OFF || status == OUTPUT_VT_INACTIVE;
}

/* The frame thread sends no message for a flip, so the end of a recovery is detected here. */
enum output_status output_get_status(const struct output *output)
{
	enum output_status status = output->state_machine.status;

	if ((status == OUTPUT_RECOVERING || status == OUTPUT_FAILED) &&
	    has_flipped_since_error(output))
		return output_has_enabled_backend(output) ? OUTPUT_ENABLED : OUTPUT_WAITING;
	return status;
}

static void set_status(struct output *output, enum output_status status)
{
	if (!is_suspended(status) && !has_flipped_since_error(output))
		status = output_has_failed(output) ? OUTPUT_FAILED : OUTPUT_RECOVERING;
	output->state_machine.status = status;
}

/* Writes the status to the log and to systemd, unless it repeats for the same backend. */
static void report_status(struct output *output, bool is_new_backend)
{
	const struct output_state_machine *machine = &output->state_machine;
	const struct backend_info *info = &output->backend->info;
	struct error line;

	if (info->is_enabled)
		error_format(&line, "%s is on at %ux%u@%.5g, with a %s clock and %d planes",
		             info->name, info->width, info->height,
		             SECOND / get_nominal_period_ns(info), output->backend->clock_source,
		             info->plane_count);
	else
		error_format(&line, "waiting on a headless clock: %s",
		             machine->disabled_reason.message);
	if (!is_new_backend && !strcmp(line.message, output->logged_status.message))
		return;
	output->logged_status = line;
	log_line(info->is_enabled || machine->status == OUTPUT_POWERED_OFF ? LOG_INFO : LOG_WARNING,
	         FAULT_SOURCE_NONE, "%s", line.message);
	sd_notifyf(0, "STATUS=%s", line.message);
}

static void schedule_reprobe(struct output *output, int64_t delay_ns)
{
	struct output_state_machine *machine = &output->state_machine;

	schedule_event(machine->reprobe_timer,
	               machine->has_pending_hotplug ? HOTPLUG_DEBOUNCE_NS : delay_ns);
}

static void schedule_retry(struct output *output)
{
	struct output_state_machine *machine = &output->state_machine;

	machine->retry_delay_ns =
		clamp64(2 * machine->retry_delay_ns, MIN_RETRY_DELAY_NS, MAX_RETRY_DELAY_NS);
	schedule_reprobe(output, machine->retry_delay_ns);
}

static void switch_backend(struct output *output, struct backend_output *backend,
                           bool should_disable_crtc)
{
	struct error error;

	if (output_switch_backend(output, backend, should_disable_crtc, &error))
		listener_list_emit(&output->manager->fatal_error, &error);
	else
		report_status(output, true);
}

/* Enters `status` on the headless backend. `flags` is a mask of enum disable_flag. */
static void disable_output(struct output *output, enum output_status status, unsigned flags,
                           const char *reason)
{
	struct backend_output *headless = NULL;
	struct error error;

	set_status(output, status);
	error_format(&output->state_machine.disabled_reason, "%s", reason);
	if (output->backend && !output_has_enabled_backend(output) &&
	    !(flags & DISABLE_REPLACE_HEADLESS))
		report_status(output, false);
	else if (output_create_headless_backend(output, &headless, &error))
		listener_list_emit(&output->manager->fatal_error, &error);
	else
		switch_backend(output, headless, flags & DISABLE_CRTC);
}

/* `status` is OUTPUT_POWERED_OFF or OUTPUT_VT_INACTIVE. */
static void suspend_output(struct output *output, enum output_status status, unsigned flags)
{
	disable_output(output, status, flags,
	               status == OUTPUT_POWERED_OFF ? "powered off"
	                                            : "another virtual terminal is active");
}

static void set_frame_thread_priority(const struct output *output, int priority)
{
	if (output->frame_thread.backend && output->frame_thread.realtime)
		pthread_setschedprio(output->frame_thread.thread, priority);
}

static void handle_warm_up_timer(EVENT_ARGUMENTS)
{
	const struct output *output = context;

	set_frame_thread_priority(output, output->manager->config->priority);
}

/*
 * The first commit of a buffer makes the driver pin it, which can copy it to VRAM for milliseconds
 * on the frame thread. After a modeset that happens to every buffer, so for WARM_UP_NS the thread
 * has the lowest realtime priority, and does not preempt outputs that are already showing frames.
 */
static void begin_warm_up(struct output *output)
{
	const struct output_manager *manager = output->manager;

	for (int i = 0; i < manager->output_count && !manager->config->virtual_count; i++) {
		const struct output *other = manager->outputs[i];

		if (other != output && output_has_enabled_backend(other) &&
		    other->frame_thread.scheduler.counters.last_flip_ns) {
			set_frame_thread_priority(output, WARM_UP_PRIORITY);
			schedule_event(output->state_machine.warm_up_timer, WARM_UP_NS);
			return;
		}
	}
}

/* Includes in the modeset every other output that is due to be enabled and is not in backoff. */
static int enable_output(struct output *output, struct error *error)
{
	const struct output_manager *manager = output->manager;
	struct modeset_group group = { 1, .outputs = { output } };

	for (int i = 0; i < manager->output_count; i++) {
		struct output *other = manager->outputs[i];

		if (other != output && !output_has_enabled_backend(other) &&
		    !is_suspended(other->state_machine.status) &&
		    !other->state_machine.retry_delay_ns)
			group.outputs[group.count++] = other;
	}

	int result = modeset_group_create_backends(&group, error);
	for (int i = 0; i < group.count && !result; i++) {
		set_status(group.outputs[i], OUTPUT_ENABLED);
		switch_backend(group.outputs[i], group.backends[i], false);
		begin_warm_up(group.outputs[i]);
		schedule_reprobe(group.outputs[i], FRAMEBUFFER_RELEASE_INTERVAL_NS);
	}
	return result;
}

int output_try_enable(struct output *output, bool have_settings_changed, struct error *error)
{
	enum output_status status = output->state_machine.status;
	unsigned flags = have_settings_changed ? DISABLE_REPLACE_HEADLESS : 0;

	if (is_suspended(status)) {
		suspend_output(output, status, flags);
		return 0;
	}

	int result = output_has_enabled_backend(output) ? 0 : enable_output(output, error);
	if (result) {
		disable_output(output, OUTPUT_WAITING, flags, error->message);
		/* Some connectors send no hotplug event, and none is sent when a master exits. */
		schedule_retry(output);
	}
	return result;
}

static void retry_enable(struct output *output)
{
	struct error ignored_error;

	output_try_enable(output, false, &ignored_error);
}

static void handle_reprobe_timer(EVENT_ARGUMENTS)
{
	struct output *output = context;
	const struct backend_output_impl *impl = output->backend->impl;
	bool had_hotplug = output->state_machine.has_pending_hotplug;

	output->state_machine.has_pending_hotplug = false;
	if (had_hotplug && impl->is_usable && !impl->is_usable(output->backend))
		disable_output(output, OUTPUT_WAITING, DISABLE_CRTC,
		               "the monitor was unplugged or changed, or its link failed");
	else if (impl->release_inherited_framebuffers &&
	         impl->release_inherited_framebuffers(output->backend))
		schedule_reprobe(output, FRAMEBUFFER_RELEASE_INTERVAL_NS);
	retry_enable(output);
}

void output_handle_hotplug(struct output *output)
{
	struct output_state_machine *machine = &output->state_machine;

	machine->retry_delay_ns = 0;
	/* A pending timer is not restarted, because continuous events would then starve it. */
	if (!machine->has_pending_hotplug)
		schedule_reprobe(output, HOTPLUG_DEBOUNCE_NS);
	machine->has_pending_hotplug = true;
}

void output_handle_vt_change(struct output *output)
{
	enum output_status status = output->state_machine.status;

	if (output->manager->vt->is_inactive) {
		suspend_output(output, status == OUTPUT_POWERED_OFF ? status : OUTPUT_VT_INACTIVE,
		               0);
		restart_store_close_device(output->manager->restart_store, output->index);
		return;
	}
	if (status == OUTPUT_VT_INACTIVE)
		set_status(output, OUTPUT_WAITING);
	output_handle_hotplug(output);
}

static void describe_commit_error(const struct output *output, int commit_error,
                                  struct error *description)
{
	if (commit_error == -EACCES)
		error_format(description, "another program has become the DRM master");
	else if (commit_error == -ETIMEDOUT)
		error_format(description, "the %s driver stopped flipping",
		             output->backend->driver);
	else
		error_format(description, "the %s driver keeps refusing commits (%s)",
		             output->backend->driver, strerror(-commit_error));
}

void output_handle_commit_error(struct output *output, int commit_error)
{
	struct output_state_machine *machine = &output->state_machine;
	struct error reason;

	describe_commit_error(output, commit_error, &reason);
	log_line(LOG_ERR, commit_error == -EACCES ? FAULT_SOURCE_SETUP : FAULT_SOURCE_DRIVER,
	         "%s: %s; setting the mode again", output_get_name(output), reason.message);
	if (has_flipped_since_error(output))
		machine->recovery_count = machine->retry_delay_ns = 0;
	/* -EACCES does not count, because restarting the daemon cannot remove another master. */
	machine->recovery_count += commit_error != -EACCES;
	machine->commit_error_ns = get_time_ns();
	disable_output(output, OUTPUT_RECOVERING, DISABLE_CRTC, reason.message);
	schedule_retry(output);
}

static void handle_frame_thread_messages(EVENT_ARGUMENTS)
{
	int commit_error = output_dispatch_messages(context);

	if (commit_error)
		output_handle_commit_error(context, commit_error);
}

bool output_get_health(const struct output *output, struct error *description)
{
	enum output_status status = output_get_status(output);
	int stall_error = output->frame_thread.stall_error;

	if (!output_is_responsive(output)) {
		error_format(description, "the frame thread is stuck, probably in the driver");
		return false;
	}
	if (stall_error) {
		describe_commit_error(output, stall_error, description);
		return false;
	}
	if (status == OUTPUT_ENABLED) {
		error_format(description, "on");
		return true;
	}
	*description = output->state_machine.disabled_reason;
	return status == OUTPUT_POWERED_OFF;
}

/* The status of a powered output that has no enabled backend yet. */
static enum output_status get_power_on_status(const struct output *output)
{
	return output->manager->vt->is_inactive ? OUTPUT_VT_INACTIVE : OUTPUT_WAITING;
}

void output_set_power(struct output *output, bool is_powered)
{
	output->saved->is_powered_off = !is_powered;
	if (!is_powered) {
		suspend_output(output, OUTPUT_POWERED_OFF, DISABLE_CRTC);
		return;
	}
	if (output->state_machine.status == OUTPUT_POWERED_OFF)
		set_status(output, get_power_on_status(output));
	retry_enable(output);
}

int output_check_mode(const struct output *output, const struct mode_request *mode,
                      struct error *error)
{
	const struct backend_output_impl *impl = output->backend->impl;

	return impl->check_mode ? impl->check_mode(output->backend, mode, error) : 0;
}

int output_set_mode(struct output *output, const struct mode_request *mode, struct error *error)
{
	struct mode_override previous_override = output->saved->mode_override;
	struct output_settings configured;
	int result = output_check_mode(output, mode, error);

	if (result)
		return result;
	config_get_output_settings(output->manager->config, output_get_name(output), &configured);
	output->saved->mode_override =
		(struct mode_override){ true, *mode, configured.backend.mode };
	if (!output_has_enabled_backend(output))
		return 0;
	disable_output(output, OUTPUT_WAITING, 0, "changing the mode");
	result = enable_output(output, error);
	if (result) {
		output->saved->mode_override = previous_override;
		retry_enable(output);
	}
	return result;
}

void output_begin_reconfiguration(struct output *output, bool should_disable_crtc)
{
	output->saved->mode_override.is_set = false;
	output->state_machine.retry_delay_ns = 0;
	if (!is_suspended(output->state_machine.status))
		disable_output(output, OUTPUT_WAITING, should_disable_crtc ? DISABLE_CRTC : 0,
		               "applying a new configuration");
}

/* If a desktop is DRM master, activates the daemon's VT and waits for it to drop the device. */
static int enable_output_at_start(struct output *output, struct error *error)
{
	int64_t deadline_ns = get_time_ns() + MASTER_RELEASE_TIMEOUT_NS;
	int result = enable_output(output, error);

	if (result != -EBUSY || !vt_acquire(output->manager->vt))
		return result;
	while (result == -EBUSY && get_time_ns() < deadline_ns) {
		sleep_until(get_time_ns() + MIN_RETRY_DELAY_NS);
		result = enable_output(output, error);
	}
	return result;
}

static bool should_wait_at_start(const struct output_manager *manager, int enable_result)
{
	if (manager->config->is_device_from_option && access(manager->config->device, F_OK))
		return false;
	/* After a restart there are clients to serve, whatever the display's error is. */
	if (enable_result == -ENODEV || manager->restart_store->origin != RESTART_NONE)
		return true;
	/* The service waits for a boot splash to exit. An interactive start reports -EBUSY. */
	return enable_result == -EBUSY && fd_store_is_available();
}

int output_start(struct output *output, struct error *error)
{
	struct output_manager *manager = output->manager;

	if (manager->vt->is_inactive)
		output_handle_vt_change(output);
	/* The joint modeset of an earlier output may have enabled this one. */
	if (output_has_enabled_backend(output) || is_suspended(output->state_machine.status))
		return output_try_enable(output, false, error);

	int result = enable_output_at_start(output, error);
	if (!result || !should_wait_at_start(manager, result))
		return result;
	disable_output(output, OUTPUT_WAITING, 0, error->message);
	schedule_retry(output);
	if (!manager->config->virtual_count)
		vt_acquire(manager->vt);
	return 0;
}

int output_state_machine_init(struct output *output, struct error *error)
{
	struct output_state_machine *machine = &output->state_machine;
	struct event_base *events = output->manager->events;

	set_status(output, output->saved->is_powered_off ? OUTPUT_POWERED_OFF
	                                                 : get_power_on_status(output));
	machine->reprobe_timer = evtimer_new(events, handle_reprobe_timer, output);
	machine->warm_up_timer = evtimer_new(events, handle_warm_up_timer, output);
	machine->frame_thread_event = watch_fd(events, output->frame_thread.event_queue.fd,
	                                       handle_frame_thread_messages, output);
	if (!machine->reprobe_timer || !machine->warm_up_timer || !machine->frame_thread_event)
		return error_set(error, -ENOMEM, "cannot allocate the events of an output");
	return 0;
}

void output_state_machine_finish(struct output *output)
{
	destroy_event(&output->state_machine.reprobe_timer);
	destroy_event(&output->state_machine.warm_up_timer);
	destroy_event(&output->state_machine.frame_thread_event);
}
