/* Replaces the frame thread: dispatches the scheduler's events and implements its ops. */
#include "daemon/core/deadline_calibration.h"
#include "protocol/wire/formats.h"
#include "tests/sim/library_state.h"
#include "tests/sim/world.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_FENCE 1000000
#define MAX_FENCES 65536
#define MAX_SENT_FENCES 1024

struct sim sim;

static struct {
	int64_t time_ns;
	bool fails;
} fences[MAX_FENCES];
static int fence_count;

static struct {
	uint64_t plane_id;
	uint32_t serial;
	int fence;
} sent_fences[MAX_SENT_FENCES];
static int sent_count;

static struct buffer backend_buffers[1 + COMPOSITION_BUFFER_COUNT];
static uint32_t composition_marks[COMPOSITION_BUFFER_COUNT][SIM_PLANES];
static struct composition_job *job;
static int64_t job_done_ns, doorbell_ns = NEVER;
static int64_t refresh_offset; /* from the CRTC's numbering to the scheduler's */
static size_t flip_capacity;

static uint32_t get_mark(const struct buffer *buffer)
{
	return buffer->pixels[0] ? *(const uint32_t *)(const void *)buffer->pixels[0] : 0;
}

static void record_mark(uint32_t *marks, const struct buffer *buffer)
{
	marks[sim_get_buffer_plane(buffer)->config.index % SIM_PLANES] = get_mark(buffer);
}

static struct commit_result submit_commit(void *user_data, const struct scanout *scanout,
                                          enum commit_kind kind)
{
	struct commit_result result = { .started_ns = sim.now_ns };

	(void)user_data;
	sim.test_commits += kind == COMMIT_TEST;
	sim.now_ns += kind == COMMIT_TEST ? 0 : sim.commit_call_ns;
	result.error = simulated_crtc_commit(&sim.crtc, scanout, kind, sim.now_ns);
	result.finished_ns = sim.now_ns;
	return result;
}

static int sample_vblank(void *user_data, struct vblank_timestamp *timestamp)
{
	(void)user_data;
	*timestamp = simulated_crtc_get_last_vblank(&sim.crtc, sim.now_ns);
	return 0;
}

static void start_composition(void *user_data, struct composition_job *new_job)
{
	(void)user_data;
	ck_assert_ptr_null(job);
	for (int i = 0; i < sim.crtc.settings.plane_count; i++)
		if (sim.crtc.scanout.planes[i].buffer == new_job->target)
			ck_abort_msg("the composition target is being scanned out");
	job = new_job;
	job_done_ns = sim.now_ns + sim.compose_ns;
	sim.compositions++;
}

static void finish_job(void)
{
	uint32_t *marks = composition_marks[job->target - backend_buffers - 1];

	memset(marks, 0, sizeof(composition_marks[0]));
	for (int i = 0; i < job->layer_count; i++)
		record_mark(marks, job->layers[i].state.buffer);
	job->finished_ns = job_done_ns;
	job = NULL;
}

int sim_create_fence(int64_t time_ns, bool fails)
{
	int slot = fence_count++ % MAX_FENCES;

	fences[slot].time_ns = time_ns;
	fences[slot].fails = fails;
	return FIRST_FENCE + slot;
}

bool daemon_is_fence(int fd)
{
	return fd >= FIRST_FENCE && fd < FIRST_FENCE + MAX_FENCES;
}

void daemon_send_fence(uint64_t plane_id, int fence, uint32_t serial)
{
	int slot = sent_count++ % MAX_SENT_FENCES;

	sent_fences[slot].plane_id = plane_id;
	sent_fences[slot].serial = serial;
	sent_fences[slot].fence = fence;
}

static int receive_fence(void *user_data, struct plane *plane, uint32_t serial)
{
	(void)user_data;
	for (int i = 0; i < MAX_SENT_FENCES; i++) {
		if (sent_fences[i].plane_id == plane->config.id &&
		    sent_fences[i].serial == serial) {
			sent_fences[i].plane_id = 0;
			sim.open_fences++;
			return sent_fences[i].fence;
		}
	}
	return -1;
}

