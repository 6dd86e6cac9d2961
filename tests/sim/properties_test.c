/*
 * Invariants of frame results, with random clients on random displays. The loop index is the seed;
 * FRAMEPACE_SEEDS=FIRST:COUNT selects others. Each drawn buffer has a unique mark, so that results
 * can be checked against sim.flips.
 */
#include "protocol/wire/formats.h"
#include "tests/sim/library_state.h"
#include "tests/sim/sim.h"

#include <stdio.h>
#include <stdlib.h>

#define SEEDS 40
#define STEPS 150
#define MAX_CLIENTS 4
#define PLANES_PER_CLIENT 3
#define MAX_ENTRIES (MAX_CLIENTS * (STEPS * 8 + PLANES_PER_CLIENT) * PLANES_PER_CLIENT)
#define FIRST_MARK 0x40000000 /* above the steady client's, which are its tokens */

#define PICK_RANDOM(...)                                                                           \
	((int64_t[]){ __VA_ARGS__ }[get_random_below(COUNT(((int64_t[]){ __VA_ARGS__ })))])

/* One plane's entry in one present. Its mark is FIRST_MARK plus its index in `entries`. */
struct entry {
	uint64_t plane_id, token;
	int present;
	bool may_stall, is_new_content, is_repeated;
	int64_t target, first_seen;
	int64_t target_ns;                  /* 0 if the target is a refresh number */
	struct fpx_frame_statistics result; /* zero if its plane was destroyed first */
};

static bool has_changed_backend;

struct client_plane {
	struct fpx_plane *plane;
	struct entry *last_drawn;
	struct fpx_buffer *last_buffer;
	struct fpx_present_plane layout;
	int first_unread; /* the entries before this index have their results */
};

static struct entry entries[MAX_ENTRIES];
static int entry_count, present_count, running_client_count;
static size_t flips_read;
static unsigned short random_state[3];
static struct scheduler_ops sim_ops, checked_ops;

static int64_t get_random_below(int64_t limit)
{
	return (int64_t)(erand48(random_state) * (double)limit);
}

static bool has_chance_one_in(int count)
{
	return !get_random_below(count);
}

static int64_t get_refresh_ns(void)
{
	return scheduler_get_refresh_ns(&sim.scheduler);
}

static struct commit_result submit_checked_commit(void *user_data, const struct scanout *scanout,
                                                  enum commit_kind kind)
{
	if (kind != COMMIT_TEST && sim.crtc.pending)
		ck_abort_msg("a commit while another is pending");
	return sim_ops.commit(user_data, scanout, kind);
}

static void read_flips(void)
{
	for (; flips_read < sim.flip_count; flips_read++) {
		const struct sim_flip *flip = &sim.flips[flips_read];

		for (int i = 0; i < SIM_PLANES; i++)
			if (flip->marks[i] >= FIRST_MARK &&
			    !entries[flip->marks[i] - FIRST_MARK].first_seen)
				entries[flip->marks[i] - FIRST_MARK].first_seen = flip->refresh;
	}
}

static void add_buffer(struct fpx_plane *plane)
{
	struct fpx_buffer_options options = {
		.size = sizeof(options),
		.format = has_chance_one_in(8) ? PICK_RANDOM(FORMAT_ARGB8888, FORMAT_NV12) : 0,
	};
	struct fpx_buffer *buffer;

	assert_success(fpx_buffer_create(plane, &options, &buffer));
}

static struct fpx_rect get_random_rect(void)
{
	return (struct fpx_rect){ get_random_below(700) - 60, get_random_below(520) - 40,
		                  16 + get_random_below(300), 16 + get_random_below(300) };
}

static void open_plane(struct client_plane *state)
{
	struct fpx_plane_options options = {
		.size = sizeof(options),
		.flags = has_chance_one_in(6) ? FPX_PLANE_DIRECT_ONLY : 0,
		.rectangle = has_chance_one_in(3) ? (struct fpx_rect){ 0 } : get_random_rect(),
		.z = get_random_below(3) - 1,
		.stall_timeout_ms = has_chance_one_in(6) ? 100 + get_random_below(400) : 0,
	};

	*state = (struct client_plane){ .plane = make_plane(&options, 0),
		                        .first_unread = entry_count };
	for (int64_t i = 2 + get_random_below(5); i > 0; i--)
		add_buffer(state->plane);
}

