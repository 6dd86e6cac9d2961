/* Permissions and quotas. Runs as root, against a daemon that has read users.conf. */
#include "protocol/util/system_clock.h"
#include "protocol/wire/formats.h"
#include "tests/live/guards_programs/client.h"

#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROOT 0
#define ALARM_USER 61001
#define NON_MEMBER_USER 61002 /* the only user that is not in the group */
#define PROPERTIES "org.freedesktop.DBus.Properties"
#define OWNED_PLANE_PATH BUS_PLANE_PREFIX "/owned"

static int *started_test_count; /* shared by the tests' processes */

/* Every request opens a new bus connection, so one process can act as several users. */
static void switch_user(uid_t user)
{
	const struct group *members = getgrnam("framepace");

	ck_assert_msg(members, "there is no group framepace");
	assert_success(seteuid(ROOT));
	assert_success(setgroups(user != ROOT && user != NON_MEMBER_USER, &members->gr_gid));
	assert_success(setegid(user));
	assert_success(seteuid(user));
}

/* Each test has its own uids, so that it starts with unused quotas. */
static void switch_to_member(int index)
{
	switch_user(NON_MEMBER_USER + 2 * *started_test_count + index);
}

static void count_test(void)
{
	++*started_test_count;
}

static void switch_to_root(void)
{
	switch_user(ROOT);
}

static int set_caution(void)
{
	return call_daemon(OWNED_PLANE_PATH, PROPERTIES, "Set", NULL, "ssv", BUS_PLANE_INTERFACE,
	                   "Caution", "u", 70);
}

static void assert_admin_calls_return(const struct fpx_plane *plane, int result)
{
	char *path = NULL;

	assert_success(sd_bus_path_encode(
		BUS_OUTPUT_PREFIX, plane->connection.output->state.copies[1].value.name, &path));
	ck_assert_int_eq(call_daemon(path, BUS_OUTPUT_INTERFACE, "Screenshot", NULL, ""), result);
	ck_assert_int_eq(
		call_daemon(path, BUS_OUTPUT_INTERFACE, "OpenJournal", NULL, "u", PROTOCOL_VERSION),
		result);
	ck_assert_int_eq(call_daemon(path, PROPERTIES, "Set", NULL, "ssv", BUS_OUTPUT_INTERFACE,
	                             "Powered", "b", 1),
	                 result);
	ck_assert_int_eq(call_daemon(path, BUS_OUTPUT_INTERFACE, "SetMode", NULL, "s", "none"),
	                 result ? result : -EINVAL);
	ck_assert_int_eq(call_daemon(BUS_ROOT, BUS_NAME, "Reload", NULL, ""), result);
	free(path);
}

static void assert_cannot_modify_plane(const struct fpx_plane *plane)
{
	uint64_t id = plane->connection.plane_id;

	assert_success(call_daemon(OWNED_PLANE_PATH, PROPERTIES, "GetAll", NULL, "s",
	                           BUS_PLANE_INTERFACE));
	ck_assert_int_eq(set_caution(), -EACCES);
	ck_assert_int_eq(
		call_daemon(OWNED_PLANE_PATH, BUS_PLANE_INTERFACE, "ResetSchedule", NULL, ""),
		-EACCES);
	ck_assert_int_eq(call_daemon(BUS_ROOT, BUS_CLIENT_INTERFACE, "DestroyPlane", NULL, "t", id),
	                 -EACCES);
	ck_assert_int_eq(
		call_daemon(BUS_ROOT, BUS_CLIENT_INTERFACE, "DestroyBuffer", NULL, "tu", id, 0),
		-EACCES);
	ck_assert_int_eq(call_daemon(BUS_ROOT, BUS_CLIENT_INTERFACE, "CreateBuffer", NULL, "ttuuu",
	                             id, UINT64_MAX, 1, 1, FORMAT_XRGB8888),
	                 -EACCES);
	assert_admin_calls_return(plane, -EACCES);
}

