/*
 * The output is rotated by 90 degrees, and its logical size is 64x80. The bridge at $LOWER fills
 * it. The bridge at $UPPER is above that, at 32x32+16+40. A native plane covers 16x16+0+0. The
 * bridge at $SIDE fills a second output, to which udev assigns the device "side touchscreen".
 */
#include "tests/support/suite.h"
#include "tests/wayland/client.h"
#include "tests/wayland/uinput.h"

#include <stdlib.h>
#include <string.h>

static struct client *lower, *upper;

static struct client *start_client(const char *variable, int width, int height, const char *seat)
{
	struct client *client = client_connect(getenv(variable));

	wait_for_event(client, seat);
	attach_image(client->surface,
	             create_shm_image(client, width, height, WL_SHM_FORMAT_XRGB8888, BLUE));
	commit_until_presented(client, client->surface);
	return client;
}

static void start_clients(const char *seat)
{
	lower = start_client("LOWER", 64, 80, seat);
	upper = start_client("UPPER", 32, 32, seat);
}

/* Converts logical x and y to the device's: logical top is its left, logical left its bottom. */
static void send_touch_down(int device, int x, int y)
{
	uinput_touch_down(device, (y + 0.5) / 80, 1 - (x + 0.5) / 64);
}

static void send_tap(int device, int x, int y)
{
	send_touch_down(device, x, y);
	uinput_touch_up(device);
}

/* Waits for strlen(text) bytes of log, asserts that the log equals `text`, and clears it. */
static void expect_exact_events(struct client *client, const char *text)
{
	while (strlen(client->events) < strlen(text))
		client_dispatch(client);
	ck_assert_str_eq(client->events, text);
	client->events[0] = '\0';
}

static void start_event_log(struct client *client, void *device)
{
	log_events(client, device);
	client_roundtrip(client);
	client->events[0] = '\0';
}

START_TEST(a_touch_goes_only_to_the_topmost_plane)
{
	int device = uinput_create_touchscreen("touchscreen");

	start_clients("capabilities 4;");
	start_event_log(lower, wl_seat_get_touch(lower->seat));
	start_event_log(upper, wl_seat_get_touch(upper->seat));

	struct fpx_present_plane native = create_native_plane((struct fpx_rect){ 0, 0, 16, 16 }, 2);
	present_native_plane(&native);

	send_tap(device, 5, 5);
	send_tap(device, 20, 50);
	expect_exact_events(upper, "down 0 4 10; frame; up 0; frame; ");
	send_touch_down(device, 60, 10);
	expect_exact_events(lower, "down 0 60 10; frame; ");
	send_touch_down(device, 20, 50);
	wait_for_event(lower, "motion 0 ");
	uinput_touch_up(device);
	wait_for_event(lower, "up 0;");
	send_tap(device, 47, 71);
	expect_exact_events(upper, "down 0 31 31; frame; up 0; frame; ");
}
END_TEST

static void send_keystroke(int device, int key)
{
	uinput_send_report(device, EV_KEY, key, 1);
	uinput_send_report(device, EV_KEY, key, 0);
}

START_TEST(only_the_topmost_bridge_has_the_keyboard)
{
	int device = uinput_create_keyboard();

	start_clients("capabilities 2;");
	start_event_log(lower, wl_seat_get_keyboard(lower->seat));
	log_events(upper, wl_seat_get_keyboard(upper->seat));
	wait_for_event(upper, "enter; modifiers 0 0 0 0; ");
	uinput_send_report(device, EV_KEY, KEY_LEFTSHIFT, 1);
	send_keystroke(device, KEY_A);
	expect_exact_events(upper, "key 42 1; modifiers 1 0 0 0; key 30 1; key 30 0; ");

	/* The second round trip receives any keys that the bridge read during the first. */
	client_roundtrip(lower);
	client_roundtrip(lower);
	ck_assert_ptr_null(strstr(lower->events, "key "));
	wl_surface_destroy(upper->surface);
	client_roundtrip(upper);
	wait_for_event(lower, "enter; modifiers 1 0 0 0; ");
	send_keystroke(device, KEY_B);
	expect_exact_events(lower, "key 48 1; key 48 0; ");
}
END_TEST

START_TEST(a_device_serves_one_output)
{
	int assigned_device = uinput_create_touchscreen("side touchscreen");
	struct client *side = start_client("SIDE", 80, 64, "capabilities 4;");

	lower = start_client("LOWER", 64, 80, "capabilities 4;");

	int unassigned_device = uinput_create_keyboard();
	wait_for_event(lower, "capabilities 6;");
	wait_for_event(side, "capabilities 6;");
	start_event_log(lower, wl_seat_get_touch(lower->seat));
	start_event_log(lower, wl_seat_get_keyboard(lower->seat));
	start_event_log(side, wl_seat_get_touch(side->seat));
	start_event_log(side, wl_seat_get_keyboard(side->seat));

	/* The second round detects any event that the first delivered to the wrong client. */
	for (int round = 0; round < 2; round++) {
		send_keystroke(unassigned_device, KEY_A);
		expect_exact_events(lower, "key 30 1; key 30 0; ");
		uinput_touch_down(assigned_device, 0.51, 0.51);
		uinput_touch_up(assigned_device);
		expect_exact_events(side, "down 0 40 32; frame; up 0; frame; ");
	}
}
END_TEST

/* The pointer is clamped at the edges, so its position is independent of acceleration. */
START_TEST(the_pointer_clicks_scrolls_and_has_a_cursor)
{
	int device = uinput_create_mouse();

	start_clients("capabilities 1;");

	struct wl_pointer *pointer = wl_seat_get_pointer(lower->seat);
	start_event_log(lower, pointer);
	uinput_send_report(device, EV_REL, REL_Y, -2000);
	uinput_send_report(device, EV_REL, REL_X, -2000);
	wait_for_event(lower, "motion 0 0;");
	commit_until_presented(lower, lower->surface);
	capture_screen();
	ck_assert_uint_eq(get_pixel(0, 8), 0);
	ck_assert_uint_eq(get_pixel(2, 8), WHITE);

	struct wl_surface *cursor = wl_compositor_create_surface(lower->compositor);
	wl_pointer_set_cursor(pointer, 0, cursor, 2, 2);
	attach_image(cursor, create_shm_image(lower, 4, 4, WL_SHM_FORMAT_XRGB8888, RED));
	wl_surface_commit(cursor);
	commit_until_presented(lower, lower->surface);
	capture_screen();
	ck_assert_uint_eq(get_pixel(1, 1), RED);
	ck_assert_uint_eq(get_pixel(2, 8), BLUE);

	send_keystroke(device, BTN_LEFT);
	wait_for_event(lower, "button 272 1; frame; button 272 0;");
	uinput_send_report(device, EV_REL, REL_WHEEL, -1);
	wait_for_event(lower, "axis_discrete 0 1; axis 0 15;");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_touch_goes_only_to_the_topmost_plane);
	tcase_add_test(tests, only_the_topmost_bridge_has_the_keyboard);
	tcase_add_test(tests, a_device_serves_one_output);
	tcase_add_test(tests, the_pointer_clicks_scrolls_and_has_a_cursor);
}