static void read_results(struct client_plane *state, int64_t timeout_ns)
{
	for (; state->first_unread < entry_count; state->first_unread++) {
		struct entry *entry = &entries[state->first_unread];
		struct fpx_frame_statistics result = { .size = sizeof(result) };

		if (entry->plane_id != library_get_plane_id(state->plane) || !entry->token)
			continue;
		if (fpx_get_frame_statistics(state->plane, entry->token, timeout_ns, &result)) {
			ck_assert_msg(!timeout_ns, "no result: %s", fpx_last_error());
			return;
		}
		entry->result = result;
	}
}

static void change_schedule(struct fpx_plane *plane)
{
	int64_t length_us = (1 + get_random_below(3)) * get_refresh_ns() / US;
	int64_t period = has_chance_one_in(2) ? FPX_PERIOD_AUTO : 1 + get_random_below(3);

	assert_success(fpx_set_phase(plane, has_chance_one_in(3)
	                                            ? FPX_PHASE_PACED
	                                            : get_random_below(FPX_PHASE_LIMIT + 1)));
	assert_success(fpx_set_frame_interval(plane, length_us, period));
	assert_success(fpx_schedule_frame_event(plane, FPX_EVENT_ORIGIN,
	                                        get_random_below(length_us * 9 / 10)));
	assert_success(fpx_set_caution(plane, get_random_below(MAX_CAUTION + 1)));
	assert_success(fpx_set_rate_fallback(plane, has_chance_one_in(4) ? 4 * length_us : 0));
}

static void change_layout(struct client_plane *state)
{
	state->layout = (struct fpx_present_plane){
		.flags = has_chance_one_in(2) ? FPX_PRESENT_Z : 0,
		.destination = has_chance_one_in(2) ? (struct fpx_rect){ 0 } : get_random_rect(),
		.z = get_random_below(5) - 2,
		.rotation = has_chance_one_in(4) ? get_random_below(4) : 0,
		.transparency = has_chance_one_in(4) ? 0.5F : 0,
	};
}

static struct fpx_buffer *acquire_buffer(struct client_plane *state)
{
	struct fpx_buffer *buffer;

	if (fpx_buffer_acquire(state->plane, 3 * get_refresh_ns(), &buffer))
		return NULL;

	uint32_t mark = *(uint32_t *)fpx_buffer_pixels(buffer);
	if (mark && mark == sim_get_mark(state->plane, NEVER))
		ck_abort_msg("a buffer was released while it was on the screen");
	return buffer;
}

/* Usually draws a new buffer; sometimes repeats the last one, or presents none. */
static struct entry *prepare_entry(struct client_plane *state, uint64_t token,
                                   struct fpx_present_plane *present_plane)
{
	bool repeats = state->last_buffer && has_chance_one_in(12);
	struct fpx_buffer *buffer = repeats                 ? state->last_buffer
	                            : has_chance_one_in(20) ? NULL
	                                                    : acquire_buffer(state);
	struct entry *entry = &entries[entry_count++];

	if (has_chance_one_in(10))
		change_layout(state);
	*entry = (struct entry){ library_get_plane_id(state->plane),
		                 .may_stall = library_has_stall_timeout(state->plane),
		                 .is_new_content = buffer && !repeats };
	*present_plane = state->layout;
	present_plane->size = sizeof(*present_plane);
	present_plane->plane = state->plane;
	present_plane->token = token;
	present_plane->buffer = buffer;
	if (repeats)
		state->last_drawn->is_repeated = true;
	if (entry->is_new_content) {
		*(uint32_t *)fpx_buffer_pixels(buffer) = FIRST_MARK + (entry - entries);
		state->last_drawn = entry;
	}
	if (buffer)
		state->last_buffer = buffer;
	if (has_chance_one_in(4)) {
		int64_t delay_ns = has_chance_one_in(100) ? 60 * SECOND
		                                          : get_random_below(3 * get_refresh_ns());

		present_plane->flags |= FPX_PRESENT_FENCE;
		present_plane->fence_fd =
			sim_create_fence(sim.now_ns + delay_ns, has_chance_one_in(20));
	}
	return entry;
}

