/* /org/framepace/Scheduler1/output/NAME */
#include "daemon/bus/caller.h"
#include "daemon/bus/connection.h"
#include "daemon/bus/objects.h"
#include "daemon/bus/subtree.h"
#include "daemon/output/screenshot.h"
#include "daemon/output/state_machine.h"
#include "protocol/util/system_clock.h"

#include <math.h>
#include <stdlib.h>
#include <sys/timex.h>

static int get_nominal_hertz(PROPERTY_ARGUMENTS)
{
	const struct backend_info *info = &((struct output_view *)context)->output->backend->info;

	return sd_bus_message_append(reply, "(tt)", info->hertz_numerator, info->hertz_denominator);
}

static int get_touch_matrix(PROPERTY_ARGUMENTS)
{
	static const double inverse_rotations[][6] = {
		{ 1, 0, 0, 0, 1, 0 },
		{ 0, -1, 1, 1, 0, 0 },
		{ -1, 0, 1, 0, -1, 1 },
		{ 0, 1, 0, -1, 0, 1 },
	};
	const struct backend_info *info = &((struct output_view *)context)->output->backend->info;

	return sd_bus_message_append_array(reply, 'd', inverse_rotations[info->rotation],
	                                   sizeof(inverse_rotations[0]));
}

static int get_position(PROPERTY_ARGUMENTS)
{
	const struct output *output = ((struct output_view *)context)->output;
	struct output_settings settings;

	config_get_output_settings(output->manager->config, output_get_name(output), &settings);
	return sd_bus_message_append(reply, "(ii)", settings.x, settings.y);
}

static int get_phase(PROPERTY_ARGUMENTS)
{
	const struct output_view *view = context;
	struct refresh_clock first =
		public_statistics_read_output(view->bus->public_statistics,
	                                      bus_get_current_caller(view->bus),
	                                      view->output->manager->outputs[0])
			.state.clock;
	struct refresh_clock clock = view->statistics.state.clock;
	int64_t now_ns = get_time_ns();
	int64_t difference_ns = get_vblank_time(&clock, get_refresh_after(&clock, now_ns)) -
	                        get_vblank_time(&first, get_refresh_after(&first, now_ns));

	return sd_bus_message_append(
		reply, "x",
		round64(remainder((double)difference_ns, first.period_ns) / MICROSECOND));
}

static int get_coupled_outputs(PROPERTY_ARGUMENTS)
{
	const struct output_view *view = context;
	const struct output_manager *manager = view->output->manager;
	const char *names[MAX_OUTPUTS + 1] = { 0 };
	int count = 0;

	for (int i = 0; i < manager->output_count; i++)
		if (view->statistics.is_coupled[i])
			names[count++] = output_get_name(manager->outputs[i]);
	return sd_bus_message_append_strv(reply, (char **)names);
}

struct pending_call {
	struct bus *bus;
	sd_bus_message *call;
};

static void send_screenshot(const struct screenshot_image *image, void *context)
{
	struct pending_call *pending = context;

	if (image->fd < 0)
		sd_bus_reply_method_errno(pending->call, image->fd, NULL);
	else
		sd_bus_reply_method_return(pending->call, "huuut", image->fd, image->width,
		                           image->height, image->stride, image->refresh);
	sd_bus_message_unref(pending->call);
	bus_update_watch(pending->bus);
	free(pending);
}

static int take_screenshot(sd_bus_message *call, void *context, sd_bus_error *bus_error)
{
	struct output_view *view = context;
	int result = bus_require_administrator(view->bus, call, "take a screenshot", bus_error);

	if (result)
		return result;

	struct pending_call *pending = malloc(sizeof(*pending));
	if (!pending || screenshot_request(view->output, send_screenshot, pending)) {
		free(pending);
		return -ENOMEM;
	}
	*pending = (struct pending_call){ view->bus, sd_bus_message_ref(call) };
	return 1;
}

