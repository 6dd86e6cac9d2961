/* The integration module through which wlcs, the Wayland conformance suite, runs the bridge. */
#include "protocol/util/system_clock.h"
#include "tools/framepace-wayland/bridge.h"
#include "tools/framepace-wayland/input/keyboard.h"
#include "tools/framepace-wayland/input/pointer.h"
#include "tools/framepace-wayland/input/seat.h"
#include "tools/framepace-wayland/input/touch.h"
#include "tools/framepace-wayland/protocols/xdg_shell.h"
#include "tools/framepace-wayland/scene/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wlcs/display_server.h>
#include <wlcs/pointer.h>
#include <wlcs/touch.h>

#define MAX_FD 1024

static struct bridge bridge;
static struct wl_client *clients_by_fd[MAX_FD];

/*
 * wlcs sends input as soon as it has a frame callback, which can precede the plane's first flip.
 * These two stubs override libframepace's functions; input_test.c covers the real ones.
 */
int fpx_plane_is_topmost_at(struct fpx_plane *plane, int32_t x, int32_t y)
{
	return 1;
}

int fpx_plane_has_keyboard(struct fpx_plane *plane)
{
	return 1;
}

static int dispatch_suite(int fd, uint32_t mask, void *loop)
{
	scene_update();
	return wl_event_loop_dispatch(loop, 0);
}

static void run_server(WlcsDisplayServer *server, struct wl_event_loop *suite_loop)
{
	static int run_count;
	char name[32];
	struct bridge_options options = { .name = name,
		                          .plane = { .size = sizeof(options.plane),
		                                     .flags = FPX_PLANE_KEYBOARD } };

	snprintf(name, sizeof(name), "wlcs-%d-%d", getpid(), ++run_count);
	if (bridge_open(&bridge, &options) < 0 || keyboard_load_keymap() < 0)
		abort();
	seat_set_capabilities(WL_SEAT_CAPABILITY_POINTER | WL_SEAT_CAPABILITY_KEYBOARD |
	                      WL_SEAT_CAPABILITY_TOUCH);

	struct wl_event_source *source =
		wl_event_loop_add_fd(bridge.loop, wl_event_loop_get_fd(suite_loop),
	                             WL_EVENT_READABLE, dispatch_suite, suite_loop);
	if (bridge_run(&bridge) < 0)
		abort();
	wl_event_source_remove(source);
	bridge_close(&bridge);
}

static void stop_server(WlcsDisplayServer *server)
{
	bridge_stop(&bridge);
}

static int create_client_socket(WlcsDisplayServer *server)
{
	int fds[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) < 0 || fds[1] >= MAX_FD)
		abort();
	clients_by_fd[fds[1]] = wl_client_create(bridge.display, fds[0]);
	return fds[1];
}

static void position_window(WlcsDisplayServer *server, struct wl_display *display,
                            struct wl_surface *surface, int x, int y)
{
	struct wl_resource *resource = wl_client_get_object(
		clients_by_fd[wl_display_get_fd(display)], wl_proxy_get_id((void *)surface));
	struct window *window = window_from_surface(wl_resource_get_user_data(resource));

	window->has_fixed_position = true;
	window->x = x;
	window->y = y;
	compositor_schedule_repaint();
}

static void move_pointer_absolute(WlcsPointer *pointer, wl_fixed_t x, wl_fixed_t y)
{
	pointer_notify_motion_absolute(get_time_ns(), wl_fixed_to_double(x), wl_fixed_to_double(y));
}

static void move_pointer_relative(WlcsPointer *pointer, wl_fixed_t dx, wl_fixed_t dy)
{
	pointer_notify_motion(get_time_ns(), wl_fixed_to_double(dx), wl_fixed_to_double(dy));
}

static void release_button(WlcsPointer *pointer, int button)
{
	pointer_notify_button(get_time_ns(), button, false);
}

static void press_button(WlcsPointer *pointer, int button)
{
	pointer_notify_button(get_time_ns(), button, true);
}

static void destroy_pointer(WlcsPointer *pointer)
{
}

static WlcsPointer *create_pointer(WlcsDisplayServer *server)
{
	static WlcsPointer pointer = { 1,
		                       move_pointer_absolute,
		                       move_pointer_relative,
		                       release_button,
		                       press_button,
		                       destroy_pointer };

	return &pointer;
}

/* wlcs passes integer pixels as x and y, although its header declares wl_fixed_t. */
static void send_touch_down(WlcsTouch *touch, wl_fixed_t x, wl_fixed_t y)
{
	touch_notify_down(get_time_ns(), 0, x, y);
	touch_notify_frame();
}

static void send_touch_motion(WlcsTouch *touch, wl_fixed_t x, wl_fixed_t y)
{
	touch_notify_motion(get_time_ns(), 0, x, y);
	touch_notify_frame();
}

static void send_touch_up(WlcsTouch *touch)
{
	touch_notify_up(get_time_ns(), 0);
	touch_notify_frame();
}

static void destroy_touch(WlcsTouch *touch)
{
}

static WlcsTouch *create_touch(WlcsDisplayServer *server)
{
	static WlcsTouch touch = { 1, send_touch_down, send_touch_motion, send_touch_up,
		                   destroy_touch };

	return &touch;
}

static const WlcsIntegrationDescriptor *get_descriptor(const WlcsDisplayServer *server)
{
	static const WlcsExtensionDescriptor extensions[] = {
		{ "wl_compositor", 4 }, { "wl_subcompositor", 1 }, { "wl_shm", 1 },
		{ "wl_output", 4 },     { "wl_seat", 7 },          { "wl_data_device_manager", 3 },
		{ "xdg_wm_base", 3 },   { "wp_viewporter", 1 },    { "wp_presentation", 1 },
	};
	static const WlcsIntegrationDescriptor descriptor = {
		1, sizeof(extensions) / sizeof(extensions[0]), extensions
	};

	return &descriptor;
}

static WlcsDisplayServer *create_server(int argc, const char **argv)
{
	static WlcsDisplayServer server = {
		.version = 3,
		.stop = stop_server,
		.create_client_socket = create_client_socket,
		.position_window_absolute = position_window,
		.create_pointer = create_pointer,
		.create_touch = create_touch,
		.get_descriptor = get_descriptor,
		.start_on_this_thread = run_server,
	};

	return &server;
}

static void destroy_server(WlcsDisplayServer *server)
{
}

__attribute__((visibility("default")))
const WlcsServerIntegration wlcs_server_integration = { 1, create_server, destroy_server };
