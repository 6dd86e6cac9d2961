/*
 * Two planes write arbitrary data to their request pages, between and during the scheduler's steps.
 * A third presents on every refresh, and each of its frames must be shown on time. The two may be
 * in a strict swap group, whose link supplies arbitrary votes.
 */
#include "daemon/backend/virtual/simulated_crtc.h"
#include "daemon/core/scheduler.h"
#include "daemon/core/summary.h"
#include "daemon/core/swap_group.h"
#include "protocol/wire/formats.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define FUZZED_CLIENTS 2
#define BUFFERS 4
#define VALID_CLIENT_LEAD 4 /* refreshes */
#define MAX_WAKEUPS_PER_REFRESH 16

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): `core` must come first */
struct client {
	struct plane core;
	struct plane_storage storage;
	struct status_page status;
	struct request_page request;
	struct buffer buffers[BUFFERS];
	uint64_t token;
	bool is_removed, is_released;
};

static struct fixture {
	struct client clients[FUZZED_CLIENTS + 1], link;
	struct swap_group group;
	struct scheduler scheduler;
	struct output_page page;
	struct simulated_crtc crtc;
	struct buffer backend_buffers[1 + COMPOSITION_BUFFER_COUNT];
	struct input input;
	int64_t now_ns, valid_client_target, counted_refresh;
	int open_fences, wakeup_count, pending_corruptions;
	bool doorbell;
} fixture;
static struct trace_page trace_page;
static uint8_t pixel;

static void corrupt_word(void *memory, size_t size)
{
	size_t width = consume_integer(&fixture.input, 1) & 1 ? 8 : 4;
	size_t at = consume_integer(&fixture.input, 2) % (size / width) * width;
	uint64_t value = consume_boundary_integer(&fixture.input);

	memcpy((char *)memory + at, &value, width);
}

static void corrupt_page(struct client *client)
{
	corrupt_word(&client->request, consume_integer(&fixture.input, 1) & 1
	                                       ? sizeof(client->request)
	                                       : offsetof(struct request_page, ring));
}

static void apply_pending_corruptions(void)
{
	for (; fixture.pending_corruptions; fixture.pending_corruptions--)
		corrupt_page(&fixture.clients[consume_integer(&fixture.input, 1) % FUZZED_CLIENTS]);
}

static void check_layer(const struct layer_state *layer)
{
	const struct buffer *buffer = layer->buffer;

	require(!buffer || (rect_contains((struct fpx_rect){ 0, 0, buffer->width, buffer->height },
	                                  layer->source) &&
	                    !rect_is_empty(layer->source) && rect_is_valid(layer->destination)));
}

static struct commit_result submit_commit(void *user_data, const struct scanout *scanout,
                                          enum commit_kind kind)
{
	apply_pending_corruptions();
	require(kind == COMMIT_TEST || !fixture.crtc.pending);
	for (int i = 0; i < fixture.crtc.settings.plane_count; i++)
		check_layer(&scanout->planes[i]);
	return (struct commit_result){ simulated_crtc_commit(user_data, scanout, kind,
		                                             fixture.now_ns),
		                       fixture.now_ns, fixture.now_ns };
}

static int sample_vblank(void *user_data, struct vblank_timestamp *timestamp)
{
	*timestamp = simulated_crtc_get_last_vblank(user_data, fixture.now_ns);
	return 0;
}

static void start_composition(void *user_data, struct composition_job *job)
{
	(void)user_data;
	for (int i = 0; i < job->layer_count; i++)
		check_layer(&job->layers[i].state);
	job->finished_ns = fixture.now_ns;
}

/* `serial` selects the fence's state, or that it was not sent. */
static int receive_fence(void *user_data, struct plane *plane, uint32_t serial)
{
	(void)user_data, (void)plane;
	apply_pending_corruptions();
	fixture.open_fences += serial % 4 != 3;
	return serial % 4 != 3 ? (int)(serial % 4) : -1;
}

static enum fence_state poll_fence(void *user_data, int fence, int64_t *signalled_ns)
{
	(void)user_data;
	apply_pending_corruptions();
	*signalled_ns = fence == FENCE_SIGNALLED ? fixture.now_ns : 0;
	return fence;
}