static enum fence_state poll_fence(void *user_data, int fence, int64_t *signalled_ns)
{
	(void)user_data;
	if (fences[fence - FIRST_FENCE].time_ns > sim.now_ns)
		return FENCE_PENDING;
	if (fences[fence - FIRST_FENCE].fails)
		return FENCE_FAILED;
	*signalled_ns = fences[fence - FIRST_FENCE].time_ns;
	return FENCE_SIGNALLED;
}

static void close_fence(void *user_data, int fence)
{
	(void)user_data;
	(void)fence;
	sim.open_fences--;
}

static void wake_futex(void *user_data, const _Atomic uint32_t *futex)
{
	(void)user_data;
	sim_unblock(futex);
}

static void notify_client(void *user_data, struct plane *plane)
{
	(void)user_data;
	(void)plane;
}

static void release_plane(void *user_data, struct plane *plane)
{
	(void)user_data;
	sim_free_plane(plane);
}

static void release_buffer(void *user_data, struct plane *plane, struct buffer *buffer)
{
	(void)user_data;
	sim_free_buffer(plane, buffer);
}

static int64_t get_tai_offset_ns(void *user_data)
{
	(void)user_data;
	return sim.shared_clock_offset_ns;
}

static const struct scheduler_ops ops = {
	.commit = submit_commit,
	.sample_vblank = sample_vblank,
	.get_tai_offset_ns = get_tai_offset_ns,
	.start_composition = start_composition,
	.receive_fence = receive_fence,
	.poll_fence = poll_fence,
	.close_fence = close_fence,
	.wake_futex = wake_futex,
	.notify_client = notify_client,
	.release_plane = release_plane,
	.release_buffer = release_buffer,
};

/* Reading the marks again detects a client that drew into a buffer during its scanout. */
static void read_screen(const struct scanout *scanout, uint32_t *marks)
{
	memset(marks, 0, sizeof(composition_marks[0]));
	for (int i = 0; i < sim.crtc.settings.plane_count; i++) {
		const struct buffer *buffer = scanout->planes[i].buffer;

		if (!buffer || buffer == backend_buffers)
			continue;
		if (buffer != backend_buffers + 1 && buffer != backend_buffers + 2)
			record_mark(marks, buffer);
		else
			for (int plane = 0; plane < SIM_PLANES; plane++)
				marks[plane] |=
					composition_marks[buffer - backend_buffers - 1][plane];
	}
}

static struct scanout on_screen;

static void log_flip(void)
{
	uint32_t marks[SIM_PLANES];

	read_screen(&on_screen, marks);
	if (sim.flip_count &&
	    memcmp(marks, sim.flips[sim.flip_count - 1].marks, sizeof(marks)) != 0)
		ck_abort_msg("a buffer changed while it was on the screen");
	if (sim.flip_count == flip_capacity) {
		flip_capacity = 2 * flip_capacity + 64;
		sim.flips = reallocarray(sim.flips, flip_capacity, sizeof(*sim.flips));
	}

	struct sim_flip *flip = &sim.flips[sim.flip_count++];
	*flip = (struct sim_flip){ .refresh = sim.crtc.flip_refresh + refresh_offset,
		                   .time_ns = sim.crtc.flip_ns,
		                   .torn = sim.crtc.tearing };
	on_screen = sim.crtc.scanout;
	read_screen(&on_screen, flip->marks);
}

uint32_t sim_get_mark(struct fpx_plane *plane, int64_t refresh)
{
	for (size_t i = sim.flip_count; i-- > 0;)
		if (sim.flips[i].refresh <= refresh)
			return sim.flips[i].marks[library_get_status_page(plane)->index];
	return 0;
}

void daemon_ring_doorbell(void)
{
	doorbell_ns = min64(doorbell_ns, sim.now_ns);
}

static int64_t get_doorbell_time(void)
{
	const struct wakeup *wakeup = &sim.scheduler.wakeup;

	return min64(wakeup->on_doorbell ? doorbell_ns : NEVER,
	             wakeup->on_fence >= 0 ? fences[wakeup->on_fence - FIRST_FENCE].time_ns
	                                   : NEVER);
}

