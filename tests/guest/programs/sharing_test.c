/* Unprivileged processes that share vkms's screen, which is 64x48 at 60 Hz. */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/memory.h"
#include "tests/guest/programs/screen.h"
#include "tests/support/reference.h"

#include <drm_fourcc.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define PRIORITY 10
#define RESULT_LAG 3 /* frames, so that reading a result never delays the next frame */

struct test_client {
	const char *name;
	uint32_t format;
	struct fpx_rect rectangle;
	uint32_t fields;
	int unsignalled_fence; /* 0 for none */
	struct external_image image;
	struct frame_counts {
		int frames, shown, misses, fence_failures;
	} counts;
	pid_t process;
};

enum {
	CAMERA,
	INTERFACE,
	ALERT,
	CLIENT_COUNT
};

static struct test_client *clients;
static struct fpx_plane *observer;

static void count_result(struct frame_counts *counts, struct fpx_frame_statistics result)
{
	if (result.miss_cause && result.reason != FPX_REASON_FENCE_FAILED)
		fprintf(stderr, "frame %" PRIu64 " missed by %" PRId64 " ns: %s\n", result.token,
		        -result.margin_ns, fpx_miss_cause_name(result.miss_cause));
	counts->frames++;
	counts->shown += result.result == FPX_FRAME_SHOWN;
	counts->misses += result.miss_cause != FPX_MISS_NONE;
	counts->fence_failures += result.reason == FPX_REASON_FENCE_FAILED;
}

static void run_client(struct fpx_display *display, void *context)
{
	struct test_client *client = context;
	struct fpx_plane *plane =
		create_plane(display, client->name,
	                     (struct fpx_plane_options){ .rectangle = client->rectangle,
	                                                 .z = client - clients });
	struct fpx_present_plane entry = { .plane = plane,
		                           .flags = client->unsignalled_fence ? FPX_PRESENT_FENCE
		                                                              : 0,
		                           .buffer = import_buffer(plane, &client->image.dmabuf),
		                           .fence_fd = client->unsignalled_fence };
	uint64_t lag = client->unsignalled_fence ? 30 : RESULT_LAG;

	assert_success(fpx_set_field_rate(plane, client->fields));
	/* The guest has one CPU; SCHED_FIFO excludes misses caused by waiting for it. */
	assert_syscall(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ PRIORITY }));
	for (;;) {
		entry.token = wait_for_origin(plane).token;
		sleep_until(get_time_ns() + 2 * MILLISECOND);
		present_plane(entry);
		if (entry.token > lag)
			count_result(&client->counts, wait_for_result(plane, entry.token - lag));
	}
}

static void start_test_client(int index)
{
	struct test_client *client = &clients[index];

	client->image = create_external_image(SOURCE_UDMABUF, client->rectangle.width,
	                                      client->rectangle.height, client->format);
	fill_with_noise(&client->image.mapped, index);

	pid_t process = start_client(run_client, client, index + 1);
	client->process = process;
}

/* Called before CPU-heavy steps, so that the kernel's commit worker has the CPU at the latch. */
static void wait_for_vblank(void)
{
	assert_success(fpx_wait_frame_event(observer, FPX_EVENT_VBLANK, SECOND, NULL));
}

static uint64_t read_counter(const char *name)
{
	wait_for_vblank();
	return get_output_counter(observer, name);
}

/* Sleeps for `refreshes`, and returns the counts of CAMERA and INTERFACE for that time. */
static void count_frames(int refreshes, struct frame_counts counts[ALERT])
{
	for (int i = 0; i < ALERT; i++)
		clients[i].counts = (struct frame_counts){ 0 };
	sleep_until(get_time_ns() + refreshes * get_plane_info(observer).refresh_ns);
	for (int i = 0; i < ALERT; i++)
		counts[i] = clients[i].counts;
}

static void expect_full_rate(int refreshes)
{
	struct frame_counts counts[ALERT];

	count_frames(refreshes, counts);
	for (int i = 0; i < ALERT; i++) {
		ck_assert_int_eq(counts[i].misses, 0);
		ck_assert_int_le(abs(counts[i].shown - refreshes / (int)clients[i].fields), 1);
	}
}

