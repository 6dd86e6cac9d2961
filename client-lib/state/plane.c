#include "client-lib/state/plane.h"

#include "protocol/util/last_error.h"
#include "protocol/util/robust_mutex.h"

#include <string.h>
#include <sys/mman.h>

static size_t get_state_size(const struct fpx_plane *plane)
{
	return plane_is_clock_only(plane) ? offsetof(struct plane_state, frames)
	                                  : sizeof(struct plane_state);
}

int plane_map_state(struct fpx_plane *plane)
{
	size_t size = get_state_size(plane);
	void *state = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (state == MAP_FAILED)
		return fail_errno("map the plane's state");
	/* Prefaults what every frame writes, because the pacer would count a fault as work. */
	memset(state, 0, min64((int64_t)size, offsetof(struct plane_state, frames.trace_data)));
	plane->state = state;
	robust_mutex_init(&plane->state->lock);
	return 0;
}

void plane_unmap_state(struct fpx_plane *plane)
{
	if (plane->state)
		munmap(plane->state, get_state_size(plane));
}

int plane_check_has_image(const struct fpx_plane *plane, const char *feature)
{
	if (plane_is_clock_only(plane))
		return fail_with(-EINVAL, "the plane \"%s\" is clock-only, so it has no %s",
		                 plane->name, feature);
	return 0;
}

/*
 * The owner sent the fds before it released the lock, so this waits for no other process. After a
 * failure plane_has_current_pages() stays false, and the next plane_lock() tries again.
 */
static __attribute__((cold, noinline)) void map_current_pages(struct fpx_plane *plane)
{
	struct plane_fds fds;

	if (connection_peek_fork_socket(&plane->connection, &fds))
		return;
	if (fds.plane_id == plane->state->reconnection.plane_id)
		connection_install(&plane->connection, &fds, plane_is_clock_only(plane));
	plane_fds_close(&fds);
}

void plane_lock(struct fpx_plane *plane)
{
	/* If a process died holding the lock, at most its own frame is lost. */
	robust_mutex_lock(&plane->state->lock);
	if (!plane_has_current_pages(plane))
		map_current_pages(plane);
}

void plane_unlock(struct fpx_plane *plane)
{
	pthread_mutex_unlock(&plane->state->lock);
}

static void read_output_state(const struct fpx_plane *plane, struct output_state *output)
{
	while (!seqcount_latch_read(&plane->connection.output->state, output))
		continue;
}

struct output_state plane_get_output_state(const struct fpx_plane *plane)
{
	struct output_state output;

	read_output_state(plane, &output);
	return output;
}

__attribute__((noinline)) void plane_retarget_plan(const struct fpx_plane *plane,
                                                   struct frame_plan *plan)
{
	struct output_state output = plane_get_output_state(plane);

	plan_retarget(plan, &output.clock, &output.epoch);
}

void plane_read_pacing_params(const struct fpx_plane *plane, struct pacing_params *params)
{
	while (!seqcount_latch_read(&plane->connection.status->pacing_params, params))
		continue;
}

struct schedule_request plane_get_schedule_request(const struct fpx_plane *plane)
{
	struct schedule_request request = plane->state->events.schedule;

	apply_schedule_override(&request, plane->connection.status);
	return request;
}

void plane_read_schedule(const struct fpx_plane *plane, struct schedule *schedule)
{
	read_output_state(plane, &schedule->output);
	plane_read_pacing_params(plane, &schedule->params);
	schedule->request = plane_get_schedule_request(plane);
	schedule->clock_only = plane_is_clock_only(plane);
	schedule->shares_epoch =
		plane->options.flags & FPX_PLANE_SHARED_EPOCH || plane->group_name[0];
}
