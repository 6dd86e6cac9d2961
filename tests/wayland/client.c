#include "tests/wayland/client.h"

#include "protocol/util/time_units.h"
#include "protocol/wire/formats.h"
#include "tests/wayland/screenshot.h"

#include <check.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_CLIENTS 64
#define MAX_IMAGES 256

void client_roundtrip(struct client *client)
{
	ck_assert_int_ge(wl_display_roundtrip(client->display), 0);
}

void client_dispatch(struct client *client)
{
	ck_assert_int_ge(wl_display_dispatch(client->display), 0);
}

void expect_protocol_error(struct client *client, const struct wl_interface *interface,
                           uint32_t code)
{
	const struct wl_interface *error_interface = NULL;

	while (wl_display_dispatch(client->display) >= 0)
		continue;
	ck_assert_uint_eq(wl_display_get_protocol_error(client->display, &error_interface, NULL),
	                  code);
	ck_assert_str_eq(error_interface ? error_interface->name : "nothing", interface->name);
}

static void handle_global(void *data, struct wl_registry *registry, uint32_t name,
                          const char *interface, uint32_t version)
{
	struct client *client = data;
	const struct {
		const struct wl_interface *interface;
		void *proxy;
	} globals[] = {
		{ &wl_compositor_interface, &client->compositor },
		{ &wl_subcompositor_interface, &client->subcompositor },
		{ &wl_shm_interface, &client->shm },
		{ &wl_seat_interface, &client->seat },
		{ &xdg_wm_base_interface, &client->wm_base },
		{ &wp_presentation_interface, &client->presentation },
		{ &wp_viewporter_interface, &client->viewporter },
		{ &wp_tearing_control_manager_v1_interface, &client->tearing },
		{ &zwp_linux_dmabuf_v1_interface, &client->dmabuf },
	};

	for (size_t i = 0; i < sizeof(globals) / sizeof(globals[0]); i++)
		if (strcmp(interface, globals[i].interface->name) == 0)
			*(void **)globals[i].proxy =
				wl_registry_bind(registry, name, globals[i].interface, version);
}

struct client *client_connect(const char *socket)
{
	static const struct wl_registry_listener listener = { .global = handle_global };
	static struct client clients[MAX_CLIENTS];
	static int count;
	struct client *client = &clients[count++];

	client->display = wl_display_connect(socket);
	ck_assert_ptr_nonnull(client->display);
	wl_registry_add_listener(wl_display_get_registry(client->display), &listener, client);
	client_roundtrip(client);
	log_events(client, client->seat);
	client->surface = wl_compositor_create_surface(client->compositor);
	client->xdg_surface = xdg_wm_base_get_xdg_surface(client->wm_base, client->surface);
	xdg_surface_get_toplevel(client->xdg_surface);
	wl_surface_commit(client->surface);
	client_roundtrip(client);
	return client;
}

static int log_event(const void *data, void *proxy, uint32_t opcode,
                     const struct wl_message *message, union wl_argument *arguments)
{
	struct client *client = (void *)data;
	FILE *log = fmemopen(client->events, sizeof(client->events), "a");
	const char *types = message->signature + strspn(message->signature, "0123456789");
	/* The leading arguments of these events are a serial, a timestamp, or both. */
	int skipped_count = strstr("key button down up", message->name)                  ? 2
	                    : strstr("motion modifiers axis enter leave", message->name) ? 1
	                                                                                 : 0;

	fputs(message->name, log);
	for (int i = skipped_count; types[i]; i++)
		if (types[i] == 'f')
			fprintf(log, " %d", wl_fixed_to_int(arguments[i].f));
		else if (types[i] == 'i' || types[i] == 'u')
			fprintf(log, " %d", arguments[i].i);
	fputs("; ", log);
	return fclose(log);
}

void log_events(struct client *client, void *proxy)
{
	wl_proxy_add_dispatcher(proxy, log_event, client, NULL);
}

void wait_for_event(struct client *client, const char *text)
{
	const char *found;

	while (!(found = strstr(client->events, text)))
		client_dispatch(client);
	found += strlen(text);
	memmove(client->events, found, strlen(found) + 1);
}

void image_fill(struct image *image, int x, int y, int width, int height, uint32_t color)
{
	for (int row = y; row < y + height; row++)
		for (int column = x; column < x + width; column++)
			image->pixels[row * image->width + column] = color;
}

static size_t get_file_size(const struct image *image)
{
	size_t page = getpagesize();

	return ((size_t)image->width * image->height * 4 + page - 1) / page * page;
}

static struct image *allocate_image(int width, int height, uint32_t color)
{
	static struct image images[MAX_IMAGES];
	static int count;
	struct image *image = &images[count++];

	*image = (struct image){ .width = width, .height = height };
	image->fd = memfd_create("image", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	ck_assert_int_eq(ftruncate(image->fd, get_file_size(image)), 0);
	image->pixels = mmap(NULL, get_file_size(image), PROT_WRITE, MAP_SHARED, image->fd, 0);
	ck_assert_ptr_ne(image->pixels, MAP_FAILED);
	if (color)
		image_fill(image, 0, 0, width, height, color);
	return image;
}

static void handle_release(void *data, struct wl_buffer *buffer)
{
	struct image *image = data;

	image->is_busy = false;
}

static struct image *set_image_buffer(struct image *image, struct wl_buffer *buffer)
{
	static const struct wl_buffer_listener listener = { handle_release };

