#include "tools/bench/wayland-probe/window.h"

#include "tools/bench/measurement.h"
#include "tools/bench/wayland-probe/feedback.h"

#include <presentation-time.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <wayland-client.h>
#include <xdg-shell.h>

/* Listeners must take every argument of their event. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* One on screen, one queued and one being drawn, with one to spare. */
#define BUFFERS 4
#define DAMAGE_SIDE 16

typedef uint32_t screen_pixels[SCREEN_HEIGHT][SCREEN_WIDTH];

struct window {
	struct wl_display *display;
	struct wl_compositor *compositor;
	struct wl_shm *shm;
	struct xdg_wm_base *shell;
	struct wp_presentation *presentation;
	struct wl_surface *surface;
	struct wl_buffer *buffers[BUFFERS];
	screen_pixels *pixels;
	bool monotonic_clock, configured, may_draw;
	unsigned frames;
};

static struct window the_window;

static void on_ping(void *data, struct xdg_wm_base *shell, uint32_t serial)
{
	xdg_wm_base_pong(shell, serial);
}

static void on_clock(void *data, struct wp_presentation *presentation, uint32_t clock)
{
	the_window.monotonic_clock = clock == CLOCK_MONOTONIC;
}

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
	static const struct xdg_wm_base_listener shell_listener = { .ping = on_ping };
	static const struct wp_presentation_listener clock_listener = { .clock_id = on_clock };
	struct window *window = data;

	if (strcmp(interface, wl_compositor_interface.name) == 0) {
		window->compositor = wl_registry_bind(registry, name, &wl_compositor_interface, 1);
	} else if (strcmp(interface, wl_shm_interface.name) == 0) {
		window->shm = wl_registry_bind(registry, name, &wl_shm_interface, 1);
	} else if (strcmp(interface, xdg_wm_base_interface.name) == 0) {
		window->shell = wl_registry_bind(registry, name, &xdg_wm_base_interface, 1);
		xdg_wm_base_add_listener(window->shell, &shell_listener, NULL);
	} else if (strcmp(interface, wp_presentation_interface.name) == 0) {
		window->presentation =
			wl_registry_bind(registry, name, &wp_presentation_interface, 1);
		wp_presentation_add_listener(window->presentation, &clock_listener, NULL);
	}
}

static void on_global_removed(void *data, struct wl_registry *registry, uint32_t name)
{
}

static void on_configure(void *data, struct xdg_surface *surface, uint32_t serial)
{
	xdg_surface_ack_configure(surface, serial);
	the_window.configured = true;
}

static void on_frame(void *data, struct wl_callback *callback, uint32_t milliseconds)
{
	wl_callback_destroy(callback);
	the_window.may_draw = true;
}

static void check_connection(int result)
{
	if (result < 0)
		err(1, "lost the compositor");
}

static void bind_globals(struct window *window)
{
	static const struct wl_registry_listener listener = { on_global, on_global_removed };

	wl_registry_add_listener(wl_display_get_registry(window->display), &listener, window);
	/* The first brings the globals, the second what they say on being bound. */
	check_connection(wl_display_roundtrip(window->display));
	check_connection(wl_display_roundtrip(window->display));
	if (!window->compositor || !window->shm || !window->shell || !window->monotonic_clock)
		errx(1, "the compositor lacks xdg-shell, or wp_presentation on CLOCK_MONOTONIC.");
}

static void create_buffers(struct window *window)
{
	const size_t size = BUFFERS * sizeof(screen_pixels);
	int fd = memfd_create("wayland-probe", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, size) < 0)
		err(1, "cannot allocate buffers");
	window->pixels = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (window->pixels == MAP_FAILED)
		err(1, "cannot map buffers");
	memset(window->pixels, 0x80, size);

	struct wl_shm_pool *pool = wl_shm_create_pool(window->shm, fd, size);
	for (int i = 0; i < BUFFERS; i++)
		window->buffers[i] = wl_shm_pool_create_buffer(
			pool, i * sizeof(screen_pixels), SCREEN_WIDTH, SCREEN_HEIGHT,
			SCREEN_WIDTH * sizeof(uint32_t), WL_SHM_FORMAT_XRGB8888);
	wl_shm_pool_destroy(pool);
	close(fd);
}

struct window *window_open(void)
{
	static const struct xdg_surface_listener listener = { .configure = on_configure };
	struct window *window = &the_window;

	window->display = wl_display_connect(NULL);
	if (!window->display)
		errx(1, "no compositor answers; start one and set WAYLAND_DISPLAY.");
	bind_globals(window);
	create_buffers(window);

	window->surface = wl_compositor_create_surface(window->compositor);
	struct xdg_surface *role = xdg_wm_base_get_xdg_surface(window->shell, window->surface);
	xdg_surface_add_listener(role, &listener, NULL);
	xdg_toplevel_set_fullscreen(xdg_surface_get_toplevel(role), NULL);
	wl_surface_commit(window->surface);
	while (!window->configured)
		check_connection(wl_display_dispatch(window->display));
	return window;
}

int64_t window_present(struct window *window, int64_t *flip)
{
	static const struct wl_callback_listener frame_listener = { .done = on_frame };
	struct wl_surface *surface = window->surface;
	unsigned buffer = window->frames % BUFFERS;

	for (int y = 0; y < DAMAGE_SIDE; y++)
		memset(window->pixels[buffer][y], window->frames % 256,
		       DAMAGE_SIDE * sizeof(uint32_t));
	wl_callback_add_listener(wl_surface_frame(surface), &frame_listener, NULL);
	feedback_request(window->presentation, surface, flip);

	int64_t start_ns = stopwatch_start();
	wl_surface_attach(surface, window->buffers[buffer], 0, 0);
	if (window->frames++ == 0)
		wl_surface_damage(surface, 0, 0, SCREEN_WIDTH, SCREEN_HEIGHT);
	else
		wl_surface_damage(surface, 0, 0, DAMAGE_SIDE, DAMAGE_SIDE);
	wl_surface_commit(surface);
	wl_display_flush(window->display);

	int64_t cost = stopwatch_read(start_ns);
	window->may_draw = false;
	while (!window->may_draw)
		check_connection(wl_display_dispatch(window->display));
	return cost;
}

void window_wait_for_results(struct window *window)
{
	while (feedback_get_result_count() < window->frames)
		check_connection(wl_display_dispatch(window->display));
}

int window_compositor_pid(const struct window *window)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(wl_display_get_fd(window->display), SOL_SOCKET, SO_PEERCRED, &peer, &size))
		err(1, "cannot identify the compositor");
	return peer.pid;
}
