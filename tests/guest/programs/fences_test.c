/* Real fences, on a plane that is direct and on one that is composited. On vkms, at 60 Hz. */
#include "tests/guest/programs/client.h"
#include "tests/guest/programs/memory.h"

#include <drm_fourcc.h>
#include <linux/sync_file.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	DIRECT,
	COMPOSITED,
	PLACEMENT_COUNT
};

static struct fpx_plane *plane;
static struct fpx_plane *other_plane;
static struct external_image image;
static struct fpx_present_plane entry;
static int timeline;

static void set_up(int placement)
{
	struct fpx_display *display = open_display();
	struct fpx_plane_options options = { .rectangle = { 0, 0, 20, 20 } };

	plane = create_plane(display, "fenced", options);
	other_plane = create_plane(display, "neighbour", options);
	create_swapchain(other_plane, 3, 0);
	image = create_external_image(SOURCE_VGEM, 20, 20,
	                              placement == DIRECT ? DRM_FORMAT_XRGB8888
	                                                  : DRM_FORMAT_XBGR8888);
	entry = (struct fpx_present_plane){ .plane = plane,
		                            .buffer = import_buffer(plane, &image.dmabuf) };
	timeline = timeline_open();
	present_and_wait((struct fpx_present_plane){
		.plane = other_plane, .buffer = acquire_filled(other_plane, WHITE) });
	ck_assert_uint_eq(present_and_wait(entry).placement,
	                  placement == DIRECT ? FPX_PLACEMENT_DIRECT : FPX_PLACEMENT_FORMAT);
}

static uint64_t get_future_refresh(int count)
{
	struct fpx_frame vblank = { .size = sizeof(vblank) };

	assert_success(fpx_wait_frame_event(plane, FPX_EVENT_VBLANK, SECOND, &vblank));
	return vblank.refresh + count;
}

/* If `fence` is -1, the frame uses the buffer's implicit fences. */
static struct fpx_frame present_fenced(int fence)
{
	struct fpx_frame frame = begin_timed_frame(plane, get_future_refresh(2), 0);

	entry.token = frame.token;
	entry.flags = fence >= 0 ? FPX_PRESENT_FENCE : 0;
	entry.fence_fd = fence;
	present_plane(entry);
	if (fence >= 0)
		close(fence);
	return frame;
}

static void expect_other_plane_on_time(int frames)
{
	while (frames--) {
		uint64_t token = begin_timed_frame(other_plane, get_future_refresh(1), 0).token;

		present_color(other_plane, token, frames);
		ck_assert_uint_eq(wait_for_result(other_plane, token).result, FPX_FRAME_SHOWN);
	}
}

static int64_t get_signal_time(int fence)
{
	struct sync_fence_info fence_info;
	struct sync_file_info info = { .num_fences = 1, .sync_fence_info = (uintptr_t)&fence_info };

	assert_syscall(ioctl(fence, SYNC_IOC_FILE_INFO, &info));
	return (int64_t)fence_info.timestamp_ns;
}

START_TEST(the_fence_timestamp_is_the_ready_time)
{
	set_up(_i);

	int fence = timeline_create_fence(timeline, 1);
	struct fpx_frame frame = present_fenced(dup(fence));

	ck_assert_int_eq(timeline_get_deadline_hint(timeline, fence), frame.deadline_ns);
	sleep_until(frame.deadline_ns - 7 * MILLISECOND);
	timeline_advance(timeline);

	struct fpx_frame_statistics result = wait_for_result(plane, frame.token);
	ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
	ck_assert_int_eq(result.fence_ns, get_signal_time(fence));
	ck_assert_int_eq(result.ready_ns, result.fence_ns);
	ck_assert_int_eq(result.margin_ns, result.deadline_ns - result.fence_ns);

	result = wait_for_result(plane, present_fenced(fence).token);
	ck_assert_uint_eq(result.result, FPX_FRAME_SHOWN);
	ck_assert_int_eq(result.ready_ns, result.present_ns);
}
END_TEST