static void present_planes(struct client_plane *planes, int count, struct fpx_frame frame,
                           int64_t work_ns, bool is_timed)
{
	struct fpx_present_options options = { sizeof(options), PICK_RANDOM(0, 0, 30, 100) };
	struct fpx_present_plane present_plane[PLANES_PER_CLIENT];
	struct entry *new_entries[PLANES_PER_CLIENT];
	int error;

	for (int i = 0; i < count; i++)
		new_entries[i] = prepare_entry(&planes[i], i ? 0 : frame.token, &present_plane[i]);
	sim_sleep(work_ns);
	for (int tries = 0; (error = fpx_present(present_plane, count, &options)) == -EAGAIN;
	     tries++) {
		ck_assert_msg(tries < 600, "a full queue never drained");
		sim_sleep(100 * MS);
	}
	assert_success(error);
	present_count++;
	for (int i = 0; i < count; i++) {
		new_entries[i]->token = library_get_presented_token(planes[i].plane);
		new_entries[i]->target = (int64_t)frame.refresh;
		new_entries[i]->target_ns = is_timed ? 0 : frame.display_ns;
		new_entries[i]->present = present_count;
	}
}

static void run_some_frames(struct client_plane *planes, int count)
{
	int64_t work_ns = get_random_below(get_refresh_ns() * PICK_RANDOM(1, 2, 2, 8) / 3);
	bool timed = has_chance_one_in(5);

	for (int64_t left = 1 + get_random_below(8), ahead = get_random_below(6) - 2; left > 0;
	     left--) {
		int64_t current = get_refresh_after(&sim.scheduler.timing.model.clock, sim.now_ns);
		struct fpx_frame frame = { .size = sizeof(frame) };

		if (timed)
			frame = begin_timed_frame(planes->plane,
			                          current + (ahead += get_random_below(3)),
			                          has_chance_one_in(3));
		else if (fpx_wait_frame_event(planes->plane, FPX_EVENT_ORIGIN, 100 * MS, &frame))
			return;
		if (!has_chance_one_in(15))
			present_planes(planes, count, frame, timed ? 0 : work_ns, timed);
	}
}

static void replace_buffer(struct client_plane *state)
{
	struct fpx_buffer *buffer = state->last_buffer;

	if (!buffer)
		return;
	state->last_buffer = NULL;
	fpx_buffer_destroy(buffer);
	add_buffer(state->plane);
}

/* Hides the plane, then checks that each token has a result and each buffer use a release. */
static void check_final_counts(struct client_plane *state)
{
	struct fpx_plane *plane = state->plane;
	const struct plane *core = sim_core_plane(plane);
	struct fpx_frame_statistics result = { .size = sizeof(result) };
	uint64_t results = 0;

	read_results(state, 120 * SECOND);

	struct fpx_frame last;
	/* A plane that stalls loses its queue, and with it the frame that was to hide it. */
	do {
		last = begin_timed_frame(plane, 0, 0);
		present_frame((struct fpx_present_plane){ sizeof(struct fpx_present_plane),
		                                          .plane = plane, .token = last.token });
		assert_success(fpx_get_frame_statistics(plane, last.token, 120 * SECOND, &result));
	} while (result.reason == FPX_REASON_ABANDONED && library_has_stall_timeout(plane));
	for (int i = 0; i < RESULT_COUNT; i++)
		results += core->shared.counters.results[i];
	ck_assert_msg(result.reason != FPX_REASON_REFUSED, "hiding was refused: %s",
	              fpx_placement_name(result.placement));
	ck_assert_uint_eq(results, last.token);
	ck_assert_uint_eq(core->config.status->completed_present_count,
	                  core->config.request->ring_head);
	for (int slot = 0; slot < MAX_BUFFERS; slot++)
		if (library_has_buffer(plane, slot))
			ck_assert_uint_eq(core->config.status->releases[slot],
			                  library_get_buffer_use_count(plane, slot));
}

static void run_random_client(void *plane_count)
{
	struct client_plane planes[PLANES_PER_CLIENT];
	int count = *(int *)plane_count;

	for (int i = 0; i < count; i++)
		open_plane(&planes[i]);
	for (int step = 0; step < STEPS; step++) {
		int first = get_random_below(count);
		struct client_plane *state = &planes[first];

		if (has_chance_one_in(6))
			change_schedule(state->plane);
		if (has_chance_one_in(20))
			replace_buffer(state);
		if (has_chance_one_in(25))
			sim_sleep(get_random_below(SECOND));
		run_some_frames(state,
		                has_chance_one_in(2) ? 1 : 1 + get_random_below(count - first));
		for (int i = 0; i < count; i++)
			read_results(&planes[i], 0);
		if (has_chance_one_in(40)) {
			fpx_plane_destroy(state->plane);
			open_plane(state);
		}
	}
	for (int i = 0; i < count; i++)
		check_final_counts(&planes[i]);
	running_client_count--;
}

static bool was_flipped(const struct entry *entry)
{
	return entry->result.flip_ns != 0;
}