static int set_mode(sd_bus_message *call, void *context, sd_bus_error *bus_error)
{
	struct output_view *view = context;
	struct error error;
	struct mode_request mode;
	const char *text = "";
	int result = bus_require_administrator(view->bus, call, "set the mode", bus_error);

	if (result)
		return result;
	sd_bus_message_read(call, "s", &text);
	result = mode_parse(text, &mode, &error);
	if (!result)
		result = output_set_mode(view->output, &mode, &error);
	return result ? bus_set_error(bus_error, result, &error)
	              : sd_bus_reply_method_return(call, "");
}

static int set_powered(PROPERTY_ARGUMENTS)
{
	struct output_view *view = container_of(context, struct output_view, powered);
	int is_powered = true;
	int result = bus_require_administrator(view->bus, reply, "switch an output", bus_error);

	if (!result && sd_bus_message_read(reply, "b", &is_powered) > 0)
		output_set_power(view->output, is_powered);
	return result;
}

static int open_trace_ring(sd_bus_message *call, void *context, sd_bus_error *bus_error)
{
	struct output_view *view = context;
	uint32_t protocol = 0;
	int result = bus_require_administrator(view->bus, call, "see single frames", bus_error);

	if (result)
		return result;
	if (sd_bus_message_read(call, "u", &protocol) < 0 || protocol != PROTOCOL_VERSION)
		return sd_bus_error_set_errnof(
			bus_error, EPROTO,
			"this tool and the daemon are of different versions; restart the daemon");
	return sd_bus_reply_method_return(call, "h", view->output->trace_page.fd);
}

#define FIELD(name, type, member)                                                                  \
	SD_BUS_PROPERTY(name, type, NULL, offsetof(struct output_view, member), 0)