static void expect_late_fence(struct fpx_frame frame, int64_t signalled_after_ns)
{
	struct fpx_frame_statistics result = wait_for_result(plane, frame.token);

	ck_assert_uint_eq(result.result, FPX_FRAME_LATE);
	ck_assert_uint_eq(result.miss_cause, FPX_MISS_FENCE);
	ck_assert_int_ge(result.fence_ns, signalled_after_ns);
	ck_assert_int_lt(result.fence_ns, signalled_after_ns + MILLISECOND);
	ck_assert_int_gt(result.flip_ns, result.fence_ns);
	ck_assert_int_le(result.flip_ns, result.fence_ns + frame.interval_ns);
}

START_TEST(a_frame_waits_for_all_of_a_merged_fence)
{
	set_up(_i);

	int second_timeline = timeline_open();
	struct sync_merge_data merge = { .fd2 = timeline_create_fence(second_timeline, 1) };

	assert_syscall(ioctl(timeline_create_fence(timeline, 1), SYNC_IOC_MERGE, &merge));

	struct fpx_frame frame = present_fenced(merge.fence);
	timeline_advance(second_timeline);
	expect_other_plane_on_time(3);

	int64_t signalled_ns = get_time_ns();
	timeline_advance(timeline);
	expect_late_fence(frame, signalled_ns);
}
END_TEST

START_TEST(a_frame_waits_for_its_implicit_fence)
{
	set_up(_i);

	uint32_t write_fence = vgem_begin_writing(&image);
	struct fpx_frame frame = present_fenced(-1);

	expect_other_plane_on_time(3);

	int64_t signalled_ns = get_time_ns();
	vgem_end_writing(&image, write_fence);
	expect_late_fence(frame, signalled_ns);
}
END_TEST

/* Without IN_FENCE_FD, the kernel would delay the whole commit for the new implicit fence. */
START_TEST(work_added_after_the_present_delays_nothing)
{
	set_up(_i);

	struct fpx_frame frame = present_fenced(-1);

	vgem_begin_writing(&image);
	expect_other_plane_on_time(3);
	ck_assert_uint_eq(wait_for_result(plane, frame.token).result, FPX_FRAME_SHOWN);
}
END_TEST

START_TEST(a_failed_fence_fails_only_its_frame)
{
	set_up(_i);

	struct fpx_frame frame = present_fenced(timeline_create_fence(timeline, 1));

	close(timeline);
	expect_other_plane_on_time(2);
	ck_assert_uint_eq(wait_for_result(plane, frame.token).result, FPX_FRAME_NOT_SHOWN);
	ck_assert_uint_eq(wait_for_result(plane, frame.token).reason, FPX_REASON_FENCE_FAILED);
	ck_assert_uint_eq(wait_for_result(plane, present_fenced(-1).token).result, FPX_FRAME_SHOWN);
}
END_TEST

START_TEST(a_newer_frame_replaces_a_blocked_one)
{
	set_up(_i);

	struct fpx_frame blocked = present_fenced(timeline_create_fence(timeline, 1));

	expect_other_plane_on_time(2);
	ck_assert_uint_eq(wait_for_result(plane, present_fenced(-1).token).result, FPX_FRAME_SHOWN);
	ck_assert_uint_eq(wait_for_result(plane, blocked.token).result, FPX_FRAME_REPLACED);
}
END_TEST

START_TEST(only_a_sync_file_is_a_fence)
{
	set_up(DIRECT);
	entry.size = sizeof(entry);
	entry.token = wait_for_origin(plane).token;
	entry.flags = FPX_PRESENT_FENCE;
	entry.fence_fd = image.dmabuf.views[0].fd;
	ck_assert_int_eq(fpx_present(&entry, 1, NULL), -EBADF);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_fence_timestamp_is_the_ready_time, 0, PLACEMENT_COUNT);
	tcase_add_loop_test(tests, a_frame_waits_for_all_of_a_merged_fence, 0, PLACEMENT_COUNT);
	tcase_add_loop_test(tests, a_frame_waits_for_its_implicit_fence, 0, PLACEMENT_COUNT);
	tcase_add_loop_test(tests, work_added_after_the_present_delays_nothing, 0, PLACEMENT_COUNT);
	tcase_add_loop_test(tests, a_failed_fence_fails_only_its_frame, 0, PLACEMENT_COUNT);
	tcase_add_loop_test(tests, a_newer_frame_replaces_a_blocked_one, 0, PLACEMENT_COUNT);
	tcase_add_test(tests, only_a_sync_file_is_a_fence);
}
