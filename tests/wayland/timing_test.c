/* Needs vkms at 60 Hz and counted time, in which the clock advances by instruction count. */
#include "protocol/util/system_clock.h"
#include "tests/support/suite.h"
#include "tests/wayland/client.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#define REFRESH_NS (SECOND / 60)
#define TOLERANCE_NS (500 * MICROSECOND)
#define WARM_UP_FRAME_COUNT 120
#define FRAME_COUNT 20
#define HARDWARE_FLAGS                                                                             \
	(WP_PRESENTATION_FEEDBACK_KIND_VSYNC | WP_PRESENTATION_FEEDBACK_KIND_HW_CLOCK |            \
	 WP_PRESENTATION_FEEDBACK_KIND_HW_COMPLETION)

static struct client *client;
static struct image *image;

static void start_client(void)
{
	prctl(PR_SET_TIMERSLACK, 1);
	client = client_connect(NULL);
	image = create_shm_image(client, 80, 64, WL_SHM_FORMAT_XRGB8888, RED);
	attach_image(client->surface, image);
	commit_until_presented(client, client->surface);
}

/* Returns the time of the commit. If with_callback is set, waits for the frame callback. */
static int64_t commit_frame_at(int64_t until_ns, bool with_callback, struct feedback *feedback)
{
	sleep_until(until_ns);
	attach_image(client->surface, image);
	if (with_callback)
		log_events(client, wl_surface_frame(client->surface));

	int64_t committed_ns = get_time_ns();
	commit_with_feedback(client, client->surface, feedback);
	if (with_callback)
		wait_for_event(client, "done");
	return committed_ns;
}

static const int64_t work_durations_ns[] = { 2 * MILLISECOND, 12 * MILLISECOND };

START_TEST(a_frame_is_shown_as_soon_as_its_work_is_done)
{
	static struct feedback feedbacks[WARM_UP_FRAME_COUNT + FRAME_COUNT];
	int64_t start_times_ns[COUNT(feedbacks)];

	start_client();
	for (int i = 0; i < COUNT(feedbacks); i++) {
		start_times_ns[i] = get_time_ns();
		commit_frame_at(start_times_ns[i] + work_durations_ns[_i], true, &feedbacks[i]);
	}
	for (int i = WARM_UP_FRAME_COUNT; i < COUNT(feedbacks); i++) {
		wait_for_feedback(client, &feedbacks[i]);
		ck_assert_uint_eq(feedbacks[i].flags, HARDWARE_FLAGS);
		ck_assert_uint_eq(feedbacks[i].refresh, feedbacks[i - 1].refresh + 1);
		ck_assert_int_le(feedbacks[i].time_ns - start_times_ns[i],
		                 work_durations_ns[_i] + 2 * TOLERANCE_NS);
	}
}
END_TEST

static const struct {
	int64_t interval_ns;
	bool with_callback;
} commit_patterns[] = {
	{ 21 * MILLISECOND, false }, /* a client that requests no callbacks */
	{ 21 * MILLISECOND, true },  /* a client that is slower than the display */
	{ 41 * MILLISECOND, true },  /* a video player with its own clock */
	{ 607 * MILLISECOND, true }, /* a mostly idle client */
};

START_TEST(an_unpaced_frame_is_shown_at_the_earliest_possible_refresh)
{
	struct feedback feedbacks[FRAME_COUNT];
	int64_t commit_times_ns[FRAME_COUNT];

	start_client();
	for (int i = 0; i < FRAME_COUNT; i++)
		commit_times_ns[i] =
			commit_frame_at(get_time_ns() + commit_patterns[_i].interval_ns,
		                        commit_patterns[_i].with_callback, &feedbacks[i]);
	for (int i = 0; i < FRAME_COUNT; i++) {
		wait_for_feedback(client, &feedbacks[i]);
		ck_assert(feedbacks[i].is_presented);
		ck_assert_int_le(feedbacks[i].time_ns - commit_times_ns[i],
		                 REFRESH_NS + TOLERANCE_NS);
	}
}
END_TEST

START_TEST(a_recent_one_of_many_commits_per_refresh_is_shown)
{
	static struct feedback feedbacks[200];
	int64_t commit_times_ns[COUNT(feedbacks)];
	int presented_count = 0;

	start_client();
	for (int i = 0; i < COUNT(feedbacks); i++)
		commit_times_ns[i] =
			commit_frame_at(get_time_ns() + MILLISECOND, false, &feedbacks[i]);
	wait_for_feedback(client, &feedbacks[COUNT(feedbacks) - 1]);
	/* The first commits are skipped, because they allocate composition buffers. */
	for (int i = 60; i < COUNT(feedbacks) - 1; i++)
		if (feedbacks[i].is_presented) {
			ck_assert_int_le(feedbacks[i].time_ns - commit_times_ns[i],
			                 3 * MILLISECOND);
			presented_count++;
		}
	ck_assert_int_ge(presented_count, 8);
}
END_TEST

static int handle_feedback(const void *device, void *proxy, uint32_t opcode,
                           const struct wl_message *message, union wl_argument *arguments)
{
	if (strcmp(message->name, "main_device") == 0)
		memcpy((void *)device, arguments[0].a->data, sizeof(dev_t));
	return 0;
}

START_TEST(a_dmabuf_is_scanned_out_and_the_feedback_names_the_render_node)
{
	struct stat node;
	dev_t device = 0;

	start_client();
	wl_proxy_add_dispatcher((void *)zwp_linux_dmabuf_v1_get_default_feedback(client->dmabuf),
	                        handle_feedback, &device, NULL);
	attach_image(client->surface, create_dmabuf_image(client, 80, 64, GREEN));
	ck_assert_uint_eq(commit_until_presented(client, client->surface).flags,
	                  HARDWARE_FLAGS | WP_PRESENTATION_FEEDBACK_KIND_ZERO_COPY);
	ck_assert_int_eq(stat("/dev/dri/renderD128", &node), 0);
	ck_assert_uint_eq(device, node.st_rdev);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_frame_is_shown_as_soon_as_its_work_is_done, 0,
	                    COUNT(work_durations_ns));
	tcase_add_loop_test(tests, an_unpaced_frame_is_shown_at_the_earliest_possible_refresh, 0,
	                    COUNT(commit_patterns));
	tcase_add_test(tests, a_recent_one_of_many_commits_per_refresh_is_shown);
	tcase_add_test(tests, a_dmabuf_is_scanned_out_and_the_feedback_names_the_render_node);
}