static const sd_bus_vtable vtable[] = {
	SD_BUS_VTABLE_START(0),
	FIELD("Name", "s", name),
	FIELD("State", "s", state),
	FIELD("Healthy", "b", healthy),
	FIELD("LastFlipAgeUSec", "x", statistics.last_flip_age_us),
	SD_BUS_WRITABLE_PROPERTY("Powered", "b", NULL, set_powered,
	                         offsetof(struct output_view, powered), SD_BUS_VTABLE_UNPRIVILEGED),
	FIELD("Driver", "s", driver),
	FIELD("Width", "u", width),
	FIELD("Height", "u", height),
	FIELD("RotationDegrees", "u", rotation_degrees),
	SD_BUS_PROPERTY("Position", "(ii)", get_position, 0, 0),
	SD_BUS_PROPERTY("PhaseUSec", "x", get_phase, 0, 0),
	SD_BUS_PROPERTY("CoupledOutputs", "as", get_coupled_outputs, 0, 0),
	SD_BUS_PROPERTY("TouchMatrix", "ad", get_touch_matrix, 0, 0),
	SD_BUS_PROPERTY("NominalHertz", "(tt)", get_nominal_hertz, 0, 0),
	FIELD("MeasuredHertz", "d", measured_hertz),
	FIELD("MeasuredPeriodNSec", "x", measured_period_ns),
	FIELD("Refresh", "t", refresh),
	FIELD("ClockSource", "s", clock_source),
	FIELD("EpochState", "s", epoch_state),
	FIELD("EpochFrame", "x", epoch_frame),
	FIELD("EpochPhaseUSec", "x", epoch_phase_us),
	FIELD("EpochClockErrorUSec", "x", clock_error_us),
	FIELD("EpochSlips", "t", slip_count),
	FIELD("EpochSteps", "t", step_count),
	FIELD("LatchMarginUSec", "x", latch_margin_us),
	FIELD("Realtime", "b", realtime),
	FIELD("HardwarePlanes", "u", hardware_planes),
	FIELD("CanTear", "b", can_tear),
	FIELD("Exact", "b", exact),
	FIELD("Uncontrolled", "as", uncontrolled),
	FIELD("Commits", "t", statistics.commits),
	FIELD("MissedCommits", "t", statistics.missed_commits),
	FIELD("Wakeups", "t", statistics.wakeups),
	FIELD("RejectedTimestamps", "t", statistics.rejected_timestamps),
	FIELD("ComposedPixels", "t", statistics.composed_pixels),
	FIELD("CompositionUSec", "x", statistics.composition_us),
	SD_BUS_METHOD_WITH_ARGS(
		"Screenshot", SD_BUS_NO_ARGS,
		SD_BUS_RESULT("h", pixels, "u", width, "u", height, "u", stride, "t", refresh),
		take_screenshot, SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("SetMode", SD_BUS_ARGS("s", mode), SD_BUS_NO_RESULT, set_mode,
	                        SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_METHOD_WITH_ARGS("OpenJournal", SD_BUS_ARGS("u", protocol),
	                        SD_BUS_RESULT("h", journal), open_trace_ring,
	                        SD_BUS_VTABLE_UNPRIVILEGED),
	SD_BUS_VTABLE_END,
};

static void fill_epoch_properties(struct output_view *view, const struct epoch_state *state)
{
	struct timex clock = { 0 };
	int status = adjtimex(&clock);

	view->epoch_state = status < 0 ? "unknown" : status == TIME_ERROR ? "free" : "locked";
	view->clock_error_us = status < 0 || status == TIME_ERROR ? -1 : clock.esterror;
	view->epoch_frame = (int64_t)view->refresh + state->frame_number_offset;
	view->epoch_phase_us = state->phase_ns / MICROSECOND;
	view->slip_count = view->statistics.slip_count;
	view->step_count = view->statistics.step_count;
}

/* A value that a frame can change must be read through public_statistics_read_output(). */
static void fill_view(struct bus *bus, struct output *output)
{
	const struct backend_output *backend = output->backend;
	struct output_statistics statistics = public_statistics_read_output(
		bus->public_statistics, bus_get_current_caller(bus), output);
	struct output_state state = statistics.state;

	bus->output_view = (struct output_view){
		.bus = bus,
		.output = output,
		.name = backend->info.name,
		.state = bus->output_description.message,
		.healthy = output_get_health(output, &bus->output_description),
		.powered = output_get_status(output) != OUTPUT_POWERED_OFF,
		.driver = backend->driver,
		.clock_source = backend->clock_source,
		.uncontrolled = backend->uncontrolled,
		.width = state.width,
		.height = state.height,
		.rotation_degrees = state.rotation * 90,
		.hardware_planes = backend->info.is_enabled ? backend->info.plane_count : 0,
		.measured_hertz = SECOND / state.clock.period_ns,
		.measured_period_ns = round64(state.clock.period_ns),
		.latch_margin_us = state.latch_margin_ns / MICROSECOND,
		.refresh = get_refresh_after(&state.clock, get_time_ns()) - 1,
		.statistics = statistics,
		.realtime = output->frame_thread.realtime,
		.can_tear = backend->info.can_tear,
		.exact = backend->info.exact,
	};
	fill_epoch_properties(&bus->output_view, &state.epoch);
}

static int find_output(FIND_ARGUMENTS)
{
	struct bus *bus = context;
	char *name = NULL;
	struct output *output = sd_bus_path_decode(path, BUS_OUTPUT_PREFIX, &name) > 0 && *name
	                                ? output_find(bus->outputs, name)
	                                : NULL;

	free(name);
	if (!output)
		return 0;
	fill_view(bus, output);
	*found = &bus->output_view;
	return 1;
}

static int enumerate_outputs(ENUMERATE_ARGUMENTS)
{
	const struct output_manager *manager = ((struct bus *)context)->outputs;
	size_t count = 0;
	int result = 0;

	for (int i = 0; i < manager->output_count && result >= 0; i++)
		result = bus_append_path(paths, &count, BUS_OUTPUT_PREFIX,
		                         output_get_name(manager->outputs[i]));
	return result;
}

int bus_add_output_objects(struct bus *bus)
{
	return bus_add_subtree(bus, BUS_OUTPUT_PREFIX, BUS_OUTPUT_INTERFACE, vtable, find_output,
	                       enumerate_outputs);
}
