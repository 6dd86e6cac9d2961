/*
 * Serves the library's requests by calling the scheduler directly. Replaces the library's
 * bus_requests.c, connection.c and reconnect_thread.c, and the daemon's control thread.
 */
#include "client-lib/restore/reconnect_thread.h"
#include "client-lib/transport/os.h"
#include "protocol/wire/formats.h"
#include "tests/sim/world.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_PLANES 2048
#define BUFFER_BYTES 4096 /* the tests read only the first pixel */

struct sim_buffer {
	struct buffer buffer;
	struct sim_plane *plane;
	uint32_t slot;
};

struct sim_plane {
	struct plane core;
	struct sim_buffer *buffers[MAX_BUFFERS];
	struct plane_storage storage;
	struct status_page status;
	struct request_page request;
};

struct output_page output_page;
struct backend_info backend_info;

static struct sim_plane *planes[MAX_PLANES]; /* by id */
static uint64_t last_id;
static bool should_reserve_next_plane;

void sim_reserve_next_plane(void)
{
	should_reserve_next_plane = true;
}

struct plane *sim_core_plane(struct fpx_plane *plane)
{
	return &planes[plane->connection.plane_id]->core;
}

struct plane *sim_get_buffer_plane(const struct buffer *buffer)
{
	return &((const struct sim_buffer *)buffer)->plane->core;
}

int request_hello(const char *bus_address)
{
	(void)bus_address;
	return 0;
}

static const struct plane *find_plane_by_name(const char *name)
{
	for (uint64_t id = last_id; id && name; id--)
		if (!strcmp(planes[id]->core.config.name, name))
			return &planes[id]->core;
	return NULL;
}

int request_create_plane(const char *bus_address, const char *name,
                         const struct fpx_plane_options *options, uint64_t order,
                         struct plane_fds *out_fds)
{
	const struct plane *related =
		find_plane_by_name(options->follow ? options->follow : options->take_over);
	struct sim_plane *plane = aligned_alloc(alignof(struct sim_plane), sizeof(*plane));
	struct plane *core = &plane->core;

	(void)bus_address;
	(void)order;
	ck_assert_uint_lt(last_id + 1, MAX_PLANES);
	memset(plane, 0, sizeof(*plane));
	memcpy(core->config.name, name, strlen(name) + 1);
	planes[core->config.id = ++last_id] = plane;
	core->config.order = related ? related->config.order : core->config.id;
	core->config.related_id = related ? related->config.id : 0;
	if (options->follow)
		memcpy(core->config.leader_name, options->follow, strlen(options->follow) + 1);
	core->config.clock_only = options->flags & FPX_PLANE_CLOCK_ONLY;
	core->config.direct_only = options->flags & FPX_PLANE_DIRECT_ONLY;
	core->config.accepts_keyboard = options->flags & FPX_PLANE_KEYBOARD;
	core->config.stale = (struct stale_config){
		options->when_stale,
		MS * (options->exit_delay_ms ? options->exit_delay_ms : DEFAULT_EXIT_DELAY_MS),
		.stall_timeout_ns = MS * options->stall_timeout_ms
	};
	core->config.status = &plane->status;
	core->config.request = &plane->request;
	while (!core->config.clock_only && sim.scheduler.planes.by_index[core->config.index])
		core->config.index++;
	plane->status.index = core->config.index;
	plane->status.z = options->z;
	status_page_set_rectangle(&plane->status, rect_is_empty(options->rectangle)
	                                                  ? get_logical_rect(&backend_info)
	                                                  : options->rectangle);
	if (should_reserve_next_plane)
		core->config.reserved_rect = status_page_get_rectangle(&plane->status);
	should_reserve_next_plane = false;
	plane_init(core, core->config.clock_only ? NULL : &plane->storage,
	           scheduler_get_refresh_ns(&sim.scheduler), DEFAULT_CAUTION);
	scheduler_add_plane(&sim.scheduler, core, sim.now_ns);
	sim.live_planes++;
	out_fds->plane_id = core->config.id;
	return 0;
}

/* The frame thread handles commands only between commits. */
static void wait_for_flip_completion(void)
{
	while (scheduler_is_flip_pending(&sim.scheduler))
		sim_sleep(100 * US);
}

/* The simulated daemon never restarts. */
int request_restore_override(struct remote_plane plane, const struct schedule_override *override)
{
	(void)plane;
	(void) override;
	return -ENOSYS;
}

int request_destroy_plane(struct remote_plane plane)
{
	wait_for_flip_completion();
	scheduler_remove_plane(&sim.scheduler, &planes[plane.id]->core, true, sim.now_ns);
	planes[plane.id]->status.is_closed = true;
	return 0;
}

void os_shut_down_socket(const struct plane_connection *connection)
{
	wait_for_flip_completion();
	if (!connection->status->is_closed)
		scheduler_remove_plane(&sim.scheduler, &planes[connection->plane_id]->core, false,
		                       sim.now_ns);
}

int connection_init(struct plane_connection *connection)
{
	connection->socket = connection->doorbell = connection->fork_socket = -1;
	return 0;
}

