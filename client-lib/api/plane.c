/* Creates, destroys and describes planes. */
#include "client-lib/api/plane.h"

#include "client-lib/api/arguments.h"
#include "client-lib/poll/poll_fd.h"
#include "client-lib/restore/destroyed_buffers.h"
#include "client-lib/restore/reconnect_thread.h"
#include "client-lib/restore/restore.h"
#include "client-lib/state/fences.h"
#include "client-lib/state/liveness.h"
#include "client-lib/transport/os.h"
#include "protocol/wire/plane_name.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_SPIN_US 2000
#define DESTROY_TIMEOUT_NS (2 * SECOND)
#define DESTROY_POLL_INTERVAL_US 10000

/* Points *name to a copy in `storage`, because a restart sends the name again. */
static int copy_name(const char *field, const char **name, char storage[MAX_NAME_BYTES + 1])
{
	if (!*name)
		return 0;
	if (strlen(*name) > MAX_NAME_BYTES)
		return fail_with(-ENOENT, "options.%s has %zu bytes; a name has at most %d", field,
		                 strlen(*name), MAX_NAME_BYTES);
	*name = memcpy(storage, *name, strlen(*name) + 1);
	return 0;
}

/* Waits out a restart, because the request may name a plane that has yet to be restored. */
static int create_remote_plane(struct fpx_plane *plane, struct plane_fds *fds)
{
	int error;

	reconnect_thread_wait_for_planes(plane->display);
	do
		error = request_create_plane(plane->display->bus_address, plane->name,
		                             &plane->options, 0, fds);
	while (error && reconnect_thread_wait_for_planes(plane->display));
	return error;
}

static int connect_plane(struct fpx_plane *plane)
{
	struct fpx_plane_options *options = &plane->options;
	struct plane_fds fds;
	int error;

	if ((error = copy_name("output", &options->output, plane->output_name)) ||
	    (error = copy_name("follow", &options->follow, plane->leader_name)) ||
	    (error = copy_name("group", &options->group, plane->group_name)) ||
	    (error = copy_name("take_over", &options->take_over, plane->predecessor_name)) ||
	    (error = create_remote_plane(plane, &fds)))
		return error;
	error = connection_install(&plane->connection, &fds, plane_is_clock_only(plane));
	plane->state->output_page_id = plane_fds_get_output_page_id(&fds);
	plane_fds_close(&fds);
	if (error)
		return error;
	plane->state->reconnection.plane_id = fds.plane_id;
	plane->state->reconnection.owner_pid = plane->creator_pid;
	return 0;
}

static void free_plane(struct fpx_plane *plane)
{
	for (int slot = 0; slot < MAX_BUFFERS; slot++) {
		buffer_free_handle(plane->buffers[slot]);
		buffer_free_handle(plane->destroyed_buffers[slot]);
	}
	fences_close_all(plane);
	poll_fd_destroy(plane->poll_fd);
	connection_close(&plane->connection, plane_is_clock_only(plane));
	plane_unmap_state(plane);
	free(plane);
}

int fpx_plane_create(struct fpx_display *display, const char *name,
                     const struct fpx_plane_options *user_options, struct fpx_plane **out_plane)
{
	struct fpx_plane_options options;
	int error = read_user_struct(&options, user_options);

	if (!display || !out_plane)
		return fail_null(display ? "plane" : "display");
	*out_plane = NULL;
	if (error)
		return error;
	if (!plane_name_is_valid(name))
		return fail_with(-EINVAL, PLANE_NAME_RULE);
	if (options.spin_us > MAX_SPIN_US)
		return fail_with(-EINVAL, "options.spin_us is %u; expected at most %d",
		                 options.spin_us, MAX_SPIN_US);

	struct fpx_plane *plane = calloc(1, sizeof(*plane));
	if (!plane)
		return fail_errno("create a plane");
	plane->display = display;
	plane->reconnect_timeout_ns = display->reconnect_timeout_ns;
	plane->reconnect_listener = reconnect_thread_start;
	plane->creator_pid = plane->fence_pid = getpid();
	plane->options = options;
	memcpy(plane->name, name, strlen(name) + 1);

	if ((error = connection_init(&plane->connection)) || (error = plane_map_state(plane)) ||
	    (error = connect_plane(plane)))
		free_plane(plane);
	else if ((error = reconnect_thread_add_plane(plane)))
		plane_close(plane, PLANE_CLOSE_AS_EXIT);
	else
		error = fpx_set_video_clock(*out_plane = plane, 0);
	return error;
}