START_TEST(permissions_depend_on_the_user)
{
	struct fpx_plane_options take_over_options = { sizeof(take_over_options),
		                                       .take_over = "owned" };
	struct fpx_display *refused;
	struct fpx_plane *other;

	switch_to_member(0);

	struct fpx_plane *owned = create_small_plane("owned", 0);
	assert_frame_is_shown(owned);
	assert_success(set_caution());
	assert_admin_calls_return(owned, -EACCES);

	switch_user(NON_MEMBER_USER);
	assert_fails(fpx_display_open(NULL, &refused), EACCES, "not in the group framepace");
	assert_fails(fpx_plane_create(display, "a", NULL, &other), EACCES, "not in the group");
	assert_cannot_modify_plane(owned);

	switch_to_member(1);
	assert_fails(fpx_plane_create(display, "a", &take_over_options, &other), EACCES,
	             "belongs to user");
	assert_cannot_modify_plane(owned);

	switch_user(ROOT);
	assert_success(set_caution());
	assert_admin_calls_return(owned, 0);
}
END_TEST

static bool is_in_recent_misses(const char *expected_name)
{
	sd_bus_message *reply = NULL;
	const char *name;
	bool found = false;

	assert_success(
		call_daemon(BUS_ROOT, PROPERTIES, "Get", &reply, "ss", BUS_NAME, "RecentMisses"));
	assert_success(sd_bus_message_enter_container(reply, 'v', NULL));
	assert_success(sd_bus_message_enter_container(reply, 'a', NULL));
	while (sd_bus_message_read(reply, "(xstssxxxxx)", NULL, &name, NULL, NULL, NULL, NULL, NULL,
	                           NULL, NULL, NULL) > 0)
		found |= !strcmp(name, expected_name);
	sd_bus_message_unref(reply);
	return found;
}

START_TEST(recent_misses_are_visible_only_to_the_owner_and_root)
{
	switch_to_member(0);

	struct fpx_present_plane part = begin_frame(create_small_plane("slow", 0));
	usleep(300000);
	ck_assert_uint_ne(present_and_get_result(&part).miss_cause, FPX_MISS_NONE);
	ck_assert(is_in_recent_misses("slow"));
	switch_to_member(1);
	ck_assert(!is_in_recent_misses("slow"));
	switch_user(ROOT);
	ck_assert(is_in_recent_misses("slow"));
}
END_TEST

/* These count refreshes or come from the kernel, so they change whether or not a plane redraws. */
static bool is_clock_property(const char *name)
{
	return !strcmp(name, "Refresh") || !strcmp(name, "EpochFrame") ||
	       !strcmp(name, "EpochClockErrorUSec");
}

/* Prints the rest of `message`, with a line for each string, and every bit of each number. */
static void print_values(sd_bus_message *message, FILE *stream)
{
	for (int depth = 0; depth >= 0;) {
		union {
			uint64_t bits;
			const char *text;
		} value = { 0 };
		const char *contents;
		char type;

		if (sd_bus_message_peek_type(message, &type, &contents) <= 0) {
			if (depth--)
				assert_success(sd_bus_message_exit_container(message));
		} else if (contents) {
			assert_success(sd_bus_message_enter_container(message, type, contents));
			depth++;
		} else {
			ck_assert_int_gt(sd_bus_message_read_basic(message, type, &value), 0);
			if (type != 's' && type != 'o')
				fprintf(stream, " %jx", (uintmax_t)value.bits);
			else if (is_clock_property(value.text))
				assert_success(sd_bus_message_skip(message, "v"));
			else
				fprintf(stream, "\n%s", value.text);
		}
	}
}

/* Every property of every object, as text. The caller frees it. */
static char *read_all_properties(sd_bus *bus)
{
	sd_bus_message *root = NULL, *children = NULL;
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	assert_success(sd_bus_call_method(bus, BUS_NAME, BUS_ROOT, PROPERTIES, "GetAll", NULL,
	                                  &root, "s", BUS_NAME));
	assert_success(sd_bus_call_method(bus, BUS_NAME, BUS_ROOT,
	                                  "org.freedesktop.DBus.ObjectManager", "GetManagedObjects",
	                                  NULL, &children, ""));
	print_values(root, stream);
	print_values(children, stream);
	fclose(stream);
	sd_bus_message_unref(root);
	sd_bus_message_unref(children);
	return text;
}

static void assert_properties_equal(const char *before, const char *after)
{
	const char *line = before;

	for (int i = 0; before[i] || after[i]; i++) {
		if (before[i] != after[i])
			ck_abort_msg("\"%.*s\" changed within a window", (int)strcspn(line, "\n"),
			             line);
		if (before[i] == '\n')
			line = before + i + 1;
	}
}