int64_t daemon_get_next_event_time(void)
{
	int64_t due_ns = min64(min64(sim.scheduler.wakeup.time_ns, get_doorbell_time()),
	                       simulated_crtc_get_event_time(&sim.crtc));

	return min64(due_ns + sim.daemon_lateness_ns, job ? job_done_ns : NEVER);
}

void daemon_run_event(void)
{
	struct vblank_timestamp timestamp;

	sim.now_ns = max64(sim.now_ns, daemon_get_next_event_time());
	if (job && job_done_ns <= sim.now_ns) {
		finish_job();
		return;
	}
	sim.daemon_wakeups++;
	if (simulated_crtc_read_flip(&sim.crtc, &timestamp, sim.now_ns)) {
		log_flip();
		scheduler_on_flip(&sim.scheduler, timestamp, sim.now_ns);
	} else if (sim.now_ns >= sim.scheduler.wakeup.time_ns) {
		scheduler_on_timer(&sim.scheduler, sim.now_ns);
	} else {
		doorbell_ns = NEVER;
		scheduler_on_doorbell(&sim.scheduler, sim.now_ns);
	}
}

void sim_change_display(bool is_enabled)
{
	static struct deadline_calibration calibration;
	struct simulated_crtc_settings settings = sim.crtc.settings;
	struct latch_costs costs = { .hardware_latch_lead_ns =
		                             settings.blanking_ns + settings.commit_ns };

	if (job)
		finish_job();
	simulated_crtc_init(&sim.crtc, &settings, &sim.display, &backend_info, sim.now_ns);
	backend_info.is_enabled = is_enabled;
	backend_info.time_source = is_enabled ? FPX_TIME_VIRTUAL : FPX_TIME_STAND_IN;
	for (int i = 0; i <= COMPOSITION_BUFFER_COUNT; i++) {
		backend_buffers[i] =
			(struct buffer){ .width = backend_info.width,
			                 .height = backend_info.height,
			                 .format = FORMAT_ARGB8888,
			                 .format_plane_mask = (1u << settings.plane_count) - 1,
			                 .can_scan_out = true };
		*(i ? &backend_info.composition_buffers[i - 1] : &backend_info.background) =
			&backend_buffers[i];
	}
	backend_info.inherited_plane_count = sim.inherited_plane_count;
	backend_info.inherited_until_ns = sim.inherited_plane_count ? sim.now_ns + 2 * SECOND : 0;
	if (sim.needs_calibration) {
		deadline_calibration_init(&calibration, settings.blanking_ns, SECOND / 60);
		backend_info.deadline_calibration = &calibration;
		costs = calibration.costs;
	}
	scheduler_attach(&sim.scheduler, &backend_info, &costs,
	                 simulated_crtc_get_last_vblank(&sim.crtc, sim.now_ns), sim.now_ns);
	refresh_offset = sim.scheduler.timing.model.clock.refresh - sim.crtc.clock.refresh;
	on_screen = (struct scanout){ 0 };
	sim.flip_count = 0;
	sim_replan_all_planes();
}

void sim_setup(void)
{
	sim.display.mode = (struct mode_request){ .width = 640, .height = 480, .hertz = { 60, 1 } };
	sim.crtc.settings = DEFAULT_SIMULATED_CRTC_SETTINGS;
	sim.compose_ns = MS;
	sim.shared_clock_offset_ns = 1800000000 * SECOND;
	sim.now_ns = 1000 * SECOND;
}

void sim_start(void)
{
	scheduler_init(&sim.scheduler, &ops, NULL, &output_page, &sim.trace_page);
	sim_change_display(true);
	assert_success(fpx_display_open(NULL, &sim.connection));
}

/* Also checks that no plane, buffer or fence has leaked. */
void sim_teardown(void)
{
	if (!sim.connection)
		return;
	sim_join();
	memset(sim.crtc.settings.faults, 0, sizeof(sim.crtc.settings.faults));
	fpx_display_close(sim.connection);
	sim_sleep(3 * SECOND);
	ck_assert_int_eq(sim.live_planes, 0);
	ck_assert_int_eq(sim.live_buffers, 0);
	ck_assert_int_eq(sim.open_fences, 0);
	sim_free_all_planes();
	free(sim.flips);
}
