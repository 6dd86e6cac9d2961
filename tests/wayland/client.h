/* A Wayland client for tests. Any unexpected error fails the test. */
#pragma once

#include <framepace.h>
#include <linux-dmabuf-unstable-v1.h>
#include <presentation-time.h>
#include <stdbool.h>
#include <tearing-control-v1.h>
#include <viewporter.h>
#include <xdg-shell.h>

/* A listener must declare every argument of its event. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define RED 0xff0000
#define GREEN 0x00ff00
#define BLUE 0x0000ff
#define WHITE 0xffffff

struct client {
	struct wl_display *display;
	struct wl_compositor *compositor;
	struct wl_subcompositor *subcompositor;
	struct wl_shm *shm;
	struct wl_seat *seat;
	struct xdg_wm_base *wm_base;
	struct wp_presentation *presentation;
	struct wp_viewporter *viewporter;
	struct wp_tearing_control_manager_v1 *tearing;
	struct zwp_linux_dmabuf_v1 *dmabuf;
	struct wl_surface *surface; /* of the toplevel */
	struct xdg_surface *xdg_surface;
	char events[8192]; /* the log that log_events() appends to */
};

struct image {
	struct wl_buffer *buffer;
	uint32_t *pixels;
	int width, height, fd;
	bool is_busy; /* attached, and not yet released */
};

/* The result of a commit, from wp_presentation_feedback. */
struct feedback {
	bool is_done, is_presented;
	uint32_t flags;
	uint64_t refresh;
	int64_t time_ns;
};

/* Connects, and creates a toplevel with no buffer. A NULL `socket` selects WAYLAND_DISPLAY. */
struct client *client_connect(const char *socket);
void client_roundtrip(struct client *client);
void client_dispatch(struct client *client);

/* Waits for disconnection, and asserts that the error has this `interface` and `code`. */
void expect_protocol_error(struct client *client, const struct wl_interface *interface,
                           uint32_t code);

/* Logs each event of `proxy` as "name argument argument; ", without serials and timestamps. */
void log_events(struct client *client, void *proxy);

/* Waits until the log contains `text`, and removes the log up to the end of `text`. */
void wait_for_event(struct client *client, const char *text);

struct image *create_shm_image(struct client *client, int width, int height, uint32_t format,
                               uint32_t color);

/* Uses udmabuf in the guest, and elsewhere a sealed memfd, which the daemon also imports. */
struct image *create_dmabuf_image(struct client *client, int width, int height, uint32_t color);
void image_fill(struct image *image, int x, int y, int width, int height, uint32_t color);

/* Also damages the whole surface. */
void attach_image(struct wl_surface *surface, struct image *image);
void commit_with_feedback(struct client *client, struct wl_surface *surface,
                          struct feedback *feedback);
void wait_for_feedback(struct client *client, const struct feedback *feedback);

/* Repeats the commit while its feedback is `discarded`. */
struct feedback commit_until_presented(struct client *client, struct wl_surface *surface);

/* Adds a synchronized subsurface to client->surface. */
struct wl_surface *add_subsurface(struct client *client, struct image *image, int x, int y);

/* Takes the screenshot that get_pixel() reads. */
void capture_screen(void);
uint32_t get_pixel(int x, int y);

/* Creates a libframepace plane with one acquired buffer, for present_native_plane(). */
struct fpx_present_plane create_native_plane(struct fpx_rect rectangle, int32_t z);

/* Presents the buffer and waits for the frame's result, which takes at least one latch. */
void present_native_plane(struct fpx_present_plane *present);
