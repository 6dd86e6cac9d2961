/*
 * An output is a frame thread with its shared pages. It lasts as long as the daemon, while its
 * backend is replaced at each modeset: by a KMS or virtual one, or by the headless one when no
 * display is available. state_machine.h decides when, and manager.h owns all outputs.
 */
#pragma once

#include "daemon/core/coupling.h"
#include "daemon/frame/frame_thread.h"
#include "daemon/output/restart_state.h"
#include "daemon/util/event_loop.h"
#include "daemon/util/listener.h"

/* See state_machine.h for the transitions. */
enum output_status {
	OUTPUT_WAITING,     /* headless; retries at each hotplug event and with a backoff */
	OUTPUT_ENABLED,     /* on a KMS or virtual backend */
	OUTPUT_POWERED_OFF, /* headless until Powered is set */
	OUTPUT_VT_INACTIVE, /* headless, with its device closed, until the VT is active */
	OUTPUT_RECOVERING,  /* commits failed, and there has been no flip since */
	OUTPUT_FAILED,      /* as OUTPUT_RECOVERING, after MAX_RECOVERY_COUNT attempts */
};

/* Written only by state_machine.c. */
struct output_state_machine {
	enum output_status status; /* read it with output_get_status() */
	struct error disabled_reason;
	struct event *frame_thread_event, *reprobe_timer, *warm_up_timer;
	bool has_pending_hotplug; /* reprobe_timer is debouncing a hotplug event */
	int64_t retry_delay_ns;   /* 0 before the first retry */
	int64_t commit_error_ns;  /* the time of the last commit error, or 0 */
	int recovery_count;       /* since the last flip */
};

struct output {
	struct output_manager *manager;
	int index; /* in manager->outputs */
	struct backend_output *backend;
	struct shared_memory page, trace_page;
	struct output_restart_state *saved;
	struct kms_fds *device;
	uint64_t virtual_commit_count;
	struct error logged_status; /* to suppress repeated log lines */
	LIST_HEAD(, screenshot) screenshots;
	struct output_state_machine state_machine;
	struct frame_thread frame_thread;
};

struct backend_change {
	struct output *output;
	struct backend_output *previous_backend; /* NULL the first time */
};

struct output_manager {
	struct event_base *events;
	const struct config *config;
	struct restart_store *restart_store;
	struct vt *vt;

	struct output *outputs[MAX_OUTPUTS];
	int output_count;
	struct shared_commit_state shared_commit_state;
	struct listener vt_listener, hotplug_listener, start_listener;
	bool has_checked_sections; /* of the current configuration, against the outputs' names */

	/* Emitted while the frame thread is stopped. data: struct backend_change */
	struct listener_list backend_changed;
	struct listener_list frame_thread_started; /* data: struct output */
	/* The frame thread no longer uses the object. data: the struct message that it returned */
	struct listener_list plane_released, buffer_released;
	/* An output has no running frame thread, so the daemon must exit. data: struct error */
	struct listener_list fatal_error;
};

/* Appends an output with no backend to manager->outputs. It stays there even on failure. */
int output_create(struct output_manager *manager, struct error *error);
void output_destroy(struct output *output);

/* An empty `name` finds the first output. Returns NULL if there is no match. */
struct output *output_find(const struct output_manager *manager, const char *name);

/* Appends " NAME, NAME..." to the message of `error`. */
void output_manager_append_names(const struct output_manager *manager, struct error *error);

/* The clock and mode that the frame thread last published. */
struct output_state output_read_state(const struct output *output);

/* False if the frame thread has overrun the wake-up time that it published. */
bool output_is_responsive(const struct output *output);

static inline const char *output_get_name(const struct output *output)
{
	return output->backend->info.name;
}

static inline bool output_has_enabled_backend(const struct output *output)
{
	return output->backend && output->backend->info.is_enabled;
}
