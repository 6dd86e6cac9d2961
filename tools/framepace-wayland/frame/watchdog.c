#include "tools/framepace-wayland/frame/watchdog.h"

#include "protocol/util/time_units.h"
#include "tools/framepace-wayland/frame/layer.h"
#include "tools/framepace-wayland/protocols/xdg_shell.h"

/* 750 ms is less than the minimum --stall-timeout of 1 s. */
#define UNRESPONSIVE_TICK_COUNT (750 / WATCHDOG_TICK_MS)

static bool has_committed; /* since the last tick */
static int missed_tick_count;

static void handle_commit(struct wl_listener *listener, void *event)
{
	has_committed = true;
	missed_tick_count = 0;
}

void watchdog_init(void)
{
	static struct wl_listener commit = { .notify = handle_commit };

	compositor_add_commit_listener(&commit);
}

void watchdog_tick(void)
{
	/* A commit counts as a response, so no ping is sent while a client is drawing. */
	bool is_responsive = has_committed || xdg_shell_send_ping();

	has_committed = false;
	missed_tick_count =
		is_responsive ? 0 : min64(missed_tick_count + 1, UNRESPONSIVE_TICK_COUNT);
	if (is_responsive && layers_keep_alive())
		compositor_schedule_repaint();
}

bool watchdog_is_client_unresponsive(void)
{
	return missed_tick_count == UNRESPONSIVE_TICK_COUNT && xdg_shell_is_ping_pending();
}
