/* DRAW presents with a fence, from the kernel's software timeline. */
#include "tests/pipeline/fixture.h"

#include <fcntl.h>
#include <sys/ioctl.h>

/* The kernel has no public header for these. */
struct sw_sync_create_fence_data {
	uint32_t value;
	char name[32];
	int32_t fd;
};
#define CREATE_FENCE _IOWR('W', 0, struct sw_sync_create_fence_data)
#define ADVANCE_TIMELINE _IOW('W', 1, uint32_t)

static int timeline_fd;

static int draw_with_fence(struct fpx_stage_call *call)
{
	struct sw_sync_create_fence_data fence = { .value = call->number };

	if (ioctl(timeline_fd, CREATE_FENCE, &fence))
		return -errno;
	call->present->flags |= FPX_PRESENT_FENCE;
	call->present->fence_fd = fence.fd;
	return log_value(call, fence.fd);
}

START_TEST(a_frame_waits_for_its_fence)
{
	struct fpx_frame_statistics statistics = { .size = sizeof(statistics) };

	timeline_fd = open("/sys/kernel/debug/sync/sw_sync", O_RDWR | O_CLOEXEC);
	ck_assert_int_ge(timeline_fd, 0);
	fixture_create(layouts[_i]);
	fixture_add_channel(fixture.pipe, (struct fpx_channel_options){ .draw = draw_with_fence });
	ASSERT_SUCCESS(fpx_pipeline_start(fixture.pipeline));
	for (int number = 1; number <= 3; number++) {
		fixture_run_frames(1);
		ck_assert_int_eq(fpx_get_frame_statistics(fixture.plane, number, 100 * MILLISECOND,
		                                          &statistics),
		                 -ETIMEDOUT);

		int64_t signalled_ns = get_time_ns();
		ck_assert_int_eq(ioctl(timeline_fd, ADVANCE_TIMELINE, &(uint32_t){ 1 }), 0);
		statistics = wait_for_statistics(fixture.plane, number);
		ck_assert_int_gt(statistics.flip_ns, signalled_ns);
		ck_assert_int_ge(statistics.fence_ns, signalled_ns);
		/* If the pipeline closed the previous fence, its fd number is reused. */
		ck_assert_int_eq(wait_for_entry(FPX_STAGE_DRAW, number - 1)->value,
		                 wait_for_entry(FPX_STAGE_DRAW, 0)->value);
	}
	fixture_destroy();
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_frame_waits_for_its_fence, 0, 3);
}
