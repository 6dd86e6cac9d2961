#include "tools/framepacectl/selftest/probe.h"

#include "protocol/util/time_units.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define TIMEOUT_NS (5 * SECOND)

struct check_result make_result(enum check_status status, const char *format, ...)
{
	struct check_result result = { .status = status };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.text, sizeof result.text, format, arguments);
	va_end(arguments);
	return result;
}

struct check_result make_error_result(const char *action)
{
	return make_result(CHECK_FAILED, "cannot %s: %s", action, fpx_last_error());
}

struct fpx_plane *probe_create_plane(struct probe *probe, struct fpx_rect rectangle,
                                     uint32_t format, int buffer_count)
{
	const struct fpx_plane_options options = {
		.size = sizeof options,
		.output = probe->output_name,
		.rectangle = rectangle,
		.z = INT32_MAX,
	};
	const struct fpx_buffer_options buffer_options = { .size = sizeof buffer_options,
		                                           .format = format };
	struct fpx_plane *plane;
	struct fpx_buffer *buffer;
	char name[48];

	snprintf(name, sizeof name, "selftest-%d-%u", getpid(), ++probe->created_plane_count);
	if (fpx_plane_create(probe->display, name, &options, &plane) < 0)
		return NULL;
	while (buffer_count-- > 0) {
		if (fpx_buffer_create(plane, &buffer_options, &buffer) < 0) {
			fpx_plane_destroy(plane);
			return NULL;
		}
	}
	return plane;
}

int probe_begin_frame(struct fpx_present_plane *present, struct fpx_frame *frame)
{
	*frame = (struct fpx_frame){ .size = sizeof *frame };

	int result = fpx_wait_frame_event(present->plane, FPX_EVENT_ORIGIN, TIMEOUT_NS, frame);

	present->size = sizeof *present;
	present->token = frame->token;
	if (result >= 0 && !present->buffer)
		result = fpx_buffer_acquire(present->plane, TIMEOUT_NS, &present->buffer);
	return result;
}

int probe_wait_for_result(struct fpx_plane *plane, uint64_t token,
                          struct fpx_frame_statistics *statistics)
{
	*statistics = (struct fpx_frame_statistics){ .size = sizeof *statistics };
	return fpx_get_frame_statistics(plane, token, TIMEOUT_NS, statistics);
}