static void set_up(void)
{
	assert_syscall(setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ PRIORITY, PRIORITY }));
	clients = allocate_shared_memory(CLIENT_COUNT * sizeof(*clients));
	clients[CAMERA] =
		(struct test_client){ "camera", DRM_FORMAT_NV12, { 0, 0, 48, 36 }, .fields = 2 };
	clients[INTERFACE] = (struct test_client){
		"interface", DRM_FORMAT_ARGB8888, { 20, 10, 44, 38 }, .fields = 1
	};
	clients[ALERT] =
		(struct test_client){ "alert", DRM_FORMAT_XRGB8888, { 9, 9, 20, 20 }, .fields = 6 };
	start_test_client(CAMERA);
	start_test_client(INTERFACE);
	observer = create_plane(open_display(), "observer",
	                        (struct fpx_plane_options){ .flags = FPX_PLANE_CLOCK_ONLY });
	sleep_until(get_time_ns() + 2 * SECOND);
}

START_TEST(a_fence_that_never_signals_does_not_delay_other_clients)
{
	clients[ALERT].unsignalled_fence = timeline_create_fence(timeline_open(), 1);
	start_test_client(ALERT);
	sleep_until(get_time_ns() + SECOND / 4);

	uint64_t refreshes = read_counter("Refresh");
	uint64_t commits = read_counter("Commits");
	uint64_t missed = read_counter("MissedCommits");

	expect_full_rate(360);
	commits = read_counter("Commits") - commits;
	ck_assert_uint_le(commits, read_counter("Refresh") - refreshes);
	ck_assert_uint_eq(read_counter("MissedCommits"), missed);
	ck_assert_int_gt(clients[ALERT].counts.frames, 0);
	ck_assert_int_eq(clients[ALERT].counts.fence_failures, clients[ALERT].counts.frames);
	wait_for_vblank();
	kill_client(clients[ALERT].process);
	expect_full_rate(30);
}
END_TEST

static void expect_screenshot(int client_count)
{
	struct layer_state layers[CLIENT_COUNT];
	struct screenshot screenshot;
	uint64_t before = read_counter("Refresh");

	ck_assert_int_ge(take_screenshot(observer, &screenshot), 0);
	ck_assert_uint_ge(screenshot.refresh, before);
	ck_assert_uint_le(screenshot.refresh, read_counter("Refresh"));
	for (int i = 0; i < client_count; i++) {
		layers[i] = make_fullscreen_layer(&clients[i].image.mapped);
		layers[i].destination = clients[i].rectangle;
		layers[i].filter = FPX_FILTER_NEAREST;
	}
	expect_pixels((struct capture){ screenshot.width, screenshot.height, screenshot.pixels },
	              layers, client_count, 3);
}

static void try_screenshot(struct fpx_display *display, void *unused)
{
	struct fpx_plane *plane =
		create_plane(display, "unprivileged", (struct fpx_plane_options){ 0 });

	(void)unused;
	ck_assert_int_eq(take_screenshot(plane, &(struct screenshot){ 0 }), -EACCES);
}

START_TEST(screenshots_have_every_layer_and_cause_no_miss)
{
	for (int second = 0; second < 3; second++) {
		expect_full_rate(60);
		expect_screenshot(2);
		sleep_until(get_time_ns() + 200 * MILLISECOND);
		ck_assert_int_eq(clients[CAMERA].counts.misses + clients[INTERFACE].counts.misses,
		                 0);
	}
	kill_client(clients[INTERFACE].process);
	sleep_until(get_time_ns() + 100 * MILLISECOND);
	expect_screenshot(1);
	wait_for_client(start_client(try_screenshot, NULL, 1));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_test(tests, a_fence_that_never_signals_does_not_delay_other_clients);
	tcase_add_test(tests, screenshots_have_every_layer_and_cause_no_miss);
}
