/* The state that the files of daemon/bus/ share. */
#pragma once

#include "daemon/bus/public_statistics.h"
#include "daemon/client/registry.h"
#include "protocol/wire/bus.h"

#include <systemd/sd-bus.h>

/* The parameter lists of sd-bus callbacks. */
#define PROPERTY_ARGUMENTS                                                                         \
	UNUSED sd_bus *connection, UNUSED const char *path, UNUSED const char *interface,          \
		UNUSED const char *property, sd_bus_message *reply, UNUSED void *context,          \
		UNUSED sd_bus_error *bus_error
#define FIND_ARGUMENTS                                                                             \
	UNUSED sd_bus *connection, const char *path, UNUSED const char *interface, void *context,  \
		void **found, UNUSED sd_bus_error *bus_error
#define ENUMERATE_ARGUMENTS                                                                        \
	UNUSED sd_bus *connection, UNUSED const char *prefix, void *context, char ***paths,        \
		UNUSED sd_bus_error *bus_error

/* The property values of an object, which its find callback fills for each call. */
struct output_view {
	struct bus *bus;
	struct output *output;
	const char *name, *state, *driver, *clock_source;
	const char *const *uncontrolled;
	uint32_t width, height, rotation_degrees, hardware_planes;
	double measured_hertz;
	int64_t measured_period_ns, latch_margin_us;
	uint64_t refresh;
	const char *epoch_state;
	int64_t epoch_frame, epoch_phase_us, clock_error_us;
	uint64_t slip_count, step_count;
	struct output_statistics statistics;
	int realtime, can_tear, exact, healthy, powered;
};

struct plane_view {
	struct bus *bus;
	struct client_plane *plane;
	struct plane_summary summary;
	const char *name, *output, *phase, *placement, *group, *blocking_plane;
	uint32_t uid, pid, caution, buffers, buffers_needed;
	int clock_only, automatic, uses_fallback_rate, stalled;
	int64_t offset_us;
	uint64_t frames, misses;
};

#define MAX_RATE_LIMITED_USERS 64

/* A leaky bucket. */
struct request_rate {
	uid_t uid;
	int64_t empty_ns; /* when the bucket will be empty */
};

struct bus {
	struct event_base *events;
	struct client_registry *clients;
	struct output_manager *outputs;
	struct listener plane_added_listener, plane_removing_listener;
	struct listener_list reload_requested; /* data: struct reload_request */

	sd_bus *connection; /* NULL while disconnected */
	struct event *io_event, *reconnect_timer;

	char cached_sender[64]; /* the unique name whose credentials are in `caller` */
	struct caller caller;
	struct request_rate rates[MAX_RATE_LIMITED_USERS];

	struct public_statistics *public_statistics;
	struct output_view output_view;
	struct error output_description; /* the text of output_view.state */
	struct plane_view plane_view;
};

static inline int bus_set_error(sd_bus_error *bus_error, int code, const struct error *error)
{
	return sd_bus_error_set_errnof(bus_error, code, "%s", error->message);
}