int connection_install(struct plane_connection *connection, const struct plane_fds *fds,
                       bool clock_only)
{
	(void)clock_only;
	connection->plane_id = fds->plane_id;
	connection->output = &output_page;
	connection->status = &planes[fds->plane_id]->status;
	connection->request = &planes[fds->plane_id]->request;
	return 0;
}

void connection_close(struct plane_connection *connection, bool clock_only)
{
	(void)connection;
	(void)clock_only;
}

uint64_t plane_fds_get_output_page_id(const struct plane_fds *fds)
{
	(void)fds;
	return 1;
}

void plane_fds_close(const struct plane_fds *fds)
{
	(void)fds;
}

/* The simulated daemon never restarts, so there is no reconnect thread and no fork socket. */

void connection_send_to_forks(const struct plane_connection *connection,
                              const struct plane_fds *fds)
{
	(void)connection;
	(void)fds;
}

int connection_peek_fork_socket(const struct plane_connection *connection, struct plane_fds *fds)
{
	(void)connection;
	(void)fds;
	return -EPIPE;
}

int reconnect_thread_start(struct fpx_display *display)
{
	(void)display;
	return 0;
}

void reconnect_thread_wake(struct fpx_display *display)
{
	(void)display;
}

bool reconnect_thread_wait_for_planes(struct fpx_display *display)
{
	(void)display;
	return false;
}

void reconnect_thread_stop(struct fpx_display *display)
{
	(void)display;
}

int reconnect_thread_add_plane(struct fpx_plane *plane)
{
	TAILQ_INSERT_TAIL(&plane->display->planes, plane, link);
	return 0;
}

void reconnect_thread_remove_plane(struct fpx_plane *plane)
{
	TAILQ_REMOVE(&plane->display->planes, plane, link);
}

void sim_free_buffer(struct plane *plane, struct buffer *buffer)
{
	((struct sim_plane *)plane)->buffers[((struct sim_buffer *)buffer)->slot] = NULL;
	munmap(buffer->pixels[0], BUFFER_BYTES);
	free(buffer);
	sim.live_buffers--;
}

/* The pages stay allocated, as a client's mapping of them would. */
void sim_free_plane(struct plane *core)
{
	struct sim_plane *plane = (struct sim_plane *)core;

	for (int slot = 0; slot < MAX_BUFFERS; slot++)
		if (plane->buffers[slot])
			sim_free_buffer(core, &plane->buffers[slot]->buffer);
	sim.live_planes--;
}

void sim_free_all_planes(void)
{
	for (; last_id; last_id--)
		free(planes[last_id]);
}

void sim_replan_all_planes(void)
{
	for (uint64_t id = last_id; id; id--) {
		planes[id]->status.replan_sequence++;
		sim_unblock(&planes[id]->status.replan_sequence);
	}
}

int request_create_buffer(struct remote_plane remote, uint64_t slot_mask, struct fpx_dmabuf *dmabuf,
                          uint32_t *slot, size_t *byte_count)
{
	struct sim_plane *plane = planes[remote.id];
	struct sim_buffer *created = calloc(1, sizeof(*created));
	int fd = memfd_create("pixels", MFD_CLOEXEC);

	ck_assert_int_eq(ftruncate(fd, BUFFER_BYTES), 0);
	while (plane->buffers[created->slot] || !(slot_mask >> created->slot & 1))
		created->slot++;
	created->plane = plane;
	created->buffer = (struct buffer){
		.width = dmabuf->width,
		.height = dmabuf->height,
		.format = dmabuf->format,
		.view_count = 1,
		.pixels[0] = mmap(NULL, BUFFER_BYTES, PROT_READ, MAP_SHARED, fd, 0),
		.can_scan_out = true,
		.format_plane_mask =
			simulated_crtc_get_format_plane_mask(&sim.crtc, dmabuf->format),
	};
	plane->buffers[created->slot] = created;
	plane->core.shared.buffers[created->slot] = &created->buffer;
	plane->core.shared.buffer_count++;
	sim.live_buffers++;

	*slot = created->slot;
	*byte_count = BUFFER_BYTES;
	dmabuf->views[dmabuf->view_count++] = (struct fpx_view){ fd, 0, dmabuf->width * 4 };
	return 0;
}

int request_destroy_buffer(struct remote_plane remote, uint32_t slot)
{
	struct plane *plane = &planes[remote.id]->core;

	wait_for_flip_completion();
	plane->shared.buffer_count--;
	scheduler_remove_buffer(&sim.scheduler, plane, slot, sim.now_ns);
	return 0;
}

/* These two depend on real memory, so the live and guest tests cover them. */

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is the library's */
int request_import_buffer(struct remote_plane plane, uint64_t slot_mask,
                          const struct fpx_dmabuf *dmabuf, uint32_t *slot)
{
	(void)plane;
	(void)slot_mask;
	(void)dmabuf;
	*slot = NO_BUFFER;
	return -ENOSYS;
}

int request_get_formats(struct remote_plane plane, struct fpx_format *formats, size_t capacity)
{
	(void)plane;
	(void)formats;
	(void)capacity;
	return -ENOSYS;
}