static void close_fence(void *user_data, int fence)
{
	(void)user_data, (void)fence;
	require(fixture.open_fences-- > 0);
}

static void wake_futex(void *user_data, const _Atomic uint32_t *futex)
{
	(void)user_data, (void)futex;
}

static void notify_client(void *user_data, struct plane *plane)
{
	(void)user_data, (void)plane;
}

static void release_buffer(void *user_data, struct plane *plane, struct buffer *buffer)
{
	(void)user_data, (void)plane;
	require(!buffer->ref_count && buffer->width);
	buffer->width = 0; /* so that check_layer() catches any later use */
}

static void release_plane(void *user_data, struct plane *plane)
{
	struct client *client = (struct client *)plane;

	require(client->is_removed && !client->is_released);
	client->is_released = true;
	for (int slot = 0; slot < BUFFERS; slot++)
		if (plane->shared.buffers[slot])
			release_buffer(user_data, plane, &client->buffers[slot]);
}

static int64_t get_tai_offset_ns(void *user_data)
{
	(void)user_data;
	return 1800000000 * SECOND;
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

static struct buffer make_buffer(uint32_t width, uint32_t height, bool can_scan_out)
{
	return (struct buffer){ .width = width,
		                .height = height,
		                .format = FORMAT_XRGB8888,
		                .pixels[0] = &pixel,
		                .can_scan_out = can_scan_out,
		                .format_plane_mask = simulated_crtc_get_format_plane_mask(
					&fixture.crtc, FORMAT_XRGB8888) };
}

static void add_client(uint32_t index, uint64_t choices)
{
	struct client *client = &fixture.clients[index];
	struct plane *core = &client->core;
	bool valid_client = index == FUZZED_CLIENTS;

	core->config.id = core->config.order = index + 1;
	core->config.index = index;
	core->config.owner_uid = valid_client;
	core->config.status = &client->status;
	core->config.request = &client->request;
	status_page_set_rectangle(&client->status, (struct fpx_rect){ 0, 0, 64, 64 });
	core->config.reserved_rect =
		valid_client ? status_page_get_rectangle(&client->status) : (struct fpx_rect){ 0 };
	core->config.direct_only = choices & 1;
	core->config.stale.stall_timeout_ns = choices & 2 ? 50 * MILLISECOND : 0;
	core->config.group_output = choices & 4 ? fixture.group.outputs : NULL;
	plane_init(core, &client->storage, scheduler_get_refresh_ns(&fixture.scheduler),
	           DEFAULT_CAUTION);
	for (int slot = 0; slot < BUFFERS; slot++) {
		client->buffers[slot] = make_buffer(64, 64, valid_client || slot);
		core->shared.buffers[slot] = &client->buffers[slot];
	}
	scheduler_add_plane(&fixture.scheduler, core, fixture.now_ns);
}

static void add_link(void)
{
	struct plane *core = &fixture.link.core;

	core->config.id = FUZZED_CLIENTS + 2;
	core->config.clock_only = true;
	core->config.status = &fixture.link.status;
	core->config.request = &fixture.link.request;
	core->config.group_output = fixture.group.outputs;
	plane_init(core, NULL, scheduler_get_refresh_ns(&fixture.scheduler), DEFAULT_CAUTION);
	scheduler_add_plane(&fixture.scheduler, core, fixture.now_ns);
}

static void init_fixture(void)
{
	struct backend_settings display = {
		.mode = { .width = 640, .height = 480, .hertz = { 60, 1 } }
	};
	struct simulated_crtc_settings settings = {
		.plane_count = 2 + consume_integer(&fixture.input, 1) % 3,
		.capabilities = consume_integer(&fixture.input, 1) & CRTC_CAP_ALL
	};
	struct backend_info info;

	fixture.now_ns = 1000 * SECOND;
	simulated_crtc_init(&fixture.crtc, &settings, &display, &info, fixture.now_ns);
	for (int i = 0; i <= COMPOSITION_BUFFER_COUNT; i++) {
		fixture.backend_buffers[i] = make_buffer(info.width, info.height, true);
		*(i ? &info.composition_buffers[i - 1] : &info.background) =
			&fixture.backend_buffers[i];
	}
	scheduler_init(&fixture.scheduler, &ops, &fixture.crtc, &fixture.page, &trace_page);
	scheduler_attach(&fixture.scheduler, &info, &(struct latch_costs){ 0 },
	                 simulated_crtc_get_last_vblank(&fixture.crtc, fixture.now_ns),
	                 fixture.now_ns);
	fixture.group.deadline_ns = 50 * MILLISECOND;
	fixture.group.outputs[0].group = &fixture.group;
	for (uint32_t i = 0; i <= FUZZED_CLIENTS; i++)
		add_client(i, i < FUZZED_CLIENTS ? consume_integer(&fixture.input, 1) : 0);
	if (consume_integer(&fixture.input, 1) & 1)
		add_link();
	else
		fixture.link.is_removed = fixture.link.is_released = true;
}

static int64_t get_current_refresh(void)
{
	return get_refresh_after(&fixture.scheduler.timing.model.clock, fixture.now_ns) - 1;
}

static struct present_entry *present_frame(struct client *client, int64_t refresh)
{
	struct request_page *request = &client->request;
	struct present_entry *entry = get_ring_entry(request, request->ring_head++);
	int64_t display_ns = scheduler_get_vblank_time(&fixture.scheduler, refresh);

	*entry = (struct present_entry){
		.timestamps = { .start = { ++client->token,
		                           { refresh, display_ns, fixture.now_ns, display_ns,
		                             SECOND / 60, .fields = 1, .period = 1 },
		                           fixture.now_ns,
		                           fixture.now_ns },
		                .present_ns = fixture.now_ns },
		.source = status_page_get_rectangle(&client->status),
		.destination = status_page_get_rectangle(&client->status),
		.alpha = OPAQUE,
	};
	entry->timestamps.start.plan.frame_number =
		refresh + fixture.scheduler.epoch.state.frame_number_offset;
	entry->buffer_slot = client->token % BUFFERS;
	fixture.doorbell = true;
	return entry;
}

static void run_event(void)
{
	struct scheduler *scheduler = &fixture.scheduler;
	struct vblank_timestamp timestamp;

	if (fixture.counted_refresh != get_current_refresh())
		fixture.wakeup_count = 0;
	fixture.counted_refresh = get_current_refresh();
	require(++fixture.wakeup_count <= MAX_WAKEUPS_PER_REFRESH);
	if (simulated_crtc_read_flip(&fixture.crtc, &timestamp, fixture.now_ns)) {
		scheduler_on_flip(scheduler, timestamp, fixture.now_ns);
	} else if (fixture.now_ns >= scheduler->wakeup.time_ns) {
		scheduler_on_timer(scheduler, fixture.now_ns);
	} else {
		fixture.doorbell = false;
		scheduler_on_doorbell(scheduler, fixture.now_ns);
	}
}

static void run_for(int64_t duration_ns)
{
	const struct wakeup *wakeup = &fixture.scheduler.wakeup;

	for (int64_t end_ns = fixture.now_ns + duration_ns;;) {
		bool is_signalled = (fixture.doorbell && wakeup->on_doorbell) ||
		                    wakeup->on_fence > FENCE_PENDING;
		int64_t due_ns =
			min64(wakeup->time_ns, simulated_crtc_get_event_time(&fixture.crtc));

		if (fixture.valid_client_target < get_current_refresh() + VALID_CLIENT_LEAD) {
			fixture.valid_client_target = get_current_refresh() + VALID_CLIENT_LEAD;
			present_frame(&fixture.clients[FUZZED_CLIENTS],
			              fixture.valid_client_target);
		} else if (is_signalled || due_ns <= end_ns) {
			fixture.now_ns = is_signalled ? fixture.now_ns : due_ns;
			run_event();
		} else {
			fixture.now_ns = end_ns;
			return;
		}
	}
}

/* The frame thread handles commands only while no flip is pending. */
static void wait_for_flip(void)
{
	while (scheduler_is_flip_pending(&fixture.scheduler))
		run_for(MILLISECOND);
}

static void remove_client(struct client *client, bool destroyed)
{
	if (client->is_removed)
		return;
	wait_for_flip();
	client->is_removed = true;
	scheduler_remove_plane(&fixture.scheduler, &client->core, destroyed, fixture.now_ns);
}

static void present_corrupted_frame(struct client *client, const struct client *other)
{
	uint64_t choices = consume_integer(&fixture.input, 1);
	struct present_entry *entry =
		present_frame(client, get_current_refresh() + (int64_t)(choices % 4));

	entry->flags = choices & 4 ? FPX_PRESENT_FENCE : 0;
	entry->fence_serial = consume_integer(&fixture.input, 1);
	entry->timestamps.start.plan.phase = entry->fence_serial / 4 % 8;
	entry->is_multi_plane = choices & 8;
	entry->next_plane_index = other->core.config.index;
	entry->next_entry_serial = other->request.ring_head - !!(choices & 16);
	for (uint64_t corruption_count = choices >> 5; corruption_count; corruption_count--)
		corrupt_word(entry, sizeof(*entry));
}

static void write_corrupted_vote(void)
{
	struct request_page *request = &fixture.link.request;
	uint64_t choices = consume_integer(&fixture.input, 1);
	struct vote vote = {
		.member_count = 1,
		.not_ready_count = choices & 1,
		.frame_number = get_current_refresh() +
		                fixture.scheduler.epoch.state.frame_number_offset +
		                (int64_t)(choices / 2 % VOTE_SLOTS),
		.ready_mask = consume_integer(&fixture.input, 1),
		.transit_ns = (int64_t)consume_integer(&fixture.input, 1) * 200 * MICROSECOND,
	};

	for (uint64_t corruption_count = choices >> 6; corruption_count; corruption_count--)
		corrupt_word(&vote, sizeof(vote));
	vote_write(&request->votes, &vote);
	request->latest_vote = vote.frame_number;
	if (choices & 8)
		corrupt_page(&fixture.link);
}

static void run_next_action(void)
{
	uint64_t choice = consume_integer(&fixture.input, 1);
	struct client *client = &fixture.clients[choice % FUZZED_CLIENTS];
	uint64_t action = choice / FUZZED_CLIENTS % 16;
	struct output_state output;
	struct plane_summary summary;

	if (action < 6) {
		present_corrupted_frame(client, &fixture.clients[(choice + 1) % FUZZED_CLIENTS]);
	} else if (action < 10) {
		run_for((int64_t)consume_integer(&fixture.input, 1) * 200 * MICROSECOND);
	} else if (action < 12) {
		corrupt_page(client);
		fixture.doorbell = true;
	} else if (action == 12) {
		fixture.pending_corruptions++;
	} else if (action == 13) {
		seqcount_latch_read(&fixture.page.state, &output);
		plane_get_summary(&client->core, &output, fixture.now_ns, &summary);
	} else if (action == 14 && !client->is_removed &&
	           client->core.shared.buffers[choice / 32 % BUFFERS]) {
		wait_for_flip();
		scheduler_remove_buffer(&fixture.scheduler, &client->core, choice / 32 % BUFFERS,
		                        fixture.now_ns);
	} else if (action == 15 && choice >= 192) {
		remove_client(client, choice & 32);
	} else if (action == 15 && choice >= 160 && choice & 1) {
		remove_client(&fixture.link, true);
	} else if (action == 15) {
		write_corrupted_vote();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct client *valid_client = &fixture.clients[FUZZED_CLIENTS];

	memset(&fixture, 0, sizeof(fixture));
	fixture.input = (struct input){ data, data + size };
	init_fixture();
	/* Planes that first appear on one refresh can delay each other. */
	run_for((VALID_CLIENT_LEAD + 1) * SECOND / 60);
	while (fixture.input.at < fixture.input.end)
		run_next_action();
	run_for(50 * MILLISECOND);
	for (int i = 0; i < FUZZED_CLIENTS; i++)
		remove_client(&fixture.clients[i], true);
	remove_client(&fixture.link, true);
	run_for(100 * MILLISECOND);

	require(fixture.link.is_released && LIST_EMPTY(&fixture.scheduler.group_outputs));
	for (int i = 0; i < FUZZED_CLIENTS; i++)
		require(fixture.clients[i].is_released);
	require(!fixture.open_fences);
	require(valid_client->core.shared.counters.results[FPX_FRAME_SHOWN] ==
	        valid_client->status.completed_present_count);
	require(valid_client->status.completed_present_count + VALID_CLIENT_LEAD >=
	        valid_client->token);
	require(valid_client->core.shared.placement == FPX_PLACEMENT_DIRECT);
	return 0;
}
