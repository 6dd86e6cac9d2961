#include "daemon/bus/plane_settings.h"

#include "daemon/bus/caller.h"
#include "daemon/client/planes.h"

#include <string.h>
#include <strings.h>

static int check_caller(struct plane_view *view, sd_bus_message *call, sd_bus_error *bus_error)
{
	if (caller_may_change(bus_get_caller(view->bus, call), view->plane))
		return 0;
	return sd_bus_error_set_errnof(bus_error, EACCES,
	                               "only root and user %u may change this plane", view->uid);
}

static int read_number(sd_bus_message *value, const char *name, int64_t max, uint32_t *number,
                       sd_bus_error *bus_error)
{
	uint32_t value32 = 0;
	int64_t value64 = -1;
	char type = 0;

	sd_bus_message_peek_type(value, &type, NULL);
	if (type == 'u' && sd_bus_message_read(value, "u", &value32) > 0)
		value64 = value32;
	else
		sd_bus_message_read(value, "x", &value64);
	if (value64 < 0 || value64 > max)
		return sd_bus_error_set_errnof(bus_error, EINVAL, "%s must be from 0 to %lld", name,
		                               (long long)max);
	*number = value64;
	return 0;
}

static int read_phase(sd_bus_message *value, uint32_t *phase, sd_bus_error *bus_error)
{
	const char *name = "";

	sd_bus_message_read(value, "s", &name);
	for (*phase = FPX_PHASE_PACED; *phase <= FPX_PHASE_LIMIT; ++*phase)
		if (!strcasecmp(name, fpx_phase_name(*phase)))
			return 0;
	return sd_bus_error_set_errnof(bus_error, EINVAL,
	                               "the phases are paced, float, lock, free-run and limit");
}

static int read_interval(const struct plane_view *view, sd_bus_message *value, uint32_t *length_us,
                         sd_bus_error *bus_error)
{
	double refresh_ns = output_read_state(view->plane->output).clock.period_ns;
	int result = read_number(value, "the interval", MAX_INTERVAL_US, length_us, bus_error);
	char message[160];

	if (!result && !check_interval_length(refresh_ns, *length_us, view->clock_only, message,
	                                      sizeof(message)))
		return sd_bus_error_set_errnof(bus_error, EINVAL, "%s", message);
	return result;
}

static int reject_pacing_property(const struct plane_view *view, sd_bus_error *bus_error)
{
	return sd_bus_error_set_errnof(
		bus_error, EINVAL, "the plane \"%s\" is clock-only, so it has no automatic pacing",
		view->name);
}

static int read_period(const struct plane_view *view, sd_bus_message *value, uint32_t *period,
                       sd_bus_error *bus_error)
{
	int result = read_number(value, "the period", MAX_PERIOD, period, bus_error);

	return !result && view->clock_only && *period == FPX_PERIOD_AUTO
	               ? reject_pacing_property(view, bus_error)
	               : result;
}

static int read_override(const struct plane_view *view, const char *property, sd_bus_message *value,
                         struct schedule_override *override, sd_bus_error *bus_error)
{
	const struct effective_schedule *schedule = &view->summary.schedule;

	if (!strcmp(property, "Phase"))
		return read_phase(value, &override->phase, bus_error);
	if (!strcmp(property, "IntervalUSec"))
		return read_interval(view, value, &override->length_us, bus_error);
	if (!strcmp(property, "Period"))
		return read_period(view, value, &override->period, bus_error);
	if (schedule->automatic)
		return sd_bus_error_set_errnof(
			bus_error, EINVAL,
			"an automatic schedule has no offset; set a period first");
	return read_number(
		value, "the offset",
		max64(plane_read_schedule_request(&view->plane->connected.core).period, 1) *
				schedule->interval_ns / MICROSECOND -
			1,
		&override->offset_us, bus_error);
}

int bus_set_plane_property(PROPERTY_ARGUMENTS)
{
	/* `context` includes the property's offset, so the bus is taken from the slot. */
	struct plane_view *view =
		&((struct bus *)sd_bus_slot_get_userdata(sd_bus_get_current_slot(connection)))
			 ->plane_view;
	struct schedule_override override = view->plane->override;
	uint32_t caution = 0;
	int result = check_caller(view, reply, bus_error);

	if (result)
		return result;
	if (!strcmp(property, "Caution")) {
		result = view->clock_only
		                 ? reject_pacing_property(view, bus_error)
		                 : read_number(reply, "caution", MAX_CAUTION, &caution, bus_error);
		if (!result)
			client_plane_set_caution(view->plane, caution, CAUTION_FROM_OVERRIDE);
	} else if (!(result = read_override(view, property, reply, &override, bus_error))) {
		client_plane_set_override(view->plane, &override);
	}
	return result;
}

int bus_reset_schedule(sd_bus_message *call, void *context, sd_bus_error *bus_error)
{
	struct plane_view *view = context;
	int result = check_caller(view, call, bus_error);

	if (result)
		return result;

	struct schedule_override override = NO_OVERRIDE;

	override.caution = view->plane->override.caution;
	override.caution_serial = view->plane->override.caution_serial;
	client_plane_set_override(view->plane, &override);
	return sd_bus_reply_method_return(call, "");
}