	image->buffer = buffer;
	wl_buffer_add_listener(buffer, &listener, image);
	return image;
}

struct image *create_shm_image(struct client *client, int width, int height, uint32_t format,
                               uint32_t color)
{
	struct image *image = allocate_image(width, height, color);
	struct wl_shm_pool *pool = wl_shm_create_pool(client->shm, image->fd, get_file_size(image));

	set_image_buffer(image,
	                 wl_shm_pool_create_buffer(pool, 0, width, height, width * 4, format));
	wl_shm_pool_destroy(pool);
	return image;
}

struct image *create_dmabuf_image(struct client *client, int width, int height, uint32_t color)
{
	struct image *image = allocate_image(width, height, color);
	struct zwp_linux_buffer_params_v1 *params =
		zwp_linux_dmabuf_v1_create_params(client->dmabuf);

	ck_assert_int_eq(fcntl(image->fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	if (access("/run/guest", F_OK) == 0) {
		struct udmabuf_create request = { .memfd = image->fd,
			                          .size = get_file_size(image) };

		image->fd =
			ioctl(open("/dev/udmabuf", O_RDWR | O_CLOEXEC), UDMABUF_CREATE, &request);
		ck_assert_int_ge(image->fd, 0);
	}
	zwp_linux_buffer_params_v1_add(params, image->fd, 0, 0, width * 4, 0, MODIFIER_LINEAR);
	set_image_buffer(image, zwp_linux_buffer_params_v1_create_immed(params, width, height,
	                                                                FORMAT_XRGB8888, 0));
	zwp_linux_buffer_params_v1_destroy(params);
	return image;
}

void attach_image(struct wl_surface *surface, struct image *image)
{
	image->is_busy = true;
	wl_surface_attach(surface, image->buffer, 0, 0);
	wl_surface_damage(surface, 0, 0, INT32_MAX, INT32_MAX);
}

static void handle_discarded(void *data, struct wp_presentation_feedback *proxy)
{
	struct feedback *feedback = data;

	feedback->is_done = true;
	wp_presentation_feedback_destroy(proxy);
}

static void handle_presented(void *data, struct wp_presentation_feedback *proxy,
                             uint32_t seconds_high, uint32_t seconds, uint32_t nanoseconds,
                             uint32_t period, uint32_t refresh_high, uint32_t refresh,
                             uint32_t flags)
{
	*(struct feedback *)data =
		(struct feedback){ .is_presented = true,
		                   .flags = flags,
		                   .refresh = (uint64_t)refresh_high << 32 | refresh,
		                   .time_ns = seconds * SECOND + nanoseconds };
	handle_discarded(data, proxy);
}

void commit_with_feedback(struct client *client, struct wl_surface *surface,
                          struct feedback *feedback)
{
	static const struct wp_presentation_feedback_listener listener = {
		.presented = handle_presented, .discarded = handle_discarded
	};

	*feedback = (struct feedback){ 0 };
	wp_presentation_feedback_add_listener(
		wp_presentation_feedback(client->presentation, surface), &listener, feedback);
	wl_surface_commit(surface);
	wl_display_flush(client->display);
}

void wait_for_feedback(struct client *client, const struct feedback *feedback)
{
	while (!feedback->is_done)
		client_dispatch(client);
}

struct feedback commit_until_presented(struct client *client, struct wl_surface *surface)
{
	struct feedback feedback;

	/* A repaint for the cursor or for a disconnected client can replace the frame. */
	do {
		commit_with_feedback(client, surface, &feedback);
		wait_for_feedback(client, &feedback);
	} while (!feedback.is_presented);
	return feedback;
}

struct wl_surface *add_subsurface(struct client *client, struct image *image, int x, int y)
{
	struct wl_surface *surface = wl_compositor_create_surface(client->compositor);

	wl_subsurface_set_position(
		wl_subcompositor_get_subsurface(client->subcompositor, surface, client->surface), x,
		y);
	attach_image(surface, image);
	wl_surface_commit(surface);
	return surface;
}

static struct screenshot screenshot;

void capture_screen(void)
{
	screenshot = screenshot_capture(getenv("SCREENSHOT"));
}

uint32_t get_pixel(int x, int y)
{
	return screenshot.pixels[y * screenshot.width + x];
}

struct fpx_present_plane create_native_plane(struct fpx_rect rectangle, int32_t z)
{
	struct fpx_plane_options options = {
		.size = sizeof(options), .rectangle = rectangle, .z = z, .exit_delay_ms = 1
	};
	struct fpx_present_plane present = { .size = sizeof(present) };
	struct fpx_display *display;

	ck_assert_int_eq(fpx_display_open(NULL, &display), 0);
	ck_assert_int_eq(fpx_plane_create(display, "native", &options, &present.plane), 0);
	ck_assert_int_eq(fpx_buffer_create(present.plane, NULL, &present.buffer), 0);
	ck_assert_int_eq(fpx_buffer_acquire(present.plane, 0, &present.buffer), 0);
	return present;
}

void present_native_plane(struct fpx_present_plane *present)
{
	struct fpx_frame frame = { .size = sizeof(frame) };

	ck_assert_int_eq(fpx_begin_timed_frame(present->plane, NULL, &frame), 0);
	present->token = frame.token;
	ck_assert_int_eq(fpx_present(present, 1, NULL), 0);
	ck_assert_int_eq(fpx_wait_frame_event(present->plane, FPX_EVENT_FLIP, FPX_FOREVER, NULL),
	                 0);
}
