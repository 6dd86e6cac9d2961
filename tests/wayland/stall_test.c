/*
 * Needs a bridge with --rectangle 8x8+0+0 and --stall-timeout 2s. A slow host cannot fail these
 * tests: they assert lower bounds on time, and upper bounds only in pings and in daemon latches.
 */
#include "protocol/util/system_clock.h"
#include "tests/support/suite.h"
#include "tests/wayland/client.h"

#define STALL_TIMEOUT_NS (2 * SECOND)
/* Pings are at least 250 ms apart, so this many span more than STALL_TIMEOUT_NS. */
#define PING_COUNT 12
#define MAX_LATCHES_TO_HIDE 20

static struct client *client;
static struct fpx_present_plane probe;
static bool is_ping_pending;
static uint32_t ping_serial;
/* Read before the last commit or pong. The bridge restarts the stall timer after this time. */
static int64_t response_ns;

static void handle_ping(void *data, struct xdg_wm_base *wm_base, uint32_t serial)
{
	is_ping_pending = true;
	ping_serial = serial;
}

static void wait_for_ping(void)
{
	while (!is_ping_pending)
		client_dispatch(client);
}

/* The bridge restarts the stall timer before it flushes the next ping. */
static void send_pong_and_wait_for_ping(void)
{
	response_ns = get_time_ns();
	is_ping_pending = false;
	xdg_wm_base_pong(client->wm_base, ping_serial);
	wait_for_ping();
}

static bool check_visible_after_latch(void)
{
	present_native_plane(&probe);
	capture_screen();
	return get_pixel(4, 4) == GREEN;
}

/* The dma-buf does not fill the plane, so it is on a second plane, which must also stall. */
static void start_client(void)
{
	static const struct xdg_wm_base_listener listener = { handle_ping };

	probe = create_native_plane((struct fpx_rect){ 16, 16, 8, 8 }, 0);
	client = client_connect(NULL);
	xdg_wm_base_add_listener(client->wm_base, &listener, NULL);
	attach_image(client->surface, create_dmabuf_image(client, 4, 4, GREEN));
	response_ns = get_time_ns();
	commit_until_presented(client, client->surface);
	wait_for_ping();
}

START_TEST(an_idle_client_that_answers_pings_stays_visible)
{
	/* An upper bound on the time between two restarts of the stall timer. */
	int64_t max_gap_ns = 0;

	start_client();
	for (int i = 0; i < PING_COUNT; i++) {
		int64_t previous_response_ns = response_ns;

		send_pong_and_wait_for_ping();

		bool is_visible = check_visible_after_latch();
		max_gap_ns = max64(max_gap_ns, get_time_ns() - previous_response_ns);
		ck_assert_msg(is_visible || max_gap_ns >= STALL_TIMEOUT_NS,
		              "the window is hidden after %d pongs, at most %d ms apart", i + 1,
		              (int)(max_gap_ns / MILLISECOND));
	}
}
END_TEST

START_TEST(an_unresponsive_client_is_hidden_after_the_timeout_until_it_answers)
{
	int overdue_latch_count = 0, pong_count = 0;

	start_client();

	int64_t deadline_ns = get_time_ns() + STALL_TIMEOUT_NS;
	while (check_visible_after_latch()) {
		overdue_latch_count += get_time_ns() > deadline_ns;
		ck_assert_msg(overdue_latch_count < MAX_LATCHES_TO_HIDE,
		              "the window is still visible %d latches after the stall timeout",
		              overdue_latch_count);
	}
	ck_assert_int_ge(get_time_ns() - response_ns, STALL_TIMEOUT_NS);

	do {
		ck_assert_msg(pong_count < PING_COUNT, "the window is still hidden after %d pongs",
		              pong_count);
		send_pong_and_wait_for_ping();
		pong_count++;
	} while (!check_visible_after_latch());
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, an_idle_client_that_answers_pings_stays_visible);
	tcase_add_test(tests, an_unresponsive_client_is_hidden_after_the_timeout_until_it_answers);
}