static bool is_estimate(const struct fpx_frame_statistics *result)
{
	return result->time_source == FPX_TIME_MODEL && result->result != FPX_FRAME_TORN;
}

static void check_against_scanout(const struct entry *entry)
{
	const struct fpx_frame_statistics *result = &entry->result;
	int64_t flip = (int64_t)result->flip_refresh;
	const char *fault = NULL;

	if ((entry->first_seen && entry->first_seen < entry->target) ||
	    (was_flipped(entry) && flip < entry->target))
		fault = "was shown before its target";
	else if (result->result && was_flipped(entry) != (result->result <= FPX_FRAME_TORN))
		fault = "has a flip_ns that contradicts its result";
	else if (result->result == FPX_FRAME_SHOWN && flip != entry->target)
		fault = "is FPX_FRAME_SHOWN but flipped after its target";
	else if (result->result == FPX_FRAME_LATE && !result->miss_cause)
		fault = "is FPX_FRAME_LATE with no miss_cause";
	else if (was_flipped(entry) && entry->is_new_content && result->placement &&
	         entry->first_seen != flip && !is_estimate(result))
		fault = "was not first scanned out on its flip_refresh";
	else if (result->result && !was_flipped(entry) && entry->first_seen &&
	         !entry->is_repeated && result->reason != FPX_REASON_OUTPUT_OFF)
		fault = "was scanned out but has no flip_ns";
	if (fault)
		ck_abort_msg("token %d of plane %d %s (%s, target %ld, flip %+ld, seen %+ld)",
		             (int)entry->token, (int)entry->plane_id, fault,
		             fpx_frame_result_name(result->result), (long)entry->target,
		             (long)(flip - entry->target),
		             (long)(entry->first_seen - entry->target));
}

/* Whether the entry was shown on `refresh`, or superseded by a frame that was. */
static bool was_applied_on(const struct entry *entry, uint64_t refresh)
{
	const struct entry *later = entry;

	if (was_flipped(entry) || entry->result.result == FPX_FRAME_NOT_SHOWN)
		return entry->result.flip_refresh == refresh;
	if (entry->may_stall) /* the daemon's own blank frame may have replaced it */
		return true;
	while (++later < entries + entry_count)
		if (later->plane_id == entry->plane_id && was_flipped(later))
			return later->result.flip_refresh == refresh;
	return true;
}

/* A new backend has another phase, so a frame that targets a time may get another refresh. */
static void accept_new_target(struct entry *entry)
{
	if (!has_changed_backend || !entry->target_ns ||
	    (int64_t)entry->result.target_refresh == entry->target)
		return;
	if (entry->result.result)
		assert_near(entry->result.display_ns, entry->target_ns, get_refresh_ns());
	entry->target = (int64_t)entry->result.target_refresh;
}

static void check_entries(void)
{
	int flipped = 0;

	read_flips();
	for (struct entry *entry = entries; entry < entries + entry_count; entry++) {
		accept_new_target(entry);
		check_against_scanout(entry);
		flipped += was_flipped(entry);
		for (const struct entry *other = entries;
		     was_flipped(entry) && other < entries + entry_count; other++)
			if (other->present == entry->present && other->result.result &&
			    !was_applied_on(other, entry->result.flip_refresh))
				ck_abort_msg(
					"plane %d token %d was %s (%s) apart from its transaction",
					(int)other->plane_id, (int)other->token,
					fpx_frame_result_name(other->result.result),
					fpx_reason_name(other->result.reason));
	}
	ck_assert_int_gt(flipped, 0);
}

static void start_random_display(int seed, int min_plane_count)
{
	struct simulated_crtc_settings *crtc = &sim.crtc.settings;

	random_state[0] = seed >> 16;
	random_state[1] = random_state[2] = seed * 40503;
	sim.display.mode.hertz.numerator = PICK_RANDOM(30, 60, 60, 144, 240);
	crtc->plane_count = min_plane_count + get_random_below(5);
	crtc->capabilities = has_chance_one_in(2) ? CRTC_CAP_ALL : get_random_below(CRTC_CAP_ALL);
	crtc->drift_ppm = get_random_below(400) - 200;
	crtc->blanking_ns = get_random_below(600 * US);
	crtc->commit_ns = get_random_below(200 * US);
	crtc->pixel_budget = has_chance_one_in(4) ? 2 * 640 * 480 + 64 * 64 : 0;
	crtc->first_sequence = UINT32_MAX - get_random_below(1000);
	sim.compose_ns = PICK_RANDOM(MS / 4, MS, 6 * MS, 25 * MS);
	sim_start();
	sim_ops = checked_ops = *sim.scheduler.ops;
	checked_ops.commit = submit_checked_commit;
	sim.scheduler.ops = &checked_ops;
}

