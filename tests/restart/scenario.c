#include "tests/restart/scenario.h"

#include "protocol/wire/formats.h"
#include "tests/restart/fixture.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define STEP_COUNT 60
#define MAX_PLANES 6
#define BUFFERS_PER_PLANE 3
#define BUFFER_SIDE 8
#define FAR_LEAD_NS (3600 * SECOND)

#define assert_that(condition)                                                                     \
	ck_assert_msg(condition, "FRAMEPACE_SEEDS=%u, step %d: %s", seed, step, #condition)
#define assert_call(call)                                                                          \
	ck_assert_msg((call) >= 0, "FRAMEPACE_SEEDS=%u, step %d: %s: %s", seed, step, #call,       \
	              fpx_last_error())

struct test_plane {
	struct fpx_plane *handle; /* NULL if the entry is unused */
	char name[24];
	int output;
	bool is_clock_only, is_reserved, is_in_take_over;
	struct test_plane *predecessor; /* until this plane replaces it */
	struct fpx_buffer *buffers[BUFFERS_PER_PLANE];
	struct fpx_frame held_frame;         /* its token is 0 if there is none */
	struct fpx_frame frames[STEP_COUNT]; /* presented, and due soon */
	int frame_count, last_buffer_index;
	uint64_t far_token; /* of a frame that stays queued, and so ends the plane's presents */
};

static unsigned seed, random_state;
static int step;
static struct test_plane planes[MAX_PLANES];
static struct fpx_frame first_frames[2]; /* by output */
static pid_t children[STEP_COUNT];
static int child_count;
static bool has_used_reservation;

static uint32_t get_random(uint32_t limit)
{
	return (uint32_t)(rand_r(&random_state) >> 8) % limit;
}

static struct fpx_rect get_random_rect(void)
{
	struct fpx_rect rect;

	rect.x = (int32_t)get_random(32);
	rect.y = (int32_t)get_random(32);
	rect.width = rect.height = 16 + get_random(16);
	return rect;
}

static bool can_present(const struct test_plane *plane)
{
	return plane->handle && !plane->is_clock_only && !plane->far_token;
}

static void fill_pixels(uint32_t *pixels, uint32_t stride, uint32_t color)
{
	for (size_t i = 0; i < BUFFER_SIDE * stride / sizeof(*pixels); i++)
		pixels[i] = color;
}

static struct fpx_buffer *create_filled_buffer(const struct test_plane *plane, uint32_t color)
{
	struct fpx_buffer_options options = { sizeof(options), BUFFER_SIDE, .height = BUFFER_SIDE };
	struct fpx_buffer *buffer;

	assert_call(fpx_buffer_create(plane->handle, &options, &buffer));
	fill_pixels(fpx_buffer_pixels(buffer), fpx_buffer_stride(buffer), color);
	return buffer;
}

static struct fpx_buffer *import_filled_buffer(const struct test_plane *plane, uint32_t color)
{
	uint32_t pixels[BUFFER_SIDE * BUFFER_SIDE], stride = BUFFER_SIDE * sizeof(*pixels);
	int fd = memfd_create("pixels", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct fpx_dmabuf dmabuf = {
		sizeof(dmabuf),  BUFFER_SIDE,     BUFFER_SIDE,
		FORMAT_XRGB8888, .view_count = 1, .views[0] = { fd, 0, stride }
	};
	struct fpx_buffer *buffer;

	fill_pixels(pixels, stride, color);
	assert_that(write(fd, pixels, sizeof(pixels)) == sizeof(pixels));
	assert_that(!fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
	assert_call(fpx_buffer_import(plane->handle, &dmabuf, &buffer));
	close(fd);
	return buffer;
}

static void replace_buffer(struct test_plane *plane, uint32_t index)
{
	uint32_t color = get_random(1 << 23);

	fpx_buffer_destroy(plane->buffers[index]);
	plane->buffers[index] = get_random(2) ? create_filled_buffer(plane, color)
	                                      : import_filled_buffer(plane, color);
}

static void create_plane(struct test_plane *plane)
{
	struct test_plane *other = &planes[get_random(MAX_PLANES)];
	bool has_other = other->handle && !other->is_clock_only && !other->is_reserved;
	struct fpx_plane_options options = { sizeof(options), .rectangle = get_random_rect() };
	uint32_t kind = get_random(6);

	*plane = (struct test_plane){ .output = (int)get_random(2) };
	snprintf(plane->name, sizeof(plane->name), "plane%d", step);
	options.z = (int32_t)get_random(3);
	options.flags = get_random(2) ? FPX_PLANE_KEYBOARD : 0;
	options.when_stale = get_random(2) ? FPX_STALE_HOLD : FPX_STALE_HIDE;
	if (kind == 0 && has_other) {
		options = (struct fpx_plane_options){ sizeof(options), FPX_PLANE_CLOCK_ONLY,
			                              .follow = other->name };
		plane->is_clock_only = true;
	} else if (kind == 1 && has_other && !other->is_in_take_over) {
		options = (struct fpx_plane_options){ sizeof(options), .take_over = other->name };
		plane->predecessor = other;
		plane->is_in_take_over = other->is_in_take_over = true;
	} else if (kind == 2 && !has_used_reservation) {
		snprintf(plane->name, sizeof(plane->name), "reserved");
		plane->is_reserved = has_used_reservation = true;
	} else if (kind == 3) {
		options.group = "group";
		options.flags |= FPX_PLANE_GROUP_LOOSE;
	}
	if (options.follow || options.take_over)
		plane->output = other->output;
	else
		options.output = plane->output ? "Virtual-2" : "Virtual-1";
	assert_call(fpx_plane_create(display, plane->name, &options, &plane->handle));
	for (uint32_t i = 0; i < BUFFERS_PER_PLANE && !plane->is_clock_only; i++)
		replace_buffer(plane, i);
}

static void check_results(const struct test_plane *plane, int64_t timeout_ns)
{
	for (int i = 0; plane->handle && i < plane->frame_count; i++) {
		const struct fpx_frame *frame = &plane->frames[i];
		struct fpx_frame_statistics result = { .size = sizeof(result) };
		int error =
			fpx_get_frame_statistics(plane->handle, frame->token, timeout_ns, &result);

		if (error == -ETIMEDOUT && !timeout_ns)
			continue;
		assert_call(error);
		assert_that(result.reason == FPX_REASON_NONE ||
		            result.reason == FPX_REASON_DAEMON_RESTARTED ||
		            result.reason == FPX_REASON_TAKEN_OVER);
		/* No frame is shown, or given up, before its target. */
		assert_that(get_time_ns() >= frame->deadline_ns - 3 * REFRESH_NS);
		assert_that(!result.flip_ns || result.flip_ns >= frame->display_ns - REFRESH_NS);
		assert_that(llabs((int64_t)(result.target_refresh - frame->refresh)) <= 1);
	}
}

static void destroy_plane(struct test_plane *plane)
{
	/* Otherwise the time of the call would decide which multi-plane presents are abandoned. */
	for (int i = 0; i < MAX_PLANES; i++)
		check_results(&planes[i], TIMEOUT_NS);
	fpx_plane_destroy(plane->handle);
	plane->handle = NULL;
	for (int i = 0; i < MAX_PLANES; i++)
		if (planes[i].predecessor == plane)
			planes[i].predecessor = NULL;
}

static void check_numbering(const struct test_plane *plane, const struct fpx_frame *frame)
{
	struct fpx_frame *first = &first_frames[plane->output];

	if (!first->refresh)
		*first = *frame;
	assert_that(llabs(frame->display_ns - first->display_ns -
	                  (int64_t)(frame->refresh - first->refresh) * REFRESH_NS) <=
	            3 * REFRESH_NS);
}

/* Returns the held frame, or begins one at ORIGIN or for a time or a refresh number. */
static struct fpx_frame take_frame(struct test_plane *plane)
{
	struct fpx_frame frame = plane->held_frame;
	uint32_t kind = get_random(4), lead = get_random(12);

	plane->held_frame.token = 0;
	if (frame.token)
		return frame;
	frame = wait_for_event(plane->handle, kind ? FPX_EVENT_VBLANK : FPX_EVENT_ORIGIN);
	if (kind == 1)
		frame = begin_frame(plane->handle,
		                    (struct fpx_frame_target){ .refresh = frame.refresh + lead });
	else if (kind)
		frame = begin_frame(plane->handle,
		                    (struct fpx_frame_target){ .time_ns = frame.display_ns +
		                                                          lead * REFRESH_NS });
	check_numbering(plane, &frame);
	return frame;
}

static struct fpx_present_plane make_part(struct test_plane *plane, uint64_t token)
{
	struct fpx_present_plane part = { sizeof(part), .plane = plane->handle, token };

	if (!get_random(6))
		return part;
	plane->last_buffer_index = (plane->last_buffer_index + 1) % BUFFERS_PER_PLANE;
	part.buffer = plane->buffers[plane->last_buffer_index];
	assert_call(fpx_buffer_claim(part.buffer, TIMEOUT_NS));
	part.flags = get_random(3) ? 0 : FPX_PRESENT_Z;
	part.z = (int32_t)get_random(3);
	part.transparency = get_random(4) ? 0 : 0.5F;
	if (!plane->is_reserved && !get_random(3))
		part.destination = get_random_rect();
	return part;
}

static void present_frame(struct test_plane *plane)
{
	struct test_plane *members[] = { plane, &planes[get_random(MAX_PLANES)] };
	struct fpx_present_plane parts[COUNT(members)];
	int part_count = 1 + (members[1] != plane && can_present(members[1]) &&
	                      members[1]->output == plane->output && !members[1]->predecessor);
	struct fpx_frame frame = take_frame(plane);

	for (int i = 0; i < part_count; i++) {
		if (i) {
			frame = begin_frame(members[i]->handle,
			                    (struct fpx_frame_target){ .refresh = frame.refresh });
			members[i]->held_frame.token = 0;
		}
		parts[i] = make_part(members[i], frame.token);
		members[i]->frames[members[i]->frame_count++] = frame;
		assert_call(fpx_mark_span(parts[i].plane, frame.token, "draw", 1, 2));
	}
	assert_call(fpx_present(parts, part_count, NULL));
	if (plane->predecessor && parts[0].buffer)
		destroy_plane(plane->predecessor);
}

static void present_far_frame(struct test_plane *plane)
{
	struct fpx_frame_target target = { .time_ns = get_time_ns() + FAR_LEAD_NS };
	struct fpx_present_plane part = make_part(plane, begin_frame(plane->handle, target).token);

	assert_call(fpx_present(&part, 1, NULL));
	plane->far_token = part.token;
}

/* A child presents a buffer of its own, and then sleeps. */
static void present_from_child(struct test_plane *plane)
{
	uint32_t color = get_random(1 << 23);
	struct fpx_frame frame = take_frame(plane);
	int done_pipe[2];
	char byte;

	assert_that(!pipe2(done_pipe, O_CLOEXEC));
	/* A sanitizer's locks would stay locked in the child if the reconnect thread held them. */
	wait_for_reconnection(plane->handle);
	if (!(children[child_count++] = fork_child())) {
		struct fpx_buffer *buffer = create_filled_buffer(plane, color);

		assert_call(fpx_buffer_claim(buffer, TIMEOUT_NS));
		present_buffer(plane->handle, frame.token, buffer);
		assert_that(write(done_pipe[1], "", 1) == 1);
		pause();
	}
	close(done_pipe[1]);
	assert_that(read(done_pipe[0], &byte, 1) == 1);
	close(done_pipe[0]);
	plane->frames[plane->frame_count++] = frame;
}

/* Another display shows an image and closes. Only the fd store can keep such an image. */
static void leave_held_image(void)
{
	struct fpx_plane_options options = { sizeof(options), .rectangle = get_random_rect(),
		                             .when_stale = FPX_STALE_HOLD };
	struct test_plane held = { 0 };
	struct fpx_display *other_display;

	options.z = (int32_t)get_random(3);
	snprintf(held.name, sizeof(held.name), "held%d", step);
	while (fpx_display_open(NULL, &other_display))
		usleep(POLL_INTERVAL_US);
	assert_call(fpx_plane_create(other_display, held.name, &options, &held.handle));
	show_buffer(held.handle, create_filled_buffer(&held, get_random(1 << 23)));
	fpx_display_close(other_display);
}

static bool has_fd_store(void)
{
	return seed % 2;
}

static void change_schedule(struct test_plane *plane)
{
	uint32_t value = get_random(100);

	switch (get_random(7)) {
	case 0:
		assert_call(fpx_set_frame_interval(plane->handle, value % 2 * 33333, value % 3));
		break;
	case 1:
		assert_call(fpx_set_field_rate(plane->handle, 1 + value % 2));
		break;
	case 2:
		assert_call(fpx_schedule_frame_event(plane->handle, FPX_EVENT_ORIGIN, value * 50));
		break;
	case 3:
		assert_call(fpx_set_caution(plane->handle, value));
		break;
	case 4:
		assert_call(fpx_set_phase(plane->handle, value % (FPX_PHASE_LIMIT + 1)));
		break;
	default:
		wait_for_reconnection(plane->handle);
		set_plane_property(plane->name, value % 2 ? "Caution" : "Period", 1 + value % 3);
	}
}

static void run_step(void)
{
	struct test_plane *plane = &planes[get_random(MAX_PLANES)];
	uint32_t choice = get_random(24);

	if (!plane->handle)
		create_plane(plane);
	else if (choice < 1)
		destroy_plane(plane);
	else if (choice < 2 && has_fd_store())
		leave_held_image();
	else if (plane->is_clock_only)
		assert_call(
			fpx_wait_frame_event(plane->handle, FPX_EVENT_ORIGIN, TIMEOUT_NS, NULL));
	else if (choice < 5)
		change_schedule(plane);
	else if (choice < 8)
		replace_buffer(plane, plane->last_buffer_index);
	else if (!can_present(plane))
		assert_call(fpx_keep_alive(plane->handle));
	else if (choice < 9)
		present_far_frame(plane);
	else if (choice < 11)
		plane->held_frame = take_frame(plane);
	else if (choice < 12 && !plane->predecessor)
		present_from_child(plane);
	else
		present_frame(plane);
	for (int i = 0; i < MAX_PLANES; i++)
		check_results(&planes[i], 0);
}

void scenario_run(unsigned scenario_seed, bool should_kill_daemon)
{
	char config[128];

	random_state = seed = scenario_seed;
	snprintf(config, sizeof(config), "[plane reserved]\nuser = %u\nrectangle = 16x16+8+8\n",
	         getuid());
	fixture_start(config, has_fd_store());

	/* Late kills are the more likely, because later steps replace what a restart has lost. */
	int kill_step = STEP_COUNT - 1 - (int)get_random(1 + get_random(STEP_COUNT - 1));

	for (step = 0; step < STEP_COUNT; step++) {
		run_step();
		if (should_kill_daemon && step == kill_step)
			restart_daemon(config);
	}
	for (int i = 0; i < MAX_PLANES; i++)
		check_results(&planes[i], TIMEOUT_NS);
	/* Waits until the daemon runs, and each output has handled the requests before this one. */
	for (int output = 0; output < 2; output++) {
		struct fpx_plane_options options = { sizeof(options),
			                             .output = output ? "Virtual-2" : "Virtual-1" };
		struct fpx_plane *barrier;

		assert_call(fpx_plane_create(display, options.output, &options, &barrier));
		wait_for_result(barrier, present_at(barrier, NULL, 0).token);
	}
}

static void print_plane(FILE *file, const struct test_plane *plane)
{
	struct fpx_plane_info info = { .size = sizeof(info) };
	struct fpx_frame_statistics result = { .size = sizeof(result) };
	uint64_t topmost_mask = 0;

	assert_call(fpx_plane_get_info(plane->handle, &info));
	fprintf(file, "%s on %s: phase %u fields %u", plane->name, info.output, info.phase,
	        info.fields);
	if (plane->is_clock_only) {
		fputs("\n", file);
		return;
	}
	for (int i = 0; i < 64; i++)
		topmost_mask |=
			(uint64_t)fpx_plane_is_topmost_at(plane->handle, i % 8 * 8, i / 8 * 8) << i;
	fprintf(file,
	        " caution %u, %ux%u+%d+%d, topmost %" PRIx64 " keyboard %d input %d queued %d\n",
	        info.caution, info.rectangle.width, info.rectangle.height, info.rectangle.x,
	        info.rectangle.y, topmost_mask, fpx_plane_has_keyboard(plane->handle),
	        fpx_plane_output_has_input(plane->handle),
	        fpx_get_frame_statistics(plane->handle, plane->far_token, 0, &result) ==
	                -ETIMEDOUT);
}

void scenario_print_state(FILE *file)
{
	for (int output = 1; output <= 2; output++)
		fprintf(file, "screen %d: %" PRIx64 "\n", output, hash_screen(output));
	for (int i = 0; i < MAX_PLANES; i++)
		if (planes[i].handle)
			print_plane(file, &planes[i]);
}

void scenario_stop(void)
{
	while (child_count)
		kill_child(children[--child_count]);
	fixture_stop();
}
