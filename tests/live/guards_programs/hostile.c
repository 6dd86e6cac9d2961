/* A client that misuses its own fds and pages must not affect the daemon or other clients. */
#include "client-lib/transport/os.h"
#include "protocol/util/system_clock.h"
#include "protocol/wire/formats.h"
#include "tests/live/guards_programs/client.h"
#include "tests/live/guards_programs/flood.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define IMAGE_BYTES (32 * 32 * 4)

static _Atomic bool should_stop_flood;
static enum flood flood_kind;

static void *run_flood_thread(void *plane)
{
	while (!should_stop_flood)
		send_flood_message(plane, flood_kind);
	return NULL;
}

static uint64_t get_wakeup_count(void)
{
	sd_bus_message *reply = NULL;
	uint64_t wakeups = 0;

	assert_success(call_daemon(BUS_OUTPUT_PREFIX "/Virtual_2d1",
	                           "org.freedesktop.DBus.Properties", "Get", &reply, "ss",
	                           BUS_OUTPUT_INTERFACE, "Wakeups"));
	ck_assert_int_gt(sd_bus_message_read(reply, "v", "t", &wakeups), 0);
	sd_bus_message_unref(reply);
	return wakeups;
}

START_TEST(a_flood_neither_stops_others_nor_keeps_the_frame_thread_awake)
{
	struct fpx_plane *normal = create_small_plane("normal", 0);
	struct fpx_plane *flooder = create_small_plane("flooder", 0);
	int64_t start_ns = get_time_ns();
	uint64_t wakeups = get_wakeup_count();
	pthread_t thread;

	flood_kind = _i;
	pthread_create(&thread, NULL, run_flood_thread, flooder);
	for (int i = 0; i < 20; i++)
		assert_frame_is_shown(normal);
	should_stop_flood = true;
	pthread_join(thread, NULL);
	wakeups = get_wakeup_count() - wakeups;
	/* Each request wakes the frame thread, and requests have a separate quota. */
	if (flood_kind != FLOOD_REQUESTS)
		ck_assert_uint_le(wakeups, 10 * ((get_time_ns() - start_ns) / (SECOND / 240) + 2));
}
END_TEST

START_TEST(a_socket_that_is_never_read_blocks_nothing)
{
	struct fpx_plane *plane = create_small_plane("unread", 0);
	int queued_bytes = 0;

	/* Repeats until the socket is full: its byte count is unchanged_count five times in a row.
	 */
	for (int previous_bytes = -1, unchanged_count = 0; unchanged_count < 5;
	     previous_bytes = queued_bytes) {
		plane->connection.request->notify_requested = true;
		assert_frame_is_shown(plane);
		assert_success(ioctl(plane->connection.socket, FIONREAD, &queued_bytes));
		unchanged_count = queued_bytes == previous_bytes ? unchanged_count + 1 : 0;
	}
	ck_assert_int_gt(queued_bytes, 0);
}
END_TEST

static void assert_read_only(int fd)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	int reopened = open(path, O_RDWR | O_CLOEXEC);
	void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, reopened, 0);

	ck_assert_ptr_ne(page, MAP_FAILED);
	ck_assert_int_eq(mprotect(page, 1, PROT_READ | PROT_WRITE), -1);
	ck_assert_ptr_eq(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, reopened, 0), MAP_FAILED);
	ck_assert_int_eq(pwrite(reopened, "x", 1, 0), -1);
	ck_assert_int_eq(fallocate(reopened, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096),
	                 -1);
	close(reopened);
}

static void assert_fixed_size(int fd)
{
	ck_assert_int_eq(ftruncate(fd, 0), -1);
	ck_assert_int_eq(ftruncate(fd, 1 << 30), -1);
	ck_assert_int_eq(fcntl(fd, F_ADD_SEALS, F_SEAL_FUTURE_WRITE), -1);
}

static int create_raw_plane(const char *name, sd_bus_message **reply)
{
	return call_daemon(BUS_ROOT, BUS_CLIENT_INTERFACE, "CreatePlane", reply,
	                   "ussu(iiuu)issuuutsu", PROTOCOL_VERSION, name, "", 0, 0, 0, 0, 0, 0, "",
	                   "", 0, 0, 0, UINT64_C(0), "", 0);
}

START_TEST(shared_pages_cannot_be_written_or_resized)
{
	struct fpx_dmabuf pixels = { .size = sizeof(pixels) };
	sd_bus_message *reply = NULL;
	struct plane_fds reply_fds;
	int *fds = reply_fds.fds;

	assert_success(create_raw_plane("raw", &reply));
	assert_success(sd_bus_message_read(reply, "thhhhh", &reply_fds.plane_id, &fds[0], &fds[1],
	                                   &fds[2], &fds[3], &fds[4]));
	assert_read_only(fds[PLANE_FD_OUTPUT_PAGE]);
	assert_read_only(fds[PLANE_FD_STATUS_PAGE]);
	for (int i = PLANE_FD_OUTPUT_PAGE; i <= PLANE_FD_REQUEST_PAGE; i++)
		assert_fixed_size(fds[i]);
	assert_success(
		fpx_buffer_describe(begin_frame(create_small_plane("pixels", 0)).buffer, &pixels));
	assert_fixed_size(pixels.views[0].fd);
	sd_bus_message_unref(reply);
}
END_TEST

