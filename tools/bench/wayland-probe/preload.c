/*
 * Preloaded into any Wayland program, this measures it as the probe measures itself: from each
 * frame callback to the flip of the next commit. It prints the results on fd 3, and ends the
 * program.
 */
#include "protocol/util/system_clock.h"
#include "tools/bench/measurement.h"
#include "tools/bench/wayland-probe/feedback.h"

#include <dlfcn.h>
#include <stdbool.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define RESULTS_FD 3

static struct wp_presentation *presentation;
static struct wl_proxy *called_surface; /* whose next commit answers a callback */
static int64_t called_ns;
static int frames;
static struct run run;

static void on_global(void *data, struct wl_registry *registry, uint32_t name,
                      const char *interface, uint32_t version)
{
	if (strcmp(interface, wp_presentation_interface.name) == 0)
		presentation = wl_registry_bind(registry, name, &wp_presentation_interface, 1);
}

static void on_global_removed(void *data, struct wl_registry *registry, uint32_t name)
{
}

static void on_frame(void *surface, struct wl_callback *callback, uint32_t milliseconds)
{
	wl_callback_destroy(callback);
	called_surface = surface;
	called_ns = get_time_ns();
}

static void record_commit(struct wl_surface *surface)
{
	int index = frames++ - WARM_UP_FRAMES;

	called_surface = NULL;
	if (index >= 0 && index < MEASURED_FRAMES) {
		run.frames[index].start = called_ns;
		feedback_request(presentation, surface, &run.frames[index].flip);
	} else if (feedback_get_result_count() == MEASURED_FRAMES) {
		run.name = getenv("PROBE_NAME");
		run.display_owner = getpid();
		fflush(stdout);
		dup2(RESULTS_FD, STDOUT_FILENO);
		run_print(&run);
		_exit(EXIT_SUCCESS);
	}
}

/* Our requests go first, so our callback is dispatched before the program's. */
static void handle_request(struct wl_proxy *proxy, uint32_t opcode)
{
	static const struct wl_registry_listener registry_listener = { on_global,
		                                                       on_global_removed };
	static const struct wl_callback_listener frame_listener = { on_frame };
	static bool has_registry;
	const char *class = wl_proxy_get_class(proxy);

	if (!has_registry && strcmp(class, wl_display_interface.name) == 0) {
		has_registry = true;
		wl_registry_add_listener(wl_display_get_registry((void *)proxy), &registry_listener,
		                         NULL);
	} else if (strcmp(class, wl_surface_interface.name) != 0) {
		return;
	} else if (opcode == WL_SURFACE_FRAME) {
		wl_callback_add_listener(wl_surface_frame((void *)proxy), &frame_listener, proxy);
	} else if (opcode == WL_SURFACE_COMMIT && proxy == called_surface) {
		record_commit((void *)proxy);
	}
}

/* Every request of a program built against libwayland 1.20 or later passes through this. */
__attribute__((visibility("default"))) struct wl_proxy *
wl_proxy_marshal_array_flags(struct wl_proxy *proxy, uint32_t opcode,
                             const struct wl_interface *interface, uint32_t version, uint32_t flags,
                             union wl_argument *args)
{
	static __typeof__(wl_proxy_marshal_array_flags) *real;
	static bool is_ours;

	if (!real)
		real = dlsym(RTLD_NEXT, "wl_proxy_marshal_array_flags");
	if (!is_ours) {
		is_ours = true;
		handle_request(proxy, opcode);
		is_ours = false;
	}
	return real(proxy, opcode, interface, version, flags, args);
}
