#include "tools/framepace-wayland/bridge.h"

#include "tools/common/tool.h"
#include "tools/framepace-wayland/frame/repaint.h"
#include "tools/framepace-wayland/frame/watchdog.h"
#include "tools/framepace-wayland/input/seat.h"
#include "tools/framepace-wayland/protocols/compositor.h"
#include "tools/framepace-wayland/protocols/data_device.h"
#include "tools/framepace-wayland/protocols/linux_dmabuf.h"
#include "tools/framepace-wayland/protocols/output.h"
#include "tools/framepace-wayland/protocols/presentation_time.h"
#include "tools/framepace-wayland/protocols/shm.h"
#include "tools/framepace-wayland/protocols/subcompositor.h"
#include "tools/framepace-wayland/protocols/tearing_control.h"
#include "tools/framepace-wayland/protocols/viewporter.h"
#include "tools/framepace-wayland/protocols/xdg_decoration.h"
#include "tools/framepace-wayland/protocols/xdg_shell.h"
#include "tools/framepace-wayland/scene/cursor.h"
#include "tools/framepace-wayland/scene/scene.h"
#include "tools/framepace-wayland/util/quota.h"

#include <errno.h>
#include <string.h>

/* The tick also wakes an idle loop, which then detects a change of keyboard focus. */
static int handle_tick(void *data)
{
	struct bridge *bridge = data;
	int result = base_plane_update_info(&bridge->plane);

	if (result < 0) {
		print_error("cannot reach the daemon: %s", fpx_last_error());
		bridge->state = BRIDGE_FAILED;
	} else if (result > 0) {
		output_broadcast_mode();
		xdg_shell_configure_toplevels();
		compositor_schedule_repaint();
	}
	watchdog_tick();
	return wl_event_source_timer_update(bridge->tick_timer, WATCHDOG_TICK_MS);
}

/* Initializes the layers from lowest to highest, since each adds listeners to those below it. */
static int init_modules(struct wl_display *display, const struct base_plane *plane,
                        const char *render_node)
{
	if (quota_init(display) < 0 || compositor_init(display) < 0 ||
	    subcompositor_init(display) < 0 || shm_init(display) < 0 ||
	    linux_dmabuf_init(display, plane->handle, render_node) < 0 ||
	    viewporter_init(display) < 0 || tearing_control_init(display) < 0 ||
	    presentation_time_init(display) < 0 || output_init(display, plane) < 0 ||
	    xdg_shell_init(display, plane) < 0 || xdg_decoration_init(display) < 0 ||
	    data_device_init(display) < 0)
		return -ENOMEM;
	cursor_init();
	scene_init(plane);
	watchdog_init();

	int error = repaint_init(display, plane);
	return error ? error : seat_init(display, plane);
}

int bridge_open(struct bridge *bridge, const struct bridge_options *options)
{
	*bridge = (struct bridge){ .state = BRIDGE_RUNNING };

	int error =
		base_plane_open(&bridge->plane, options->name, &options->plane, options->rate_hz);
	if (error)
		return error;
	bridge->display = wl_display_create();
	if (bridge->display) {
		bridge->loop = wl_display_get_event_loop(bridge->display);
		bridge->tick_timer = wl_event_loop_add_timer(bridge->loop, handle_tick, bridge);
	}
	error = bridge->tick_timer
	                ? init_modules(bridge->display, &bridge->plane, options->render_node)
	                : -ENOMEM;
	if (error) {
		print_error("cannot start the Wayland server: %s", strerror(errno));
		return error;
	}
	return wl_event_source_timer_update(bridge->tick_timer, WATCHDOG_TICK_MS);
}

int bridge_run(struct bridge *bridge)
{
	while (bridge->state == BRIDGE_RUNNING) {
		scene_update();
		xdg_shell_update_activation();
		seat_update_focus();
		scene_update(); /* a focus change can change the cursor surface */
		if (repaint_dispatch() < 0)
			bridge->state = BRIDGE_FAILED;
		else if (!quota_destroy_failed_client(bridge->display))
			wl_event_loop_dispatch(bridge->loop, -1);
	}
	return bridge->state == BRIDGE_FAILED ? -EIO : 0;
}

void bridge_stop(struct bridge *bridge)
{
	if (bridge->state == BRIDGE_RUNNING)
		bridge->state = BRIDGE_STOPPED;
}

void bridge_close(struct bridge *bridge)
{
	if (bridge->display) {
		wl_display_destroy_clients(bridge->display);
		seat_finish();
		repaint_finish();
		quota_finish();
		if (bridge->tick_timer)
			wl_event_source_remove(bridge->tick_timer);
		wl_display_destroy(bridge->display);
	}
	base_plane_close(&bridge->plane);
}