static int create_memfd(off_t bytes, int seals)
{
	int fd = memfd_create("pixels", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	assert_success(ftruncate(fd, bytes));
	assert_success(fcntl(fd, F_ADD_SEALS, seals));
	return fd;
}

static int import_fd(struct fpx_plane *plane, int fd, uint32_t offset)
{
	struct fpx_dmabuf image = { sizeof(image),
		                    32,
		                    32,
		                    FORMAT_XRGB8888,
		                    .view_count = 1,
		                    .views = { { fd, offset, 32 * 4 } } };
	struct fpx_buffer *buffer;

	return fpx_buffer_import(plane, &image, &buffer);
}

START_TEST(only_memory_that_cannot_shrink_is_imported)
{
	struct fpx_plane *plane = create_small_plane("importer", 0);
	int fds[4];

	assert_success(pipe(fds));
	assert_success(socketpair(AF_UNIX, SOCK_STREAM, 0, fds + 2));

	const int invalid_fds[] = { create_memfd(IMAGE_BYTES, 0),
		                    open("/proc/self/exe", O_RDONLY),
		                    open("/dev/zero", O_RDONLY),
		                    eventfd(0, 0),
		                    fds[0],
		                    fds[2] };
	for (int i = 0; i < COUNT(invalid_fds); i++)
		assert_fails(import_fd(plane, invalid_fds[i], 0), EINVAL,
		             "neither a dma-buf nor a memfd");
	assert_fails(import_fd(plane, create_memfd(IMAGE_BYTES - 1, F_SEAL_SHRINK), 0), EINVAL,
	             "has only");
	assert_fails(import_fd(plane, create_memfd(IMAGE_BYTES, F_SEAL_SHRINK), UINT32_MAX - 3),
	             EINVAL, "has only");
	assert_success(import_fd(plane, create_memfd(IMAGE_BYTES, F_SEAL_SHRINK), 0));
}
END_TEST

static void send_as_fence(struct fpx_plane *plane, int fd)
{
	struct present_entry *entry = forge_entry(plane);

	entry->flags = FPX_PRESENT_FENCE;
	entry->fence_serial = ++plane->state->fence_serial;
	if (fd >= 0)
		assert_success(os_send_fence(&plane->connection, fd, entry->fence_serial, 0));
}

START_TEST(an_invalid_fence_fails_only_its_frame)
{
	struct fpx_plane *plane = create_small_plane("invalid-fence", 0);

	send_as_fence(plane, -1);
	ck_assert_uint_eq(submit_forged_entry(plane).reason, FPX_REASON_INVALID);
	send_as_fence(plane, eventfd(1, 0));
	ck_assert_uint_eq(submit_forged_entry(plane).reason, FPX_REASON_FENCE_FAILED);
	forge_entry(plane);
	ck_assert_int_gt(submit_forged_entry(plane).flip_ns, 0);
}
END_TEST

/* close() could block on such a file, so the daemon disconnects the plane. */
START_TEST(a_pipe_sent_as_a_fence_is_closed_and_disconnects_the_plane)
{
	struct fpx_plane *plane = create_small_plane("invalid_fds-fence", 0);
	int fds[2];

	assert_success(pipe(fds));
	send_as_fence(plane, fds[1]);
	close(fds[1]);

	struct pollfd hangups[] = { { dup(plane->connection.socket), 0, 0 }, { fds[0], 0, 0 } };
	plane->connection.request->ring_head++;
	os_ring_doorbell(&plane->connection);
	for (int i = 0; i < COUNT(hangups); i++)
		ck_assert_int_eq(poll(&hangups[i], 1, TIMEOUT_NS / MILLISECOND), 1);
}
END_TEST

static const char *const special_names[] = {
	"../output/Virtual-1", "%s%n%s", "a\"b',=1+1;<b>", "_2f", " ", "-h", "\xe2\x80\xaeünï",
};

START_TEST(a_name_with_special_characters_is_stored_verbatim)
{
	const char *name = special_names[_i];
	struct fpx_plane *duplicate;
	sd_bus_message *reply = NULL;
	const char *stored = NULL;
	char *path = NULL;

	create_small_plane(name, 0);
	assert_fails(fpx_plane_create(display, name, NULL, &duplicate), EEXIST, name);
	assert_success(sd_bus_path_encode(BUS_PLANE_PREFIX, name, &path));
	assert_success(call_daemon(path, "org.freedesktop.DBus.Properties", "Get", &reply, "ss",
	                           BUS_PLANE_INTERFACE, "Name"));
	assert_success(sd_bus_message_read(reply, "v", "s", &stored));
	ck_assert_str_eq(stored, name);
	sd_bus_message_unref(reply);
	free(path);
}
END_TEST

/* guards_hostile.sh checks that these names do not reach the log. */
START_TEST(control_characters_are_refused_and_never_logged)
{
	static const char *const names[] = { "\033[2J", "a\nforged",
		                             "\xc2\x9b"
		                             "2J",
		                             "" };

	for (int i = 0; i < COUNT(names); i++) {
		struct fpx_plane_options output = { sizeof(output), .output = names[i] };
		struct fpx_plane *plane;

		ck_assert_int_eq(create_raw_plane(names[i], NULL), -EINVAL);
		if (*names[i])
			ck_assert_int_eq(fpx_plane_create(display, "a", &output, &plane), -ENOENT);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up_guard_test, tear_down_guard_test);
	tcase_add_test(tests, control_characters_are_refused_and_never_logged);
	tcase_add_loop_test(tests, a_name_with_special_characters_is_stored_verbatim, 0,
	                    COUNT(special_names));
	tcase_add_test(tests, shared_pages_cannot_be_written_or_resized);
	tcase_add_test(tests, only_memory_that_cannot_shrink_is_imported);
	tcase_add_test(tests, an_invalid_fence_fails_only_its_frame);
	tcase_add_test(tests, a_pipe_sent_as_a_fence_is_closed_and_disconnects_the_plane);
	tcase_add_test(tests, a_socket_that_is_never_read_blocks_nothing);
	tcase_add_loop_test(tests, a_flood_neither_stops_others_nor_keeps_the_frame_thread_awake, 0,
	                    FLOOD_COUNT);
}