/* Redraws `plane` several times in the next window. Returns the properties that `bus` read. */
static char *watch_window(sd_bus *bus, struct fpx_plane *plane, int *comparison_count)
{
	int64_t start_ns = (get_time_ns() / SECOND + 1) * SECOND;

	/* The daemon's timer may expire late or early, so both ends of the window are left out. */
	usleep((start_ns + 200 * MILLISECOND - get_time_ns()) / MICROSECOND);

	char *first = read_all_properties(bus);

	for (bool is_in_window = true; is_in_window;) {
		assert_frame_is_shown(plane);
		usleep(30000);

		char *current = read_all_properties(bus);

		is_in_window = get_time_ns() < start_ns + 950 * MILLISECOND;
		if (is_in_window)
			assert_properties_equal(first, current);
		*comparison_count += is_in_window;
		free(current);
	}
	return first;
}

/* The fractions of these two values would give the intervals between the plane's flips. */
static void assert_frame_times_are_rounded(sd_bus *bus, const char *path)
{
	double rate = 0;
	int64_t sum_us = 0;

	assert_success(sd_bus_get_property_trivial(bus, BUS_NAME, path, BUS_PLANE_INTERFACE,
	                                           "FramesPerSecond", NULL, 'd', &rate));
	assert_success(sd_bus_get_property_trivial(bus, BUS_NAME, path, BUS_PLANE_INTERFACE,
	                                           "FrameTimeSumUSec", NULL, 'x', &sum_us));
	ck_assert_msg(rate > 0 && rate == (int)rate, "FramesPerSecond is %f", rate);
	ck_assert_int_gt(sum_us, 0);
	ck_assert_int_eq(sum_us % (SECOND / MICROSECOND), 0);
}

START_TEST(another_user_sees_properties_change_only_between_windows)
{
	int comparison_count = 0;

	switch_to_member(0);

	struct fpx_plane *plane = create_small_plane("typist", 0);
	assert_frame_is_shown(plane);
	switch_user(NON_MEMBER_USER);

	sd_bus *bus = open_bus();
	/* This read starts the daemon's timer, whose first window is longer than a second. */
	char *previous = read_all_properties(bus);

	sleep(1);
	for (int i = 0; i < 3; i++) {
		char *current = watch_window(bus, plane, &comparison_count);

		ck_assert_ptr_nonnull(strstr(current, "\nFramesPerSecond "));
		ck_assert_ptr_nonnull(strstr(current, "\nMeasuredHertz "));
		ck_assert_msg(strcmp(previous, current) != 0, "window %d brought no update", i);
		free(previous);
		previous = current;
	}
	ck_assert_int_ge(comparison_count, 6);
	assert_frame_times_are_rounded(bus, BUS_PLANE_PREFIX "/typist");
	free(previous);
	sd_bus_close_unref(bus);
}
END_TEST

START_TEST(pixels_never_pass_from_one_user_to_the_next)
{
	struct fpx_dmabuf old = { .size = sizeof(old) };

	switch_to_member(0);

	struct fpx_plane *first = create_small_plane("first", 0);
	struct fpx_present_plane part = begin_frame(first);
	size_t bytes = 32 * (size_t)fpx_buffer_stride(part.buffer);

	memset(fpx_buffer_pixels(part.buffer), 'A', bytes);
	assert_success(fpx_buffer_describe(part.buffer, &old));

	const char *old_pixels = mmap(NULL, bytes, PROT_READ, MAP_SHARED, old.views[0].fd, 0);
	ck_assert_ptr_ne(old_pixels, MAP_FAILED);
	present_and_get_result(&part);
	fpx_plane_destroy(first);

	switch_to_member(1);

	struct fpx_plane *second = create_small_plane("first", 0);
	for (int i = 0; i < 2; i++) {
		part = begin_frame(second);
		ck_assert_ptr_null(memchr(fpx_buffer_pixels(part.buffer), 'A', bytes));
		memset(fpx_buffer_pixels(part.buffer), 'B', bytes);
		present_and_get_result(&part);
	}
	ck_assert_ptr_null(memchr(old_pixels, 'B', bytes));
}
END_TEST