static void disconnect_plane(struct fpx_plane *plane, enum plane_close_mode mode)
{
	plane_lock(plane);
	plane->state->reconnection.state = CONNECTION_CLOSED;
	plane_unlock(plane);
	if (os_has_socket_hung_up(&plane->connection))
		return;
	if (mode == PLANE_CLOSE_DESTROY)
		request_destroy_plane(plane_get_remote(plane));
	os_shut_down_socket(&plane->connection);
}

void plane_close(struct fpx_plane *plane, enum plane_close_mode mode)
{
	reconnect_thread_remove_plane(plane);
	if (plane->creator_pid == getpid())
		disconnect_plane(plane, mode);
	else
		plane_release_ownership(plane);
	free_plane(plane);
}

void fpx_plane_destroy(struct fpx_plane *plane)
{
	if (!plane)
		return;
	/* A restarted daemon has the image from its fd store, and must be told to remove it. */
	while (plane->creator_pid == getpid() && !plane_is_clock_only(plane) &&
	       plane_is_reconnecting(plane, DESTROY_TIMEOUT_NS))
		usleep(DESTROY_POLL_INTERVAL_US);
	plane_close(plane, PLANE_CLOSE_DESTROY);
}

int fpx_keep_alive(struct fpx_plane *plane)
{
	if (!plane)
		return fail_null("plane");
	plane_lock(plane);

	int64_t now_ns = os_get_time_ns();
	int result = plane_poll_connection_locked(plane, now_ns);

	plane->connection.request->alive_ns = now_ns;
	if (!result)
		result = plane->connection.status->stall_discard_count !=
		         plane->state->tokens.stall_discard_count;
	plane_unlock(plane);
	return result;
}

/* The daemon publishes a new caution only with the plane's next frame. */
static uint32_t get_caution(const struct fpx_plane *plane, const struct schedule *schedule)
{
	const struct status_page *status = plane->connection.status;
	struct schedule_override override = NO_OVERRIDE;

	while (status->override.sequence && !seqcount_latch_read(&status->override, &override))
		continue;
	if (override.caution != NOT_OVERRIDDEN &&
	    override.caution_serial == schedule->request.caution_serial)
		return override.caution;
	return schedule->request.caution_serial != schedule->params.caution_serial
	               ? schedule->request.caution
	               : schedule->params.caution;
}

static void fill_plane_info(const struct fpx_plane *plane, const struct schedule *schedule,
                            struct fpx_plane_info *info)
{
	const struct output_state *output = &schedule->output;
	struct effective_schedule effective = schedule_get_effective(schedule);

	*info = (struct fpx_plane_info){
		.output_width = output->width,
		.output_height = output->height,
		.output_rotation = output->rotation,
		.can_tear = output->can_tear,
		.time_source = output->time_source,
		.rectangle = status_page_get_rectangle(plane->connection.status),
		.phase = schedule->request.phase,
		.caution = get_caution(plane, schedule),
		.fields = effective.fields,
		.period = effective.period,
		.offset_us = effective.offset_us,
		.buffers_needed =
			schedule->clock_only ? 0 : get_required_buffer_count(effective.period),
		.interval_ns = effective.interval_ns,
		.refresh_ns = round64(output->clock.period_ns),
		.latch_margin_ns = schedule_get_margin_ns(schedule),
		.nominal_numerator = output->nominal_numerator,
		.nominal_denominator = output->nominal_denominator,
	};
	memcpy(info->output, output->name, sizeof(info->output));
}

const char *fpx_plane_get_strict_group(const struct fpx_plane *plane)
{
	return plane && *plane->group_name && !(plane->options.flags & FPX_PLANE_GROUP_LOOSE)
	               ? plane->group_name
	               : NULL;
}

int fpx_plane_get_info(struct fpx_plane *plane, struct fpx_plane_info *user_info)
{
	struct fpx_plane_info info;
	struct schedule schedule;
	int error;

	if (!plane || !user_info)
		return fail_null(plane ? "info" : "plane");
	if ((error = check_user_struct(user_info)) ||
	    (error = plane_poll_connection(plane, os_get_time_ns())))
		return error;
	plane_lock(plane);
	plane_read_schedule(plane, &schedule);
	plane_unlock(plane);
	fill_plane_info(plane, &schedule, &info);
	write_user_struct(user_info, &info);
	return 0;
}

int fpx_plane_get_formats(struct fpx_plane *plane, struct fpx_format *formats, size_t capacity)
{
	if (!plane || (capacity && !formats))
		return fail_null(plane ? "formats" : "plane");

	int error = plane_check_has_image(plane, "formats");
	if (!error)
		error = plane_wait_for_reconnection(plane);
	return error ? error : request_get_formats(plane_get_remote(plane), formats, capacity);
}