static void inject_random_fault(void)
{
	uint64_t first = sim.crtc.commits + 1;

	if (has_chance_one_in(4))
		sim.crtc.settings.faults[0] =
			(struct fault){ 1 + get_random_below(FAULT_BACKWARD_TIMESTAMP), first,
			                first + get_random_below(4) };
	sim.daemon_lateness_ns = has_chance_one_in(8) ? get_random_below(2 * get_refresh_ns()) : 0;
	sim.client_lateness_ns = has_chance_one_in(8) ? get_random_below(get_refresh_ns()) : 0;
	/* The daemon recovers from a lost flip by enabling the output again. */
	if (sim.scheduler.failures.error == -ETIMEDOUT || has_chance_one_in(60) ||
	    !sim.scheduler.backend.is_enabled) {
		read_flips();
		sim.crtc.settings.faults[0] = (struct fault){ 0 };
		sim_change_display(!has_chance_one_in(3));
		has_changed_backend = true;
		flips_read = 0;
	}
}

static void run_random_clients(bool with_faults)
{
	static int plane_counts[MAX_CLIENTS];
	int64_t start_ns = sim.now_ns;

	running_client_count = 1 + get_random_below(MAX_CLIENTS);
	for (int i = 0; i < running_client_count; i++) {
		plane_counts[i] = 1 + get_random_below(PLANES_PER_CLIENT);
		sim_spawn(run_random_client, &plane_counts[i]);
	}
	while (running_client_count) {
		sim_sleep(get_random_below(200 * MS));
		if (with_faults)
			inject_random_fault();
	}
	check_entries();
	/* A prepare phase, a latch, a flip, and a few doorbells and tearing commits. */
	ck_assert_uint_le(sim.daemon_wakeups,
	                  6 * (sim.now_ns - start_ns) / get_refresh_ns() + 1000);
}

static void check_idle_wakeups(void)
{
	sim_sleep(3 * SECOND);
	sim.daemon_wakeups = 0;
	sim_sleep(10 * SECOND);
	ck_assert_uint_le(sim.daemon_wakeups, 11);
}

START_TEST(invariants_hold_with_random_clients)
{
	start_random_display(_i, 1);
	run_random_clients(false);
	check_idle_wakeups();
}
END_TEST

START_TEST(invariants_hold_with_random_faults)
{
	start_random_display(_i, 1);
	run_random_clients(true);
	sim.daemon_lateness_ns = 0;
	sim.crtc.settings.faults[0] = (struct fault){ 0 };
	sim_change_display(true);
	check_idle_wakeups();
}
END_TEST

/* Both a reservation and FPX_PLANE_DIRECT_ONLY must keep the plane's KMS plane. */
START_TEST(a_direct_plane_misses_nothing_beside_random_clients)
{
	struct fpx_plane_options options = { .size = sizeof(options),
		                             .flags = _i % 2 ? FPX_PLANE_DIRECT_ONLY : 0,
		                             .rectangle = { 200, 200, 64, 64 } };

	start_random_display(_i, 2);
	if (!options.flags)
		sim_reserve_next_plane();

	struct steady_client steady_client = { make_plane(&options, 3),
		                               .work_ns = get_refresh_ns() / 4 };
	const struct plane *core = sim_core_plane(steady_client.plane);

	steady_client_start(&steady_client);
	sim_sleep(SECOND);
	run_random_clients(false);
	steady_client_stop(&steady_client);
	ck_assert_uint_eq(count_misses(steady_client.plane), 0);
	ck_assert_uint_eq(core->shared.counters.results[FPX_FRAME_SHOWN], steady_client.last.token);
	ck_assert_uint_eq(core->shared.placement, FPX_PLACEMENT_DIRECT);
}
END_TEST

void add_tests(TCase *tests)
{
	char *seeds = getenv("FRAMEPACE_SEEDS");
	int first = seeds ? strtol(seeds, &seeds, 10) : 0;
	int end = first + (seeds && *seeds ? strtol(seeds + 1, NULL, 10) : SEEDS);

	tcase_add_checked_fixture(tests, sim_setup, sim_teardown);
	tcase_add_loop_test(tests, invariants_hold_with_random_clients, first, end);
	tcase_add_loop_test(tests, invariants_hold_with_random_faults, first, end);
	tcase_add_loop_test(tests, a_direct_plane_misses_nothing_beside_random_clients, first, end);
}
