/*
 * A client that injects faults into selected frames, for observe.sh. STUTTER_SCRIPT has an entry
 * TOKEN:FAULT for each, and ends with the frame count. Writes JSON Lines statistics to STUTTER_LOG.
 */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/memory.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUFFER_COUNT 3
#define OFFSET_US 4000
#define WORK_NS (2 * MILLISECOND)
#define OVERSHOOT_NS (2 * MILLISECOND)

static struct fpx_plane *plane, *partner;
static struct fpx_frame frame;
static struct fpx_buffer *held_buffers[BUFFER_COUNT];

static const char *get_setting(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

static bool has_fault(uint64_t token, const char *fault)
{
	char entry[48];

	snprintf(entry, sizeof entry, " %" PRIu64 ":%s ", token, fault);
	return strstr(get_setting("STUTTER_SCRIPT"), entry);
}

static void *release_held_buffers(void *unused)
{
	sleep_until(frame.deadline_ns);
	for (int i = 0; i < BUFFER_COUNT && held_buffers[i]; i++)
		fpx_buffer_release(held_buffers[i]);
	return unused;
}

static struct fpx_buffer *acquire_after_exhausting_swapchain(void)
{
	pthread_t thread;

	memset(held_buffers, 0, sizeof held_buffers);
	for (int i = 0; i < BUFFER_COUNT && fpx_buffer_acquire(plane, 0, &held_buffers[i]) >= 0;
	     i++)
		continue;
	ck_assert_int_eq(pthread_create(&thread, NULL, release_held_buffers, NULL), 0);

	struct fpx_buffer *buffer = acquire_filled(plane, WHITE);

	pthread_join(thread, NULL);
	return buffer;
}

/* The fence is on the frame itself, or on the partner that is presented with it. */
static void present_fenced(struct fpx_present_plane entry, bool on_partner)
{
	struct fpx_present_plane entries[] = { entry, { .size = sizeof entry, .plane = partner } };
	int timeline = timeline_open();

	if (on_partner)
		entries[1].buffer = acquire_filled(partner, WHITE);
	entries[on_partner].flags = FPX_PRESENT_FENCE;
	entries[on_partner].fence_fd = timeline_create_fence(timeline, 1);
	assert_success(fpx_present(entries, 1 + on_partner, NULL));
	sleep_until(frame.deadline_ns + OVERSHOOT_NS);
	timeline_advance(timeline);
	close(entries[on_partner].fence_fd);
	close(timeline);
}

static void stop_daemon_across_the_vblank(void)
{
	pid_t daemon = (pid_t)strtol(get_setting("STUTTER_DAEMON"), NULL, 10);

	ck_assert_int_gt(daemon, 1);
	assert_syscall(kill(daemon, SIGSTOP));
	sleep_until(frame.display_ns + OVERSHOOT_NS);
	assert_syscall(kill(daemon, SIGCONT));
}

static void run_frame(uint64_t token)
{
	bool replaced = has_fault(token, "replaced"), group = has_fault(token, "group");

	if (has_fault(token, "wake"))
		sleep_until(frame.deadline_ns + frame.interval_ns);
	frame = wait_for_origin(plane);
	ck_assert_uint_eq(frame.token, token);

	int64_t woke_ns = get_time_ns();
	struct fpx_present_plane entry = {
		.size = sizeof entry,
		.plane = plane,
		.token = token,
		.buffer = has_fault(token, "buffer") ? acquire_after_exhausting_swapchain()
		                                     : acquire_filled(plane, WHITE),
		.input_ns = frame.origin_ns - MILLISECOND,
	};

	sleep_until(replaced || has_fault(token, "cpu") ? frame.display_ns + OVERSHOOT_NS
	                                                : get_time_ns() + WORK_NS);
	assert_success(fpx_mark_span(plane, token, "<\"draw\">\xff", woke_ns, get_time_ns()));
	if (group || has_fault(token, "fence"))
		present_fenced(entry, group);
	else
		present_plane(entry);
	if (has_fault(token, "daemon"))
		stop_daemon_across_the_vblank();
	/* Not waiting makes the next frame ready for the same refresh as this late one. */
	if (!replaced)
		wait_for_result(plane, token);
}

static void log_frame(FILE *log, uint64_t token)
{
	struct fpx_frame_statistics statistics = wait_for_result(plane, token);

	fprintf(log,
	        "{\"token\":%" PRIu64 ",\"result\":\"%s\",\"miss_cause\":\"%s\","
	        "\"target_refresh\":%" PRIu64 ",\"flip_refresh\":%" PRIu64 ",\"input_ns\":%" PRId64
	        ",\"origin_ns\":%" PRId64 ",\"wait_return_ns\":%" PRId64 ",\"present_ns\":%" PRId64
	        ",\"fence_ns\":%" PRId64 ",\"ready_ns\":%" PRId64 ",\"deadline_ns\":%" PRId64
	        ",\"latch_ns\":%" PRId64 ",\"flip_ns\":%" PRId64 "}\n",
	        token, fpx_frame_result_name(statistics.result),
	        fpx_miss_cause_name(statistics.miss_cause), statistics.target_refresh,
	        statistics.flip_refresh, statistics.input_ns, statistics.origin_ns,
	        statistics.wait_return_ns, statistics.present_ns, statistics.fence_ns,
	        statistics.ready_ns, statistics.deadline_ns, statistics.latch_ns,
	        statistics.flip_ns);
}

START_TEST(inject_frame_faults)
{
	const struct fpx_plane_options small = { .rectangle = { 0, 0, 32, 32 } };
	const char *script = get_setting("STUTTER_SCRIPT");
	struct fpx_display *display = open_display();

	ck_assert_ptr_nonnull(strchr(script, ' '));

	uint64_t count = strtoull(strrchr(script, ' '), NULL, 10);
	FILE *log = fopen(get_setting("STUTTER_LOG"), "we");

	ck_assert_ptr_nonnull(log);
	plane = create_plane(display, "stutter", small);
	partner = create_plane(display, "partner", small);
	create_swapchain(plane, BUFFER_COUNT, 0);
	create_swapchain(partner, BUFFER_COUNT, 0);
	assert_success(fpx_set_frame_interval(plane, FPX_INTERVAL_DISPLAY, 1));
	assert_success(fpx_schedule_frame_event(plane, FPX_EVENT_ORIGIN, OFFSET_US));
	for (uint64_t token = 1; token <= count; token++) {
		run_frame(token);
		if (token > 1)
			log_frame(log, token - 1);
	}
	log_frame(log, count);
	assert_syscall(fclose(log));
	/* Reads the plane's totals before it is destroyed. */
	ck_assert_int_eq(system("busctl --json=short call org.framepace.Scheduler1 "
	                        "/org/framepace/Scheduler1/plane/stutter "
	                        "org.freedesktop.DBus.Properties GetAll s '' >$STUTTER_LOG.totals"),
	                 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, inject_frame_faults);
}