START_TEST(a_quota_stops_only_its_user_and_only_until_it_frees_some)
{
	struct fpx_buffer_options megabyte = { sizeof(megabyte), 512, .height = 512 };
	struct fpx_plane *clocks[3], *extra;
	struct fpx_buffer *buffer;

	switch_to_member(0);

	struct fpx_plane *plane = create_small_plane("at-quota", 0);
	for (int i = 0; i < COUNT(clocks); i++)
		clocks[i] = create_small_plane((char[]){ 'a' + i, 0 }, FPX_PLANE_CLOCK_ONLY);
	assert_fails(fpx_plane_create(display, "extra", NULL, &extra), EDQUOT, "4 planes");
	assert_success(fpx_buffer_create(plane, &megabyte, &buffer));
	assert_fails(fpx_buffer_create(plane, &megabyte, &buffer), EDQUOT, "2 megabytes");
	for (int i = 3; i < 10; i++)
		assert_success(fpx_buffer_create(plane, NULL, &buffer));
	assert_fails(fpx_buffer_create(plane, NULL, &buffer), EDQUOT, "10 buffers");

	switch_to_member(1);
	assert_frame_is_shown(create_small_plane("other-user", 0));

	switch_to_member(0);
	assert_frame_is_shown(plane);
	fpx_plane_destroy(clocks[0]);
	assert_success(fpx_plane_create(display, "extra", NULL, &extra));
}
END_TEST

static void exhaust_request_quota(void)
{
	sd_bus *bus = open_bus();
	int result = 0;

	for (int i = 0; i < 2000 && result >= 0; i++)
		result = sd_bus_call_method(bus, BUS_NAME, BUS_ROOT, BUS_CLIENT_INTERFACE, "Hello",
		                            NULL, NULL, "u", PROTOCOL_VERSION);
	sd_bus_close_unref(bus);
	ck_assert_int_eq(result, -EAGAIN);
}

START_TEST(a_user_over_the_request_rate_can_still_draw_and_free)
{
	switch_to_member(0);

	struct fpx_plane *plane = create_small_plane("rate-limited", 0);
	struct fpx_plane *spare = create_small_plane("spare", 0);
	exhaust_request_quota();
	for (uint32_t slot = 0; slot < 2; slot++)
		assert_success(call_daemon(BUS_ROOT, BUS_CLIENT_INTERFACE, "DestroyBuffer", NULL,
		                           "tu", spare->connection.plane_id, slot));
	assert_frame_is_shown(plane);
	exhaust_request_quota();
	switch_to_member(1);
	assert_frame_is_shown(create_small_plane("other-user", 0));
}
END_TEST

START_TEST(a_reserved_plane_is_restricted_to_its_user_and_stays_on_top)
{
	struct fpx_plane *refused;

	switch_to_member(0);
	assert_fails(fpx_plane_create(display, "alarm", NULL, &refused), EACCES, "reserved");
	assert_fails(fpx_plane_create(display, "alarm.1", NULL, &refused), EACCES, "reserved");

	struct fpx_plane *cover = create_small_plane("cover", 0);
	switch_user(ALARM_USER);

	struct fpx_plane *alarm = create_small_plane("alarm", 0);
	struct fpx_present_plane part = begin_frame(cover);
	assert_frame_is_shown(alarm);
	part.flags = FPX_PRESENT_Z;
	part.z = INT32_MAX;
	ck_assert_int_gt(present_and_get_result(&part).flip_ns, 0);
	ck_assert_int_eq(fpx_plane_is_topmost_at(alarm, 5, 5), 1);
	ck_assert_int_eq(fpx_plane_is_topmost_at(cover, 5, 5), 0);

	struct fpx_plane *layer = create_small_plane("alarm.1", 0);
	assert_frame_is_shown(layer);
	ck_assert_int_eq(fpx_plane_is_topmost_at(layer, 5, 5), 1);

	/* The library checks this too, but the daemon must not rely on that. */
	forge_entry(alarm)->destination.x = 1;
	ck_assert_uint_eq(submit_forged_entry(alarm).reason, FPX_REASON_INVALID);
}
END_TEST

void add_tests(TCase *tests)
{
	started_test_count =
		mmap(NULL, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	tcase_add_checked_fixture(tests, set_up_guard_test, tear_down_guard_test);
	tcase_add_checked_fixture(tests, count_test, switch_to_root);
	tcase_add_test(tests, permissions_depend_on_the_user);
	tcase_add_test(tests, recent_misses_are_visible_only_to_the_owner_and_root);
	tcase_add_test(tests, another_user_sees_properties_change_only_between_windows);
	tcase_add_test(tests, pixels_never_pass_from_one_user_to_the_next);
	tcase_add_test(tests, a_quota_stops_only_its_user_and_only_until_it_frees_some);
	tcase_add_test(tests, a_user_over_the_request_rate_can_still_draw_and_free);
	tcase_add_test(tests, a_reserved_plane_is_restricted_to_its_user_and_stays_on_top);
}
