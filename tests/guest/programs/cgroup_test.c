/* A buffer's memory is charged to its client's cgroup. On vkms, in the cgroups of kms_planes.sh. */
#include "client-lib/state/plane.h"
#include "protocol/wire/bus.h"
#include "tests/guest/programs/client.h"

#include <drm_fourcc.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

/* Scaling this to the screen reads at least a third of its pages. */
#define WIDTH 4096
#define HEIGHT 128
#define BUFFER_BYTES ((int64_t)WIDTH * HEIGHT * 4)
#define TOLERANCE_BYTES (BUFFER_BYTES / 4)

#define CLIENT_CGROUP "/sys/fs/cgroup/client/"
#define DAEMON_CGROUP "/sys/fs/cgroup/daemon/"

static struct fpx_plane *plane;
static int64_t initial_client_bytes, initial_daemon_bytes;

static int64_t read_integer(const char *path)
{
	char text[32] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	assert_syscall(read(fd, text, sizeof(text) - 1));
	close(fd);
	return strtoll(text, NULL, 10);
}

static void present_and_capture(struct fpx_buffer *buffer)
{
	struct screenshot screenshot;

	present_and_wait((struct fpx_present_plane){
		.plane = plane, .buffer = buffer, .filter = FPX_FILTER_LINEAR });
	assert_success(take_screenshot(plane, &screenshot));
}

/* vkms cannot scan out XBGR8888, so that format gets a memfd. */
static struct fpx_buffer *create_large_buffer(bool is_memfd)
{
	return create_buffer(
		plane, (struct fpx_buffer_options){ .width = WIDTH,
	                                            .height = HEIGHT,
	                                            .format = is_memfd ? DRM_FORMAT_XBGR8888 : 0 });
}

static void set_up(void)
{
	int fd = open(CLIENT_CGROUP "cgroup.procs", O_WRONLY | O_CLOEXEC);

	assert_syscall(write(fd, "0", 1));
	close(fd);
	plane = create_plane(open_display(), "charged", (struct fpx_plane_options){ 0 });
	/* This makes the daemon allocate its composition and conversion buffers, which it keeps. */
	present_and_capture(create_large_buffer(true));
	initial_client_bytes = read_integer(CLIENT_CGROUP "memory.current");
	initial_daemon_bytes = read_integer(DAEMON_CGROUP "memory.current");
}

static void expect_only_the_client_is_charged(int64_t bytes)
{
	ck_assert_int_lt(read_integer(DAEMON_CGROUP "memory.current") - initial_daemon_bytes,
	                 TOLERANCE_BYTES);
	ck_assert_int_gt(read_integer(CLIENT_CGROUP "memory.current") - initial_client_bytes,
	                 bytes - TOLERANCE_BYTES);
}

START_TEST(an_allocated_buffer_is_charged_to_the_client)
{
	present_and_capture(create_large_buffer(_i));
	expect_only_the_client_is_charged(BUFFER_BYTES);
}
END_TEST

/* Returns a dma-buf or a memfd with no pages. */
static int create_unpopulated_file(bool is_memfd)
{
	int fd = is_memfd ? memfd_create("sparse", MFD_ALLOW_SEALING)
	                  : open("/dev/dri/card0", O_RDWR | O_CLOEXEC);
	uint32_t handle;
	uint32_t stride;
	uint64_t size;

	if (is_memfd) {
		assert_syscall(ftruncate(fd, BUFFER_BYTES));
		assert_syscall(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
	} else {
		assert_syscall(
			drmModeCreateDumbBuffer(fd, WIDTH, HEIGHT, 32, 0, &handle, &stride, &size));
		assert_syscall(drmPrimeHandleToFD(fd, handle, DRM_RDWR, &fd));
	}
	return fd;
}

START_TEST(an_unpopulated_import_is_charged_to_the_client)
{
	struct fpx_dmabuf dmabuf = {
		sizeof(dmabuf),  WIDTH,
		HEIGHT,          DRM_FORMAT_XRGB8888,
		.view_count = 1, .views = { { create_unpopulated_file(_i), 0, WIDTH * 4 } }
	};

	present_and_capture(import_buffer(plane, &dmabuf));
	expect_only_the_client_is_charged(BUFFER_BYTES);
}
END_TEST

START_TEST(punched_holes_are_not_charged_to_the_daemon)
{
	struct fpx_buffer *buffer = create_large_buffer(true);
	struct fpx_dmabuf dmabuf = { .size = sizeof(dmabuf) };

	assert_success(fpx_buffer_describe(buffer, &dmabuf));
	assert_syscall(fallocate(dmabuf.views[0].fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
	                         BUFFER_BYTES));
	present_and_capture(buffer);
	expect_only_the_client_is_charged(0);
}
END_TEST

START_TEST(a_buffer_that_its_client_never_maps_has_no_pages)
{
	uint64_t id = plane->connection.plane_id;
	const uint32_t slot = 5;
	sd_bus *bus;

	assert_success(sd_bus_open_system(&bus));
	/* The second iteration needs the slot that the first one freed. */
	for (int i = 0; i < 2; i++) {
		assert_success(sd_bus_call_method(
			bus, BUS_NAME, BUS_ROOT, BUS_CLIENT_INTERFACE, "CreateBuffer", NULL, NULL,
			"ttuuu", id, UINT64_C(1) << slot, WIDTH, HEIGHT, DRM_FORMAT_XRGB8888));
		expect_only_the_client_is_charged(0);
		assert_success(sd_bus_call_method(bus, BUS_NAME, BUS_ROOT, BUS_CLIENT_INTERFACE,
		                                  "DestroyBuffer", NULL, NULL, "tu", id, slot));
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, NULL);
	tcase_add_loop_test(tests, an_allocated_buffer_is_charged_to_the_client, 0, 2);
	tcase_add_loop_test(tests, an_unpopulated_import_is_charged_to_the_client, 0, 2);
	tcase_add_test(tests, punched_holes_are_not_charged_to_the_daemon);
	tcase_add_test(tests, a_buffer_that_its_client_never_maps_has_no_pages);
}
